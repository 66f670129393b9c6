"""Writes planned changes, and keeps the record for them."""

import os
from contextlib import suppress
from pathlib import Path

from memd.core.home import Home
from memd.hosts.setup.parts import Entries
from memd.hosts.setup.plan import plan
from memd.hosts.setup.record import SetupRecord, read_record, record_path, save_record
from memd.store.files import remove, write_atomically


def apply(entries: Entries, home: Home, *, uninstall: bool) -> None:
    record = read_record(home)
    # Planned afresh: a running host may have rewritten the file while the user read the diff.
    change = plan(entries, record, uninstall=uninstall)
    if change is None:
        return
    # A link into someone's dotfiles must stay one.
    key, target = str(entries.path), entries.path.resolve()
    if not uninstall:
        made = [*([] if change.existed else [key]), *_missing_folders(target), *_missing_folders(record_path(home))]
        record.made = sorted({*record.made, *made})
        record.notes[key] = change.notes
        save_record(record, home)
    if change.content is None:
        remove(target)
    else:
        write_atomically(target, change.content, private=True)
    if uninstall:
        record.notes.pop(key, None)
        record.made = [path for path in record.made if path != key]
        if not record.notes and record_path(home).exists():
            remove(record_path(home))
        _remove_empty_folders(record)
        if record.notes:
            save_record(record, home)


def _missing_folders(file: Path) -> list[str]:
    return [str(folder) for folder in file.parents if not os.path.lexists(folder)]


def _remove_empty_folders(record: SetupRecord) -> None:
    for path in sorted(record.made, reverse=True):
        with suppress(OSError):
            Path(path).rmdir()
            record.made.remove(path)
