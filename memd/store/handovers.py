"""The records of one root's conversations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from memd.core.handover import Handover
from memd.store.records import from_json, to_json
from memd.store.state import State

_HAS_FILE = "exists (select 1 from json_each(handovers.value, '$.files') file where instr(file.key, ?))"


@dataclass(frozen=True, slots=True)
class Filter:
    but: str | None = None
    """A session to leave out."""
    starting: str | None = None
    """The start of a session's id."""
    branch: str | None = None
    worktree: str | None = None
    host: str | None = None
    file: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class Handovers:
    def __init__(self, state: State, root_id: str) -> None:
        self._state = state
        self._root = root_id

    def get(self, session: str) -> Handover | None:
        return next(self._where("session = ?", session), None)

    def latest(self, wanted: Filter, limit: int, offset: int = 0) -> list[Handover]:
        tests = {
            "session != ?": wanted.but,
            "instr(session, ?) = 1": wanted.starting,
            "branch = ?": wanted.branch,
            "worktree = ?": wanted.worktree,
            "json_extract(value, '$.host') = ?": wanted.host,
            _HAS_FILE: wanted.file,
            "at >= ?": wanted.since and wanted.since.timestamp(),
            "at <= ?": wanted.until and wanted.until.timestamp(),
        }
        given = {test: value for test, value in tests.items() if value is not None}
        condition = f"{' and '.join(['1', *given])} order by at desc, rowid desc limit ? offset ?"
        return list(self._where(condition, *given.values(), limit, offset))

    def put(self, record: Handover) -> None:
        row = [record.session, record.ended.timestamp(), record.branch, record.worktree, to_json(Handover, record)]
        with self._state.transaction(durable=False) as connection:
            connection.execute("replace into handovers values (?, ?, ?, ?, ?, ?)", [self._root, *row])

    def change(self, session: str, changed: Callable[[Handover], Handover]) -> None:
        """A conversation, its subagents and a model may all write at once."""
        with self._state.transaction(durable=False):
            if (record := self.get(session)) and (new := changed(record)) != record:
                self.put(new)

    def rewrite(self, changed: Callable[[Handover], Handover]) -> None:
        with self._state.transaction():
            for record in list(self._where("1")):
                if (new := changed(record)) != record:
                    self.put(new)

    def remove(self, session: str) -> None:
        self._delete("session = ?", session)

    def expire(self, before: datetime) -> None:
        self._delete("at < ?", before.timestamp())

    def _delete(self, condition: str, value: object) -> None:
        with self._state.transaction() as connection:
            connection.execute(f"delete from handovers where root = ? and {condition}", [self._root, value])

    def _where(self, condition: str, *values: object) -> Iterator[Handover]:
        rows = self._state.rows(f"select value from handovers where root = ? and {condition}", [self._root, *values])
        return (from_json(self._state, Handover, value) for (value,) in rows)
