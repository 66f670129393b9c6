"""Which reader a path needs, and where sources usually are."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from memd.core.errors import FormatError, NotFoundError
from memd.transfer.importers import auto_memory, exports, notes, plugins, rules, transcripts
from memd.transfer.pure.records import ImportSource, Record

_IMPORTERS = (plugins, auto_memory, rules, transcripts)


def open_source(path: Path) -> tuple[list[str], Iterator[Record]]:
    """The formats that the path holds, and their records."""
    try:
        if not path.exists():
            raise NotFoundError(f"There is no {path}.", "Check the path.")
        if exports.recognises(path):
            return ["memd export"], exports.read(path)
        if found := {each.FORMAT: each.read for each in _IMPORTERS if each.recognises(path)}:
            if list(found) == ["rules"] and path.is_dir() and not (path / ".git").exists() and notes.recognises(path):
                return ["rules", "notes"], _rules_among_notes(path)
            return list(found), chain.from_iterable(read(path) for read in found.values())
        if notes.recognises(path):
            return ["notes"], notes.read(path)
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}.", "Check its permissions.") from error
    cure = f"memd reads: {', '.join(each.FORMAT for each in _IMPORTERS)}, Markdown notes and its own exports."
    raise FormatError(f"There is nothing to import in {path}.", cure)


def _rules_among_notes(folder: Path) -> Iterator[Record]:
    taken = {*map(str, rules.files(folder))}
    yield from rules.read(folder)
    yield from (record for record in notes.read(folder) if record.provenance.file not in taken)


def find_sources(project: Path | None) -> list[ImportSource]:
    return list({source.path: source for each in _IMPORTERS for source in each.find(project)}.values())
