"""The captured conversations of one root: a Markdown file for each, and in the state how far each turn has got."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from memd.core.digests import hex_digest
from memd.core.learning import Progress, Stage, TurnStart
from memd.core.locks import Lock, Rank
from memd.core.turns import Turn
from memd.store.files import append_lines, remove, storage_errors, write_atomically
from memd.store.pure import capture_file
from memd.store.records import Document, Records, from_json, to_json
from memd.store.selection import LISTED
from memd.store.state import State

_BLOCK_CHARS = 65_536
# One lock for all, as the files of a root that is not open are tidied too.
_LOCK = Lock(Rank.CAPTURES)


def capture_name(session: str) -> str:
    return hex_digest(session, 8)


@dataclass(frozen=True, slots=True)
class Backlog:
    """The turns of one conversation that are at one stage."""

    root_id: str
    name: str
    turns: int
    latest: datetime


def conversations_at(state: State, stage: Stage) -> list[Backlog]:
    """The longest waiting first."""
    table = "turns indexed by unfinished_turns where stage != 'done' and stage = ?"
    sql = f"select root, conversation, count(*), max(at) from {table} group by 1, 2 order by min(number)"
    return [
        Backlog(root, name, turns, datetime.fromtimestamp(at, UTC))
        for root, name, turns, at in state.rows(sql, [stage])
    ]


def unfinished_conversations(state: State) -> list[Backlog]:
    return [*conversations_at(state, "rules"), *conversations_at(state, "model")]


class Captures:
    def __init__(self, state: State, root_id: str) -> None:
        self._state = state
        self._root = root_id
        self._folder = state.path.parent / "roots" / root_id / "conversations"
        self.sent = Records(state, "sent", list[str], root_id)
        """By conversation, the keys of the turns that a model has read. They outlast the turns, as transcripts do."""

    def path(self, name: str) -> Path:
        return self._folder / f"{name}.md"

    def names(self) -> list[str]:
        return [path.stem for path in self._folder.glob("*.md")]

    def progress(self, name: str) -> Document[Progress]:
        return Document(self._state, "progress", Progress, self._root, name)

    def note_sent(self, name: str, keys: Iterable[str], now: datetime) -> None:
        self.sent.put(name, [*(self.sent.get(name) or ()), *keys], now, durable=False)

    def turns(self, name: str) -> list[Turn]:
        return [turn for stretch in self._stretches(name) for turn in capture_file.parse(stretch)]

    def keys_at(self, name: str, stage: Stage) -> list[str]:
        sql = "select key from turns where root = ? and conversation = ? and stage = ? order by number"
        return [key for (key,) in self._state.rows(sql, [self._root, name, stage])]

    def turns_at(self, name: str, stage: Stage) -> list[Turn]:
        """One that a crash or an edit took out of the file is done."""
        with _LOCK:
            keys = self.keys_at(name, stage)
            turns = self._find(name, keys)
            self.advance(name, {*keys} - {turn.key for turn in turns}, "done")
            return turns

    def turn_before(self, name: str, key: str) -> Turn | None:
        own = "from turns where root = ?1 and conversation = ?2"
        sql = f"select key {own} and number < (select number {own} and key = ?3) order by number desc limit 1"
        return next(iter(self._find(name, [key for (key,) in self._state.rows(sql, [self._root, name, key])])), None)

    def start_of(self, name: str, key: str) -> TurnStart | None:
        """Known until the turn is done, and only if memd saw it begin."""
        sql = "select start from turns where root = ? and conversation = ? and key = ? and start != ''"
        rows = self._state.rows(sql, [self._root, name, key])
        return from_json(self._state, TurnStart, rows[0][0]) if rows else None

    def advance(self, name: str, keys: Set[str], stage: Stage) -> None:
        change = "stage = ?1, start = iif(?1 = 'done', '', start)"
        sql = f"update turns set {change} where root = ? and conversation = ? and key in {LISTED}"
        if keys:
            with self._state.transaction(durable=False) as connection:
                connection.execute(sql, [stage, self._root, name, json.dumps(list(keys))])

    def holds(self, session: str, turn: Turn) -> bool:
        name, sql = capture_name(session), "select 1 from turns where root = ? and conversation = ? and key = ?"
        return bool(self._state.rows(sql, [self._root, name, turn.key]) and self._find(name, [turn.key]))

    def append(self, session: str, host: str, turn: Turn, stage: Stage, start: TurnStart | None = None) -> None:
        """The state hears of it first, so that a crash leaves no turn in the file that learning would never read."""
        name = capture_name(session)
        with _LOCK, storage_errors(path := self.path(name)):
            if self.holds(session, turn):
                return
            with self.progress(name).changing() as progress:
                progress.session, progress.host = session, progress.host or host
                self.register(name, turn, stage, start)
            heading = "" if path.exists() and path.stat().st_size else capture_file.heading(session, host)
            append_lines(path, (heading + capture_file.render(turn)).encode())

    def register(self, name: str, turn: Turn, stage: Stage, start: TurnStart | None = None) -> None:
        with self._state.transaction() as connection:
            row = [self._root, name, turn.key, turn.at.timestamp(), stage, to_json(TurnStart, start) if start else ""]
            connection.execute("replace into turns values (null, ?, ?, ?, ?, ?, ?)", row)

    def expire(self, before: datetime) -> bool:
        """True if any turn was that old."""
        return self.rewrite(lambda turn: turn if turn.at >= before else None)

    def rewrite(self, change: Callable[[Turn], Turn | None]) -> bool:
        """Change every turn, or drop it. True if any differs."""
        return sum(self._rewrite(name, change) for name in self.names()) > 0

    def _rewrite(self, name: str, change: Callable[[Turn], Turn | None]) -> bool:
        with _LOCK:
            turns = self.turns(name)
            if (kept := list(filter(None, map(change, turns)))) == turns and kept:
                return False
            if kept:
                title = next(filter(None, self._stretches(name))).partition("\n")[0]
                write_atomically(self.path(name), "".join([f"{title}\n", *map(capture_file.render, kept)]).encode())
            else:
                remove(self.path(name))
            with self._state.transaction() as connection:
                sql = f"delete from turns where root = ? and conversation = ? and key not in {LISTED}"
                connection.execute(sql, [self._root, name, json.dumps([turn.key for turn in kept])])
                if not kept:
                    Records(self._state, "progress", Progress, self._root).remove(name)
            return kept != turns

    def _find(self, name: str, keys: Iterable[str]) -> list[Turn]:
        """From the file's end, so that a turn costs the same however long its conversation is."""
        wanted, span, found = set(keys), _BLOCK_CHARS, dict[str, Turn]()
        with suppress(FileNotFoundError), self.path(name).open("rb") as file:
            start = size = os.fstat(file.fileno()).st_size
            while start and len(found) < len(wanted):
                file.seek(start := max(0, size - span))
                text, span = file.read().decode("utf-8-sig", errors="replace"), span * 8
                found = {turn.key: turn for turn in capture_file.parse(text, wanted)}
        return list(found.values())

    def _stretches(self, name: str) -> Iterator[str]:
        """Read whole, a growing file leaves holes in the heap that are too small for the next reading."""
        with suppress(FileNotFoundError), self.path(name).open(encoding="utf-8-sig", errors="replace") as file:
            yield from capture_file.stretches(iter(lambda: file.read(_BLOCK_CHARS), ""))
