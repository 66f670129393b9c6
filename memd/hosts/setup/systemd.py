"""The systemd user units, and the user manager that runs them."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from memd.core.errors import MemdError
from memd.hosts.setup.installation import Installation, folder_from
from memd.hosts.setup.parts import Entries, Notes, Part, UneditableError

NAME = "systemd"
UNITS = ("memd.socket", "memd.service")
_HEADER = "# Written by `memd setup`. Put changes of your own in a drop-in: `systemctl --user edit`.\n"
_OWN_LINE = re.compile(r'^(?:ExecStart=|ListenStream=|Environment="MEMD_(?:HOME|SOCKET)=).*\n', re.MULTILINE)
_THROUGH_SHELL = """:/bin/sh -c 'exec "$0" "$@"' """
_SECONDS = 120


def part(installation: Installation) -> Part:
    python, *arguments = installation.command("serve")
    service = [f"Environment={_quoted(f'{name}={value}')}" for name, value in installation.variables.items()]
    service.append(f"ExecStart={_program(python)} {' '.join(arguments)}")
    socket = [f"ListenStream={str(installation.home.socket).replace('%', '%%')}"]
    return Part(
        NAME,
        "systemd",
        installed=shutil.which("systemctl") is not None,
        files=[
            Unit(_folder() / name, installation.package / "systemd" / name, lines)
            for name, lines in zip(UNITS, (socket, service), strict=True)
        ],
    )


@dataclass(frozen=True, slots=True)
class Unit(Entries):
    path: Path
    template: Path
    lines: list[str]

    def add(self, text: str, notes: Notes) -> str:
        if text and not text.startswith(_HEADER):
            raise UneditableError("was not written by set-up", "Keep it and pass --no-systemd, or remove it")
        if self.shown(text) == self.lines:
            return text
        *before, last = _OWN_LINE.split(text or _HEADER + self.template.read_text())
        if not before:
            raise UneditableError("has lost the line that names memd", "Remove it")
        return "".join([*before, *(f"{line}\n" for line in self.lines), last])

    def remove(self, text: str, notes: Notes) -> str:
        return "" if text.startswith(_HEADER) else text

    def shown(self, text: str) -> list[str]:
        return [line.rstrip("\n") for line in _OWN_LINE.findall(text)] if text.startswith(_HEADER) else []

    def programs(self, text: str) -> list[str]:
        lines = (line.removeprefix("ExecStart=") for line in self.shown(text) if line.startswith("ExecStart="))
        commands = (line.removeprefix(_THROUGH_SHELL) for line in lines)
        return [word.replace("%%", "%") for command in commands for word in shlex.split(command)[:1]]


def manager_answers() -> bool:
    """Whether a user manager runs that reads our folder of units. Under another HOME it would not."""
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    if not runtime or not (Path(runtime) / "systemd").is_dir():
        return False
    try:
        return str(_folder()) in systemctl("show", "--property=UnitPath", "--value")
    except MemdError:
        return False


def is_enabled() -> bool:
    return all(link.is_symlink() for link in _links())


def forget_enabling() -> None:
    """What `systemctl disable` does, for when no manager answers."""
    for link in _links():
        if link.is_symlink():
            link.unlink()
            if not any(link.parent.iterdir()):
                link.parent.rmdir()


def systemctl(*arguments: str) -> str:
    command = ["systemctl", "--user", *arguments]
    cure = "See `journalctl --user -u memd`. memd also works without systemd: pass --no-systemd."
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MemdError(f"`{shlex.join(command)}` did not finish: {error}.", cure) from error
    if done.returncode:
        raise MemdError(f"`{shlex.join(command)}` failed: {done.stderr.strip().rstrip('.')}.", cure)
    return done.stdout


def _folder() -> Path:
    return folder_from("XDG_CONFIG_HOME", "~/.config") / "systemd" / "user"


def _links() -> list[Path]:
    return [_folder() / "sockets.target.wants" / UNITS[0], _folder() / "default.target.wants" / UNITS[1]]


def _program(path: str) -> str:
    # systemd refuses a program whose path holds a quote or a backslash, however it is escaped, but not an argument.
    # The leading colon keeps it from reading `$` as a variable.
    return _THROUGH_SHELL * any(sign in path for sign in "'\"\\$") + _quoted(path)


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
