"""A SQLite file that holds only derived data, and so is thrown away when anything is wrong with it."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from memd.core.errors import StorageError
from memd.store.files import make_folder, storage_errors

_DISK_TROUBLE = {
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_BUSY,
}


class DamagedError(Exception):
    """The database cannot be used as it is. The request that met this is tried again once it has been replaced."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged")
        self.path = path


def connect(path: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, check_same_thread=False, uri=isinstance(path, str))
    try:
        connection.executescript(
            "pragma cache_size = -500; pragma synchronous = normal; pragma secure_delete = on;"
            "pragma journal_size_limit = 8000000; pragma fullfsync = on"
        )
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def files_of(path: Path) -> list[Path]:
    return [Path(f"{path}{suffix}") for suffix in ("-wal", "-shm", "")]


def remove_database(path: Path) -> None:
    for file in files_of(path):
        file.unlink(missing_ok=True)


@contextmanager
def sqlite_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0)
        # A short read means that the file was cut, not that the disk failed.
        if code & 0xFF in _DISK_TROUBLE and code != sqlite3.SQLITE_IOERR_SHORT_READ:
            cure = "Check the folder's permissions and the free space on its disk."
            raise StorageError(f"Cannot use {path}: {error}.", cure) from error
        raise DamagedError(path) from error


class Database:
    """One connection reads and one writes, so that in WAL mode a long write never holds up a query."""

    _reader: sqlite3.Connection
    _writer: sqlite3.Connection

    def __init__(self, path: Path, schema: str, version: int, *, essential: bool = False) -> None:
        """An `essential` database is kept in memory while its disk is full or read-only."""
        self.path = path
        self.trouble: StorageError | None = None
        """Why it is in memory. A reset tries the disk again."""
        self._essential = essential
        self.generation = 0
        """Changes with each reset, after which row numbers mean something else."""
        self._schema = schema
        self._version = version
        self._read_lock = threading.RLock()
        self._write_lock = threading.RLock()
        try:
            self._open()
        except DamagedError:
            self._delete()
            self._open()

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self._read_lock, sqlite_errors(self.path):
            return self._reader.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        # In memory there is one connection, so a query would see half of the change.
        with (
            self._write_lock,
            self._read_lock if self.trouble else nullcontext(),
            sqlite_errors(self.path),
            self._writer,
        ):
            yield self._writer

    def scrub(self) -> None:
        """Leave no deleted text behind in the write-ahead log."""
        with self._write_lock, self._read_lock, sqlite_errors(self.path):
            self._writer.execute("pragma wal_checkpoint(truncate)")

    def drop_cache(self) -> None:
        """With many roots open, SQLite's copies of pages add up, and the system has them cached anyway."""
        with self._write_lock:
            self._writer.execute("pragma shrink_memory")
        with self._read_lock:
            self._reader.execute("pragma shrink_memory")

    def reset(self) -> None:
        with self._write_lock, self._read_lock:
            self._reader.close()
            self._writer.close()
            self._delete()
            self._open()
            self.generation += 1

    def move_to_memory(self, trouble: StorageError) -> None:
        """Carry on with what it holds, when its file can take no more."""
        with self._write_lock, self._read_lock, sqlite_errors(self.path):
            copy = sqlite3.connect(":memory:", check_same_thread=False)
            self._reader.backup(copy)
            self.close()
            self._writer = self._reader = copy
            self.trouble = trouble

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            self._reader.close()
            self._writer.close()

    def _open(self) -> None:
        try:
            self._open_file()
            self.trouble = None
        except StorageError as error:
            if not self._essential:
                raise
            self.trouble = error
            self._writer = self._reader = sqlite3.connect(":memory:", check_same_thread=False)
            self._writer.executescript(self._schema)

    def _open_file(self) -> None:
        with storage_errors(self.path):
            make_folder(self.path.parent, private=True)
        with sqlite_errors(self.path):
            with closing(connect(self.path)) as connection:
                [version] = connection.execute("pragma user_version").fetchone()
                if not connection.execute("select 1 from sqlite_master").fetchone():
                    connection.execute("pragma journal_mode = wal")
                    connection.executescript(f"begin; {self._schema}; pragma user_version = {self._version}; commit")
                elif version != self._version:
                    raise DamagedError(self.path)
            self._writer, self._reader = connect(self.path), connect(self.path)

    def _delete(self) -> None:
        # What cannot be deleted shows when it is opened.
        with suppress(OSError):
            remove_database(self.path)
