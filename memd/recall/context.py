"""The time, place and host of one recall, which decide what memories hold there."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from memd.core.conversation import Conversation
from memd.core.links import LinkedRule
from memd.core.memory import Memory
from memd.hosts.host import Host
from memd.hosts.rule_loading import Loaded, Start
from memd.hosts.table import find_host
from memd.recall.retrieval import Hit, Query, ranked
from memd.store.foreign_files import resolved
from memd.store.projects import checkout_of
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import state_of
from memd.text.relations import relate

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
