"""The inverted index: for each term, packed arrays of the memories that hold it, scored with numpy.

FTS5 scores row by row, which takes hundreds of milliseconds for a long prompt in a large store. Here a term's
postings are a few blobs, one for each block of row numbers, so a write also touches a bounded number of bytes.
"""

import json
import sqlite3
import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from memd.core.deferred import np
from memd.store.database import DamagedError, Database
from memd.store.selection import LISTED
from memd.text.bm25 import K1, ONE_OCCURRENCE, B, Corpus

if TYPE_CHECKING:
    from numpy.typing import NDArray

SCHEMA = """
create table terms (term text primary key, holders integer not null) without rowid;
create table postings (term text not null, block integer not null, entries blob not null, unique (term, block))
"""
_BLOCK_ROWS = 8192
_ENTRY = [("row", "<u4"), ("count", "<u2"), ("length", "<u2")]
_ENTRY_BYTES = 8
_pack_entry = struct.Struct("<IHH").pack
# The rarest terms are read until this many postings are. The rest say little, and cost the most.
POSTINGS_BUDGET = 40_000


def posting_term(term: str, archived: bool) -> str:
    """Archived memories have terms of their own, so that they neither crowd out live ones nor change their idf."""
    return f"~{term}" if archived else term


class Changes:
    """Postings to add and to remove, gathered so that a batch rewrites each blob once."""

    def __init__(self) -> None:
        self._added: defaultdict[tuple[bool, int], defaultdict[str, bytearray]] = defaultdict(
            lambda: defaultdict(bytearray)
        )
        """By whether they are archived and by block, then by term."""
        self._removed: defaultdict[tuple[str, int], list[int]] = defaultdict(list)

    def add(self, row: int, counts: Counter[str], archived: bool) -> None:
        length, added = min(counts.total(), 0xFFFF), self._added[archived, row // _BLOCK_ROWS]
        entries = {count: _pack_entry(row, min(count, 0xFFFF), length) for count in {*counts.values()}}
        for term, count in counts.items():
            added[term] += entries[count]

    def remove(self, row: int, terms: Iterable[str], archived: bool) -> None:
        for term in terms:
            self._removed[posting_term(term, archived), row // _BLOCK_ROWS].append(row)

    def apply(self, connection: sqlite3.Connection) -> None:
        holders: Counter[str] = Counter()
        for key, rows in self._removed.items():
            holders[key[0]] -= len(rows)
            found = connection.execute("select entries from postings where term = ? and block = ?", key).fetchone()
            entries = np.frombuffer(found[0] if found else b"", _ENTRY)
            if kept := entries[~np.isin(entries["row"], rows)].tobytes():
                connection.execute("update postings set entries = ? where term = ? and block = ?", (kept, *key))
            else:
                connection.execute("delete from postings where term = ? and block = ?", key)
        added = sorted(
            (posting_term(term, archived), block, packed)
            for (archived, block), by_term in self._added.items()
            for term, packed in by_term.items()
        )
        for term, _, packed in added:
            holders[term] = holders.get(term, 0) + len(packed) // _ENTRY_BYTES
        connection.executemany(
            "insert into postings values (?, ?, ?)"
            " on conflict (term, block) do update set entries = cast(entries || excluded.entries as blob)",
            added,
        )
        connection.executemany(
            "insert into terms values (?, ?) on conflict (term) do update set holders = holders + excluded.holders",
            holders.items(),
        )
        connection.executemany(
            "delete from terms where term = ? and holders <= 0", ((term,) for term, n in holders.items() if n < 0)
        )


def frequencies(database: Database, terms: Iterable[str]) -> dict[str, int]:
    # One row, because each row fetched hands the interpreter lock to any thread that is indexing.
    [[found]] = database.rows(
        f"select json_group_object(term, holders) from terms where term in {LISTED}",
        [json.dumps(list(terms))],
    )
    counts: dict[str, int] = json.loads(found)
    return counts


class Matches:
    """The BM25 score of every row."""

    def __init__(self, scores: "NDArray[np.float64]") -> None:
        self._scores = scores

    def of(self, row: int) -> float:
        return float(self._scores[row]) if row < len(self._scores) else 0.0

    def best(self, limit: int) -> list[int]:
        rows = np.flatnonzero(self._scores > 0)
        if len(rows) > limit:
            rows = rows[np.argpartition(-self._scores[rows], limit)[:limit]]
        best: list[int] = rows[np.argsort(-self._scores[rows])].tolist()
        return best


def match(database: Database, parts: Sequence[Mapping[str, float]], corpus: Corpus, archived: bool) -> Matches:
    """Each row gets the best of its scores for the parts of a query."""
    best = np.zeros(0)
    for weights in parts:
        wanted = {term: weights[term] for term in _affordable(weights, corpus)}
        if archived:
            wanted |= {posting_term(term, True): weight for term, weight in weights.items()}
        shorter, best = sorted((best, _scores(database, wanted, corpus)), key=len)
        np.maximum(best[: len(shorter)], shorter, out=best[: len(shorter)])
    return Matches(best)


def _scores(database: Database, wanted: Mapping[str, float], corpus: Corpus) -> "NDArray[np.float64]":
    sql = f"select term, entries from postings where term in {LISTED}"
    if not wanted or not (blocks := database.rows(sql, [json.dumps(list(wanted))])):
        return np.zeros(0)
    if any(not isinstance(blob, bytes) or len(blob) % _ENTRY_BYTES for _, blob in blocks):
        raise DamagedError(database.path)
    entries = np.frombuffer(b"".join(blob for _, blob in blocks), _ENTRY)
    weight = np.repeat([wanted[term] for term, _ in blocks], [len(blob) // _ENTRY_BYTES for _, blob in blocks])
    count = entries["count"] * np.float32(1 / ONE_OCCURRENCE)
    saturation = entries["length"] * np.float32(K1 * B / corpus.mean_length) + np.float32(K1 * (1 - B))
    worth = weight * (count * np.float32(K1 + 1) / (count + saturation))
    return np.bincount(entries["row"], worth).astype(np.float64, copy=False)


def _affordable(weights: Mapping[str, float], corpus: Corpus) -> list[str]:
    chosen: list[str] = []
    spent = 0
    for term in sorted(weights, key=weights.__getitem__, reverse=True):
        holders = corpus.frequencies.get(term, 0)
        if spent and spent + holders > POSTINGS_BUDGET:
            continue
        if holders:
            chosen.append(term)
            spent += holders
    return chosen
