"""memd's hooks, together with the permission that lets its tools run unasked."""

from dataclasses import dataclass
from typing import Any

from memd.hosts.setup import json_text
from memd.hosts.setup.hooks import Hooks
from memd.hosts.setup.parts import Entries, Notes

_KEYS = ("permissions", "allow")


@dataclass(frozen=True)
class AllowedTools(Entries):
    hooks: Hooks
    rule: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", self.hooks.path)

    def add(self, text: str, notes: Notes) -> str:
        text = self.hooks.add(text, notes)
        # Only once: one that the user has since taken out stays out, and one that they wrote is theirs.
        if self.rule not in notes:
            allowed = _allowed(text)
            notes[self.rule] = "theirs" if self.rule in allowed else "added"
            text = text if self.rule in allowed else json_text.put(text, (*_KEYS, len(allowed)), self.rule, notes)
        return text

    def remove(self, text: str, notes: Notes) -> str:
        if self.hooks.shown(text) and self.rule in (allowed := _allowed(text)) and notes.get(self.rule) != "theirs":
            text = json_text.drop(text, (*_KEYS, allowed.index(self.rule)), notes)
        return self.hooks.remove(text, notes)

    def shown(self, text: str) -> list[str]:
        hooks = self.hooks.shown(text)
        return [*hooks, f"{'.'.join(_KEYS)}: {self.rule}"] if hooks and self.rule in _allowed(text) else hooks

    def programs(self, text: str) -> list[str]:
        return self.hooks.programs(text)

    def switched_off(self, text: str) -> str | None:
        return self.hooks.switched_off(text)


def _allowed(text: str) -> list[Any]:
    permissions = json_text.parse(text).get(_KEYS[0])
    allowed = permissions.get(_KEYS[1]) if isinstance(permissions, dict) else None
    return allowed if isinstance(allowed, list) else []
