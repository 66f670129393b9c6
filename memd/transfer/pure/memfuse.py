"""memfuse's memories, queue, notes, conversations and event log."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from memd.core.errors import FormatError
from memd.core.memory import Kind, Memory, Priority
from memd.core.turns import HostTurn
from memd.core.usage import Usage
from memd.skills.pure import skill_file
from memd.transfer.pure.plugin_values import (
    Framed,
    checked_text,
    count_of,
    framed,
    guarded,
    history_of,
    json_lines,
    json_of,
    list_of,
    moment_of,
    number_of,
    row_of,
    share_of,
    text_of,
    within_limits,
)
from memd.transfer.pure.records import ImportedDraft, ImportedMemory, ImportedTurn, Provenance, Record, Skipped

ORIGIN = "memfuse"

Event = tuple[datetime | None, str]

_KINDS: dict[str, Kind] = {
    "convention": "convention",
    "decision": "decision",
    "constraint": "constraint",
    "skill": "workflow",
    "experience": "lesson",
}
_PRIORITIES: dict[str, Priority] = {"P0": "P0", "P1": "P1", "P2": "P2"}
_IDLE_DAYS_ALLOWED = {"P1": 30, "P2": 7}
_ID = re.compile(r"m_[0-9a-z]{6,}_[0-9a-z]+")
_STAT = re.compile(r"\b(recalled|positive|negative)\W{1,4}(\d{1,9})")
_BLOCK = re.compile(r"^### (\d\d?:\d\d)[ \t]*\n+=== 本轮最终问答（原始记录，未经提炼）===[ \t]*$", re.MULTILINE)
_CAPTURED = re.compile(r"<!-- cap:(\S+):(\d+) -->")


@dataclass(frozen=True, slots=True)
class Filed:
    """A memory whose time unused is not yet known."""

    record: ImportedMemory
    deadline: datetime | None
    last_touched: datetime | None

    def as_of(self, last_use: datetime | None) -> ImportedMemory:
        """memd counts only the days on which a root is used, so idle time ends with the store's last use."""
        allowed = _IDLE_DAYS_ALLOWED.get(self.record.memory.priority)
        if not (allowed and last_use and self.deadline):
            return self.record
        return replace(self.record, idle_days=max(allowed + (last_use - self.deadline).days, 0))


def is_memory(text: str) -> bool:
    file = framed(text)
    if not file:
        return False
    marks = sum(bool(file.entry(key)) for key in ("anchor", "lifecycle", "managedBy", "stats", "priority"))
    return bool(_ID.fullmatch(file.word("id"))) or file.word("scope") == "workspace" or marks >= 2


def memory(provenance: Provenance, name: str, text: str, events: dict[str, list[Event]]) -> Filed:
    file = framed(text)
    if not file:
        raise FormatError("It has no front matter, so it is no memfuse memory.")
    name = file.word("id") or name
    promoted, pinned, dormant = (file.value(key, "updated") for key in ("promotedAt", "pinnedAt", "dormantAt"))
    own: list[Event] = [(promoted, "promoted to P1"), (pinned, "pinned"), (dormant, "went dormant")]
    history = sorted([*events.get(name, ()), *(event for event in own if event[0])], key=lambda event: str(event[0]))
    stated = Memory(
        name,
        checked_text(file.body or file.text("summary") or file.text("title")),
        title=file.text("title"),
        summary=file.text("summary"),
        kind=file.value("kind") or "fact",
        priority=file.value("priority") or "P2",
        source="user" if "user" in (file.word("source").lower(), file.word("managedBy").lower()) else "imported",
        confidence=file.value("confidence"),
        tags=file.tags(),
        cues=within_limits([file.text("anchor")]),
        created=file.value("created"),
        updated=file.value("updated"),
        origin=ORIGIN,
        history=history_of(history),
        skill=file.word("derivedInto"),
    )
    stats = {key: count_of(number, key) or 0 for key, number in _STAT.findall(file.raw("stats"))}
    usage = Usage(
        uses=stats.get("recalled", 0),
        sessions=file.items("sessions"),
        helped=stats.get("positive", 0),
        misled=stats.get("negative", 0),
    )
    record = ImportedMemory(
        _scoped(provenance, file.word("scope")), stated, _state(file), file.word("supersededBy"), usage
    )
    moments = [stated.created, stated.updated, *(at for at, _ in history)]
    return Filed(record, file.value("expires"), max(filter(None, moments), default=None))


def pending(provenance: Provenance, text: str) -> ImportedMemory:
    row = row_of(json_of(text))
    title, summary = text_of(row.get("title")), text_of(row.get("summary"))
    kind = _KINDS.get(text_of(row.get("kind")).lower(), "fact")
    tags, found_in = row.get("tags"), text_of(row.get("sourceFile"))
    proposed = Memory(
        text_of(row.get("id")),
        checked_text(text_of(row.get("body")) or summary or title),
        title=title,
        summary=summary,
        kind="preference" if kind == "fact" and row.get("preference") is True else kind,
        priority=_PRIORITIES.get(text_of(row.get("priority")).upper(), "P2"),
        source="imported",
        confidence=share_of(row.get("confidence"), "confidence"),
        tags=within_limits(map(text_of, tags.split(",") if isinstance(tags, str) else list_of(tags))),
        cues=within_limits([text_of(row.get("anchor"))]),
        created=moment_of(row.get("createdAt"), "createdAt"),
        evidence=within_limits([found_in and f"Extracted from the conversations of {found_in.removesuffix('.md')}."]),
        origin=ORIGIN,
    )
    return ImportedMemory(_scoped(provenance, text_of(row.get("scope"))), proposed, "pending")


def note(provenance: Provenance, text: str) -> ImportedMemory:
    return ImportedMemory(provenance, Memory("", checked_text(text), source="user", origin=f"{ORIGIN} (note)"))


def draft(provenance: Provenance, name: str, text: str, members: Sequence[object]) -> ImportedDraft:
    return ImportedDraft(provenance, name, skill_file.normalised(checked_text(text)), tuple(map(text_of, members)))


def events(text: str) -> dict[str, list[Event]]:
    """By memory, what usage.jsonl says that the memory's own file does not."""
    found: dict[str, list[Event]] = {}
    for _, line in json_lines(text):
        with suppress(FormatError):
            row = row_of(json_of(line))
            verdict = "marked useful" if row.get("sign") == "positive" else "marked wrong"
            told = {
                "feedback": verdict,
                "queue-approve": "approved",
                "auto-revive": "revived",
                "supersede": "superseded",
            }
            if event := told.get(text_of(row.get("type"))):
                reason = text_of(row.get("reason"))
                entry = moment_of(row.get("ts"), "ts"), f"{event}: {reason}" if reason else event
                found.setdefault(text_of(row.get("id")), []).append(entry)
    return found


def last_injection(state: dict[str, object]) -> datetime | None:
    with suppress(FormatError):
        return moment_of(row_of(state.get("lastInjection")).get("at"), "at")
    return None


def watermark(state: dict[str, object], file_name: str) -> int:
    """How far memfuse has learned from a file of conversations, in UTF-16 units."""
    with suppress(FormatError):
        return int(number_of(row_of(state.get("extracted")).get(file_name), "extracted") or 0)
    return 0


def conversations(provenance: Provenance, day: str, text: str, extracted: int) -> Iterator[Record]:
    """An answer may hold headings of its own, so a block begins only with the time and the fixed line together."""
    starts = list(_BLOCK.finditer(text))
    before = text[: starts[0].start()] if starts else text
    if before.strip() or not starts:
        yield Skipped(provenance, "the text before its first turn", "It is no captured question and answer.")
    offset = _units(before)
    for number, start in enumerate(starts, 1):
        block = text[start.start() : starts[number].start() if number < len(starts) else len(text)]
        is_new = offset + _units(block.rstrip()) > extracted
        offset += _units(block)
        yield guarded(
            provenance, f"turn {number}", _turn, provenance, day, start[1], number, block[len(start[0]) :], is_new
        )


def _turn(provenance: Provenance, day: str, clock: str, number: int, block: str, is_new: bool) -> ImportedTurn:
    try:
        # memfuse wrote local time, with no zone.
        ended = datetime.strptime(f"{day[:10]} {clock}", "%Y-%m-%d %H:%M").astimezone(UTC)
    except (ValueError, OverflowError):
        raise FormatError("Its time is unknown.", "Name the file YYYY-MM-DD.md, and head a turn with HH:MM.") from None
    above, _, last = block.strip().rpartition("\n")
    captured = _CAPTURED.fullmatch(last.strip())
    session, sequence = captured.groups() if captured else (f"memfuse-{day[:10]}", str(number))
    prompt, _, answer = (above if captured else block).partition("\n[DSH]:")
    prompt = prompt.strip().removeprefix("[User]:").strip()
    if not (prompt or answer.strip()):
        raise FormatError("It has no text.")
    turn = HostTurn(f"memfuse-{sequence}", session, None, ended, prompt, answer.strip())
    return ImportedTurn(provenance, "dsh", turn, keep=True, distill=is_new)


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _scoped(provenance: Provenance, stated: str) -> Provenance:
    """`workspace` is one store that all projects share, so it names no scope."""
    return Provenance(provenance.file, "global") if stated.lower() in ("global", "user") else provenance


def _state(file: Framed) -> Literal["active", "dormant", "superseded"]:
    if file.word("supersededBy"):
        return "superseded"
    return "dormant" if file.word("lifecycle").lower() == "dormant" or file.flag("stale") else "active"
