"""The command that checks an installation."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from memd.api.sharing import SHARE_CLEAN, CleanParams
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import note, report, stdout, table

if TYPE_CHECKING:
    from memd.cli.setup.checks import Diagnosis

app = typer.Typer()


@app.command()
def doctor(
    clean: Annotated[bool, typer.Option("--clean", help="Take conversations' words out of shared files.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Check the settings, the daemon, the roots and each host, and name each cure."""
    from memd.cli.setup.checks import QUOTING, diagnose
    from memd.hosts.setup.installation import Installation

    if clean:
        _clean()
    diagnosis = diagnose(Installation.current())
    report(diagnosis, as_json, _show)
    can_ask = sys.stdin.isatty() and stdout.is_terminal and not as_json
    if can_ask and any(check.subject == QUOTING for check in diagnosis.checks) and typer.confirm("Clean them now?"):
        _clean()
    if diagnosis.health == "broken":
        raise typer.Exit(1)


def _clean() -> None:
    for file in call(SHARE_CLEAN, here(CleanParams), timeout=None).files:
        note(f"Cleaned {file}.")


def _show(diagnosis: "Diagnosis") -> None:
    rows: list[tuple[str, str, str]] = []
    for check in diagnosis.checks:
        rows.append((check.status.upper() if check.status == "broken" else check.status, check.subject, check.message))
        if check.cure:
            rows.append(("", "", check.cure))
    table(None, rows)
