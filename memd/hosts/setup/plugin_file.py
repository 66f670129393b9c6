"""A module of memd's own in a host's folder of plugins, and the npm settings that let the host load it offline."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from memd.hosts.setup.parts import Entries, Notes, UneditableError

_HEADER = "// Written by `memd setup`, which also updates and removes it.\n"
_NPM_LINES = (
    "# memd: with no network, the install that plugins wait for ends at once",
    "fetch-retries=0",
    "fetch-timeout=10000",
)
_NPM_BLOCK = re.compile(r"^# memd:.*\n(?:fetch-retries=.*\n)?(?:fetch-timeout=.*\n)?", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class PluginFile(Entries):
    path: Path
    module: Path
    config: dict[str, Any]

    def add(self, text: str, notes: Notes) -> str:
        if text.strip() and not text.startswith(_HEADER):
            raise UneditableError("was not written by set-up", "Rename or remove it")
        return (
            f"{_HEADER}const config = {json.dumps(self.config)};\n"
            f'const loading = import("{self.module.as_uri()}");\n'
            "// A memd that was deleted must not fail the host.\n"
            "export default (host) => loading.then(({ plugin }) => plugin(host, config), () => ({}));\n"
        )

    def remove(self, text: str, notes: Notes) -> str:
        return "" if text.startswith(_HEADER) else text

    def shown(self, text: str) -> list[str]:
        return text.splitlines() if text.startswith(_HEADER) else []

    def programs(self, text: str) -> list[str]:
        modules = re.findall(r'import\("file://(.*)"\)', text)
        return [*map(unquote, modules), *map(json.loads, re.findall(r'"command": \[("(?:[^"\\]|\\.)*")', text))]


@dataclass(frozen=True, slots=True)
class NpmSettings(Entries):
    path: Path

    def add(self, text: str, notes: Notes) -> str:
        # First, so that the user's own values win.
        return text if self.shown(text) else "\n".join([*_NPM_LINES, text])

    def remove(self, text: str, notes: Notes) -> str:
        return _NPM_BLOCK.sub("", text)

    def shown(self, text: str) -> list[str]:
        return "".join(_NPM_BLOCK.findall(text)).splitlines()

    def programs(self, text: str) -> list[str]:
        return []
