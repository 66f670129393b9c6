"""The usage journal of one root: JSON lines that are appended to, and folded in memory."""

import json
import threading
from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from memd.core import limits
from memd.core.memory import Memory
from memd.core.usage import Day, Usage, UsageEvent
from memd.store.files import append_lines, write_atomically
from memd.store.pure.usage import fold, fold_day

_UNUSED = Usage()
_DAYS_KEPT = 3000


def summary(at: datetime, memory_id: str, usage: Usage) -> UsageEvent:
    """An entry that stands for all earlier ones of this memory."""
    return UsageEvent(at, "summary", memory_id, note=_usage_json().dump_json(usage, exclude_defaults=True).decode())


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._usage: dict[str, Usage] = {}
        self.days: dict[date, Day] = {}
        self.used_days: list[date] = []
        self.dormant: set[str] = set()
        self.hidden: set[str] = set()
        self.stale: set[str] = set()
        self.used: set[str] = set()
        for entry in self.entries():
            with suppress(ValueError, TypeError):
                self._fold(entry)

    def usage(self, memory_id: str) -> Usage:
        return self._usage.get(memory_id, _UNUSED)

    def all_usage(self) -> dict[str, Usage]:
        return dict(self._usage)

    def with_cues(self, memory: Memory) -> Memory:
        """The memory as it is matched: with this person's cues after the file's."""
        own = self.usage(memory.id).cues
        return replace(memory, cues=tuple(dict.fromkeys((*memory.cues, *own)))[: limits.LIST_ITEMS]) if own else memory

    def entries(self) -> Iterator[UsageEvent]:
        """A line that a crash tore is passed over."""
        if not self._path.exists():
            return
        with self._path.open("rb") as lines:
            for line in lines:
                try:
                    values = json.loads(line)
                    entry = UsageEvent(**values | {"at": datetime.fromisoformat(values["at"]).astimezone(UTC)})
                except (ValueError, TypeError, KeyError):
                    continue
                yield entry

    def append(self, entries: Sequence[UsageEvent], *, durable: bool = True) -> None:
        """Recall does not wait for the disk: a power cut may lose its last counts, and nothing else."""
        if not entries:
            return
        with self._lock:
            append_lines(self._path, b"".join(map(_line, entries)), durable=durable)
            for entry in entries:
                self._fold(entry)

    def erase(self, *memory_ids: str) -> None:
        gone = set(memory_ids)
        with self._lock:
            kept = b"".join(_line(entry) for entry in self.entries() if gone.isdisjoint((entry.id, entry.note)))
            write_atomically(self._path, kept, private=True)
            for memory_id in gone:
                self._hold(memory_id, _UNUSED)

    def compact(self, before: datetime, exists: Callable[[str], bool]) -> None:
        """Fold the entries before that time into one for each memory that still exists. No count changes."""
        with self._lock:
            folded: dict[str, Usage] = {}
            recent: list[bytes] = []
            shrinks = False
            for entry in self.entries():
                # Once one is kept, all after it are, because folding depends on their order.
                if recent or entry.at >= before:
                    recent.append(_line(entry))
                else:
                    shrinks |= entry.type not in ("summary", "day")
                    folded[entry.id] = _folded(folded.get(entry.id, _UNUSED), entry)
            if shrinks:
                old = [
                    UsageEvent(datetime.combine(day, time(), UTC), "day", "")
                    for day in self.used_days
                    if day <= before.date()
                ]
                old = old[-_DAYS_KEPT:]
                start = datetime.combine(before.date(), time(), UTC)
                old += [
                    summary(start, name, usage) for name, usage in folded.items() if usage != _UNUSED and exists(name)
                ]
                write_atomically(self._path, b"".join([*map(_line, old), *recent]), private=True)

    def _fold(self, entry: UsageEvent) -> None:
        today = entry.at.date()
        if day := fold_day(self.days.get(today), entry):
            if today not in self.days:
                insort(self.used_days, today)
            self.days[today] = day
        # A clock that is set back must not age what is used meanwhile. The last day alone may be a jump ahead.
        if len(self.used_days) > 1 and today < self.used_days[-2]:
            entry = replace(entry, at=datetime.combine(self.used_days[-2], time(), UTC))
        if (usage := _folded(self.usage(entry.id), entry)) is not _UNUSED:
            self._hold(entry.id, usage)

    def _hold(self, memory_id: str, usage: Usage) -> None:
        self._usage[memory_id] = usage
        for members, belongs in (
            (self.dormant, usage.dormant_since),
            (self.hidden, usage.hidden),
            (self.stale, usage.stale),
            (self.used, usage.uses or usage.helped),
        ):
            if belongs:
                members.add(memory_id)
            else:
                members.discard(memory_id)


@cache
def _usage_json() -> TypeAdapter[Usage]:
    return TypeAdapter(Usage)


def _folded(usage: Usage, entry: UsageEvent) -> Usage:
    return _usage_json().validate_json(entry.note) if entry.type == "summary" else fold(usage, entry)


def _line(entry: UsageEvent) -> bytes:
    values = {"at": entry.at.isoformat(timespec="seconds"), "type": entry.type, "id": entry.id}
    optional = {name: value for name in ("session", "note") if (value := getattr(entry, name))}
    return json.dumps(values | optional, ensure_ascii=False).encode() + b"\n"
