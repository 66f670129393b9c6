"""From ranked memories to the text that is injected."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path

from memd.core.conversation import Conversation
from memd.core.digests import hex_digest
from memd.core.links import LinkedRule
from memd.core.memory import Detail, Memory
from memd.core.usage import UsageEvent
from memd.hosts.host import Host
from memd.hosts.rule_loading import Loaded, Start
from memd.hosts.table import find_host
from memd.recall.pure.packing import Pack, pack, reserved_first
from memd.recall.retrieval import Hit, Query, ranked
from memd.store.foreign_files import resolved
from memd.store.projects import checkout_of
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import conflicts_of, is_users_rule, state_of
from memd.text import frames
from memd.text.frames import Note
from memd.text.memory_text import is_constraint
from memd.text.relations import relate
from memd.text.relative_dates import is_unanchored
from memd.text.secrets import mask
from memd.text.tokens import cut

# What the frame and an entry's label take from a small budget.
_FRAME_TOKENS = 70
_NEIGHBOURS = 3


@dataclass
class RecallContext:
    """When and where memories are wanted."""

    store: Store
    roots: list[Root]
    cwd: str | None
    conversation: Conversation | None = None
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

    @cached_property
    def checkout(self) -> Path | None:
        return checkout_of(self.cwd)

    @cached_property
    def host(self) -> Host | None:
        return find_host(self.conversation.host) if self.conversation else None

    @cached_property
    def start(self) -> Start | None:
        if not (self.host and self.conversation and self.conversation.began):
            return None
        folder, home = self.conversation.began[1], self.conversation.host_home or self.host.home()
        return Start(resolved(folder), checkout_of(folder), Path(home), self.conversation.agent_type)

    @cached_property
    def host_files(self) -> Loaded:
        return self.host.rule_loading.at_start(self.start) if self.host and self.start else {}

    @cached_property
    def loaded(self) -> set[str]:
        """The ids of the linked rules that the host has."""
        return {key.partition("/")[2] for key in self.conversation.loaded()} if self.conversation else set()

    def linked(self, memory: Memory) -> LinkedRule | None:
        return next((rule for root in self.roots if (rule := root.linked.get(memory.id))), None)

    def is_in_scope(self, rule: LinkedRule) -> bool:
        """Whether the agent has worked where a folder's or a glob's rule applies."""
        opened = self.conversation.opened if self.conversation else ()
        return rule.applies != "paths" or any(str(place.path) in opened for place in rule.places)

    def has_expired(self, memory: Memory) -> bool:
        return memory.expires is not None and self.now >= memory.expires

    def holds_here(self, memory: Memory) -> bool:
        if rule := self.linked(memory):
            tops = {root.checkout_or_main(self.checkout) for root in self.roots}
            return rule.applies != "manual" and any(place.checkout in tops for place in rule.places)
        return (not memory.branch or memory.branch == self.branch) and not self.has_expired(memory)

    def suits(self, memory: Memory) -> bool:
        return self.holds_here(memory) and not self.is_loaded_by_host(memory)

    def overriding(self, hit: Hit) -> Hit | None:
        """The project's rule that contradicts this global one."""
        if hit.root.scope != "global":
            return None
        projects = [root for root in self.roots if root.scope == "project" and root.index.totals()[0]]
        text = hit.stored.memory.text
        for near in ranked(self.store, projects, Query([text], _NEIGHBOURS)) if projects else ():
            stands = state_of(near.root, near.stored) == "active" and near.root.is_trusted(near.stored)
            if stands and self.holds_here(near.stored.memory) and relate(text, near.stored.memory.text) == "conflicts":
                return replace(near, score=hit.score)
        return None

    def is_loaded_by_host(self, memory: Memory) -> bool:
        if memory.id in self.loaded or not memory.origin.startswith("rules ") or self.linked(memory):
            return memory.id in self.loaded
        # A copy, from the time when an import copied rules. The host has it if its file still says so.
        return " ".join(memory.text.rpartition(": ")[2].split()) in self._host_text

    @cached_property
    def _host_text(self) -> str:
        texts = []
        for path, size in self.host_files.items():
            with suppress(OSError), path.open("rb") as file:
                texts += file.read(size).decode(errors="replace").split()
        return " ".join(texts)


def key_of(hit: Hit) -> str:
    return f"{hit.root.location.id}/{hit.stored.memory.id}"


def digest_of(hit: Hit) -> str:
    """Changes with what the agent would read, and with nothing else in the file."""
    return hex_digest(frames.wording(hit.stored.memory, "full"), 6)


def digests(hits: Sequence[Hit]) -> dict[str, str]:
    return {key_of(hit): digest_of(hit) for hit in hits}


def note_of(hit: Hit, tokens: int, detail: Detail = "full", *labels: str, brief: bool = False) -> Note:
    """A `brief` one has no id unless it was cut, and names its scope only if that is global."""
    root, memory = hit.root, hit.stored.memory
    text = cut(whole := frames.wording(memory, detail), tokens)
    dated = memory.updated or memory.created
    # A file's own time may only be that of the checkout, so it is the last resort.
    if is_unanchored(memory.text) or (dated and memory.kind in ("fact", "decision") and not is_constraint(memory)):
        labels = (*labels, f"as of {hit.stored.changed.astimezone().date()}")
    doubts = [f"may conflict with {name}" for name in conflicts_of(root, memory.id)]
    if stale := root.journal.usage(memory.id).stale:
        doubts.append(f"may be out of date: {stale}")
    if brief and text == whole and not doubts:
        marks = ", ".join([*labels, *(["global"] if root.scope == "global" else [])])
        line = frames.inert(f"- {text} [{marks}]" if marks else f"- {text}")
    else:
        line = frames.entry(memory.id, [*labels, root.scope, *doubts], text)
    return Note(line, is_users_rule(root, hit.stored))


def fit(
    store: Store, hits: Sequence[Hit], heading: str, limit: int, budget: int, detail: Detail, room: int
) -> tuple[list[Hit], Pack]:
    settings = store.settings().recall
    # A token is at most four bytes.
    each = max(10, min(settings.memory_budget, min(budget, room // 4) - _FRAME_TOKENS))
    # Most are never worded, as the first few fill the places.
    note_at = cache(lambda at: note_of(hits[at], each, detail))

    def frame(chosen: list[int], omitted: int) -> str:
        return frames.notes_frame(heading, [*map(note_at, chosen)], omitted)

    shares = {"global": settings.reserve_global, "project": settings.reserve_project}
    order = reserved_first(lambda at: note_at(at).line, [hit.root.scope for hit in hits], shares, limit, budget)
    if settings.cap_project < 1:
        own = [at for at in order if hits[at].root.scope == "project"]
        places, tokens = math.ceil(settings.cap_project * limit), int(settings.cap_project * budget)
        within = pack(own, lambda chosen, _: "\n".join(note_at(at).line for at in chosen), places, tokens).chosen
        order = [at for at in order if at not in own or own.index(at) in within]
    packed = pack(order, frame, limit, budget, room)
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
