"""memd's MCP server in a TOML file's `mcp_servers`."""

import re
import tomllib
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from memd.hosts.setup.installation import VARIABLES
from memd.hosts.setup.mcp_server import FORWARDED, Server
from memd.hosts.setup.parts import Notes, UneditableError

_TABLE = "mcp_servers"
# One of memd's tables, with the blank line before it. Comments after its last key belong to what follows.
_SECTION = re.compile(
    r"""(?:^\n)?^[ \t]*\[[ \t]*mcp_servers\.["']?memd["']?[ \t]*[].].*\n?"""
    r"""(?:(?:[ \t\r]*(?:#.*)?\n)*[ \t]*[^\s\[#].*\n?)*""",
    re.MULTILINE,
)


class TomlServer(Server):
    key = _TABLE

    def parse(self, text: str) -> dict[str, Any]:
        return parse(text)

    def add(self, text: str, notes: Notes) -> str:
        if (found := self.own(text)) == self.entry:
            return text
        if found:
            # tomlkit sees only memd's tables, or it would put a new key below the next table's comment.
            sections = [section.span() for section in _SECTION.finditer(text)] or [(0, len(text))]
            start, end = sections[0][0], sections[-1][1]
            if self.own(text[start:end]) != found:
                start, end = 0, len(text)
            return self._checked(text[:start] + self._updated(text[start:end]) + text[end:], text, self.entry)
        self.require_room(text)
        unended = bool(text) and not text.endswith("\n")
        notes["unended"] = "\n" * unended
        # Appended as text, because tomlkit would put it between another server and the comments that follow that.
        with suppress(UneditableError):
            section = tomlkit.dumps({_TABLE: {"memd": self.entry}})
            return self._checked(text + "\n" * (bool(text) + unended) + section, text, self.entry)
        # A table that is written in braces cannot be continued further down.
        document: Any = _editable(text)
        document[_TABLE]["memd"] = self.entry
        return self._checked(document.as_string(), text, self.entry)

    def remove(self, text: str, notes: Notes) -> str:
        if not self.own(text):
            return text
        with suppress(UneditableError):
            rest = _SECTION.sub("", text)
            was_last = text.startswith(rest)
            return self._checked(rest.removesuffix(notes.get("unended", "")) if was_last else rest, text, {})
        document: Any = _editable(text)
        del document[_TABLE]["memd"]
        return self._checked(document.as_string(), text, {})

    def switched_off(self, text: str) -> str | None:
        document = parse(text)
        if table(table(document, _TABLE), "memd").get("enabled") is False:
            return "mcp_servers.memd.enabled"
        return "features.hooks" if table(document, "features").get("hooks") is False else None

    def _updated(self, text: str) -> str:
        document: Any = _editable(text)
        entry, variables = document[_TABLE]["memd"], self.entry.get("env", {})
        entry["command"], entry["args"] = self.entry["command"], self.entry["args"]
        if not isinstance(entry.get("env_vars"), list):
            entry["env_vars"] = []
        if FORWARDED not in entry["env_vars"]:
            entry["env_vars"].append(FORWARDED)
        if variables and "env" not in entry:
            entry["env"] = tomlkit.inline_table()
        for name in VARIABLES:
            if name in variables:
                entry["env"][name] = variables[name]
            elif name in entry.get("env", {}):
                del entry["env"][name]
        return str(document.as_string())

    def _checked(self, new: str, old: str, entry: dict[str, Any]) -> str:
        if self.own(new) != entry or _rest(new) != _rest(old):
            raise UneditableError("is laid out in a way that memd cannot edit", "Remove `mcp_servers.memd` by hand")
        return new


def _rest(text: str) -> dict[str, Any]:
    document = parse(text)
    return document | {_TABLE: {name: entry for name, entry in table(document, _TABLE).items() if name != "memd"}}


def table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := parent.get(key), dict) else {}


def parse(text: str) -> dict[str, Any]:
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
