"""The one durable database of personal state: use, the review queue, drafts, tasks and open conversations."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from memd.core.errors import StorageError
from memd.core.locks import Lock, Rank
from memd.core.protocols import Clock
from memd.store.database import DamagedError, connect, sqlite_errors
from memd.store.files import make_folder, storage_errors
from memd.store.state_copies import StateCopies

FILE = "state.sqlite"
_SCHEMA = """
create table records (
    kind text not null, root text not null, key text not null, at real not null, value text not null,
    unique (kind, root, key)
);
create table events (
    number integer primary key, root text not null, at text not null, type text not null, id text not null,
    session text not null, note text not null
);
create index events_by_memory on events (root, id);
create index events_by_age on events (at);
create table usage (
    root text not null, id text not null, value text not null, dormant integer not null, hidden integer not null,
    stale integer not null, sessions integer not null, helped integer not null, valued integer not null,
    primary key (root, id)
) without rowid;
create index dormant on usage (root) where dormant;
create index hidden on usage (root) where hidden;
create index stale on usage (root) where stale;
create index valued on usage (root) where valued;
create table log (
    number integer primary key, root text not null, session text not null, at real not null, type text not null,
    text text not null, notes text not null
);
create index log_by_session on log (session);
create index log_by_root on log (root, type);
create table turns (
    number integer primary key, root text not null, conversation text not null, key text not null, at real not null,
    stage text not null, start text not null, unique (root, conversation, key)
);
create index unfinished_turns on turns (stage) where stage != 'done';
create table handovers (
    root text not null, session text not null, at real not null, branch text not null, worktree text not null,
    value text not null, unique (root, session)
);
create index handovers_by_age on handovers (root, at);
create index handovers_by_branch on handovers (root, branch, at);
create index handovers_by_worktree on handovers (root, worktree, at);
create table identity as select hex(randomblob(8)) as token
"""
_TABLES_BY_ROOT = ("records", "events", "usage", "log", "turns", "handovers")
# These mean a mistake in memd, which is no reason to set anyone's data aside.
_MISTAKES = (sqlite3.IntegrityError, sqlite3.ProgrammingError)


class State:
    """One connection reads and one writes, so that no request waits for another's disk."""

    _reader: sqlite3.Connection
    _writer: sqlite3.Connection | None

    def __init__(self, path: Path, clock: Clock, *, must_exist: bool = False) -> None:
        self.path = path
        self.copies = StateCopies(path, clock)
        self.generation = 0
        """Changes when what was read before may no longer hold: after a rollback or a restore."""
        self._write_lock = Lock(Rank.STATE)
        self._read_lock = threading.RLock()
        self._remembered: dict[tuple[object, ...], list[Any]] = {}
        if must_exist and not (path.is_file() and path.stat().st_size):
            self.copies.replace_damaged()
        self._open()

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Within a transaction, its own changes show."""
        with self.guarded():
            if self._writer and self._write_lock.is_held:
                return self._writer.execute(sql, values).fetchall()
            with self._read_lock:
                return self._reader.execute(sql, values).fetchall()

    def remembered_rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """For a small query that one request repeats. Any transaction, whatever it changes, ends the memory."""
        if self._write_lock.is_held:
            return self.rows(sql, values)
        # Taken before the query, so that rows which a commit outdates meanwhile go into the discarded one.
        remembered, key = self._remembered, (self.generation, sql, *values)
        if key not in remembered:
            remembered[key] = self.rows(sql, values)
        return remembered[key]

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """One within another joins it. Without `durable`, a power cut may lose the change, but only as a whole."""
        with self.guarded(), self._write_lock:
            writer = self._writer or self._reopen()
            if writer.in_transaction:
                yield writer
                return
            writer.execute(f"pragma synchronous = {'full' if durable else 'normal'}")
            writer.execute("begin")
            try:
                with writer:
                    yield writer
            except BaseException:
                self.generation += 1
                raise
            finally:
                self._remembered = {}

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Damage has one answer, whatever met it: see `StateCopies.replace_damaged`."""
        replaced = self.copies.replaced
        try:
            with sqlite_errors(self.path):
                yield
        except DamagedError as error:
            if isinstance(error.__cause__, _MISTAKES):
                raise error.__cause__ from None
            if error.path == self.path and not self._write_lock.is_held:
                with self._write_lock, self._read_lock:
                    if replaced == self.copies.replaced:  # Or another thread has done it.
                        self.close()
                        self.copies.replace_damaged()
                        self._open()
                        self.generation += 1
            raise

    def identity(self) -> str:
        """Differs once the database has been begun anew or restored."""
        return str(self.rows("select token from identity")[0][0])

    def back_up(self) -> None:
        """Once a day. A database that fails its check replaces no good backup."""
        with self.guarded():
            self.copies.back_up()

    def scrub(self) -> None:
        """Leave what was deleted in no log, backup or file that was set aside."""
        with self.guarded():
            self.empty_log()
            self.copies.begin_anew()

    def empty_log(self) -> None:
        """The write-ahead log still holds what was deleted."""
        with self.guarded(), self._write_lock, self._read_lock:
            (self._writer or self._reopen()).execute("pragma wal_checkpoint(truncate)")

    def drop_root(self, root_id: str) -> None:
        with self.transaction() as connection:
            for table in _TABLES_BY_ROOT:
                connection.execute(f"delete from {table} where root = ?", [root_id])

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            self._reader.close()
            if self._writer:
                self._writer.close()

    def _open(self) -> None:
        try:
            self._writer, self._reader = self._connect(), connect(self.path)
        except DamagedError:
            self.copies.replace_damaged()
            self._open()
        except StorageError:
            # On a full disk, memories are still recalled with what the file holds.
            self._writer, self._reader = None, connect("file::memory:")
            if self.path.is_file() and self.path.stat().st_size:
                with closing(connect(f"{self.path.as_uri()}?immutable=1")) as file:
                    file.backup(self._reader)
            if not self._reader.execute("select 1 from sqlite_master").fetchone():
                self._reader.executescript(_SCHEMA)

    def _reopen(self) -> sqlite3.Connection:
        self._writer = writer = self._connect()
        with self._read_lock:
            self._reader.close()
            self._reader = connect(self.path)
        self.generation += 1
        return writer

    def _connect(self) -> sqlite3.Connection:
        with storage_errors(self.path):
            make_folder(self.path.parent, private=True)
            if not self.path.exists():
                self.path.touch(0o600)
        with sqlite_errors(self.path):
            with closing(connect(self.path)) as connection:
                connection.execute("pragma journal_mode = wal")
                if not connection.execute("select 1 from sqlite_master").fetchone():
                    connection.executescript(f"begin; {_SCHEMA}; commit")
            return connect(self.path)
