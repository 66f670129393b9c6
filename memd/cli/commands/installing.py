"""The second half of install.sh, and its reverse."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from memd.api.daemon import PING
from memd.api.fields import NoParams
from memd.cli.commands.importing import import_
from memd.cli.commands.stop import stop
from memd.cli.connection import call, daemon_runs
from memd.cli.output import note, say
from memd.core.errors import InvalidError

app = typer.Typer()

# install.sh leaves it in the environment that it makes, which is then memd's to delete.
_MARKER = Path(sys.prefix, "made-by-memd")
_COMMAND = Path(sys.prefix, "bin", "memd")
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


@app.command(hidden=True)
def welcome(yes: Yes = False, model: Annotated[bool | None, typer.Option("--model/--no-model")] = None) -> None:
    """Connect what there is, start the daemon, and offer the import."""
    from memd.cli.setup.dialogue import Dialogue
    from memd.hosts.setup import on_path
    from memd.hosts.setup.installation import Installation

    installation = Installation.current()
    dialogue = Dialogue(
        installation, yes, dry_run=False, uninstall=False, model=model, stop_daemon=stop, expects_yes=True
    )
    link, is_found = on_path.place_for_link()
    if not _link(link):
        note(f"{link} is another program, and was left alone.")
        link, is_found = _COMMAND, False
    elif not is_found:
        dialogue.change(on_path.part())
    if daemon_runs(installation.home):
        stop()  # It may be the version before.
    dialogue.run([], with_systemd=True)
    say(f"memd is running (pid {call(PING, NoParams(), autostart=True).pid}).\n")
    # The clone from which memd was installed is no project of the user's.
    os.chdir(Path.home())
    import_()
    command = "memd" if is_found else str(link).replace(f"{Path.home()}/", "~/", 1)
    say('\nTell an agent a rule, such as "from now on, use pnpm here". Or try this:', "bold")
    say(f'  {command} remember --global "Keep commit messages to one line."')
    say(f'  {command} recall "write the commit message"')
    if dialogue.failed:
        raise typer.Exit(1)


def _link(link: Path) -> bool:
    from memd.store.files import make_folder, storage_errors

    if link.exists() and not _is_ours(link):
        return False
    with storage_errors(link):
        make_folder(link.parent)
        link.unlink(missing_ok=True)
        link.symlink_to(_COMMAND)
    return True


def _is_ours(link: Path) -> bool:
    return link.is_symlink() and link.readlink() == _COMMAND


@app.command()
def uninstall(yes: Yes = False) -> None:
    """Remove memd from your agents and from this machine. Your memories stay."""
    from memd.cli.setup.dialogue import Dialogue
    from memd.hosts.setup import on_path
    from memd.hosts.setup.installation import Installation
    from memd.store.files import storage_errors

    if not yes and not sys.stdin.isatty():
        raise InvalidError("Nobody can be asked, so nothing was removed.", "Pass --yes to agree beforehand.")
    if not (yes or typer.confirm("Remove memd, and keep your memories?")):
        return
    installation = Installation.current()
    dialogue = Dialogue(installation, yes=True, dry_run=False, uninstall=True, model=None, stop_daemon=stop)
    dialogue.change(on_path.part(every_shell=True))
    dialogue.run([], with_systemd=True)
    if dialogue.failed:
        raise InvalidError("memd stays installed, as a file still names it.", "Mend that file, and run this again.")
    stop()
    if not _MARKER.exists():
        say(f"This copy, in {sys.prefix}, did not come from install.sh. Remove it with the tool that installed it.")
        return
    say(f"Deleting {sys.prefix}. Restart any agent that is running.")
    with storage_errors(Path(sys.prefix)):
        for link in filter(_is_ours, on_path.usual_links()):
            link.unlink()
        shutil.rmtree(sys.prefix)
