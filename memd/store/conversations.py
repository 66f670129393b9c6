"""The state of conversations: stored, so that a restart changes nothing for them."""

import threading
from collections import OrderedDict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from memd.core.conversation import Conversation, Delegation
from memd.core.digests import hex_digest
from memd.core.errors import StorageError
from memd.core.learning import TurnStart
from memd.core.locks import Lock, Rank
from memd.core.memory import Memory
from memd.core.protocols import Clock
from memd.core.tasks import TaskMetrics
from memd.core.turns import Step
from memd.store.faults import Faults
from memd.store.records import Records
from memd.store.root import RootLocation
from memd.store.state import State
from memd.text.frames import inert
from memd.text.secrets import mask

_MOST_IN_MEMORY = 256
_MOST_CALLS = 1024
_MOST_SAVES = 16
_MOST_REQUESTS = 5
_TELLING_CHARS = 12
_WAIT_SECONDS = 30


@dataclass(slots=True)
class TurnBudget:
    """What the actions of the turn under way have brought."""

    notes: int = 0
    tokens: int = 0
    told: set[str] = field(default_factory=set)
    """The keys of those notes, and of the reminders."""
    started: set[tuple[str | None, str | None]] = field(default_factory=set)
    """The commands and paths that were reported before they ran."""
    has_asked: bool = False
    last_stopped: tuple[str | None, str] | None = None
    """The id of a call, and the key of the guard."""


@dataclass(frozen=True, slots=True)
class Request:
    text: str
    shown_before: frozenset[str]


@dataclass
class OpenConversation:
    """A conversation, with what need not outlive the daemon."""

    state: Conversation
    saved: str
    lock: Lock = field(default_factory=lambda: Lock(Rank.CONVERSATION, _WAIT_SECONDS))
    users: int = 0
    replies: OrderedDict[str, Any] = field(default_factory=OrderedDict)
    """By event id."""
    delegated: list[Delegation] = field(default_factory=list)
    """Tasks for subagents that have not started yet."""
    prompt: str | None = None
    """Of the turn that is under way."""
    turn_id: str = ""
    location: RootLocation | None = None
    """Where that turn began. None if it is not to be captured."""
    branch: str = ""
    start: TurnStart | None = None
    active: datetime | None = None
    steps: list[Step] = field(default_factory=list)
    turn: TurnBudget = field(default_factory=TurnBudget)
    requests: deque[Request] = field(default_factory=lambda: deque(maxlen=_MOST_REQUESTS))
    """The latest prompts."""
    agent_saves: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=_MOST_SAVES))
    """The ids that the agent saved, each with the prompt of its turn."""
    metrics: TaskMetrics | None = None
    task_root: str = ""
    """The id of the root that has the metrics."""


@dataclass(frozen=True, slots=True)
class Caller:
    session: str
    cwd: str | None
    subagent: bool | str | None


class Conversations:
    def __init__(self, state: State, clock: Clock, faults: Faults) -> None:
        self.stored = Records(state, "conversation", Conversation)
        self._clock = clock
        self._faults = faults
        self._live: OrderedDict[str, OpenConversation] = OrderedDict()
        self._callers: OrderedDict[str, Caller] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def open(self, session: str, subagent: bool | str | None = None) -> Iterator[OpenConversation]:
        """One event of a conversation at a time. A subagent has a context of its own, and so its own state."""
        name = hex_digest(repr((session, subagent or None)), 12)
        with self.named(name, mask(session)) as live:
            yield live

    def fork(self, parent: str, session: str) -> None:
        """A fork's history holds all that its parent was told. One that has begun is left as it is."""
        with self.open(parent) as origin:
            state, requests = origin.state.model_copy(deep=True), origin.requests.copy()
        with self.open(session) as live:
            if not live.state.host:
                live.state, live.requests = state.model_copy(update={"session": live.state.session}), requests

    def in_a_turn(self) -> list[str]:
        with self._lock:
            return [name for name, live in self._live.items() if live.prompt is not None]

    def expect_call(self, call_id: str, caller: Caller) -> None:
        """An MCP server cannot tell who calls it, but the hook that runs just before the call can."""
        with self._lock:
            self._callers[call_id] = caller
            if len(self._callers) > _MOST_CALLS:
                self._callers.popitem(last=False)

    def caller(self, call_id: str) -> Caller | None:
        with self._lock:
            return self._callers.pop(call_id, None)

    def erase(self, memory: Memory) -> None:
        """Drop every start block and reply that may quote this memory, and every mention of its id."""
        # A block holds a title on one line, with any tag in it defused.
        title = inert(" ".join(memory.shown_title.split()))
        # Its line about the latest work quotes the opening of a prompt, which may be where the memory came from.
        quoted = [title, *(" ".join(each.split())[:_TELLING_CHARS] for each in (memory.text, *memory.evidence))]
        for name in {*self.stored.keys(), *self._live.copy()}:
            state = self.stored.get(name)
            may_quote = state and (
                state.recap_at_start or any(each in f"{state.block or ''}{state.held}" for each in quoted)
            )
            if name in self._live or may_quote or (state and memory.id in state.model_dump_json()):
                with self.named(name) as live:
                    live.replies.clear()
                    live.state.forget(memory.id, quoted)

    @contextmanager
    def named(self, name: str, session: str = "") -> Iterator[OpenConversation]:
        with self._lock:
            live = self._live.pop(name, None)
            if not live:
                state = self.stored.get(name) or Conversation(session=session)
                live = OpenConversation(state, state.model_dump_json(exclude_defaults=True))
            live.users += 1
            self._live[name] = live
            if len(self._live) > _MOST_IN_MEMORY:
                del self._live[next((key for key, other in self._live.items() if not other.users), name)]
        try:
            with live.lock:
                yield live
                self._save(name, live)
        finally:
            with self._lock:
                live.users -= 1

    def _save(self, name: str, live: OpenConversation) -> None:
        if (text := live.state.model_dump_json(exclude_defaults=True)) == live.saved:
            return
        try:
            self.stored.put(name, live.state, self._clock.now(), durable=False)
            live.saved = text
            self._faults.report("conversations", None)
        except StorageError as error:
            self._faults.report("conversations", error)
