"""Claude Code: hooks in settings.json, and the MCP server in .claude.json."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memd.hosts.setup import json_text, mcp_server
from memd.hosts.setup.hooks import EVENTS, Hooks
from memd.hosts.setup.installation import VARIABLES, Installation, folder_from
from memd.hosts.setup.parts import Notes, Part

NAME = "claude-code"
_TABLE = "mcpServers"
_ENTRY = (_TABLE, "memd")


def part(installation: Installation) -> Part:
    folder = folder_from("CLAUDE_CONFIG_DIR", "~/.claude")
    state = folder_from("CLAUDE_CONFIG_DIR", "~") / ".claude.json"
    return Part(
        NAME,
        "Claude Code",
        installed=folder.is_dir() or state.exists() or shutil.which("claude") is not None,
        files=[
            Server(state, mcp_server.wanted(installation, NAME)),
            Hooks(folder / "settings.json", (*EVENTS, "PostToolUseFailure"), installation.hook_command(NAME)),
        ],
        after_setup="Restart Claude Code to load memd. Its own memory is left as it is.",
    )


@dataclass(frozen=True, slots=True)
class Server:
    path: Path
    entry: dict[str, Any]

    def add(self, text: str, notes: Notes) -> str:
        if not (found := _own(text)):
            mcp_server.require_room(json_text.parse(text), _TABLE, "claude mcp remove --scope user memd")
            return json_text.put(text, _ENTRY, {"type": "stdio"} | self.entry, notes)
        for key in ("command", "args"):
            if found[key] != self.entry[key]:
                text = json_text.put(text, (*_ENTRY, key), self.entry[key], notes)
        for name in VARIABLES:
            old, new = found.get("env", {}).get(name), self.entry.get("env", {}).get(name)
            if new != old:
                keys = (*_ENTRY, "env", name)
                text = json_text.put(text, keys, new, notes) if new else json_text.drop(text, keys, notes)
        return text

    def remove(self, text: str, notes: Notes) -> str:
        return json_text.drop(text, _ENTRY, notes) if _own(text) else text

    def shown(self, text: str) -> list[str]:
        return mcp_server.shown(_own(text), _TABLE)

    def programs(self, text: str) -> list[str]:
        return [str(found["command"])] if (found := _own(text)) else []

    def switched_off(self, text: str) -> str | None:
        return None


def _own(text: str) -> dict[str, Any]:
    return mcp_server.own(json_text.parse(text), _TABLE)
