"""Root ids. Personal state is kept under them, and so follows a repository that is moved or renamed."""

import os
import threading
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from memd.core.digests import hex_digest
from memd.store.projects import Project
from memd.store.records import Records
from memd.store.state import State
from memd.text.memory_text import readable_id

_SECOND = 10**9


class Registration(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    folder: Path
    in_git: bool
    birth: int
    origin: str
    trusted: bool | None = None
    """Undecided until the root is first seen."""
    auto_recall: bool = True
    capture: bool = True
    missing_since: datetime | None = None
    """Since when its folder has not been there."""


class Registry:
    def __init__(self, state: State) -> None:
        self._state = state
        self._stored = Records(state, "root", Registration)
        self._lock = threading.RLock()
        self._known = self._stored.all()
        self._by_project: dict[Project, str] = {}
        self._replaced = state.copies.replaced

    def get(self, root_id: str) -> Registration:
        return self._known[root_id]

    def all(self) -> dict[str, Registration]:
        return dict(self._known)

    def lies_between(self, outer: Path, inner: Path) -> bool:
        """Whether a known project holds `inner` and is itself inside `outer`."""
        return any(inner.is_relative_to(each.folder) and outer in each.folder.parents for each in self.all().values())

    def register(self, project: Project) -> Registration:
        with self._lock:
            if self._replaced != self._state.copies.replaced:
                # A restored backup lacks the projects that came after it.
                self._replaced = self._state.copies.replaced
                for each in self.all().values():
                    self._save(each)
            if project in self._by_project:
                return self._known[self._by_project[project]]
            known = self._same_place(project) or self._moved(project)
            same_copy = known and (not known.in_git or known.birth // _SECOND == project.birth // _SECOND)
            current = Registration(
                id=known.id if known else _new_id(project),
                folder=project.folder,
                in_git=project.in_git,
                birth=project.birth,
                origin=project.origin,
                trusted=known.trusted if known and same_copy else None,
                auto_recall=known.auto_recall if known else True,
                capture=known.capture if known else True,
            )
            if current != known:
                self._save(current)
            self._by_project = {p: root_id for p, root_id in self._by_project.items() if root_id != current.id}
            self._by_project[project] = current.id
            return current

    def update(self, root_id: str, **changes: object) -> None:
        with self._lock:
            self._save(self._known[root_id].model_copy(update=changes))

    def remove(self, root_id: str) -> None:
        with self._lock, self._state.transaction():
            self._state.drop_root(root_id)
            self._stored.remove(root_id)
            del self._known[root_id]
            self._by_project = {p: name for p, name in self._by_project.items() if name != root_id}

    def _same_place(self, project: Project) -> Registration | None:
        """The same repository, a restored backup of it, or a new clone; never another project at a reused path."""
        for known in self._known.values():
            if known.folder == project.folder and (
                not (known.in_git and project.in_git)
                # Archives keep times to the second only.
                or project.birth in (known.birth, known.birth // _SECOND * _SECOND)
                or (known.origin and known.origin == project.origin)
            ):
                return known
        return None

    def _moved(self, project: Project) -> Registration | None:
        """While the old place still exists, this is a copy, which shares nothing."""
        marker = ".git" if project.in_git and project.has_checkout else "HEAD" if project.in_git else ".memd"
        same_birth = (known for known in self._known.values() if known.birth == project.birth)
        # A link at the old place leads here, and is no copy.
        gone = (k for k in same_birth if not (k.folder / marker).exists() or k.folder.resolve() == project.folder)
        return next(gone, None)

    def _save(self, registration: Registration) -> None:
        self._stored.put(registration.id, registration)
        self._known[registration.id] = registration


def _new_id(project: Project) -> str:
    """The same again if the registration is lost, so that the project finds its private memories."""
    place = b"%b %d" % (os.fsencode(project.folder), project.birth)
    return readable_id(project.folder.name, hex_digest(place, 4))
