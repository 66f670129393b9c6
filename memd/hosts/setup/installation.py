"""This copy of memd, as other programs must name it."""

import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import memd
from memd.core.home import Home

VARIABLES = ("MEMD_HOME", "MEMD_SOCKET")
XDG_FOLDERS = {"XDG_CONFIG_HOME": "~/.config", "XDG_DATA_HOME": "~/.local/share"}


@dataclass(frozen=True, slots=True)
class Installation:
    python: str
    package: Path
    home: Home
    variables: dict[str, str]
    """Those of `VARIABLES` that differ from their defaults."""

    @classmethod
    def current(cls) -> "Installation":
        home, variables = Home.from_environment(), {}
        if home.path != Path.home() / ".memd":
            variables["MEMD_HOME"] = str(home.path)
        if home.socket != home.path / "memd.sock":
            variables["MEMD_SOCKET"] = str(home.socket)
        # The interpreter's links are not followed: they lead out of its virtual environment.
        return cls(sys.executable, Path(memd.__file__).absolute().parent, home, variables)

    def command(self, *arguments: str) -> list[str]:
        """`-P` keeps a project's own folder named memd from being run instead."""
        return [self.python, "-P", "-m", "memd", *arguments]

    def plugin_config(self) -> dict[str, object]:
        """How a plugin finds and starts the daemon."""
        socket = {"socket": str(self.home.socket)} if "MEMD_SOCKET" in self.variables else {}
        return {"command": self.command("serve"), "home": str(self.home.path), **socket}

    def hook_command(self, host: str) -> str:
        words = [self.python, "-I", "-S", str(self.package / "clients" / "hook.py"), host, "--tools"]
        for name, value in self.variables.items():
            words += ["--" + name.removeprefix("MEMD_").lower(), value]
        # Python exits 2 when its script has gone, and that status makes a host drop the user's prompt.
        return f"{shlex.join(words)} 2>/dev/null || true"


def folder_from(variable: str, default: str) -> Path:
    return Path(moved).expanduser().absolute() if (moved := os.environ.get(variable)) else user_path(default)


def user_path(path: str) -> Path:
    """A path from `~/`, which follows the XDG folder that it lies in."""
    for variable, usual in XDG_FOLDERS.items():
        if Path(path).is_relative_to(usual) and (moved := os.environ.get(variable)):
            return Path(moved).absolute() / Path(path).relative_to(usual)
    return Path(path).expanduser().absolute()
