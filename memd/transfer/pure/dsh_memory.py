"""dsh-memory's lessons, from their files or from rows of its database, and its profiles and skill drafts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time
from typing import Literal

from memd.core.errors import FormatError
from memd.core.memory import Kind, Memory
from memd.core.usage import Usage
from memd.skills.pure import skill_file
from memd.transfer.pure.plugin_values import (
    Row,
    checked_text,
    count_of,
    framed,
    guarded,
    json_of,
    list_of,
    moment_of,
    note_lines,
    share_of,
    text_of,
    within_limits,
)
from memd.transfer.pure.records import ImportedDraft, ImportedMemory, Provenance, Record, Skipped

ORIGIN = "dsh-memory"

_UNSTATED_CONFIDENCE = 0.7
_PENDING_BELOW = 0.6
_TITLE_CHARS = 120
_SAVED_ON = re.compile(r"<!-- ?(\d{4}-\d\d-\d\d) ?-->$")


def is_lesson(text: str, *, among_lessons: bool) -> bool:
    """Other tools' notes have titles too, and some have a confidence, but none has `times_seen`."""
    file = framed(text)
    return bool(
        file and file.entry("title") and (file.entry("times_seen") or (among_lessons and file.entry("confidence")))
    )


def lesson(provenance: Provenance, name: str, text: str, *, archived: bool = False) -> ImportedMemory:
    file = framed(text)
    # The plugin never quotes a title, so quotes and `#` are part of it.
    title = file.raw("title") if file else ""
    if not file or not title:
        raise FormatError("It has no front matter with a `title`, so it is no lesson.")
    confidence, updated = file.value("confidence"), file.value("updated")
    memory = Memory(
        lesson_id(name),
        checked_text(file.body or title),
        title=title,
        kind="lesson",
        priority="P0" if file.flag("pinned") else "P1",
        source="imported",
        confidence=_UNSTATED_CONFIDENCE if confidence is None else confidence,
        tags=file.tags(),
        created=file.value("created") or updated,
        updated=updated,
        expires=file.value("expires"),
        evidence=within_limits(part for item in file.items("evidence") for part in item.split(";")),
        origin=_origin(file.word("origin")),
    )
    successor = lesson_id(file.word("superseded_by"))
    state = _state("archived" if archived else file.word("status").lower(), successor, memory.stated_confidence)
    counts = {
        key: file.word(key) for key in ("times_seen", "times_recalled", "success_after_recall", "fail_after_recall")
    }
    return ImportedMemory(provenance, memory, state, successor, _usage(counts))


def stored_lesson(provenance: Provenance, row: Row) -> ImportedMemory:
    """A row of the table `records`."""
    title, expires = text_of(row.get("title")), text_of(row.get("expires_at"))
    memory = Memory(
        lesson_id(text_of(row.get("id"))),
        checked_text(text_of(row.get("body")) or title),
        title=title,
        kind="lesson",
        priority="P0" if row.get("pinned") else "P1",
        source="imported",
        confidence=share_of(row.get("confidence"), "confidence"),
        tags=within_limits(map(text_of, list_of(json_of(text_of(row.get("tags")) or "[]")))),
        created=moment_of(row.get("created_at"), "created_at"),
        updated=moment_of(row.get("updated_at"), "updated_at"),
        expires=None if expires == "permanent" else moment_of(expires, "expires_at", time(23, 59, 59)),
        origin=_origin(text_of(row.get("origin"))),
    )
    successor = lesson_id(text_of(row.get("superseded_by")))
    state = _state(text_of(row.get("status")), successor, memory.stated_confidence)
    return ImportedMemory(provenance, memory, state, successor, _usage(row))


def lesson_id(name: str) -> str:
    """Files from the plugin's older script keep runs of dashes that it now folds."""
    return re.sub(r"-{2,}", "-", name)


def newer(filed: ImportedMemory, stored: ImportedMemory) -> ImportedMemory:
    """The file is an export that can lag, but a person may have edited it. It has only the day, and wins a tie."""
    in_file, in_database = filed.memory.updated, stored.memory.updated
    if not (in_file and in_database and in_database.date() > in_file.date()):
        return filed
    priority = min(filed.memory.priority, stored.memory.priority)
    return replace(stored, memory=replace(stored.memory, evidence=filed.memory.evidence, priority=priority))


def with_evidence(record: ImportedMemory, rows: Sequence[Row]) -> ImportedMemory:
    details = [f"{text_of(row.get('kind'))}: {detail}" for row in rows if (detail := text_of(row.get("detail")))]
    return replace(record, memory=replace(record.memory, evidence=within_limits([*record.memory.evidence, *details])))


def profile(provenance: Provenance, name: str, text: str, lessons: dict[str, ImportedMemory]) -> Iterator[Record]:
    """Every conversation was shown these lines, so each is pinned.

    The plugin's tool saved a line as a lesson too. That lesson, found by title in `lessons`, is taken out and stands
    for both.
    """
    kind: Kind = "convention" if name.lower() == "conventions" else "preference"
    for number, line in note_lines(text):
        saved = _SAVED_ON.search(line)
        note = line[: saved.start()].strip() if saved else line
        titles = (note[: colon.start()] for colon in re.finditer("：", note[: _TITLE_CHARS + 1]))
        if duplicate := next((lessons.pop(title) for title in titles if title in lessons), None):
            yield replace(duplicate, state="active", memory=replace(duplicate.memory, kind=kind, priority="P0"))
            yield Skipped(
                provenance, f"line {number}", "It repeats a lesson, which is imported and pinned in its place."
            )
        else:
            yield guarded(
                provenance, f"line {number}", _profile_line, provenance, note, kind, saved[1] if saved else ""
            )


def draft(provenance: Provenance, name: str, text: str) -> ImportedDraft:
    text = skill_file.normalised(checked_text(text))
    return ImportedDraft(provenance, skill_file.name_of(text) or f"mem-{name}", text, (lesson_id(name),))


def _profile_line(provenance: Provenance, note: str, kind: Kind, saved_on: str) -> ImportedMemory:
    saved: datetime | None = moment_of(saved_on, "date")
    memory = Memory(
        "",
        checked_text(note),
        kind=kind,
        priority="P0",
        source="imported" if saved else "user",
        created=saved,
        origin=f"{ORIGIN} (profile)",
    )
    return ImportedMemory(provenance, memory)


def _origin(stated: str) -> str:
    # Its `user` means that an agent called the tool, not that a person wrote it.
    how = {"user": "saved by an agent", "distilled": "distilled"}.get(stated.lower())
    return f"{ORIGIN} ({how})" if how else ORIGIN


def _state(status: str, successor: str, confidence: float) -> Literal["active", "archived", "superseded", "pending"]:
    if successor:
        return "superseded"
    if status == "archived":
        return "archived"
    return "pending" if status == "pending" or (status != "active" and confidence < _PENDING_BELOW) else "active"


def _usage(row: Row) -> Usage:
    def count(key: str) -> int:
        return count_of(row.get(key), key) or 0

    return Usage(
        uses=count("times_recalled"),
        reinforced=max(count("times_seen") - 1, 0),
        helped=count("success_after_recall"),
        misled=count("fail_after_recall"),
    )
