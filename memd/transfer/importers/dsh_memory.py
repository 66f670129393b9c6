"""A dsh-memory root: its files, and what only its database holds."""

import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from memd.transfer.importers.plugin_files import LIST_BYTES, PluginStore, records_of, skipped
from memd.transfer.pure import dsh_memory, dsh_memory_logs
from memd.transfer.pure.plugin_values import Row, guarded, text_of
from memd.transfer.pure.records import ImportedMemory, ImportedTask, ImportedTaskList, Record

_TABLES = ("records", "evidence", "tasks", "baseline_snapshots")
_DATABASE_BYTES = 1024 * 1024 * 1024
_REST_OF_DATABASE = (
    "Its lessons, evidence, tasks and baselines were read. Its index, vectors, audit tables and lists of conflicts and "
    "proposals are not needed."
)


def read(store: PluginStore) -> Iterator[Record]:
    database = store.provenance(store.root / "memory.db")
    tables: dict[str, list[Row]] = defaultdict(list)
    if parts := store.take("memory.db", "memory.db-wal"):
        try:
            tables.update(_tables(parts))
            reason = _REST_OF_DATABASE
        except (OSError, sqlite3.Error) as error:
            reason = f"The database cannot be read ({error}), so only the files beside it are imported."
        yield from (skipped(store.provenance(part), reason) for part in parts)

    by_title: dict[str, ImportedMemory] = {}
    for record in _lessons(store, tables):
        in_use = isinstance(record, ImportedMemory) and record.state in ("active", "pending")
        if isinstance(record, ImportedMemory) and in_use and record.memory.title not in by_title:
            by_title[record.memory.title] = record
        else:
            yield record
    for file in store.take("profile/*.md"):
        yield from records_of(store.provenance(file), partial(dsh_memory.profile, lessons=by_title), file.stem)
    yield from by_title.values()

    for file in store.take("proposals/*.skill.md"):
        yield from records_of(store.provenance(file), dsh_memory.draft, file.name[: -len(".SKILL.md")])
    for file in store.take("sessions/*.jsonl"):
        yield from records_of(store.provenance(file), dsh_memory_logs.episodes, most_bytes=LIST_BYTES)
    for file in store.take("baseline.md"):
        yield from records_of(store.provenance(file), ImportedTaskList)

    tasks: list[Record] = []
    for file in store.take("metrics.jsonl"):
        tasks += records_of(store.provenance(file), dsh_memory_logs.metrics, most_bytes=LIST_BYTES)
    yield from tasks
    exported = {record.task.id for record in tasks if isinstance(record, ImportedTask)}
    for number, row in enumerate(tables["tasks"], 1):
        if row.get("task_id") not in exported:
            yield guarded(database, f"task {number}", dsh_memory_logs.task, database, row)
    for number, row in enumerate(tables["baseline_snapshots"], 1):
        yield guarded(database, f"baseline {number}", dsh_memory_logs.baseline, database, row)


def _lessons(store: PluginStore, tables: dict[str, list[Row]]) -> Iterator[Record]:
    database = store.provenance(store.root / "memory.db")
    evidence: dict[str, list[Row]] = defaultdict(list)
    for row in tables["evidence"]:
        evidence[dsh_memory.lesson_id(text_of(row.get("record_id")))].append(row)
    stored: dict[str, ImportedMemory] = {}
    for number, row in enumerate(tables["records"], 1):
        record = guarded(database, f"lesson {number}", dsh_memory.stored_lesson, database, row)
        if isinstance(record, ImportedMemory):
            stored[record.memory.id] = record
        else:
            yield record

    for pattern, archived in (("lessons/*.md", False), ("archive/lessons/*.md", True)):
        for file in store.take(pattern):
            [record] = records_of(store.provenance(file), partial(dsh_memory.lesson, archived=archived), file.stem)
            if isinstance(record, ImportedMemory):
                duplicate = stored.pop(record.memory.id, record)
                record = dsh_memory.with_evidence(dsh_memory.newer(record, duplicate), evidence[record.memory.id])
            yield record
    yield from (dsh_memory.with_evidence(record, evidence[name]) for name, record in stored.items())


def _tables(parts: list[Path]) -> dict[str, list[Row]]:
    """Read from a copy: opened in place, SQLite either leaves files beside it or ignores its write-ahead log."""
    if sum(part.stat().st_size for part in parts) > _DATABASE_BYTES:
        raise OSError(f"it is larger than {_DATABASE_BYTES:,} bytes")
    with TemporaryDirectory(prefix="memd-import-") as folder:
        for part in parts:
            shutil.copyfile(part, Path(folder, part.name.lower()))
        with closing(sqlite3.connect(Path(folder, "memory.db"))) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = partial(str, encoding="utf-8", errors="replace")
            present = {row["name"] for row in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            return {
                table: [dict(row) for row in connection.execute(f"SELECT * FROM {table}")]
                for table in _TABLES
                if table in present
            }
