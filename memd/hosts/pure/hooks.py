"""A command hook's input and reply, in no host's words."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from memd.api.guards import Decision
from memd.core.conversation import Delegation
from memd.core.digests import hex_digest

Payload = Mapping[str, Any]
Event = dict[str, Any]
"""Parameters for `event`, but for `host` and `tools`."""


@dataclass(frozen=True, slots=True)
class HookInput:
    events: list[Event] = field(default_factory=list)
    transcript: str = ""
    own_call: str | None = None
    """The id of a call to one of memd's tools that is about to run, or its `call_digest`."""
    delegated: Delegation | None = None
    """The task of a subagent that is about to start, if its own start will not say."""
    starts_subagent: str | None = None
    """Its type, or an empty text if the host does not say."""
    takes_context: bool = True
    """Whether the reply's context reaches the agent. If not, it waits for a reply whose context does."""
    mark: str = ""
    """Names something that many hooks in a row may tell of, such as a turn or a compaction."""
    once: list[Event] = field(default_factory=list)
    """These go first, unless the last mark was the same."""


def call_digest(tool: str, arguments: object, cwd: str | None) -> str:
    """Stands for an id where a host gives its hook and its MCP server none in common."""
    return hex_digest(json.dumps([tool, arguments, cwd], sort_keys=True), 16)


@dataclass(frozen=True, slots=True)
class Reply:
    context: str
    """For the agent."""
    message: str = ""
    """For the user."""
    decision: Decision | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Outline:
    """What the hook must know of a host while no daemon answers. `make docs` writes it to clients/hosts.json."""

    keys: Mapping[str, str]
    """The payload's keys for `event`, `session`, `subagent`, `tool` and `transcript`."""
    types: Mapping[str, str]
    """The `type` of each event, by the host's name for it."""
    guarded_tools: list[str]
    """Those that run a command or edit a file."""
    message_key: str | None
    """The reply's key for what the user is shown."""
    message_with: Mapping[str, str] = field(default_factory=dict)
    """What must stand beside it."""
    message_at: list[str] = field(default_factory=lambda: ["prompt", "turn_end"])
    """The ends of a turn at which the host heeds that key."""


class HookDialect(ABC):
    """How one host words a hook's input, and wants its output worded."""

    tool_prefix: str
    """What the host puts before the names of memd's tools."""
    shows_messages = False
    """Whether a reply's `message` reaches the user."""

    can_ask = False
    """Whether it asks the user when a reply says `ask`."""

    @abstractmethod
    def read(self, payload: Payload) -> HookInput:
        """A moment that memd does not know gives no events."""

    @abstractmethod
    def word(self, reply: Reply, payload: Payload) -> str:
        """What the hook is to print."""

    @abstractmethod
    def outline(self) -> Outline: ...

    def sent_itself(self, transcript: str, turn_id: str, prompt: str) -> bool:
        """Whether a prompt that looked like a person's has turned out to be the host's own."""
        return False

    def ended_calls(self, transcript: str, call_ids: Set[str]) -> Set[str]:
        """Those of these tool calls that have their result. No hook tells of one that was denied."""
        return frozenset()
