"""From format 1 of the state, a folder of small files, to format 2.

The database is built under another name and renamed, the format is stamped, and only then do the old files go. Killed
before the stamp, it starts over.
"""

import shutil
from contextlib import closing

from memd.core.home import Home
from memd.core.protocols import Clock
from memd.store.database import remove_database
from memd.store.files import remove_leftovers, storage_errors, sync_folder, temporary_beside, write_atomically
from memd.store.state import FILE, State
from memd.store.version import FORMAT_FILE, STATE_FORMAT, check_format

_OLD = (
    *("faults.json", "spend.json", "contacts.json", "learning.json", "backlog", "conversations", "imports"),
    *(f"roots/*/{name}" for name in ("*.json", "journal.jsonl", "mentions.sqlite*", "queue", "tasks", "baselines")),
    "roots/*/conversations/*.json",
)


def migrate(home: Home, clock: Clock) -> None:
    if check_format(home.state, STATE_FORMAT) == 1:
        from memd.daemon.format_1 import Reader

        remove_leftovers(home.state)
        with temporary_beside(home.state / FILE) as temporary:
            with closing(State(temporary, clock)) as state:
                reader = Reader(home.state, state, clock)
                with state.transaction():
                    reader.read_all()
                if unreadable := [*reader.unreadable, *home.state.rglob("*.damaged")]:
                    why = "Some files of memd's state could not be read at the upgrade, so what they held is missing."
                    state.copies.set_aside(unreadable, why)
            remove_database(home.state / FILE)
        sync_folder(home.state)
        write_atomically(home.state / FORMAT_FILE, b"%d\n" % STATE_FORMAT, private=True)
    if check_format(home.state, STATE_FORMAT):
        for path in [path for pattern in _OLD for path in home.state.glob(pattern)]:
            with storage_errors(path):
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
