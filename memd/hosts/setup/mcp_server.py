"""The entry of memd's MCP server, which has the same keys in JSON and TOML, and its place in JSON."""

import json
from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from memd.hosts.setup import json_text
from memd.hosts.setup.installation import VARIABLES, Installation
from memd.hosts.setup.parts import Entries, Notes, UneditableError

FORWARDED = "MEMD_AUTOSTART"
"""Codex passes it on from its own environment if `env_vars` names it."""


def wanted(installation: Installation, host: str) -> dict[str, Any]:
    command, *args = installation.command("mcp", "--host", host)
    # Codex hands a server almost none of the environment.
    return {"command": command, "args": args} | ({"env": installation.variables} if installation.variables else {})


@dataclass(frozen=True)
class Server(Entries):
    path: Path
    entry: dict[str, Any]
    removal: str
    """The command that removes someone else's entry."""
    key: ClassVar[str]

    @abstractmethod
    def parse(self, text: str) -> dict[str, Any]: ...

    def shown(self, text: str) -> list[str]:
        lines = [f"  {k} = {json.dumps(value, ensure_ascii=False, default=str)}" for k, value in self.own(text).items()]
        return [f"{self.key}.memd", *lines] if lines else []

    def programs(self, text: str) -> list[str]:
        return [str(found["command"])] if (found := self.own(text)) else []

    def own(self, text: str) -> dict[str, Any]:
        """The keys of the entry that memd writes. Empty if there is none, or if it is someone else's."""
        servers = self.parse(text).get(self.key)
        entry = servers.get("memd") if isinstance(servers, dict) else None
        if not isinstance(entry, dict) or not isinstance(args := entry.get("args"), list):
            return {}
        if args[:4] != ["-P", "-m", "memd", "mcp"] or not isinstance(env := entry.get("env", {}), dict):
            return {}
        variables = {name: env[name] for name in VARIABLES if name in env}
        found = {"command": entry.get("command", ""), "args": args} | ({"env": variables} if variables else {})
        forwards = isinstance(names := entry.get("env_vars"), list) and FORWARDED in names
        return found | ({"env_vars": [FORWARDED]} if forwards else {})

    def require_room(self, text: str) -> None:
        servers = self.parse(text).get(self.key, {})
        if not isinstance(servers, dict):
            raise UneditableError(f"has a value for `{self.key}` that is not a table of servers")
        if "memd" in servers:
            raise UneditableError(
                "has an MCP server named memd that set-up did not write", f"Remove it with `{self.removal}`"
            )


@dataclass(frozen=True)
class JsonServer(Server):
    key = "mcpServers"
    options: dict[str, Any] = field(default_factory=dict)
    """The host's own keys. They are written once, and are then the user's to change."""
    comments: bool = False
    """Whether the host allows them in this file."""

    def parse(self, text: str) -> dict[str, Any]:
        return json_text.parse(text, self.comments)

    def own(self, text: str) -> dict[str, Any]:
        entry = self.parse(text)[self.key]["memd"] if (found := super().own(text)) else {}
        return found | {key: value for key, value in self.options.items() if entry.get(key) == value}

    def add(self, text: str, notes: Notes) -> str:
        if not (found := self.own(text)):
            self.require_room(text)
            return json_text.put(text, (self.key, "memd"), {"type": "stdio"} | self.entry | self.options, notes)
        for key in ("command", "args"):
            if found[key] != self.entry[key]:
                text = json_text.put(text, (self.key, "memd", key), self.entry[key], notes)
        for name in VARIABLES:
            old, new = found.get("env", {}).get(name), self.entry.get("env", {}).get(name)
            if new != old:
                keys = (self.key, "memd", "env", name)
                text = json_text.put(text, keys, new, notes) if new else json_text.drop(text, keys, notes)
        return text

    def remove(self, text: str, notes: Notes) -> str:
        return json_text.drop(text, (self.key, "memd"), notes) if self.own(text) else text
