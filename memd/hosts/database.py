"""Transcripts that a host keeps in SQLite, as lines of JSON. The host may be writing meanwhile."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from memd.core.errors import FormatError
from memd.hosts.lines import LINE_BYTES


@dataclass(frozen=True, slots=True)
class Database:
    sessions: str
    """A query for their ids, oldest first."""
    records: str
    """A query for the JSON texts of `:session`, in order."""

    def recognises(self, file: Path) -> bool:
        try:
            with closing(_opened(file)) as connection:
                connection.execute(self.records, {"session": ""})
        except sqlite3.Error:
            return False
        return True

    def lines(self, file: Path, session: str | None = None) -> Iterator[bytes]:
        """By default of all sessions."""
        try:
            with closing(_opened(file)) as connection:
                for each in [session] if session else [name.decode() for (name,) in connection.execute(self.sessions)]:
                    rows = connection.execute(self.records, {"session": each})
                    yield from (line for (line,) in rows if line and len(line) <= LINE_BYTES)
        except sqlite3.Error as error:
            raise FormatError(f"The transcripts in {file} cannot be read: {error}.") from error


def _opened(file: Path) -> sqlite3.Connection:
    # With no write-ahead log nobody has it open, and even a read-only connection would leave one behind.
    file = file.resolve()
    options = "mode=ro" if Path(f"{file}-wal").exists() else "mode=ro&immutable=1"
    # An import may go on in another thread.
    connection = sqlite3.connect(f"{file.as_uri()}?{options}", uri=True, check_same_thread=False)
    connection.text_factory = bytes
    return connection
