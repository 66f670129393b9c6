"""One open root: its files, its index and this person's state. Every change to its files goes through here."""

import os
import unicodedata
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from memd.core import limits
from memd.core.errors import ConflictError, FormatError, LimitError, RefusedError, StorageError
from memd.core.home import Home
from memd.core.learning import Decisions
from memd.core.links import FileProblem, LinkedRule, Links
from memd.core.locks import Lock, Rank
from memd.core.memory import Memory, Scope
from memd.core.protocols import Clock
from memd.core.settings import Settings
from memd.core.skills import SkillBook
from memd.core.stored import LINKED, PRIVATE, Stored, Vanished
from memd.core.usage import UsageEvent
from memd.store import files, git
from memd.store.accepted_guards import AcceptedGuards
from memd.store.captures import Captures
from memd.store.database import DamagedError
from memd.store.faults import Faults
from memd.store.folder import ARCHIVE, MEMORIES, RootFolder, revision
from memd.store.index import Index
from memd.store.indexer import Indexer
from memd.store.journal import Journal
from memd.store.parts import Parts
from memd.store.pure import memory_file
from memd.store.pure.lifecycle import is_pinned_or_handwritten
from memd.store.pure.overview import overview
from memd.store.queue import Queue
from memd.store.records import Document, Records
from memd.store.selection import Selection
from memd.store.state import State
from memd.store.vectors import BinaryIndex

T = TypeVar("T")

_OVERVIEW_ROWS = 100


@dataclass(frozen=True, slots=True)
class RootLocation:
    id: str
    scope: Scope
    path: Path
    project: Path | None = None
    private: Path | None = None
    """The private part, where `path` is in a repository."""


class Root:
    def __init__(
        self,
        location: RootLocation,
        home: Home,
        state: State,
        settings: Callable[[], Settings],
        clock: Clock,
        faults: Faults,
    ) -> None:
        self.location = location
        self.settings = settings
        self.scope = location.scope
        self.folder = RootFolder(location.path, in_repository=not location.path.is_relative_to(home.path))
        """The part that git may hold."""
        self.parts = Parts(self.folder, RootFolder(location.private, in_repository=False) if location.private else None)
        self.lock = Lock(Rank.ROOT)
        """Held from a write's first look at the store to its last change."""
        self.trusted = True
        self.state = state
        self.journal = Journal(state, location.id, faults)
        self.queue = Queue(state, location.id)
        self.decisions = Document(state, "decisions", Decisions, location.id)
        self.skills = Document(state, "skills", SkillBook, location.id)
        self.vanished = Records(state, "vanished", Vanished, location.id)
        """By id. One may be out of date: the index has the last word on whether a memory is there."""
        self.guards = AcceptedGuards(state, location.id)
        self.links = Document(state, "links", Links, location.id)
        self.linked: Mapping[str, LinkedRule] = {}
        """By id: the rules of the linked files, as they were last read."""
        self.link_problems: list[FileProblem] = []
        self.captures = Captures(state, location.id)
        self.turn_index_path = home.turn_index(location.id)
        self.index = Index(home.index / f"{location.id}.sqlite")
        self.binary_index = BinaryIndex()
        self._clock = clock
        self._faults = faults
        self._scratch: dict[type, Any] = {}
        self.indexer = Indexer(
            self.parts, self.index, self.journal, self.lock, clock, self._report_index, self._keep_copies
        )

    def scratch(self, kind: type[T]) -> T:
        """What a capability holds in memory about this root, for as long as it is open."""
        held: T = self._scratch.get(kind) or self._scratch.setdefault(kind, kind())
        return held

    @property
    def is_away(self) -> bool:
        """Its project was moved, deleted or unmounted, so its memories only seem to be gone."""
        return self.location.project is not None and not os.access(self.location.project, os.F_OK)

    def find(self, memory_id: str) -> Stored | None:
        """As its file is now, even if the watcher has not caught up with an edit."""
        memory_id = unicodedata.normalize("NFC", memory_id)
        copies = self.index.named(memory_id)
        if not all(map(self._is_current, copies)):
            self.indexer.refresh(stored.file for stored in copies)
            copies = self.index.named(memory_id)
        return copies[0] if copies else None

    def link(self, rules: Mapping[str, LinkedRule]) -> None:
        self.linked = rules
        self.indexer.link({rule.stored.file: rule.stored for rule in rules.values()})

    def checkout_or_main(self, checkout: Path | None) -> Path | None:
        """None for the global root."""
        return self.location.project and (checkout or self.location.project)

    def path_of(self, stored: Stored) -> Path:
        rule = self.linked.get(stored.memory.id)
        return rule.places[0].path if rule else self.parts.path(stored.file)

    def require_own(self, stored: Stored) -> None:
        if stored.is_linked:
            where = rule.where if (rule := self.linked.get(stored.memory.id)) else "a rule file"
            cure = "Change it there, and memd follows. `memd unlink FILE` takes all of a file's rules away."
            raise RefusedError(f"This rule is read from {where}, which memd never changes.", cure)

    def is_shared(self, stored: Stored) -> bool:
        return self.folder.in_repository and not stored.file.startswith((PRIVATE, LINKED))

    def is_trusted(self, stored: Stored) -> bool:
        return self.trusted or not self.is_shared(stored)

    def is_live(self, memory_id: str) -> bool:
        if self.journal.usage(memory_id).hidden:
            return False
        return any(not stored.retired for stored in self.index.named(memory_id)[:1])

    def protection(self, stored: Stored, tracked: Set[str] | None = None) -> str | None:
        """Why it is protected, if it is. The one check that every change without a person's consent must pass."""
        if stored.is_linked:
            return "it is in a rule file"
        if stored.memory.guard or stored.memory.id in self.guards.in_force():
            return "it has a guard"
        if is_pinned_or_handwritten(stored.memory):
            return "it is P0" if stored.memory.priority == "P0" else "a person wrote it"
        if self.journal.usage(stored.memory.id).own or stored.file.startswith(PRIVATE):
            return None
        in_git = git.tracks(self.folder.path / stored.file) if tracked is None else stored.file in tracked
        return "it came through git" if in_git else None

    def tracked_files(self) -> frozenset[str]:
        return git.tracked_in(self.folder.path) if self.folder.status("") else frozenset()

    def selecting(self, state: str | None) -> Selection:
        """The memories in a state as this person sees it; None is active and dormant together."""
        dormant, hidden = self.journal.marked("dormant"), self.journal.marked("hidden")
        match state:
            case None | "active":
                return Selection(without=hidden if state is None else hidden | dormant)
            case "dormant":
                return Selection(among=dormant)
            case "archived":
                return Selection("archived", besides=hidden)
        return Selection(state)

    def add(self, memory: Memory, *, shared: bool) -> Path:
        return self.add_file(f"{MEMORIES}/{memory.id}.md", memory_file.render(memory), shared=shared)

    def add_file(self, name: str, data: bytes, *, shared: bool) -> Path:
        """`name` is relative to the part."""
        file = self.parts.prefix(shared=shared) + name
        self.parts.locate(file)[0].prepare()
        path = self.parts.inside(file)
        if self.parts.status(file):
            raise ConflictError(f"{path} exists already.", "Rename or delete it.")
        files.write_atomically(path, _readable(path.stem, data))
        self._changed(file)
        return path

    def content(self, stored: Stored) -> bytes:
        self.require_own(stored)
        data = self.parts.read(stored.file)[0]
        if revision(data) != stored.revision:
            raise ConflictError(f"{stored.file} changed a moment ago.", "Read it again, then repeat the change.")
        return data

    def edit(self, stored: Stored, changes: Mapping[str, object]) -> None:
        edited = _readable(stored.memory.id, memory_file.edit(self.content(stored), changes))
        files.write_atomically(self.parts.inside(stored.file), edited)
        self._changed(stored.file)

    def set_archived(self, stored: Stored, *, archived: bool) -> None:
        """Move the file between memories/ and archive/."""
        self.require_own(stored)
        name = stored.file.removeprefix(PRIVATE)
        target = f"{stored.file.removesuffix(name)}{ARCHIVE if archived else MEMORIES}/{name.partition('/')[2]}"
        path = self.parts.inside(target)
        if self.parts.status(target) and self.parts.read(target)[0] != self.parts.read(stored.file)[0]:
            raise ConflictError(f"{path} exists already, with another text.", "Rename or delete one of the two files.")
        files.move(self.parts.inside(stored.file), path)
        self._changed(stored.file, target)
        self.revive_guards(stored.memory.id)

    def revive_guards(self, *memory_ids: str) -> None:
        """Of those memories that hold again."""
        for name in memory_ids:
            if self.guards.get(name) and self.is_live(name):
                self.guards.set_retired(name, retired=False)

    def archive(self, memory_id: str) -> bool:
        """False if it was archived already."""
        live = [copy for copy in self.index.named(memory_id) if not copy.archived]
        for copy in live:
            self.set_archived(copy, archived=True)
        return bool(live)

    def delete(self, stored: Stored) -> Path:
        self.require_own(stored)
        path = self.parts.inside(stored.file)
        files.remove(path)
        self._changed(stored.file)
        return path

    def write_overview(self, prefix: str = "") -> None:
        """Each part has its own, so that no private title stands in a repository."""
        text = overview(*self.index.newest_titles(prefix, _OVERVIEW_ROWS))
        # The overview is a convenience, and must not fail a write that is already on disk.
        with suppress(StorageError):
            self.parts.by_prefix[prefix].write_overview(text)

    def close(self) -> None:
        self.indexer.close()
        self.index.database.close()

    def _is_current(self, stored: Stored) -> bool:
        try:
            return stored.is_linked or revision(self.parts.read(stored.file)[0]) == stored.revision
        except (FileNotFoundError, FormatError):
            return False

    def _changed(self, *changed: str) -> None:
        """The files are the truth, so a change to them stands even when the index cannot follow."""
        try:
            self.indexer.refresh(changed, own_doing=True)
            self.write_overview(PRIVATE if changed[0].startswith(PRIVATE) else "")
        except (DamagedError, StorageError) as error:
            self._report_index(error)
            self.indexer.catch_up(rebuild=isinstance(error, DamagedError))

    def _keep_copies(self, files: list[str]) -> None:
        """The index is the last to hold a memory whose file is gone."""
        if self.is_away or not (held := self.index.with_heads(files)):
            return
        now = self._clock.now()
        with suppress(StorageError), self.state.transaction():
            for stored, head in held:
                self.vanished.put(stored.memory.id, Vanished(stored, head, now), now)
            self.journal.append([UsageEvent(now, "vanished", stored.memory.id) for stored, _ in held])

    def _report_index(self, error: Exception | None) -> None:
        self._faults.report("index", error, str(self.index.database.path))


def _readable(memory_id: str, data: bytes) -> bytes:
    """memd never writes a file that it would refuse to read."""
    if len(data) > limits.FILE_BYTES:
        raise LimitError(f"The memory's file would be over the limit of {limits.FILE_BYTES:,} bytes.", "Shorten it.")
    memory_file.parse(memory_id, data)
    return data
