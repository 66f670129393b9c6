"""The command that lints a root and rule files. It needs no daemon."""

import os
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from memd.api.sync import Checked
from memd.cli import options
from memd.cli.output import note, report, say
from memd.core.clock import SystemClock
from memd.core.home import Home

app = typer.Typer()


@app.command()
def check(
    path: Annotated[Path, typer.Argument(help="A project's folder, or a root.")] = Path(),
    as_json: options.AsJson = False,
) -> None:
    """Look in memories and rule files for what is broken, contradictory, stale or cut off. Exits with 1 on an error."""
    from memd.store.store import Store
    from memd.sync.check import check as check_root

    with tempfile.TemporaryDirectory(prefix="memd-check-") as folder:
        home = Home(Path(folder), Path(folder, "memd.sock"))
        with closing(Store(home, SystemClock())) as store:
            checked = check_root(store, path)
    report(checked, as_json, _show)
    if any(finding.severity == "error" for finding in checked.findings):
        raise typer.Exit(1)


def _show(checked: Checked) -> None:
    for finding in checked.findings:
        style = "red" if finding.severity == "error" else "yellow"
        place = os.path.normpath(Path(checked.root, finding.file)) + (f":{finding.line}" if finding.line else "")
        say(f"{place}: {finding.severity}: {finding.kind}: {finding.message}", style)
        say(f"  {finding.cure}")
    for line in checked.notes:
        note(line)
    say(f"Files: {checked.files:,}. Findings: {len(checked.findings):,}.")
