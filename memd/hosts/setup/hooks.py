"""memd's command hooks, in the JSON that several hosts share."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memd.hosts.setup import json_text
from memd.hosts.setup.parts import Entries, Notes

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "SubagentStart",
    "Stop",
    "PostCompact",
    "SessionEnd",
)
# The most that Codex allows at a session's end. Changing it would cost every Codex user their hook trust.
_TIMEOUT_SECONDS = 3


@dataclass(frozen=True, slots=True)
class Placed:
    event: str
    group: int
    index: int
    command: str

    @property
    def keys(self) -> json_text.Keys:
        return ("hooks", self.event, self.group, "hooks", self.index)


@dataclass(frozen=True, slots=True)
class Hooks(Entries):
    path: Path
    events: tuple[str, ...]
    command: str
    timeout: int = _TIMEOUT_SECONDS
    """In the host's unit."""
    comments: bool = False
    """Whether the host allows them in this file."""

    def add(self, text: str, notes: Notes) -> str:
        placed = own_hooks(text, self.comments)
        for hook in placed:
            if hook.command != self.command:
                text = json_text.put(text, (*hook.keys, "command"), self.command, notes)
        group = {"hooks": [{"type": "command", "command": self.command, "timeout": self.timeout}]}
        for event in self.events:
            if all(hook.event != event for hook in placed):
                # Last, because Codex keeps its trust in a hook by position.
                last = len(_listed(json_text.parse(text, self.comments).get("hooks"), event))
                text = json_text.put(text, ("hooks", event, last), group, notes)
        return text

    def remove(self, text: str, notes: Notes) -> str:
        for hook in reversed(own_hooks(text, self.comments)):
            alone = len(json_text.parse(text, self.comments)["hooks"][hook.event][hook.group]["hooks"]) == 1
            text = json_text.drop(text, hook.keys[:3] if alone else hook.keys, notes)
        return text

    def shown(self, text: str) -> list[str]:
        events: dict[str, list[str]] = {}
        for hook in own_hooks(text, self.comments):
            events.setdefault(hook.command, []).append(hook.event)
        return [
            line
            for command, names in events.items()
            for line in (f"hooks: {', '.join(names)}", f"  command = {json.dumps(command, ensure_ascii=False)}")
        ]

    def programs(self, text: str) -> list[str]:
        return [word for hook in own_hooks(text, self.comments) for word in shlex.split(hook.command)[0:4:3]]

    def switched_off(self, text: str) -> str | None:
        return "disableAllHooks" if json_text.parse(text, self.comments).get("disableAllHooks") is True else None


def own_hooks(text: str, comments: bool = False) -> list[Placed]:
    return [hook for hook in _hooks(json_text.parse(text, comments).get("hooks")) if _is_ours(hook.command)]


def _hooks(events: object) -> Iterator[Placed]:
    for event in events if isinstance(events, dict) else ():
        for number, group in enumerate(_listed(events, event)):
            for index, hook in enumerate(_listed(group, "hooks")):
                if isinstance(hook, dict) and isinstance(hook.get("command"), str):
                    yield Placed(event, number, index, hook["command"])


def _is_ours(command: str) -> bool:
    try:
        words = shlex.split(command)
    except ValueError:
        return False
    return len(words) > 4 and words[1:3] == ["-I", "-S"] and words[3].endswith("/memd/clients/hook.py")


def _listed(table: object, key: str) -> list[Any]:
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, list) else []
