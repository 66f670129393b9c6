"""The other copies of the state database: its daily backups, and the files that were set aside as damaged."""

import shutil
import tempfile
import threading
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from memd.core.protocols import Clock
from memd.core.stored import Fault
from memd.store.database import DamagedError, connect, files_of, sqlite_errors
from memd.store.files import make_folder, move, storage_errors, temporary_beside, write_atomically

_BACKUPS_KEPT = 3
_NOTE = "README"


class StateCopies:
    def __init__(self, database: Path, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._backups = database.with_name("backups")
        self._damaged = database.with_name("damaged")
        self._lock = threading.RLock()
        self.replaced = 0
        """How often the database has been replaced since the start."""

    def back_up(self) -> None:
        with self._lock, storage_errors(self._backups):
            if not (today := self._backups / f"{self._clock.now().date()}.sqlite").exists():
                make_folder(self._backups, private=True)
                snapshot(self._database, today)
                for old in self._oldest_first()[:-_BACKUPS_KEPT]:
                    old.unlink()

    def begin_anew(self) -> None:
        """A purge cannot edit a damaged file, so only the note about it stays."""
        with self._lock, storage_errors(self._backups):
            for file in (*self._backups.glob("*"), *self._damaged.glob("*/*")):
                if file.name != _NOTE:
                    file.unlink()
            self.back_up()

    def replace_damaged(self) -> None:
        """Set the database aside, and put the latest backup in its place. If that is damaged too, the next follows."""
        backup = next(reversed(self._oldest_first()), None)
        lost = f"since the backup of {backup.stem}" if backup else "all, as there was no backup"
        self.set_aside(
            [file for file in files_of(self._database) if file.exists()],
            f"memd's state database was damaged or missing. Use counts, decisions, waiting items and drafts may be "
            f"missing: {lost}. Memory files and captured conversations are whole.",
        )
        if backup:
            move(backup, self._database)
        self.replaced += 1

    def set_aside(self, files: list[Path], why: str) -> None:
        with storage_errors(self._damaged):
            make_folder(self._damaged, private=True)
            folder = Path(tempfile.mkdtemp(prefix=f"{self._clock.now().date()}-", dir=self._damaged))
        write_atomically(folder / _NOTE, f"{why}\n".encode(), private=True)
        for number, file in enumerate(files):
            move(file, folder / (f"{number}-{file.name}" if (folder / file.name).exists() else file.name))

    def faults(self) -> list[Fault]:
        """Each stands until its folder is deleted."""
        return [
            Fault(
                "damaged",
                note.read_text(encoding="utf-8", errors="replace").strip(),
                f"Delete {note.parent} once you have read this.",
                datetime.fromtimestamp(note.stat().st_mtime, UTC),
                str(note.parent),
            )
            for note in sorted(self._damaged.glob(f"*/{_NOTE}"))
        ]

    def expire(self, before: datetime) -> None:
        for fault in self.faults():
            if fault.path and fault.since < before:
                shutil.rmtree(fault.path, ignore_errors=True)

    def _oldest_first(self) -> list[Path]:
        # By the files' own times, as the date in a name may come from a wrong clock.
        return sorted(self._backups.glob("*.sqlite"), key=lambda path: (path.stat().st_mtime_ns, path.name))


def snapshot(database: Path, target: Path) -> None:
    """A checked copy in one file, taken while the daemon goes on writing."""
    with temporary_beside(target) as temporary, sqlite_errors(database):
        temporary.touch(0o600)
        with closing(connect(database)) as source, closing(connect(temporary)) as copy:
            source.backup(copy)
            copy.execute("pragma journal_mode = delete")
            if copy.execute("pragma quick_check(1)").fetchall() != [("ok",)]:
                raise DamagedError(database)
            copy.executescript("pragma synchronous = full; update identity set token = hex(randomblob(8))")
