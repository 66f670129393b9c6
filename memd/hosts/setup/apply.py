"""Writes planned changes, and keeps the receipt for them."""

import os
from contextlib import suppress
from pathlib import Path

from memd.core.home import Home
from memd.hosts.setup.parts import Entries
from memd.hosts.setup.plan import plan
from memd.hosts.setup.receipt import Receipt, read_receipt, receipt_path
from memd.store.files import remove, write_atomically


def apply(entries: Entries, home: Home, *, uninstall: bool) -> None:
    receipt = read_receipt(home)
    # Planned afresh: a running host may have rewritten the file while the user read the diff.
    change = plan(entries, receipt, uninstall=uninstall)
    if change is None:
        return
    # A link into someone's dotfiles must stay one.
    key, target = str(entries.path), entries.path.resolve()
    if not uninstall:
        made = [*([] if change.existed else [key]), *_missing_folders(target), *_missing_folders(receipt_path(home))]
        receipt.made = sorted({*receipt.made, *made})
        receipt.notes[key] = change.notes
        _save(receipt, home)
    if change.content is None:
        remove(target)
    else:
        write_atomically(target, change.content, private=True)
    if uninstall:
        receipt.notes.pop(key, None)
        receipt.made = [path for path in receipt.made if path != key]
        if not receipt.notes and receipt_path(home).exists():
            remove(receipt_path(home))
        _remove_empty_folders(receipt)
        if receipt.notes:
            _save(receipt, home)


def _missing_folders(file: Path) -> list[str]:
    return [str(folder) for folder in file.parents if not os.path.lexists(folder)]


def _remove_empty_folders(receipt: Receipt) -> None:
    for path in sorted(receipt.made, reverse=True):
        with suppress(OSError):
            Path(path).rmdir()
            receipt.made.remove(path)


def _save(receipt: Receipt, home: Home) -> None:
    write_atomically(receipt_path(home), receipt.model_dump_json(indent=2).encode(), private=True)
