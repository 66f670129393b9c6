"""Reading another tool's files without leaving the folder that was named."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from memd.core import limits
from memd.core.errors import FormatError
from memd.core.memory import Memory
from memd.store.foreign_files import names_in, read_text, resolved
from memd.transfer.pure.records import ImportedMemory, Provenance, Record, Skipped

# Unlike Path's methods, these do not raise inside a folder that may not be entered.
is_file, is_folder, is_link = os.path.isfile, os.path.isdir, os.path.islink

LEADS_OUT = "It is a link that leads out of the folder. Import its target by name."


def is_repository(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def children(folder: Path) -> list[Path]:
    return [folder / name for name in names_in(folder)]


def leads_out(path: Path, source: Path) -> bool:
    return not resolved(path).is_relative_to(resolved(source))


def skipped(path: Path, reason: str, what: str = "") -> Skipped:
    return Skipped(Provenance(str(path)), what or path.name, reason)


def is_content(folder: Path) -> bool:
    return not folder.name.startswith(".") and folder.name != "node_modules"


def walk(
    folder: Path, enters: Callable[[Path], bool] = is_content, depth: int = limits.FOLDER_DEPTH
) -> Iterator[Path | Skipped]:
    """The files in order, a folder's own first, and the folders that could not be entered."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted((is_folder(Path(e)) if e.is_symlink() else e.is_dir(), e.name) for e in listing)
    except OSError as error:
        yield skipped(folder, f"The folder cannot be read: {error.strerror}.")
        return
    for is_dir, name in entries:
        path = folder / name
        if not is_dir:
            yield path
        elif not enters(path):
            continue
        elif is_link(path):
            yield skipped(path, "It is a link to a folder. Import its target by name.")
        elif depth:
            yield from walk(path, enters, depth - 1)
        else:
            yield skipped(path, "The folder lies too deep. Import it by name.")


def records_of(file: Path, source: Path, read: Callable[[str], Iterator[Record]]) -> list[Record]:
    """What `read` makes of a file's text, whose lines end in LF, or else why the file is skipped."""
    try:
        return [skipped(file, LEADS_OUT)] if leads_out(file, source) else list(read(read_text(file)))
    except FormatError as error:
        return [skipped(file, str(error))]


def record(provenance: Provenance, memory: Memory) -> Record:
    if len(memory.text) > limits.TEXT_CHARS:
        return Skipped(provenance, "one entry", f"It is longer than {limits.TEXT_CHARS:,} characters. Split it.")
    return ImportedMemory(provenance, memory)
