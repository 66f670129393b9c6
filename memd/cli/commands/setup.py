"""The command that connects memd to hosts."""

from enum import StrEnum
from typing import Annotated

import typer

from memd.cli.commands.stop import stop
from memd.cli.output import say
from memd.hosts.table import NAMES

app = typer.Typer()

Target = StrEnum("Target", [*NAMES, "systemd", "launchd"])  # type: ignore[misc]


@app.command()
def setup(
    hosts: Annotated[
        list[Target] | None,
        typer.Argument(
            metavar="HOST",
            case_sensitive=False,
            help=f"{', '.join(NAMES)}, systemd or launchd. By default, all that are installed.",
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    uninstall: Annotated[bool, typer.Option("--uninstall", help="Remove memd's entries. Memories stay.")] = False,
    no_systemd: Annotated[
        bool, typer.Option("--no-systemd", help="Leave out the systemd units, or the launchd agent.")
    ] = False,
    model: Annotated[
        bool | None,
        typer.Option("--model/--no-model", help="Allow or decline learning through the host's own model, unasked."),
    ] = None,
) -> None:
    """Connect memd to your coding agents. Shows each change and asks first."""
    from memd.cli.setup.dialogue import Dialogue
    from memd.hosts.setup.installation import Installation

    dialogue = Dialogue(Installation.current(), yes, dry_run, uninstall, model, stop_daemon=stop)
    dialogue.run(hosts or [], with_systemd=not no_systemd)
    if dialogue.failed:
        raise typer.Exit(1)
    if not uninstall:
        say("`memd import` finds the memories and rules that your other tools have, and offers to bring them in.")
