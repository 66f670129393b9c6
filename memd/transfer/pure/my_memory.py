"""my-memory's entries, candidates, pinned prompts and agent notes."""

import re
from collections.abc import Callable, Iterator

from memd.core.errors import FormatError
from memd.core.memory import Kind, Memory
from memd.core.usage import Usage
from memd.transfer.pure.plugin_values import (
    Row,
    checked_text,
    count_of,
    guarded,
    history_of,
    json_of,
    list_of,
    moment_of,
    note_lines,
    row_of,
    text_of,
)
from memd.transfer.pure.records import ImportedMemory, Provenance, Record, Skipped

ORIGIN = "my-memory"

_KINDS: dict[str, Kind] = {"preference": "preference", "workflow": "workflow"}
_KINDS_OF_NOTES: dict[str, Kind] = {"feedback": "preference", "decisions": "decision", "pitfalls": "lesson"}
_ACTIONS = {"reinforce": "restated", "conflict": "reworded"}
_ITEMS = re.compile(r'"items"\s*:\s*\[')
_LINK = re.compile(r"\[[^\]]*\]\([^)]*\.md\)")


def is_list(text: str) -> bool:
    """By its look, so that a damaged file is still reported as one of these."""
    return bool(_ITEMS.search(text)) and ('"desc"' in text or bool(re.search(r'"items"\s*:\s*\[\s*\]', text)))


def agent_notes(provenance: Provenance, name: str, text: str, *, archived: bool) -> Iterator[Record]:
    for number, line in note_lines(text):
        if _LINK.match(line):
            yield Skipped(provenance, f"line {number}", "It only points to another file.")
        else:
            yield guarded(
                provenance, f"line {number}", _note, provenance, line, _KINDS_OF_NOTES.get(name, "fact"), archived
            )


def items(provenance: Provenance, read: Callable[[Provenance, Row, str], Record], text: str) -> Iterator[Record]:
    document = json_of(text)
    rows = document.get("items") if isinstance(document, dict) else document
    if not isinstance(rows, list):
        raise FormatError("It has no list of `items`.")
    for number, item in enumerate(rows, 1):
        what = f"item {number}"
        yield guarded(provenance, what, lambda item, what: read(provenance, row_of(item), what), item, what)


def entry(provenance: Provenance, row: Row, _what: str) -> ImportedMemory:
    # Its confidence is a count of how often the entry was stated.
    repeated = max((count_of(row.get("confidence"), "confidence") or 1) - 1, 0)
    return ImportedMemory(provenance, _memory(row), usage=Usage(reinforced=repeated))


def candidate(provenance: Provenance, row: Row, _what: str) -> ImportedMemory:
    if row.get("scope") == "project":
        folder = text_of(row.get("cwd")) or None
        return ImportedMemory(
            Provenance(provenance.file, "project" if folder else None, folder), _memory(row), "pending"
        )
    return ImportedMemory(Provenance(provenance.file, "global"), _memory(row), "pending")


def _memory(row: Row) -> Memory:
    category = text_of(row.get("category")).lower()
    source = row.get("source")
    session = text_of(source.get("sessionId")) if isinstance(source, dict) else None
    tags = [category] if category in ("project", "stack") else []
    return Memory(
        text_of(row.get("id")),
        checked_text(text_of(row.get("desc"))),
        kind=_KINDS.get(category, "fact"),
        # What a person types into the panel belongs to no conversation.
        source="user" if session == "" else "imported",
        tags=(*tags, "conflict-pending") if row.get("status") == "conflict-pending" else tuple(tags),
        created=moment_of(row.get("createdAt"), "createdAt"),
        updated=moment_of(row.get("updatedAt"), "updatedAt"),
        origin=f"{ORIGIN} (conversation {session[:100]})" if session else ORIGIN,
        history=history_of(
            (
                moment_of(change.get("at"), "history"),
                f"{_ACTIONS.get(text_of(change.get('action')), 'changed')}, was: {text_of(change.get('desc'))}",
            )
            for change in list_of(row.get("history"))
            if isinstance(change, dict)
        ),
    )


def prompt(provenance: Provenance, row: Row, what: str) -> Record:
    if row.get("builtin"):
        return Skipped(provenance, what, "It is a prompt that came with the plugin.")
    memory = Memory(
        text_of(row.get("id")),
        checked_text(text_of(row.get("text"))),
        title=text_of(row.get("title")),
        kind="preference",
        priority="P0",
        source="user",
        created=moment_of(row.get("createdAt"), "createdAt"),
        updated=moment_of(row.get("updatedAt"), "updatedAt"),
        origin=f"{ORIGIN} (prompt)",
    )
    return ImportedMemory(provenance, memory, "archived" if row.get("enabled") is False else "active")


def _note(provenance: Provenance, line: str, kind: Kind, archived: bool) -> ImportedMemory:
    memory = Memory("", checked_text(line), kind=kind, source="imported", origin=f"{ORIGIN} (agent note)")
    return ImportedMemory(provenance, memory, "archived" if archived else "active")
