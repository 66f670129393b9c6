"""The parts of a root, read as one set of files.

A project whose root is in its repository has a private part too, under memd's home. Its files are named with a prefix,
so one index, one queue and one journal serve both parts.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memd.core.errors import FormatError
from memd.core.stored import PRIVATE
from memd.store.folder import RootFolder, Survey
from memd.store.pure.memory_file import parse
from memd.store.pure.sharing import quotes_a_conversation


class Parts:
    def __init__(self, main: RootFolder, private: RootFolder | None) -> None:
        self.by_prefix = {"": main} | ({PRIVATE: private} if private else {})

    def prefix(self, *, shared: bool) -> str:
        """That of the part to write to. A root outside a repository has only one."""
        return PRIVATE if not shared and PRIVATE in self.by_prefix else ""

    def locate(self, file: str) -> tuple[RootFolder, str]:
        """The part that holds it, and its name there."""
        prefix = PRIVATE if file.startswith(PRIVATE) and PRIVATE in self.by_prefix else ""
        return self.by_prefix[prefix], file.removeprefix(prefix)

    def path(self, file: str) -> Path:
        folder, name = self.locate(file)
        return folder.path / name

    def inside(self, file: str) -> Path:
        folder, name = self.locate(file)
        return folder.inside(name)

    def status(self, file: str) -> os.stat_result | None:
        folder, name = self.locate(file)
        return folder.status(name)

    def read(self, file: str) -> tuple[bytes, os.stat_result]:
        folder, name = self.locate(file)
        return folder.read(name)

    def check(self) -> None:
        for folder in self.by_prefix.values():
            folder.check()

    def identity(self) -> tuple[int, ...]:
        return tuple(inode for folder in self.by_prefix.values() for inode in folder.identity())

    def scan(self, survey: Survey) -> Iterator[tuple[str, int]]:
        for prefix, folder in self.by_prefix.items():
            try:
                folder.check()
            except FormatError:
                continue  # Each request raises or reports this itself.
            own = Survey(survey.folders)
            yield from ((prefix + file, signature) for file, signature in folder.scan(own))
            survey.unreadable |= {prefix + name: error for name, error in own.unreadable.items()}

    def was_scanned(self, file: str, survey: Survey) -> bool:
        """Whether the scan got into the folder of this file, and did not stop at a link on the way."""
        folder = self.locate(file)[0]
        status = folder.status("")
        refused = any(file.startswith(f"{name}/") for name in survey.unreadable)
        return status is not None and (folder.path, status.st_ino) in survey.folders and not refused


def files_quoting_conversations(root: Path) -> list[Path]:
    """For `memd doctor`, which has no daemon. A file that cannot be read is a fault of its own."""
    folder, found = RootFolder(root, in_repository=True), []
    for file, _ in () if root.is_symlink() else folder.scan(Survey()):
        with suppress(FileNotFoundError, FormatError):
            if quotes_a_conversation(parse("", folder.read(file)[0])):
                found.append(root / file)
    return sorted(found)
