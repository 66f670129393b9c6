"""The state of conversations: one small file each, so that a restart changes nothing for them."""

import hashlib
import threading
from collections import OrderedDict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from memd.core.conversation import Conversation
from memd.core.errors import StorageError
from memd.core.tasks import TaskMetrics
from memd.core.turns import Step
from memd.store.faults import Faults
from memd.store.files import write_atomically
from memd.text.secrets import mask

_MOST_IN_MEMORY = 256
_MOST_CALLS = 1024
_MOST_SAVES = 16


@dataclass
class OpenConversation:
    """A conversation, with what need not outlive the daemon."""

    state: Conversation
    saved: str
    lock: threading.RLock = field(default_factory=threading.RLock)
    users: int = 0
    replies: OrderedDict[str, Any] = field(default_factory=OrderedDict)
    """By event id."""
    delegated: list[str] = field(default_factory=list)
    """Tasks for subagents that have not started yet."""
    prompt: str | None = None
    """Of the turn that is under way."""
    turn_id: str = ""
    cwd: str | None = None
    """Where that turn began."""
    branch: str = ""
    active: datetime | None = None
    steps: list[Step] = field(default_factory=list)
    agent_saves: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=_MOST_SAVES))
    """The ids that the agent saved, each with the prompt of its turn."""
    metrics: TaskMetrics | None = None
    task_folder: Path | None = None
    """The state folder of the root that has the tally."""


@dataclass(frozen=True, slots=True)
class Caller:
    session: str
    cwd: str | None
    subagent: bool | str | None


class Conversations:
    def __init__(self, folder: Path, faults: Faults) -> None:
        self._folder = folder
        self._faults = faults
        self._live: OrderedDict[str, OpenConversation] = OrderedDict()
        self._callers: OrderedDict[str, Caller] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def open(self, session: str, subagent: bool | str | None = None) -> Iterator[OpenConversation]:
        """One event of a conversation at a time. A subagent has a context of its own, and so its own state."""
        name = hashlib.blake2b(repr((session, subagent or None)).encode(), digest_size=12).hexdigest()
        with self.named(name, mask(session)) as live:
            yield live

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

    def expire(self, before: datetime) -> None:
        for path in self._folder.glob("*.json"):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < before.timestamp():
                    path.unlink()

    def erase(self, memory_id: str) -> None:
        """Drop every start block and answer that may quote this memory, and every mention of its id."""
        for path in self._folder.glob("*.json"):
            if memory_id.encode() in path.read_bytes():
                with self.named(path.stem) as live:
                    state = live.state
                    state.block = None
                    live.replies.clear()
                    for keyed in (state.in_block, state.pinned_at_start, state.pinned, state.shown):
                        for key in [key for key in keyed if key.partition("/")[2] == memory_id]:
                            del keyed[key]

    @contextmanager
    def named(self, name: str, session: str = "") -> Iterator[OpenConversation]:
        path = self._folder / f"{name}.json"
        with self._lock:
            live = self._live.pop(name, None) or _load(path, session)
            live.users += 1
            self._live[name] = live
            if len(self._live) > _MOST_IN_MEMORY:
                del self._live[next((key for key, other in self._live.items() if not other.users), name)]
        try:
            with live.lock:
                yield live
                self._save(path, live)
        finally:
            with self._lock:
                live.users -= 1

    def _save(self, path: Path, live: OpenConversation) -> None:
        if (text := live.state.model_dump_json(exclude_defaults=True)) == live.saved:
            return
        try:
            write_atomically(path, text.encode(), private=True, durable=False)
            live.saved = text
            self._faults.report("conversations", None)
        except StorageError as error:
            self._faults.report("conversations", error)


def _load(path: Path, session: str) -> OpenConversation:
    """Losing this state costs one repeated injection, so an unreadable file is a fresh start."""
    state = Conversation(session=session)
    with suppress(OSError, ValidationError):
        state = Conversation.model_validate_json(path.read_bytes())
    return OpenConversation(state, state.model_dump_json(exclude_defaults=True))
