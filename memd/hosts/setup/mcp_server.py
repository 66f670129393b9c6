"""The entry of memd's MCP server, which has the same keys in Claude Code's JSON and Codex's TOML."""

import json
from collections.abc import Mapping
from typing import Any

from memd.hosts.setup.installation import VARIABLES, Installation
from memd.hosts.setup.parts import UneditableError

FORWARDED = "MEMD_AUTOSTART"
"""Codex passes it on from its own environment if `env_vars` names it."""


def wanted(installation: Installation, host: str) -> dict[str, Any]:
    command, *args = installation.command("mcp", "--host", host)
    # Codex hands a server almost none of the environment.
    return {"command": command, "args": args} | ({"env": installation.variables} if installation.variables else {})


def own(document: Mapping[str, Any], table: str) -> dict[str, Any]:
    """The keys of the entry that memd writes. Empty if there is none, or if it is someone else's."""
    servers = document.get(table)
    entry = servers.get("memd") if isinstance(servers, dict) else None
    if not isinstance(entry, dict) or not isinstance(args := entry.get("args"), list):
        return {}
    if args[:4] != ["-P", "-m", "memd", "mcp"] or not isinstance(env := entry.get("env", {}), dict):
        return {}
    variables = {name: env[name] for name in VARIABLES if name in env}
    found = {"command": entry.get("command", ""), "args": args} | ({"env": variables} if variables else {})
    forwards = isinstance(names := entry.get("env_vars"), list) and FORWARDED in names
    return found | ({"env_vars": [FORWARDED]} if forwards else {})


def require_room(document: Mapping[str, Any], table: str, removal: str) -> None:
    servers = document.get(table, {})
    if not isinstance(servers, dict):
        raise UneditableError(f"has a value for `{table}` that is not a table of servers")
    if "memd" in servers:
        raise UneditableError("has an MCP server named memd that set-up did not write", f"Remove it with `{removal}`")


def shown(entry: Mapping[str, Any], table: str) -> list[str]:
    lines = [f"  {key} = {json.dumps(value, ensure_ascii=False, default=str)}" for key, value in entry.items()]
    return [f"{table}.memd", *lines] if lines else []
