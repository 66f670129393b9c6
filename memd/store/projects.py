"""Which project a folder belongs to."""

import os
import sys
import threading
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memd.core.digests import hex_digest
from memd.core.errors import NoProjectError
from memd.core.home import Home
from memd.store import git
from memd.store.version import FORMAT_FILE

ROOT_NAME = ".memd"
_REMEMBERED = 4096
_CURE = "Run `memd init` there to make it one, or use the global scope (`--global`)."


@dataclass(frozen=True, slots=True)
class Project:
    folder: Path
    """The main checkout, or a bare repository's own directory."""
    has_checkout: bool
    in_git: bool
    birth: int
    """The time of a file that is written once, which a move keeps and a new clone does not."""
    origin: str
    """A hash, as the address may hold a password."""


class Projects:
    def __init__(self, home: Home) -> None:
        self._home = home.path.resolve()
        self._lock_name = home.lock.name
        self._asked: dict[Path, tuple[tuple[int, ...], Path, Project]] = {}
        self._lock = threading.Lock()

    def locate(self, cwd: str) -> Project:
        """Raises NoProjectError, or GitError."""
        start = Path(real_path(cwd))
        if start.is_relative_to(self._home):
            raise NoProjectError(f"{cwd} is inside memd's home, which is no project.", "Use the global scope.")
        marked = None
        for folder in (start, *start.parents):
            if git.is_checkout(folder) or (_exists(f"{folder}/objects") and _exists(f"{folder}/HEAD")):
                project = self._repository(folder)
                # People keep their dotfiles in a repository at ~, whose root would be memd's home.
                if not self.is_home(project.folder / ROOT_NAME):
                    return project
                break
            if not marked and _exists(f"{folder}/{ROOT_NAME}") and not self.is_home(folder / ROOT_NAME):
                marked = folder
        if marked and (marked / ROOT_NAME).is_dir():
            return Project(marked, True, False, _birth(marked / ROOT_NAME, FORMAT_FILE), "")
        raise NoProjectError(f"{cwd} is in no project.", _CURE)

    def is_home(self, root: Path) -> bool:
        return root == self._home or _exists(f"{root}/{self._lock_name}")

    def _repository(self, folder: Path) -> Project:
        """git is asked once, and again when the repository's files are replaced or its remotes change."""
        with self._lock:
            stamp, git_dir, project = self._asked.get(folder, ((), folder, None))
        if project and stamp == _stamp(folder, git_dir):
            return project
        found = git.repository(folder)
        origin = hex_digest(os.fsencode(found.origin), 8) if found.origin else ""
        birth = _birth(found.git_dir, "description")
        project = Project(found.checkout or found.git_dir, found.checkout is not None, True, birth, origin)
        with self._lock:
            if len(self._asked) >= _REMEMBERED:
                self._asked.clear()
            self._asked[folder] = (_stamp(folder, found.git_dir), found.git_dir, project)
        return project


def real_path(path: str | Path) -> str:
    """The one spelling of a path. On macOS `~/Code` and `~/code` are one folder, which `realpath` misses."""
    real = os.path.realpath(path)
    return spelled_as_stored(real) if sys.platform == "darwin" else real


def spelled_as_stored(path: str) -> str:
    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    found = Path("/")
    for part in Path(path).parts[1:]:
        names: list[str] = []
        with suppress(OSError):
            names = [entry.name for entry in found.iterdir()]
        found /= part if part in names else next((name for name in names if folded(name) == folded(part)), part)
    return str(found)


def checkout_of(cwd: str | None) -> Path | None:
    """The top of the worktree that holds this folder."""
    start = Path(real_path(cwd or "/"))
    return next((top for top in (start, *start.parents) if git.is_checkout(top) and top != Path.home()), None)


def _exists(path: str) -> bool:
    return os.access(path, os.F_OK)


def _status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None


def _stamp(folder: Path, git_dir: Path) -> tuple[int, ...]:
    link, config = _status(f"{folder}/.git"), _status(f"{git_dir}/config")
    # A worktree's .git is a small file that names its repository.
    pointer = link.st_ctime_ns if link and git_dir.parent != folder else 0
    return link.st_ino if link else 0, pointer, config.st_ctime_ns if config else 0


def _birth(folder: Path, file: str) -> int:
    if status := _status(f"{folder}/{file}"):
        return status.st_mtime_ns
    return status.st_ino if (status := _status(str(folder))) else 0
