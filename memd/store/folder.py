"""The files of one root. Nothing here follows a link out of it."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from memd.core import limits
from memd.core.digests import hex_digest
from memd.core.errors import FormatError
from memd.store import files
from memd.store.pure.overview import MARKER
from memd.store.version import check_format, stamp_format

MEMORIES = "memories"
ARCHIVE = "archive"
OVERVIEW = "MEMORY.md"
_SUFFIXES = (".md", ".markdown")


def is_memory_name(name: str) -> bool:
    """Hidden files are editors' locks and swap files, or half-written."""
    return name.lower().endswith(_SUFFIXES) and not name.startswith(".")


def signature(status: os.stat_result) -> int:
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


def signature_of(path: Path) -> int | None:
    """None if nothing can be seen there."""
    try:
        return signature(path.stat())
    except OSError:
        return None


def revision(data: bytes) -> str:
    return hex_digest(data, 8)


@dataclass
class Survey:
    """What a scan met beside memory files."""

    folders: set[tuple[Path, int]] = field(default_factory=set)
    """With their inodes, as a folder that was replaced needs a new watch."""
    unreadable: dict[str, FormatError] = field(default_factory=dict)


class RootFolder:
    def __init__(self, path: Path, *, in_repository: bool) -> None:
        # People link their global root into their dotfiles. A link that came with a repository is not theirs.
        self.path = path if in_repository else path.resolve()
        self.in_repository = in_repository

    def check(self) -> None:
        if self.path.is_symlink():
            raise FormatError(f"{self.path} is a link, which memd does not follow.", "Make it a real folder.")
        check_format(self.path)

    def identity(self) -> tuple[int, ...]:
        """Changes when the root or one of its two folders appears, goes or is replaced."""
        statuses = (self.status(name) for name in ("", MEMORIES, ARCHIVE))
        return tuple(status.st_ino if status else 0 for status in statuses)

    def status(self, file: str) -> os.stat_result | None:
        try:
            return os.lstat(f"{self.path}/{file}")
        except OSError:
            return None

    def scan(self, survey: Survey) -> Iterator[tuple[str, int]]:
        """Each memory file with its signature."""
        if status := self.status(""):
            survey.folders.add((self.path, status.st_ino))
            for folder_name in (MEMORIES, ARCHIVE):
                yield from self._scan(folder_name, survey)

    def _scan(self, folder: str, survey: Survey) -> Iterator[tuple[str, int]]:
        path, status = self.path / folder, self.status(folder)
        if status is None:
            return
        if stat.S_ISLNK(status.st_mode):
            survey.unreadable[folder] = FormatError("It is a link, which memd does not follow.", "Make it a folder.")
            return
        if folder.count("/") > limits.FOLDER_DEPTH:
            survey.unreadable[folder] = FormatError(f"It is over {limits.FOLDER_DEPTH} folders deep.", "Move it up.")
            return
        try:
            entries = os.scandir(path)
        except OSError as error:
            survey.unreadable[folder] = FormatError(f"{error.strerror}.", "Check the folder's permissions.")
            return
        survey.folders.add((path, status.st_ino))
        with entries:
            for entry in entries:
                file = f"{folder}/{entry.name}"
                if entry.is_dir() and not entry.name.startswith("."):
                    yield from self._scan(file, survey)
                elif is_memory_name(entry.name) and (status := self.status(file)):
                    yield file, signature(status)

    def read(self, file: str) -> tuple[bytes, os.stat_result]:
        """Raises FileNotFoundError if it is gone, and FormatError if it is there but cannot be read."""
        try:
            # O_NONBLOCK, or a named pipe would hang the indexer.
            descriptor = os.open(f"{self.path}/{file}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except (FileNotFoundError, NotADirectoryError):
            raise FileNotFoundError(file) from None
        except OSError as error:
            if (self.path / file).is_symlink():
                raise FormatError("It is a link, which memd does not follow.", "Copy the file here.") from error
            raise FormatError(f"{error.strerror}.", "Check the file's permissions.") from error
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise FormatError("It is not a regular file.", "Remove it.")
            if status.st_size > limits.FILE_BYTES:
                raise FormatError(
                    f"It is over the limit of {limits.FILE_BYTES:,} bytes.", "Split it into shorter ones."
                )
            return os.read(descriptor, status.st_size), status
        finally:
            os.close(descriptor)

    def prepare(self) -> None:
        """Add what a root made by hand, or not made yet, lacks."""
        self.check()
        with files.storage_errors(self.path):
            files.make_folder(self.inside(MEMORIES))
        stamp_format(self.path)
        if not self.status(".gitignore"):
            files.write_atomically(self.path / ".gitignore", f"/{OVERVIEW}\n{files.TEMPORARY_PREFIX}*\n".encode())

    def inside(self, file: str) -> Path:
        path = self.path / file
        if path.resolve() != path:
            raise FormatError(f"{path} leads through a link, which memd does not follow.", "Remove the link.")
        return path

    def write_overview(self, text: str) -> None:
        """A MEMORY.md that memd did not generate is someone's own, and stays."""
        try:
            current = self.read(OVERVIEW)[0]
        except FileNotFoundError:
            current = MARKER.encode()
        except FormatError:
            return
        if current.startswith(MARKER.encode()) and current != text.encode():
            files.write_atomically(self.path / OVERVIEW, text.encode(), durable=False)
