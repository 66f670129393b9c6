"""Root ids. Personal state is kept under them, and so follows a repository that is moved or renamed."""

import secrets
import threading
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from memd.core.errors import FormatError
from memd.store.faults import Faults
from memd.store.files import write_atomically
from memd.store.projects import Project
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


class Registry:
    def __init__(self, folder: Path, faults: Faults) -> None:
        self._folder = folder
        self._lock = threading.RLock()
        self._known: dict[str, Registration] = {}
        self._by_project: dict[Project, str] = {}
        for path in folder.glob("*/root.json"):
            try:
                self._known[path.parent.name] = Registration.model_validate_json(path.read_bytes())
            except (OSError, ValidationError):
                cure = "Restore it from a backup, or delete its folder; then restart memd."
                faults.report("state", FormatError("This record of a project cannot be read.", cure), str(path))

    def get(self, root_id: str) -> Registration:
        return self._known[root_id]

    def all(self) -> dict[str, Registration]:
        return dict(self._known)

    def lies_between(self, outer: Path, inner: Path) -> bool:
        """Whether a known project holds `inner` and is itself inside `outer`."""
        return any(inner.is_relative_to(each.folder) and outer in each.folder.parents for each in self.all().values())

    def register(self, project: Project) -> Registration:
        with self._lock:
            if project in self._by_project:
                return self._known[self._by_project[project]]
            known = self._same_place(project) or self._moved(project)
            same_copy = known and (not known.in_git or known.birth // _SECOND == project.birth // _SECOND)
            current = Registration(
                id=known.id if known else readable_id(project.folder.name, secrets.token_hex(4)),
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

    def update(self, root_id: str, **choices: bool) -> None:
        with self._lock:
            self._save(self._known[root_id].model_copy(update=choices))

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
        duplicates = (known for known in self._known.values() if known.birth == project.birth)
        return next((known for known in duplicates if not (known.folder / marker).exists()), None)

    def _save(self, registration: Registration) -> None:
        data = registration.model_dump_json(indent=2).encode()
        write_atomically(self._folder / registration.id / "root.json", data, private=True)
        self._known[registration.id] = registration
