"""The index of one root: its memories, parsed and masked, and the files that could not be read."""

import json
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from memd.core.errors import StorageError
from memd.core.memory import Memory
from memd.core.records import from_record, to_record
from memd.core.stored import LINKED, PRIVATE, Stored
from memd.store import postings
from memd.store.database import DamagedError, Database
from memd.store.selection import AUTOMATIC, LISTED, SUCCESSOR, Selection
from memd.text.bm25 import Corpus, memory_terms
from memd.text.meaning import content_key, memory_texts
from memd.text.memory_text import fingerprint
from memd.text.stems import STEMMER_PACKAGE
from memd.text.triggers import trigger_keys

# Raise it with any change to the schema, the tokenizer, the file parser or the masking.
INDEX_VERSION = 13
_STEMMER_VERSION = metadata.version(STEMMER_PACKAGE)

_IS_PRIVATE = f"(substr(file, 1, {len(PRIVATE)}) = '{PRIVATE}')"
_GUARDED = """instr(record, '"guard": {') and not archived"""
_SCHEMA = f"""
create table memories (
    row integer primary key autoincrement, file text not null unique, signature integer not null,
    revision text not null, id text not null, archived integer not null, changed real not null,
    fingerprint text not null, kind text not null, priority text not null, title text not null,
    length integer not null, content text not null, cued integer not null, record text not null, terms text not null,
    head text not null, doubled integer not null
);
create index memories_by_id on memories (id);
create index memories_by_age on memories (archived, changed);
create index memories_by_part on memories ({_IS_PRIVATE}, archived, changed);
create index memories_by_priority on memories (priority, archived, changed);
create index memories_by_kind on memories (kind, archived, changed);
create index memories_by_fingerprint on memories (fingerprint);
create index uncued on memories (changed) where not cued and not archived;
create index guarded on memories (row) where {_GUARDED};
create index doubled_ids on memories (id) where doubled;
create table replacements (old text not null, new text not null, row integer not null);
create index replacements_by_old on replacements (old);
create index replacements_by_row on replacements (row);
create table triggers (key text not null, row integer not null, primary key (key, row)) without rowid;
create index triggers_by_row on triggers (row);
create table progress (job text primary key, row integer not null);
create table totals (archived integer primary key, memories integer not null, length integer not null);
insert into totals values (0, 0, 0), (1, 0, 0);
create table problems (file blob primary key, message text not null, cure text not null, since real not null);
{postings.SCHEMA}
"""
_STORED = f"json_array(row, json(record), file, revision, archived, changed, {SUCCESSOR})"
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_PAGE = 5000
_WALKED_AT_ONCE = 200


@dataclass(frozen=True, slots=True)
class Parsed:
    stored: Stored
    signature: int
    terms: Counter[str]
    content: str
    """The key of its vector."""
    cued: bool
    head: str
    triggers: set[str]

    @classmethod
    def of(
        cls, stored: Stored, signature: int, matched: Memory | None = None, *, cued: bool = True, head: str = ""
    ) -> "Parsed":
        """`matched` is the memory with the person's own cues."""
        matched = matched or stored.memory
        return cls(
            stored,
            signature,
            memory_terms(matched),
            content_key(memory_texts(matched)),
            cued,
            head,
            trigger_keys(matched),
        )


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    cure: str
    since: datetime


def _version() -> int:
    """Stems change between the stemmer's releases, and a query would miss the old ones. SQLite keeps 31 bits."""
    return zlib.crc32(f"{INDEX_VERSION} {STEMMER_PACKAGE} {_STEMMER_VERSION}".encode()) >> 1


class Index:
    def __init__(self, path: Path) -> None:
        self.database = Database(path, _SCHEMA, _version(), essential=True)

    def named(self, memory_id: str) -> list[Stored]:
        """A live file comes before an archived copy."""
        return list(self._stored("id = ? order by archived, row", [memory_id]).values())

    def ids_starting(self, start: str, limit: int) -> list[str]:
        sql = "select distinct id from memories where id > ?1 and id < ?1 || char(0x10ffff) order by id limit ?2"
        return [memory_id for (memory_id,) in self.database.rows(sql, [start, limit])]

    def repeated(self, text_fingerprint: str) -> list[Stored]:
        return list(self._stored("fingerprint = ?", [text_fingerprint]).values())

    def with_heads(self, files: Sequence[str]) -> list[tuple[Stored, str]]:
        heads = dict(self.database.rows(f"select row, head from memories where file in {LISTED}", [json.dumps(files)]))
        return [(stored, heads[row]) for row, stored in self.at(list(heads)).items()]

    def walk(self, *, only_automatic: bool = False) -> Iterator[Stored]:
        """Every memory, a page at a time. Automatic ones are neither P0 nor a person's."""
        last, where = 0, f"row > ? and {AUTOMATIC if only_automatic else 1} order by row limit ?"
        while page := self._stored(where, [last, _WALKED_AT_ONCE]):
            last = max(page)
            yield from page.values()

    def successors(self, memory_id: str) -> list[Stored]:
        return list(self._stored("row in (select row from replacements where old = ?)", [memory_id]).values())

    def page(self, selection: Selection, limit: int, offset: int = 0) -> list[Stored]:
        where, values = selection.sql()
        return list(self._stored(f"{where} order by changed desc limit ? offset ?", [*values, limit, offset]).values())

    def count(self, selection: Selection) -> int:
        """A whole state is counted from the totals, with no walk over its rows."""
        if selection == Selection(without=selection.without):
            return (
                self.totals()[0] - self.count(Selection("superseded")) - self.count(Selection(among=selection.without))
            )
        if selection == Selection("archived", besides=selection.besides):
            return self.totals(archived=True)[0] + self.count(Selection(among=selection.besides))
        if selection.among == frozenset():
            return 0
        where, values = selection.sql()
        return int(self.database.rows(f"select count(*) from memories m where {where}", values)[0][0])

    def after(self, row: int, limit: int) -> dict[int, Stored]:
        return self._stored("row > ? order by row limit ?", [row, limit])

    def progress(self, job: str) -> int:
        """The last row that a job has dealt with. It is lost with the index, as the rows' numbers are."""
        return int(self.database.rows("select coalesce(max(row), 0) from progress where job = ?", [job])[0][0])

    def note_progress(self, job: str, row: int) -> None:
        with self.database.transaction() as connection:
            connection.execute("replace into progress values (?, ?)", (job, row))

    def namesakes(self) -> list[tuple[str, str]]:
        """Live files that share an id with another. The one that was indexed later is marked."""
        return self.database.rows(
            "select a.file, b.file from (select id, file from memories indexed by doubled_ids where doubled) a"
            " cross join memories b on b.id = a.id and b.file != a.file and +b.archived = 0 group by a.id limit 20"
        )

    def newest_titles(self, prefix: str, limit: int) -> tuple[list[tuple[str, str, str]], bool]:
        """Kind, title and file for one part's overview, and whether the part holds more."""
        where = (
            f"{_IS_PRIVATE} = ? and file not like '{LINKED}%' and {Selection().sql()[0]} order by changed desc limit ?"
        )
        rows = self.database.rows(f"select kind, title, file from memories m where {where}", [bool(prefix), limit + 1])
        return [(kind, title, file.removeprefix(prefix)) for kind, title, file in rows[:limit]], len(rows) > limit

    def totals(self, *, archived: bool = False) -> tuple[int, int]:
        """How many memories are live or archived, and how many terms they hold."""
        [[memories, length]] = self.database.rows("select memories, length from totals where archived = ?", [archived])
        return memories, length

    def frequencies(self, terms: Sequence[str]) -> dict[str, int]:
        return postings.frequencies(self.database, terms)

    def match(
        self, parts: Sequence[Mapping[str, float]], corpus: Corpus, *, archived: bool = False
    ) -> postings.Matches:
        return postings.match(self.database, parts, corpus, archived)

    def at(self, rows: Sequence[int]) -> dict[int, Stored]:
        return self._stored(f"row in {LISTED}", [json.dumps(rows)]) if rows else {}

    def triggered(self, keys: Set[str], limit: int) -> list[Stored]:
        """The newest memories that may name an action with these keys."""
        rows = f"select row from triggers where key in {LISTED} order by row desc limit ?"
        return list(self._stored(f"row in ({rows}) order by row desc", [json.dumps(list(keys)), limit]).values())

    def guarded(self) -> list[Stored]:
        """The live memories whose files have a guard."""
        found = self._stored(f"row in (select row from memories indexed by guarded where {_GUARDED})", [])
        return [stored for stored in found.values() if stored.memory.guard and not stored.retired]

    def uncued(self, limit: int) -> list[Stored]:
        where = f"not cued and not archived and {SUCCESSOR} is null order by changed desc limit ?"
        return list(self._stored(where, [limit]).values())

    def content_keys(self, rows: Sequence[int]) -> dict[int, str]:
        return self._content_keys(f"row in {LISTED}", [json.dumps(rows)])

    def content_keys_after(self, row: int, limit: int) -> dict[int, str]:
        return self._content_keys("row > ? order by row limit ?", [row, limit])

    def count_after(self, row: int) -> int:
        return int(self.database.rows("select count(*) from memories where +archived = 0 and row > ?", [row])[0][0])

    def _content_keys(self, where: str, values: Sequence[object]) -> dict[int, str]:
        rows = f"select row, content from memories where +archived = 0 and {where}"
        [[packed]] = self.database.rows(f"select json_group_array(json_array(row, content)) from ({rows})", values)
        return dict(json.loads(packed))

    def signatures(self) -> Iterator[tuple[str, int]]:
        last, sql = 0, "select row, file, signature from memories where row > ? order by row limit ?"
        while rows := self.database.rows(sql, [last, _PAGE]):
            last = rows[-1][0]
            yield from ((file, signature) for _, file, signature in rows)

    def problems(self, limit: int = -1) -> dict[str, Problem]:
        rows = self.database.rows("select * from problems order by file limit ?", [limit])
        return {
            file.decode(errors="surrogateescape"): Problem(message, cure, datetime.fromtimestamp(since, UTC))
            for file, message, cure, since in rows
        }

    def update(self, files: Mapping[str, Parsed | Problem | None]) -> None:
        """Make the index say this of these files, in one step. None is a file that is gone."""
        try:
            self._update(files)
        except StorageError as error:
            self.database.move_to_memory(error)
            self._update(files)

    def _update(self, files: Mapping[str, Parsed | Problem | None]) -> None:
        changes = _Changes()
        with self.database.transaction() as connection:
            # All removals come first, so that a renamed file does not collide with its old self.
            unchanged = _clear(connection, changes, files)
            _insert(
                connection, changes, [f for name, f in files.items() if isinstance(f, Parsed) and name not in unchanged]
            )
            for file, found in files.items():
                if isinstance(found, Problem):
                    _report(connection, file, found)
            changes.apply(connection)

    def _stored(self, where: str, values: Sequence[object]) -> dict[int, Stored]:
        sql = f"select '[' || group_concat(item) || ']' from (select {_STORED} item from memories m where {where})"
        [[packed]] = self.database.rows(sql, values)
        try:
            return {
                row: Stored(from_record(record), file, revision, bool(archived), datetime.fromtimestamp(at, UTC), by)
                for row, record, file, revision, archived, at, by in json.loads(packed or "[]")
            }
        except (ValueError, TypeError) as error:
            raise DamagedError(self.database.path) from error


def _key(file: str) -> bytes:
    # A name that is not UTF-8 can still be a problem's name.
    return file.encode(errors="surrogateescape")


def _report(connection: sqlite3.Connection, file: str, problem: Problem) -> None:
    connection.execute(
        "insert into problems values (?, ?, ?, ?)"
        " on conflict (file) do update set message = excluded.message, cure = excluded.cure",
        (_key(file), problem.message, problem.cure, problem.since.timestamp()),
    )


class _Changes(postings.Changes):
    """With their sums."""

    def __init__(self) -> None:
        super().__init__()
        self.totals = {False: [0, 0], True: [0, 0]}

    def count(self, archived: bool, memories: int, length: int) -> None:
        self.totals[archived][0] += memories
        self.totals[archived][1] += length

    def apply(self, connection: sqlite3.Connection) -> None:
        super().apply(connection)
        sql = "update totals set memories = memories + ?, length = length + ? where archived = ?"
        connection.executemany(sql, ((*sums, archived) for archived, sums in self.totals.items() if any(sums)))


def _clear(connection: sqlite3.Connection, changes: _Changes, files: Mapping[str, Parsed | Problem | None]) -> set[str]:
    """Remove what the index held for these files. Returns those whose content is as it was, which stay."""
    if connection.execute("select 1 from problems").fetchone():
        mended = ([_key(file)] for file, found in files.items() if not isinstance(found, Problem))
        connection.executemany("delete from problems where file = ?", mended)
    sql = f"select file, row, revision, content, cued, archived, length, terms from memories where file in {LISTED}"
    unchanged = set()
    for file, row, *held, archived, length, terms in connection.execute(sql, [json.dumps(list(files))]).fetchall():
        found = files[file]
        if isinstance(found, Parsed) and [found.stored.revision, found.content, found.cued] == held:
            if not archived:
                connection.executemany("replace into triggers values (?, ?)", ((key, row) for key in found.triggers))
            connection.execute("update memories set signature = ? where row = ?", (found.signature, row))
            unchanged.add(file)
            continue
        for table in ("memories", "replacements", "triggers"):
            connection.execute(f"delete from {table} where row = ?", [row])
        changes.count(bool(archived), -1, -length)
        changes.remove(row, terms.split(), archived)
    return unchanged


def _insert(connection: sqlite3.Connection, changes: _Changes, fresh: Sequence[Parsed]) -> None:
    [last] = connection.execute("select coalesce(max(seq), 0) from sqlite_sequence").fetchone()
    rows, replacements, triggers = [], [], []
    for row, parsed in enumerate(fresh, last + 1):
        stored, memory, length = parsed.stored, parsed.stored.memory, parsed.terms.total()
        where = (row, stored.file, parsed.signature, stored.revision, memory.id, stored.archived)
        what = (stored.changed.timestamp(), fingerprint(memory), memory.kind, memory.priority, memory.shown_title)
        texts = (_as_json(to_record(memory)), " ".join(parsed.terms), parsed.head)
        rows.append((*where, *what, length, parsed.content, parsed.cued, *texts))
        replacements += [(old, memory.id, row) for old in memory.supersedes]
        triggers += [] if stored.archived else [(key, row) for key in parsed.triggers]
        changes.count(stored.archived, 1, length)
        changes.add(row, parsed.terms, stored.archived)
    is_doubled = "not ?6 and exists (select 1 from memories where id = ?5 and +archived = 0)"
    connection.executemany(f"insert into memories values ({'?, ' * 17}{is_doubled})", rows)
    connection.executemany("insert into replacements values (?, ?, ?)", replacements)
    connection.executemany("insert into triggers values (?, ?)", triggers)
