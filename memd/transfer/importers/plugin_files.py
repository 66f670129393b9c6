"""The files of a plugin's store, read without following a link or changing anything."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from memd.core import limits
from memd.core.errors import FormatError
from memd.store.foreign_files import read_text
from memd.transfer.importers import folders
from memd.transfer.pure.records import Provenance, Record, Skipped

LIST_BYTES = 32 * limits.FILE_BYTES
"""For a file that holds many records."""


@dataclass(slots=True)
class PluginStore:
    """Each reader takes the files that it knows. What is left in the end is reported."""

    root: Path
    owner: Provenance
    """Whose records they are, where they do not say."""
    files: dict[Path, None] = field(default_factory=dict)

    def take(self, *patterns: str) -> list[Path]:
        """A pattern is matched from the root, in any case."""
        depth = len(self.root.parts)
        taken = [
            file
            for file in self.files
            if any(
                len(file.parts) - depth == pattern.count("/") + 1 and Path(str(file).lower()).match(pattern)
                for pattern in patterns
            )
        ]
        for file in taken:
            del self.files[file]
        return taken

    def provenance(self, file: Path) -> Provenance:
        return replace(self.owner, file=str(file))


def records_of(
    provenance: Provenance,
    parse: Callable[..., Record | Iterable[Record]],
    *names: object,
    most_bytes: int = limits.FILE_BYTES,
) -> list[Record]:
    """At least one, from `parse(provenance, *names, text)`."""
    try:
        parsed = parse(provenance, *names, read_text(Path(provenance.file), most_bytes))
        records = list(parsed) if isinstance(parsed, Iterable) else [parsed]
    except FormatError as error:
        return [skipped(provenance, str(error))]
    return records or [skipped(provenance, "It holds no records.")]


def skipped(provenance: Provenance, reason: str) -> Skipped:
    return Skipped(provenance, Path(provenance.file).name, reason)


def looks_like(file: Path, test: Callable[[str], bool]) -> bool:
    with suppress(FormatError):
        return is_file(file) and test(read_text(file, LIST_BYTES if file.suffix == ".json" else limits.FILE_BYTES))
    return False


def is_file(path: Path) -> bool:
    return folders.is_file(path) and not folders.is_link(path)


def is_folder(path: Path) -> bool:
    return folders.is_folder(path) and not folders.is_link(path)


def children(folder: Path) -> list[Path]:
    return folders.children(folder) if is_folder(folder) else []


def walk(path: Path, depth: int = 0) -> Iterator[Path | Skipped]:
    if is_file(path):
        yield path
    elif not is_folder(path):
        yield skipped(Provenance(str(path)), "It is a link or a special file, and those are not followed.")
    elif path.name == ".git":
        yield skipped(Provenance(str(path)), "It is git's history of the store.")
    elif depth > limits.FOLDER_DEPTH:
        yield skipped(Provenance(str(path)), f"It is more than {limits.FOLDER_DEPTH} folders deep.")
    elif not os.access(path, os.R_OK | os.X_OK):
        yield skipped(Provenance(str(path)), "It cannot be read. Check its permissions.")
    else:
        for child in children(path):
            yield from walk(child, depth + 1)
