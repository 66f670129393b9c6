"""The command that shares roots through git."""

from typing import Annotated

import typer

from memd.api.sync import SYNC, Synced, SyncParams
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import report, say, stderr

app = typer.Typer()

_OUTCOMES = {"synced": "synced", "local": "no remote", "skipped": "skipped", "needs_you": "needs you"}


@app.command()
def sync(
    push: Annotated[bool, typer.Option("--push", help="Also send memd's commits to the remote.")] = False,
    remote: Annotated[
        str | None, typer.Option(metavar="URL", help="Give the global root, or a central one, this remote.")
    ] = None,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Commit the memories, and merge in those of the remote. Exits with 1 if you have to act."""
    params = here(SyncParams, push=push, remote=remote, scope=options.scope_of(in_global, in_project))
    with stderr.status("Syncing"):
        synced = call(SYNC, params, timeout=None)
    report(synced, as_json, _show)
    if any(root.todo for root in synced.roots):
        raise typer.Exit(1)


def _show(synced: Synced) -> None:
    for root in synced.roots:
        say(f"{root.scope}: {root.path} ({_OUTCOMES[root.outcome]})", "bold")
        if root.outcome != "skipped":
            say(f"  Files committed: {root.committed:,}. Received: {root.received:,}." + " Pushed." * root.pushed)
        for line in root.notes:
            say(f"  {line}")
        if root.questions:
            say(f"  New questions in `memd review`: {len(root.questions)}.", "yellow")
        for line in root.todo:
            say(f"  {line}", "red")
