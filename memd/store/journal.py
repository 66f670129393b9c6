"""One root's usage journal: its events, and what they add up to for each memory and each day."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from itertools import groupby
from typing import Any, Literal

from memd.core import limits
from memd.core.errors import StorageError
from memd.core.memory import Memory
from memd.core.usage import Day, Usage, UsageEvent
from memd.store.faults import Faults
from memd.store.pure.usage import fold, fold_day, never_before
from memd.store.records import Records, from_json, to_json
from memd.store.selection import LISTED
from memd.store.state import State

_UNUSED = Usage()
_MOST_CACHED = 20_000
_EXPIRED_AT_ONCE = 2000


class Journal:
    def __init__(self, state: State, root_id: str, faults: Faults) -> None:
        self._state = state
        self._root = root_id
        self._faults = faults
        self.days = Records(state, "day", Day, root_id)
        """By ISO date."""
        self._generation = state.generation
        self._usage: dict[str, Usage] = {}
        self._used_days: list[date] | None = None

    def usage(self, memory_id: str) -> Usage:
        cached = self._current_cache()
        if (usage := cached.get(memory_id)) is None:
            # A change that came meanwhile is newer than what was read.
            usage = cached.setdefault(memory_id, self._stored(memory_id))
        return usage

    @property
    def used_days(self) -> list[date]:
        self._current_cache()
        if (days := self._used_days) is None:
            days = self._used_days = list(map(date.fromisoformat, self.days.keys()))
        return days

    def marked(self, mark: Literal["dormant", "hidden", "stale"]) -> frozenset[str]:
        return self._ids(mark)

    def used_in(self, conversations: int) -> frozenset[str]:
        """The memories that were used in so many, or have helped."""
        return self._ids("(sessions >= ? or helped)", conversations)

    def cued(self) -> frozenset[str]:
        return self._ids("json_array_length(value, '$.cues')")

    def adding_to(self, memory_ids: Sequence[str]) -> frozenset[str]:
        """Those of these memories for which this person has cues or triggers."""
        has_any = "json_extract(value, '$.cues', '$.paths', '$.commands') != '[null,null,null]'"
        return self._ids(f"id in {LISTED} and {has_any}", json.dumps(memory_ids))

    def valued(self) -> frozenset[str]:
        """The memories that have helped, or that the user had to repeat."""
        return self._ids("valued")

    def pinned(self) -> frozenset[str]:
        return self._ids("valued and json_extract(value, '$.pinned')")

    def with_cues(self, memory: Memory) -> Memory:
        """The memory as it is matched: with this person's cues and triggers after the file's."""
        usage = self.usage(memory.id)
        own = {"cues": usage.cues, "paths": usage.paths, "commands": usage.commands}
        united: dict[str, Any] = {
            key: tuple(dict.fromkeys((*getattr(memory, key), *more)))[: limits.LIST_ITEMS]
            for key, more in own.items()
            if more
        }
        return replace(memory, **united) if united else memory

    def after(self, number: int, limit: int) -> dict[int, UsageEvent]:
        return self._events("+root = ? and number > ? order by number limit ?", number, limit)

    def latest_of(self, memory_id: str, limit: int) -> list[UsageEvent]:
        return list(self._events("root = ? and id = ? order by number desc limit ?", memory_id, limit).values())[::-1]

    def of_sessions(self, sessions: Sequence[str]) -> list[UsageEvent]:
        return list(self._events(f"root = ? and session in {LISTED} order by number", json.dumps(sessions)).values())

    def latest_sessions(self, limit: int) -> list[str]:
        sql = "select session from events where root = ? and id = '' and type = 'prompt' group by session"
        return [
            session for (session,) in self._state.rows(f"{sql} order by max(number) desc limit ?", [self._root, limit])
        ]

    def append(self, events: Sequence[UsageEvent], *, durable: bool = True) -> None:
        if not events:
            return
        with self._state.transaction(durable=durable):
            self.log(events)
            for today, of_day in groupby(events, lambda event: event.at.date()):
                self._fold(today, of_day)

    def log(self, events: Sequence[UsageEvent]) -> None:
        """Without adding them up."""
        rows = ((self._root, _stamp(e.at), e.type, e.id, e.session, e.note) for e in events)
        with self._state.transaction() as connection:
            connection.executemany("insert into events values (null, ?, ?, ?, ?, ?, ?)", rows)

    def note(self, events: Sequence[UsageEvent], *, durable: bool = False) -> None:
        """For events that go with an answer or a change to a file: a full disk costs the count, and is a fault."""
        try:
            self.append(events, durable=durable)
            if events:
                self._faults.report("journal", None)
        except StorageError as error:
            self._faults.report("journal", error)

    def set_usage(self, memory_id: str, usage: Usage) -> None:
        marks = (usage.dormant_since is not None, usage.hidden, bool(usage.stale), len(usage.sessions), usage.helped)
        is_valued = bool(usage.helped or usage.repeated or usage.ignored)
        with self._state.transaction() as connection:
            row = (self._root, memory_id, to_json(Usage, usage), *marks, is_valued)
            connection.execute("replace into usage values (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            self._current_cache()[memory_id] = usage

    def erase(self, *memory_ids: str) -> None:
        values = [self._root, listed := json.dumps(memory_ids)]
        with self._state.transaction() as connection:
            connection.execute(f"delete from usage where root = ? and id in {LISTED}", values)
            sql = f"delete from events where root = ? and (id in {LISTED} or id != '' and note in {LISTED})"
            connection.execute(sql, [*values, listed])
            self._current_cache().update(dict.fromkeys(memory_ids, _UNUSED))

    def _fold(self, today: date, events: Iterable[UsageEvent]) -> None:
        day = saved = self.days.get(str(today))
        for event in events:
            before, day = day, fold_day(day, event) or day
            if day and not before:
                self._used_days = sorted({*self.used_days, today})
            if event.id:
                stored = self._stored(event.id)
                if (usage := fold(stored, never_before(event, self.used_days))) is not stored:
                    self.set_usage(event.id, usage)
        if day and day != saved:
            self.days.put(str(today), day)

    def _current_cache(self) -> dict[str, Usage]:
        if self._generation != self._state.generation:
            self._generation, self._usage, self._used_days = self._state.generation, {}, None
        elif len(self._usage) > _MOST_CACHED:
            self._usage = {}
        return self._usage

    def _stored(self, memory_id: str) -> Usage:
        rows = self._state.rows("select value from usage where root = ? and id = ?", [self._root, memory_id])
        return from_json(self._state, Usage, rows[0][0]) if rows else _UNUSED

    def _ids(self, condition: str, *values: object) -> frozenset[str]:
        sql = f"select json_group_array(id) from usage where root = ? and {condition}"
        return frozenset(json.loads(self._state.rows(sql, [self._root, *values])[0][0]))

    def _events(self, condition: str, *values: object) -> dict[int, UsageEvent]:
        sql = f"select number, at, type, id, session, note from events where {condition}"
        rows = self._state.rows(sql, [self._root, *values])
        return {number: UsageEvent(datetime.fromisoformat(at), *rest) for number, at, *rest in rows}


def expire_events(state: State, before: datetime) -> None:
    """Of every root, in small steps so that no request waits. What they add up to stays."""
    sql = "delete from events where number in (select number from events where at < ? limit ?)"
    deleted = _EXPIRED_AT_ONCE
    while deleted == _EXPIRED_AT_ONCE:
        with state.transaction(durable=False) as connection:
            deleted = connection.execute(sql, [_stamp(before), _EXPIRED_AT_ONCE]).rowcount


def _stamp(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="seconds")
