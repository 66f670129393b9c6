"""What happened in each conversation: its prompts and actions, and what memd made of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from memd.store.records import from_json, to_json
from memd.store.state import State

_MOST_ROWS = 20_000


@dataclass(frozen=True, slots=True)
class LoggedNote:
    id: str
    scope: str
    verdict: str
    """As in `recall`'s candidates, or `in_block`, `announced`, `denied` or `asked`."""
    score: float | None = None
    trigger: str = ""
    threshold: float | None = None


@dataclass(frozen=True, slots=True)
class LogEntry:
    session: str
    at: datetime
    type: str
    """`session_start`, `prompt`, `compact`, or a tool: `shell`, `read`, `edit` or `other`."""
    text: str
    """The prompt, command or path, redacted and shortened. Empty where capture is off."""
    notes: Sequence[LoggedNote] = ()


@dataclass(frozen=True, slots=True)
class LoggedSession:
    session: str
    last: datetime
    prompts: int
    opening: str


class Log:
    def __init__(self, state: State, root_id: str) -> None:
        self._state = state
        self._root = root_id

    def add(self, entry: LogEntry) -> None:
        row = [self._root, entry.session, entry.at.timestamp(), entry.type, entry.text, _json(entry.notes)]
        with self._state.transaction(durable=False) as connection:
            connection.execute("insert into log values (null, ?, ?, ?, ?, ?, ?)", row)

    def sessions(self, limit: int, starting: str = "") -> list[LoggedSession]:
        """Newest first. One that was only opened is left out."""
        sql = """
            select session, last, prompts, coalesce((select text from log where number = opening), '') from (
                select session, max(at) as last, max(number) as latest, sum(type = 'prompt') as prompts,
                    min(case type when 'prompt' then number end) as opening
                from log where root = ? and type != 'session_start' and instr(session, ?) = 1 group by session
            ) order by latest desc limit ?"""
        rows = self._state.rows(sql, [self._root, starting, limit])
        return [LoggedSession(session, datetime.fromtimestamp(at, UTC), *rest) for session, at, *rest in rows]

    def of_session(self, session: str) -> dict[int, LogEntry]:
        """By number, oldest first."""
        return self._where("+root = ? and session = ? order by number", session)

    def numbered(self, number: int) -> LogEntry | None:
        return self._where("root = ? and number = ?", number).get(number)

    def of_type(self, kind: str, limit: int) -> list[LogEntry]:
        """Newest first."""
        return list(self._where("root = ? and type = ? order by number desc limit ?", kind, limit).values())

    def erase(self, memory_id: str, scrubbed: Callable[[str], str]) -> None:
        with self._state.transaction() as connection:
            for number, entry in self._where("root = ?").items():
                notes = [note for note in entry.notes if note.id != memory_id]
                if (text := scrubbed(entry.text)) != entry.text or len(notes) < len(entry.notes):
                    connection.execute(
                        "update log set text = ?, notes = ? where number = ?", [text, _json(notes), number]
                    )

    def expire(self, before: datetime) -> None:
        newest = "select number from log where root = ?1 order by number desc limit 1 offset ?3"
        with self._state.transaction(durable=False) as connection:
            sql = f"delete from log where root = ?1 and (at < ?2 or number <= ({newest}))"
            connection.execute(sql, [self._root, before.timestamp(), _MOST_ROWS])

    def _where(self, condition: str, *values: object) -> dict[int, LogEntry]:
        rows = self._state.rows(
            f"select number, session, at, type, text, notes from log where {condition}", [self._root, *values]
        )
        return {
            number: LogEntry(
                session, datetime.fromtimestamp(at, UTC), kind, text, from_json(self._state, list[LoggedNote], notes)
            )
            for number, session, at, kind, text, notes in rows
        }


def _json(notes: Sequence[LoggedNote]) -> str:
    return to_json(list[LoggedNote], list(notes))
