"""The open roots. Requests borrow them, and one that nobody uses is let go."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from memd.core.errors import FormatError, NoProjectError
from memd.core.home import Home
from memd.core.memory import Scope
from memd.core.protocols import Clock, Git
from memd.core.settings import Settings
from memd.store.faults import Faults
from memd.store.projects import ROOT_NAME, Projects
from memd.store.registry import Registry
from memd.store.root import Root, RootLocation

MOST_OPEN = 64
IDLE_SECONDS = 1800
# How long a request waits for a root's first scan before it answers from the index as it stands.
WAIT_SECONDS = 10.0
SHORT_WAIT_SECONDS = 0.4


@dataclass
class _Lease:
    root: Root
    borrowers: int = 0
    returned: float = 0.0
    displaced: bool = False

    def give_back(self) -> None:
        self.borrowers -= 1
        if self.displaced and not self.borrowers:
            self.root.close()


class Roots:
    def __init__(self, home: Home, settings: Callable[[], Settings], git: Git, clock: Clock, faults: Faults) -> None:
        self.home = home
        self._settings = settings
        self._git = git
        self._clock = clock
        self._faults = faults
        self._leases: dict[RootLocation, _Lease] = {}
        self._lock = threading.Lock()
        self._global = RootLocation("global", "global", home.global_root)
        self.projects = Projects(home, git)
        self.registry = Registry(home.state / "roots", faults)
        self.on_new_folders: Callable[[], None] = lambda: None
        """Called, from any thread, when `watched_folders` has changed."""

    def locate(self, cwd: str | None, scope: Scope) -> RootLocation:
        if scope == "global":
            return self._global
        if cwd is None:
            raise NoProjectError("The project scope needs a `cwd`.", "Pass one, or use the global scope.")
        project = self.projects.locate(cwd)
        # Or a deleted repository's conversation would go on in the one around it.
        if not os.access(cwd, os.F_OK) and self.registry.lies_between(project.folder, Path(cwd)):
            raise NoProjectError(f"{cwd} is in no project any more.", "Its repository was moved or deleted.")
        root_id = self.registry.register(project).id
        private = self.home.projects / root_id
        if self._settings().projects.store == "central" or not project.has_checkout:
            return RootLocation(root_id, "project", private, project.folder)
        return RootLocation(root_id, "project", project.folder / ROOT_NAME, project.folder, private)

    def location_of(self, root_id: str) -> RootLocation | None:
        """None while the project is not where it was last seen."""
        if root_id == self._global.id:
            return self._global
        known = self.registry.all().get(root_id)
        location = self.locations(str(known.folder), None)[0] if known and known.folder.is_dir() else None
        return location if location and location.id == root_id else None

    def holds(self, location: RootLocation, folder: Path) -> bool:
        """Whether the folder belongs to this project, in any of its worktrees."""
        try:
            return self.projects.locate(str(folder)).folder == location.project
        except NoProjectError:
            return False

    def state_folders(self) -> dict[str, Path]:
        return {root_id: self.home.state / "roots" / root_id for root_id in (self._global.id, *self.registry.all())}

    def locations(self, cwd: str | None, scope: Scope | None) -> list[RootLocation]:
        """The project's, if there is one, then the global one."""
        if scope:
            return [self.locate(cwd, scope)]
        try:
            return [self.locate(cwd, "project"), self._global]
        except NoProjectError:
            return [self._global]

    @contextmanager
    def borrow(self, location: RootLocation, wait: float = WAIT_SECONDS) -> Iterator[Root]:
        with self._lock:
            if location not in self._leases:
                self._displace(location.id)
                root = Root(location, self.home, self._settings, self._git, self._clock, self._faults)
                root.indexer.on_new_folders = lambda: self.on_new_folders()
                self._leases[location] = _Lease(root)
            lease = self._leases[location]
            lease.borrowers += 1
        try:
            lease.root.indexer.settle(wait)
            lease.root.trusted = self._is_trusted(lease.root)
            yield lease.root
        finally:
            with self._lock:
                lease.returned = time.monotonic()
                lease.give_back()
            if len(self._leases) > MOST_OPEN:
                self.release_unused()

    @contextmanager
    def reading(self, cwd: str | None, scope: Scope | None, *, short_wait: bool = False) -> Iterator[list[Root]]:
        """The roots of a request. A host's turn is `hurried`: it waits little, and goes on without a refused root."""
        with ExitStack() as stack:
            roots = []
            for location in self.locations(cwd, scope):
                root = stack.enter_context(self.borrow(location, SHORT_WAIT_SECONDS if short_wait else WAIT_SECONDS))
                try:
                    root.parts.check()
                    roots.append(root)
                except FormatError:
                    if not short_wait:
                        raise
            yield roots

    @contextmanager
    def all_open(self) -> Iterator[list[Root]]:
        """For background work, which does not count as use."""
        with self._lock:
            leases = list(self._leases.values())
            for lease in leases:
                lease.borrowers += 1
        try:
            yield [lease.root for lease in leases]
        finally:
            with self._lock:
                for lease in leases:
                    lease.give_back()

    def rebuild(self, index: Path) -> None:
        with self.all_open() as roots:
            for root in roots:
                if root.index.database.path == index:
                    root.indexer.discard()

    def watched_folders(self) -> frozenset[tuple[Path, int]]:
        # Without the lock, as the event loop asks this while a worker may be opening a root.
        return frozenset().union(*(lease.root.indexer.folders for lease in list(self._leases.values())))

    def release_unused(self) -> None:
        with self._lock:
            idle = sorted((lease for lease in self._leases.values() if not lease.borrowers), key=lambda x: x.returned)
            for lease in idle:
                unused = time.monotonic() - lease.returned > IDLE_SECONDS
                if unused or len(self._leases) > MOST_OPEN or lease.root.is_away:
                    self._leases.pop(lease.root.location).root.close()
                    self.on_new_folders()

    def close(self) -> None:
        with self._lock:
            while self._leases:
                self._leases.popitem()[1].root.close()

    def _displace(self, root_id: str) -> None:
        """A root that has moved shares its index and journal with its old self, which must leave them alone."""
        for location in [location for location in self._leases if location.id == root_id]:
            lease = self._leases.pop(location)
            lease.displaced = True
            (lease.root.indexer if lease.borrowers else lease.root).close()

    def _is_trusted(self, root: Root) -> bool:
        if not root.folder.in_repository:
            return True
        known = self.registry.get(root.location.id)
        if known.trusted is None and root.folder.status(""):
            # A root that git already tracks at first sight came from someone else, as did one in a download.
            self.registry.update(known.id, trusted=known.in_git and not self._git.tracks(root.folder.path))
        return self.registry.get(known.id).trusted is not False
