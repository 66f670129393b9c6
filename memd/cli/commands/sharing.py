"""Commands that move a memory between a project's private and shared parts."""

import sys
from typing import Annotated

import typer

from memd.api.fields import Change
from memd.api.sharing import SHARE, UNSHARE, Shared, ShareParams, Unshared
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import report, say, verbatim
from memd.core.errors import RefusedError

app = typer.Typer()


@app.command()
def share(
    memory_id: options.MemoryId,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would be written.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Move a private memory into the repository, for your team."""
    preview = call(SHARE, here(ShareParams, id=memory_id, dry_run=True))
    if dry_run or preview.shared:
        report(preview, as_json, _show_preview)
        return
    if not as_json:
        _show_preview(preview)
    if not yes:
        if not sys.stdin.isatty():
            raise RefusedError("Nothing was shared, as there is no terminal to ask on.", "Add --yes.")
        typer.confirm("Share it?", abort=True, err=True)
    shared = call(SHARE, here(ShareParams, id=preview.id, scope="project", revision=preview.revision))
    report(shared, as_json, lambda shown: say(f"Shared {shown.id}. Commit it, or run `memd sync`."))


def _show_preview(preview: Shared) -> None:
    say(f"{preview.id} is shared already, in {preview.target}:" if preview.shared else f"To {preview.target}:", "cyan")
    verbatim(preview.content)


@app.command()
def unshare(memory_id: options.MemoryId, as_json: options.AsJson = False) -> None:
    """Move a shared memory out of the repository, and keep it for yourself."""
    report(call(UNSHARE, here(Change, id=memory_id)), as_json, _show_unshared)


def _show_unshared(memory: Unshared) -> None:
    say(f"{memory.id} is private, in {memory.path}.")
    if memory.in_git:
        say("Commit the deletion, and your team loses it too. Git's history still holds the text.", "yellow")
