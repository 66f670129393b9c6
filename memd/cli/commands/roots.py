"""Commands about roots and their indexes."""

from typing import Annotated

import typer

from memd.api.admin import INIT, REINDEX, STATS, TRUST, InitParams, Reindexed, ReindexParams, RootView, TrustParams
from memd.api.fields import Located
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import report, say
from memd.cli.progress import progress_bar

app = typer.Typer()


@app.command()
def init(as_json: options.AsJson = False) -> None:
    """Make this folder, or its repository, a project."""
    root = call(INIT, here(InitParams))
    report(root, as_json, lambda shown: say(f"The memories of {shown.project} live in {shown.path}."))


@app.command()
def trust(
    revoke: Annotated[bool, typer.Option("--revoke", help="Take the trust back.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Have your agents follow the memories that came with this clone."""
    report(call(TRUST, here(TrustParams, trusted=not revoke)), as_json, _show_trust)


def _show_trust(root: RootView) -> None:
    say(f"{root.path} is trusted." if root.trusted else f"{root.path} is not trusted: its P0 memories count as P1.")


@app.command()
def reindex(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Read every file, changed or not.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Wait until the index matches the files."""
    params = here(ReindexParams, rebuild=rebuild)
    with progress_bar("Indexing", lambda: _indexing(Located(cwd=params.cwd))):
        reindexed = call(REINDEX, params, timeout=None)
    report(reindexed, as_json, _show_reindexed)


def _show_reindexed(reindexed: Reindexed) -> None:
    say(f"Files: {reindexed.files:,}. Read: {reindexed.read:,}.")
    if reindexed.unreadable:
        say(f"Unreadable: {reindexed.unreadable:,}. `memd stats` names them.", "yellow")


def _indexing(place: Located) -> tuple[int, int] | None:
    busy = [root.indexing for root in call(STATS, place, autostart=False).roots if root.indexing]
    return (sum(one.done for one in busy), sum(one.total for one in busy)) if busy else None
