"""The launchd agent that starts memd at login on macOS, with the PATH that a program started from the Dock lacks."""

import os
import plistlib
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from memd.hosts.setup.installation import Installation
from memd.hosts.setup.parts import Entries, Notes, Part, UneditableError

NAME = "launchd"
_ARGUMENTS = ["-P", "-m", "memd", "serve"]


def part(installation: Installation) -> Part:
    agent = Agent(Path.home() / "Library/LaunchAgents/memd.plist", installation)
    return Part(NAME, "launchd", sys.platform == "darwin", [agent], "It starts memd from your next login.")


@dataclass(frozen=True, slots=True)
class Agent(Entries):
    path: Path
    installation: Installation

    def add(self, text: str, notes: Notes) -> str:
        if not (own := _own(text)) and text:
            raise UneditableError("was not written by set-up", "Keep it and pass --no-systemd, or remove it")
        path = own.get("EnvironmentVariables", {}).get("PATH") or os.environ.get("PATH", os.defpath)
        # No KeepAlive: hosts start a daemon that has ended, and launchd would fight theirs for the socket.
        wanted = own | {
            "Label": "memd",
            "ProgramArguments": self.installation.command("serve"),
            "EnvironmentVariables": own.get("EnvironmentVariables", {}) | self.installation.variables | {"PATH": path},
            "RunAtLoad": True,
        }
        return text if wanted == own else plistlib.dumps(wanted).decode()

    def remove(self, text: str, notes: Notes) -> str:
        return "" if _own(text) else text

    def shown(self, text: str) -> list[str]:
        return [f"At login: {' '.join(own['ProgramArguments'])}"] if (own := _own(text)) else []

    def programs(self, text: str) -> list[str]:
        return list(_own(text).get("ProgramArguments", [])[:1])


def _own(text: str) -> dict[str, Any]:
    with suppress(ValueError, ExpatError, LookupError, TypeError):
        if (found := plistlib.loads(text.encode()))["ProgramArguments"][1:] == _ARGUMENTS:
            return dict(found)
    return {}
