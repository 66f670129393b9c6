"""From ranked memories to the text that is injected."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

from memd.core import limits
from memd.core.memory import Detail, Memory
from memd.core.usage import UsageEvent
from memd.hosts.table import loaded_file
from memd.recall.pure.packing import Pack, pack, reserved_first
from memd.recall.retrieval import Hit
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import conflicts_of
from memd.text import frames
from memd.text.secrets import mask
from memd.text.tokens import cut

# What the frame and an entry's label take from a small budget.
_FRAME_TOKENS = 60


@dataclass
class RecallContext:
    """When and where memories are wanted."""

    store: Store
    roots: list[Root]
    cwd: str | None
    host: str = ""
    now: datetime = field(init=False)

    def __post_init__(self) -> None:
        self.now = self.store.clock.now()

    @cached_property
    def branch(self) -> str:
        return self.store.roots.branch(self.cwd)

    @cached_property
    def checkouts(self) -> list[Path]:
        """The worktree that the agent is in, as it spells the path, and the main checkout."""
        start = Path(os.path.normpath(self.cwd or "/"))
        own = [folder for folder in (start, *start.parents) if os.access(folder / ".git", os.F_OK)][:1]
        return [
            *own,
            *(top.resolve() for top in own),
            *(root.location.project for root in self.roots if root.location.project),
        ]

    def has_expired(self, memory: Memory) -> bool:
        return memory.expires is not None and self.now >= memory.expires

    def suits(self, memory: Memory) -> bool:
        on_branch = not memory.branch or memory.branch == self.branch
        return on_branch and not self.has_expired(memory) and not self.is_loaded_by_host(memory)

    def is_loaded_by_host(self, memory: Memory) -> bool:
        """An imported rule whose file the host reads by itself, for as long as that file is there."""
        if not memory.origin or not (file := loaded_file(self.host, memory.origin)):
            return False
        tops = [Path.home()] if file.startswith("~/") else self.checkouts[:1]
        return any(os.access(top / file.removeprefix("~/"), os.F_OK) for top in tops)


def key_of(hit: Hit) -> str:
    return f"{hit.root.location.id}/{hit.stored.memory.id}"


def digest_of(hit: Hit) -> str:
    """Changes with what the agent would read, and with nothing else in the file."""
    return hashlib.blake2b(frames.wording(hit.stored.memory, "full").encode(), digest_size=6).hexdigest()


def digests(hits: Sequence[Hit]) -> dict[str, str]:
    return {key_of(hit): digest_of(hit) for hit in hits}


def entry_of(hit: Hit, tokens: int, detail: Detail = "full", *labels: str) -> str:
    memory = hit.stored.memory
    doubts = [f"may conflict with {name}" for name in conflicts_of(hit.root, memory.id)]
    if stale := hit.root.journal.usage(memory.id).stale:
        doubts.append(f"may be out of date: {stale}")
    return frames.entry(memory.id, [*labels, hit.root.scope, *doubts], cut(frames.wording(memory, detail), tokens))


def fit(
    store: Store,
    hits: Sequence[Hit],
    frame: Callable[[list[str], int], str],
    limit: int,
    budget: int,
    *,
    detail: Detail = "full",
    room: int = limits.INJECTION_BYTES,
) -> tuple[list[Hit], Pack]:
    settings = store.settings().recall
    # A token is at most four bytes.
    each = max(10, min(settings.memory_budget, min(budget, room // 4) - _FRAME_TOKENS))
    entries = [entry_of(hit, each, detail) for hit in hits]
    shares = {"global": settings.reserve_global, "project": settings.reserve_project}
    order = reserved_first(entries, [hit.root.scope for hit in hits], shares, limit, budget)
    packed = pack([entries[at] for at in order], frame, limit, budget, room)
    return [hits[order[position]] for position in packed.chosen], packed


def record_use(store: Store, hits: Sequence[Hit], how: str, session: str) -> None:
    now = store.clock.now()
    for root in {hit.root for hit in hits}:
        root.journal.note(
            [UsageEvent(now, how, hit.stored.memory.id, mask(session)) for hit in hits if hit.root is root]
        )


def record_prompt(store: Store, roots: Sequence[Root], session: str, tokens: int) -> None:
    """The prompt is counted in its first root, and makes today a day of use for all."""
    now = store.clock.now()
    store.faults.worked("recall")
    for root in roots:
        if root is roots[0]:
            root.journal.note([UsageEvent(now, "prompt", "", session, str(tokens))])
        elif now.date() not in root.journal.used_days:
            root.journal.note([UsageEvent(now, "day", "")])
