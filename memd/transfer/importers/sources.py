"""Which reader a path needs, and where sources usually are."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from memd.core.errors import FormatError, NotFoundError
from memd.transfer.importers import auto_memory, exports, notes, plugins, rules, transcripts
from memd.transfer.pure.records import ImportSource, Record

_READERS = {
    "dsh plugins": (plugins.recognises, plugins.read),
    "Claude Code memory": (auto_memory.recognises, auto_memory.read),
    "rules": (rules.recognises, rules.read),
    "transcripts": (transcripts.recognises, transcripts.read),
}


def open_source(path: Path) -> tuple[list[str], Iterator[Record]]:
    """The formats that the path holds, and their records."""
    try:
        if not path.exists():
            raise NotFoundError(f"There is no {path}.", "Check the path.")
        if exports.recognises(path):
            return ["memd export"], exports.read(path)
        if found := {name: read for name, (recognises, read) in _READERS.items() if recognises(path)}:
            if list(found) == ["rules"] and path.is_dir() and not (path / ".git").exists() and notes.recognises(path):
                return ["rules", "notes"], _rules_among_notes(path)
            return list(found), chain.from_iterable(read(path) for read in found.values())
        if notes.recognises(path):
            return ["notes"], notes.read(path)
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}.", "Check its permissions.") from error
    cure = "memd reads the dsh plugins' stores, Claude Code's memory, rules, Markdown, transcripts and exports."
    raise FormatError(f"There is nothing to import in {path}.", cure)


def _rules_among_notes(folder: Path) -> Iterator[Record]:
    ruled = list(rules.read(folder))
    taken = {record.provenance.file for record in ruled}
    yield from ruled
    yield from (record for record in notes.read(folder) if record.provenance.file not in taken)


def find_sources(project: Path | None) -> list[ImportSource]:
    home = Path.home()
    dsh_home = Path(os.environ.get("DSH_HOME") or home / ".dsh")
    finders = (plugins.find, auto_memory.find, rules.find, transcripts.find)
    return list({source.path: source for find in finders for source in find(home, dsh_home, project)}.values())
