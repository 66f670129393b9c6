"""Commands for the rule files that an import has linked."""

from pathlib import Path
from typing import Annotated

import typer

from memd.api.fields import Scoped
from memd.api.sources import SOURCES, UNLINK, LinkedFiles, UnlinkParams
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import note, report, say, table
from memd.core.links import describe

app = typer.Typer()


@app.command()
def sources(as_json: options.AsJson = False) -> None:
    """List the linked rule files, such as AGENTS.md."""
    report(call(SOURCES, here(Scoped)), as_json, _show)


@app.command()
def unlink(
    path: Annotated[Path, typer.Argument(help="A rule file, or a folder.")], as_json: options.AsJson = False
) -> None:
    """Stop reading a rule file. The file stays as it is."""
    unlinked = call(UNLINK, here(UnlinkParams, path=str(path.absolute())))
    report(unlinked, as_json, lambda done: say(f"Unlinked {path}. Rules taken away: {done.rules}."))


def _show(linked: LinkedFiles) -> None:
    if linked.files:
        rows = ((_near(file.path), str(file.rules), describe(file.applies, file.globs)) for file in linked.files)
        table(["FILE", "RULES", "APPLIES"], rows)
    else:
        note("No rule file is linked. `memd import .` links this project's.")
    for each in linked.unread:
        say(f"{_near(each.path)}{f':{each.line}' if each.line else ''}: {each.message}", "yellow")


def _near(path: str) -> str:
    return path.removeprefix(f"{Path.cwd()}/")
