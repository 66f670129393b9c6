"""The open roots. Requests borrow them, and one that nobody uses is let go."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from memd.core.errors import FormatError, GitError, NoProjectError, StorageError
from memd.core.home import Home
from memd.core.memory import Scope
from memd.core.protocols import Clock
from memd.core.settings import Settings
from memd.store import git
from memd.store.faults import Faults
from memd.store.projects import ROOT_NAME, Project, Projects, checkout_of, real_path
from memd.store.registry import Registry
from memd.store.root import Root, RootLocation
from memd.store.state import State

MOST_OPEN = 64
IDLE_SECONDS = 1800
# How long a request waits for a root's first scan before it answers from the index as it stands.
WAIT_SECONDS = 10.0
SHORT_WAIT_SECONDS = 0.4
_located: ContextVar[dict[str, RootLocation] | None] = ContextVar("located", default=None)


@contextmanager
def locating_once() -> Iterator[None]:
    """For one request that moves no project: its many parts get the first answer for each `cwd`."""
    token = _located.set({})
    try:
        yield
    finally:
        _located.reset(token)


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
    def __init__(
        self, home: Home, state: State, settings: Callable[[], Settings], clock: Clock, faults: Faults
    ) -> None:
        self.home = home
        self._settings = settings
        self._state = state
        self._clock = clock
        self._faults = faults
        self._leases: dict[RootLocation, _Lease] = {}
        self._lock = threading.Lock()
        self._global = RootLocation("global", "global", home.global_root)
        self.projects = Projects(home)
        self.registry = Registry(state)
        self.on_new_folders: Callable[[], None] = lambda: None
        """Called, from any thread, when `watched_folders` has changed."""
        self.follow_links: Callable[[Root, Path | None], None] = lambda _root, _checkout: None
        """Called with a root that has linked files, and the request's checkout, whenever that root is borrowed."""

    def locate(self, cwd: str | None, scope: Scope) -> RootLocation:
        if scope == "global":
            return self._global
        if cwd is None:
            raise NoProjectError("The project scope needs a `cwd`.", "Pass one, or use the global scope.")
        if (located := _located.get()) is None:
            return self._project_root(cwd)
        return located.get(cwd) or located.setdefault(cwd, self._project_root(cwd))

    def _project_root(self, cwd: str) -> RootLocation:
        project = self._project(cwd)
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
        location = self.reachable(str(known.folder))[0] if known and known.folder.is_dir() else None
        return location if location and location.id == root_id else None

    def holds(self, location: RootLocation, folder: Path) -> bool:
        """Whether the folder belongs to this project, in any of its worktrees."""
        try:
            return self.projects.locate(str(folder)).folder == location.project
        except (NoProjectError, GitError):
            return False

    def ids(self) -> list[str]:
        return [self._global.id, *self.registry.all()]

    def reachable(self, cwd: str | None) -> list[RootLocation]:
        """For reading only: the first is the global root also where git fails, which is then a fault."""
        with suppress(GitError):
            return self.locations(cwd, None)
        return [self._global]

    def branch(self, cwd: str | None) -> str:
        """Empty also where git fails, which is then a fault."""
        with suppress(GitError), self.asking_git(Path(cwd or "/")):
            return git.branch(Path(cwd)) if cwd else ""
        return ""

    @contextmanager
    def asking_git(self, folder: Path) -> Iterator[None]:
        """A failure is a fault of that folder, until `recheck_git` finds it cured."""
        try:
            yield
        except GitError as error:
            self._faults.report("git", error, str(folder))
            raise

    def recheck_git(self) -> None:
        for folder in [fault.path for fault in self._faults.active() if fault.kind == "git" and fault.path]:
            with suppress(GitError):
                git.tracks(Path(folder, ROOT_NAME))
                self._faults.report("git", None, folder)

    def locations(self, cwd: str | None, scope: Scope | None) -> list[RootLocation]:
        """The project's, if there is one, then the global one."""
        if scope:
            return [self.locate(cwd, scope)]
        try:
            return [self.locate(cwd, "project"), self._global]
        except NoProjectError:
            return [self._global]

    def nearest(self, cwd: str | None, scope: Scope | None = None) -> RootLocation:
        """That of the scope, else the project's if there is one, else the global one."""
        return self.locations(cwd, scope)[0]

    @contextmanager
    def borrow(self, location: RootLocation, wait: float = WAIT_SECONDS, cwd: str | None = None) -> Iterator[Root]:
        with self._lock:
            if location not in self._leases:
                self._displace(location.id)
                root = Root(location, self.home, self._state, self._settings, self._clock, self._faults)
                root.indexer.on_new_folders = lambda: self.on_new_folders()
                self._leases[location] = _Lease(root)
            lease = self._leases[location]
            lease.borrowers += 1
        try:
            # Before the first scan, which would drop from the index the rules that are not yet known.
            if lease.root.linked or lease.root.link_problems or lease.root.links.value.paths:
                self.follow_links(lease.root, checkout_of(cwd))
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
        """The roots of a request. A host's turn has a `short_wait`, and goes on without a root that cannot be read."""
        with ExitStack() as stack:
            roots = []
            for location in self.reachable(cwd) if short_wait and not scope else self.locations(cwd, scope):
                root = stack.enter_context(
                    self.borrow(location, SHORT_WAIT_SECONDS if short_wait else WAIT_SECONDS, cwd)
                )
                try:
                    root.parts.check()
                    roots.append(root)
                except FormatError:
                    if not short_wait:
                        raise
            yield roots

    def await_scans(self, cwd: str | None, until: float) -> None:
        """For a host that can spare more than the short wait. `until` is a Unix time."""
        for location in self.reachable(cwd):
            with self.borrow(location, min(until - time.time(), WAIT_SECONDS)):
                pass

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
        released = []
        with self._lock:
            idle = sorted((lease for lease in self._leases.values() if not lease.borrowers), key=lambda x: x.returned)
            for lease in idle:
                unused = time.monotonic() - lease.returned > IDLE_SECONDS
                if unused or len(self._leases) > MOST_OPEN or lease.root.is_away:
                    released.append(self._leases.pop(lease.root.location).root)
                    lease.root.indexer.stop()
        # Closing waits for a scan, which must not hold up other projects.
        for root in released:
            root.close()
            self.on_new_folders()

    def close(self) -> None:
        with self._lock:
            while self._leases:
                self._leases.popitem()[1].root.close()

    def _project(self, cwd: str) -> Project:
        """A repository that memd knows stays a project while git cannot read it."""
        start = Path(real_path(cwd))
        try:
            with self.asking_git(start):
                return self.projects.locate(cwd)
        except GitError:
            top = next(filter(git.is_checkout, (start, *start.parents)), None)
            for known in self.registry.all().values():
                if known.folder == top and known.in_git:
                    return Project(known.folder, True, True, known.birth, known.origin)
            raise

    def _displace(self, root_id: str) -> None:
        """A root that has moved shares its index and journal with its old self, which must leave them alone."""
        for location in [location for location in self._leases if location.id == root_id]:
            lease = self._leases.pop(location)
            lease.displaced = True
            lease.root.indexer.stop()
            if not lease.borrowers:
                lease.root.close()

    def _is_trusted(self, root: Root) -> bool:
        if not root.folder.in_repository:
            return True
        known = self.registry.get(root.location.id)
        if known.trusted is not None or not root.folder.status(""):
            return known.trusted is not False
        # A root that git already tracks at first sight came from someone else, as did one in a download.
        with suppress(GitError, StorageError), self.asking_git(known.folder):
            self.registry.update(known.id, trusted=known.in_git and not git.tracks(root.folder.path))
        return self.registry.get(known.id).trusted is True
