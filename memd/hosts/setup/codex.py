"""Codex: hooks in hooks.json, and the MCP server in config.toml, which also records the user's trust in hooks."""

import re
import shutil
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from memd.hosts.setup import mcp_server
from memd.hosts.setup.hooks import EVENTS, Hooks, own_hooks
from memd.hosts.setup.installation import VARIABLES, Installation, folder_from
from memd.hosts.setup.parts import Notes, Part, UneditableError

NAME = "codex"
TRUST_STEP = "Start Codex, enter /hooks, and trust the hooks that run memd/clients/hook.py."
_TABLE = "mcp_servers"
# One of memd's tables, with the blank line before it. Comments after its last key belong to what follows.
_SECTION = re.compile(
    r"""(?:^\n)?^[ \t]*\[[ \t]*mcp_servers\.["']?memd["']?[ \t]*[].].*\n?"""
    r"""(?:(?:[ \t\r]*(?:#.*)?\n)*[ \t]*[^\s\[#].*\n?)*""",
    re.MULTILINE,
)


def part(installation: Installation) -> Part:
    folder = folder_from("CODEX_HOME", "~/.codex")
    return Part(
        NAME,
        "Codex",
        installed=folder.is_dir() or shutil.which("codex") is not None,
        files=[
            Server(
                folder / "config.toml", mcp_server.wanted(installation, NAME) | {"env_vars": [mcp_server.FORWARDED]}
            ),
            Hooks(folder / "hooks.json", EVENTS, installation.hook_command(NAME)),
        ],
        after_setup=f"One step is yours, as Codex runs no new or changed hook until you trust it. {TRUST_STEP}",
        after_uninstall="If you added Codex hooks after memd's, they have moved up: trust them again with /hooks.",
    )


def untrusted_events(config: str, hooks_path: Path, hooks: str) -> list[str]:
    """Those for which config.toml records no trust. Only Codex can tell whether a recorded hash is current."""
    states = _table(_table(_parse(config), "hooks"), "state")

    def is_trusted(place: str) -> bool:
        known = (_table(states, f"{path}:{place}") for path in (hooks_path, hooks_path.resolve()))
        return any(state.get("trusted_hash") and state.get("enabled") is not False for state in known)

    return [
        hook.event
        for hook in own_hooks(hooks)
        if not is_trusted(f"{re.sub('(?<=.)(?=[A-Z])', '_', hook.event).lower()}:{hook.group}:{hook.index}")
    ]


@dataclass(frozen=True, slots=True)
class Server:
    path: Path
    entry: dict[str, Any]

    def add(self, text: str, notes: Notes) -> str:
        if (found := _own(text)) == self.entry:
            return text
        if found:
            # tomlkit sees only memd's tables, or it would put a new key below the next table's comment.
            sections = [section.span() for section in _SECTION.finditer(text)] or [(0, len(text))]
            start, end = sections[0][0], sections[-1][1]
            if _own(text[start:end]) != found:
                start, end = 0, len(text)
            return _checked(text[:start] + self._updated(text[start:end]) + text[end:], text, self.entry)
        mcp_server.require_room(_parse(text), _TABLE, "codex mcp remove memd")
        unended = bool(text) and not text.endswith("\n")
        notes["unended"] = "\n" * unended
        # Appended as text, because tomlkit would put it between another server and the comments that follow that.
        with suppress(UneditableError):
            section = tomlkit.dumps({_TABLE: {"memd": self.entry}})
            return _checked(text + "\n" * (bool(text) + unended) + section, text, self.entry)
        # A table that is written in braces cannot be continued further down.
        document: Any = _editable(text)
        document[_TABLE]["memd"] = self.entry
        return _checked(document.as_string(), text, self.entry)

    def remove(self, text: str, notes: Notes) -> str:
        if not _own(text):
            return text
        with suppress(UneditableError):
            rest = _SECTION.sub("", text)
            was_last = text.startswith(rest)
            return _checked(rest.removesuffix(notes.get("unended", "")) if was_last else rest, text, {})
        document: Any = _editable(text)
        del document[_TABLE]["memd"]
        return _checked(document.as_string(), text, {})

    def shown(self, text: str) -> list[str]:
        return mcp_server.shown(_own(text), _TABLE)

    def programs(self, text: str) -> list[str]:
        return [str(found["command"])] if (found := _own(text)) else []

    def switched_off(self, text: str) -> str | None:
        document = _parse(text)
        if _table(_table(document, _TABLE), "memd").get("enabled") is False:
            return "mcp_servers.memd.enabled"
        return "features.hooks" if _table(document, "features").get("hooks") is False else None

    def _updated(self, text: str) -> str:
        document: Any = _editable(text)
        entry, variables = document[_TABLE]["memd"], self.entry.get("env", {})
        entry["command"], entry["args"] = self.entry["command"], self.entry["args"]
        if not isinstance(entry.get("env_vars"), list):
            entry["env_vars"] = []
        if mcp_server.FORWARDED not in entry["env_vars"]:
            entry["env_vars"].append(mcp_server.FORWARDED)
        if variables and "env" not in entry:
            entry["env"] = tomlkit.inline_table()
        for name in VARIABLES:
            if name in variables:
                entry["env"][name] = variables[name]
            elif name in entry.get("env", {}):
                del entry["env"][name]
        return str(document.as_string())


def _checked(new: str, old: str, entry: dict[str, Any]) -> str:
    if _own(new) != entry or _rest(new) != _rest(old):
        raise UneditableError("is laid out in a way that memd cannot edit", "Remove `mcp_servers.memd` by hand")
    return new


def _rest(text: str) -> dict[str, Any]:
    document = _parse(text)
    return document | {_TABLE: {name: entry for name, entry in _table(document, _TABLE).items() if name != "memd"}}


def _own(text: str) -> dict[str, Any]:
    return mcp_server.own(_parse(text), _TABLE)


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := parent.get(key), dict) else {}


def _parse(text: str) -> dict[str, Any]:
    try:
        # Floats stay text, so that a document with a `nan` equals itself.
        return tomllib.loads(text, parse_float=str)
    except tomllib.TOMLDecodeError as error:
        raise UneditableError(f"is not valid TOML: {error}") from None


def _editable(text: str) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(text)
    except TOMLKitError:
        raise UneditableError("is laid out in a way that memd cannot edit", "Simplify `mcp_servers`") from None
