"""Commands about what memd learns by itself."""

from typing import Annotated

import typer

from memd.api.fields import Scoped
from memd.api.learning import CUES_WRITE, DISTILL, UNDO, Distilled, DistillParams, UndoParams
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import note, report, say, stderr, table

app = typer.Typer()


@app.command()
def distill(
    session: Annotated[str | None, typer.Option(help="One conversation's id.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what the rules would learn.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Learn now from this project's captured conversations."""
    with stderr.status("Learning"):
        distilled = call(DISTILL, here(DistillParams, session=session, dry_run=dry_run), timeout=None)
    report(distilled, as_json, _show_distilled)


def _show_distilled(distilled: Distilled) -> None:
    if distilled.learned:
        table(
            ["ID", "SCOPE", "OUTCOME", "TEXT"], ((i.id or "-", i.scope, i.outcome, i.text) for i in distilled.learned)
        )
    else:
        note("There is nothing new to learn.")


@app.command()
def undo(
    memory_id: Annotated[
        str | None, typer.Argument(metavar="ID", help="The last that memd learned by default.")
    ] = None,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Take a learned memory back, and restore what it replaced."""
    undone = call(UNDO, here(UndoParams, id=memory_id, scope=options.scope_of(in_global, in_project)))
    report(undone, as_json, lambda memory: say(f"Took back {memory.id}: {memory.title}"))


@app.command()
def write_cues(
    in_global: options.InGlobal = False, in_project: options.InProject = False, as_json: options.AsJson = False
) -> None:
    """Write the cues that memd keeps for you into the memories' files."""
    written = call(CUES_WRITE, here(Scoped, scope=options.scope_of(in_global, in_project)), timeout=None)
    report(written, as_json, lambda shown: say(f"Files changed: {len(shown.ids)}."))
