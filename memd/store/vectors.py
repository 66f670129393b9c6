"""Vectors: a cache on disk by content and model, and for each open root a small binary-quantised index in memory."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import closing, suppress
from pathlib import Path

from memd.core.deferred import np
from memd.core.digests import hex_digest
from memd.core.memory import Memory
from memd.store.database import DamagedError, Database
from memd.store.selection import LISTED
from memd.text.meaning import Vector, content_key, memory_texts

_VERSION = 1
_SCHEMA = "create table vectors (key text primary key, vector blob not null)"


def vector_files(index_folder: Path) -> list[Path]:
    return sorted(index_folder.glob("vectors/*.sqlite"))


def indexed_content(index_folder: Path) -> Iterator[str]:
    """The content keys of every root's index, open or not."""
    for path in index_folder.glob("*.sqlite"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            yield from (key for (key,) in connection.execute("select content from memories"))


class VectorCache:
    """Apart from the index, so that rebuilding that, or opening a second clone, embeds nothing again."""

    def __init__(self, path: Path) -> None:
        self.database = Database(path, _SCHEMA, _VERSION)

    @classmethod
    def of_model(cls, index_folder: Path, model: str) -> "VectorCache":
        return cls(index_folder / "vectors" / f"{hex_digest(model, 8)}.sqlite")

    def get(self, keys: Iterable[str]) -> dict[str, Vector]:
        sql = f"select key, vector from vectors where key in {LISTED}"
        rows = self.database.rows(sql, [json.dumps(list(keys))])
        return {key: np.frombuffer(blob, "<f2").astype(np.float32) for key, blob in rows}

    def put(self, vectors: Mapping[str, Vector]) -> None:
        with self.database.transaction() as connection:
            rows = ((key, vector.astype("<f2").tobytes()) for key, vector in vectors.items())
            connection.executemany("replace into vectors values (?, ?)", rows)

    def keep_only(self, keys: Set[str]) -> None:
        unused = [row for row in self.database.rows("select key from vectors") if row[0] not in keys]
        with self.database.transaction() as connection:
            connection.executemany("delete from vectors where key = ?", unused)


def erase_vector(index_folder: Path, memory: Memory) -> None:
    for path in vector_files(index_folder):
        with closing(database := VectorCache(path).database), suppress(DamagedError):
            with database.transaction() as connection:
                connection.execute("delete from vectors where key = ?", [content_key(memory_texts(memory))])
            database.scrub()


class BinaryIndex:
    """One bit of each dimension, for a thirty-second of the memory. It picks candidates for exact scoring.

    The index never reuses a row number, so this only grows, and a stale row is simply not found there.
    """

    def __init__(self, source: object = None) -> None:
        self.source = source
        """What its rows and vectors come from. When that changes, it is replaced."""
        self.last_row = 0
        self._lock = threading.Lock()
        self._rows: list[int] = []
        self._bits = bytearray()

    def extend(self, rows: Sequence[int], vectors: Sequence[Vector]) -> None:
        with self._lock:
            self._rows += rows
            self._bits += b"".join(map(_signs, vectors))
            self.last_row = rows[-1]

    def nearest(self, query: Vector, limit: int) -> list[int]:
        with self._lock:
            if len(self._rows) <= limit:
                return list(self._rows)
            wanted = np.frombuffer(_signs(query), np.uint64)
            different = np.frombuffer(self._bits, np.uint64).reshape(len(self._rows), -1) ^ wanted
            distances = np.bitwise_count(different).sum(axis=1, dtype=np.uint16)
            return [self._rows[at] for at in np.argpartition(distances, limit)[:limit]]


def _signs(vector: Vector) -> bytes:
    packed = np.packbits(vector > 0).tobytes()
    return packed + bytes(-len(packed) % 8)
