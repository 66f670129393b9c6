"""Reads format 1 of the state, a folder of small files. Nothing else does."""

import json
import sqlite3
from bisect import insort
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any, TypeVar

from memd.core.conversation import Conversation
from memd.core.learning import Decisions, Progress, Stage
from memd.core.protocols import Clock
from memd.core.skills import SkillBook
from memd.core.stored import Pending
from memd.core.tasks import Baseline, TaskMetrics
from memd.core.usage import Day, Usage, UsageEvent
from memd.metrics import tasks
from memd.stale.mentions import Mention, Mentions, mentions_of
from memd.stale.pure.history import Commit, Reference
from memd.store import counters
from memd.store.captures import Captures
from memd.store.faults import Faults
from memd.store.journal import Journal
from memd.store.pure.usage import fold, fold_day, never_before
from memd.store.queue import Queue
from memd.store.records import Records, adapter
from memd.store.registry import Registration
from memd.store.state import State
from memd.transfer.receipts import Receipt, Receipts

T = TypeVar("T")

_FADED = "It has faded and is hidden from you."


class Reader:
    def __init__(self, folder: Path, state: State, clock: Clock) -> None:
        self._folder = folder
        self._state = state
        self._faults = Faults(clock, state)
        self.unreadable: list[Path] = []

    def read_all(self) -> None:
        state, folder = self._state, self._folder
        for _, days in self._each(folder, "spend.json", dict[date, dict[str, int]]):
            for day, tokens in days.items():
                counters.spend(state).put(str(day), tokens, datetime.combine(day, time(), UTC))
        for _, contacts in self._each(folder, "contacts.json", dict[str, datetime]):
            for host, at in contacts.items():
                counters.contacts(state).put(host, at, at)
        for _, learning in self._each(folder, "learning.json", dict[str, Any]):
            for reason, count in learning.get("dropped", {}).items():
                counters.drops(state).put(reason, count)
        for path, values in self._each(folder, "conversations/*.json", dict[str, Any]):
            values |= {"at_start": values.get("pinned_at_start", {}), "heard": values.get("pinned", {})}
            with self._reading(path):
                changed = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                Records(state, "conversation", Conversation).put(path.stem, Conversation(**values), changed)
        for root in sorted(folder.glob("roots/*/")):
            self._root(root, root.name)
        for path in sorted(folder.glob("imports/*.jsonl")):
            self._import(path)

    def _root(self, folder: Path, root_id: str) -> None:
        state = self._state
        for _, registration in self._each(folder, "root.json", Registration):
            Records(state, "root", Registration).put(root_id, registration)
        for _, decisions in self._each(folder, "decisions.json", Decisions):
            Records(state, "decisions", Decisions, root_id).put("", decisions)
        for _, book in self._each(folder, "skills.json", SkillBook):
            Records(state, "skills", SkillBook, root_id).put("", book)
        for _, item in self._each(folder, "queue/*.json", Pending):
            Queue(state, root_id).put(replace(item, faded=item.reason.startswith(_FADED)))
        for _, metrics in self._each(folder, "tasks/*.json", TaskMetrics):
            tasks.save_metrics(state, root_id, metrics)
        for _, baseline in self._each(folder, "baselines/[0-9]*.json", Baseline):
            tasks.add_baseline(state, root_id, baseline)
        self._journal(folder / "journal.jsonl", Journal(state, root_id, self._faults))
        self._mentions(folder / "mentions.sqlite", root_id)
        self._conversations(folder / "conversations", root_id)

    def _journal(self, path: Path, journal: Journal) -> None:
        events, usage, days, used_days = [], dict[str, Usage](), dict[date, Day](), list[date]()
        for line in _lines(path):
            with suppress(ValueError, TypeError, KeyError):
                event = UsageEvent(**line | {"at": datetime.fromisoformat(line["at"]).astimezone(UTC)})
                if event.type == "summary":
                    usage[event.id] = adapter(Usage).validate_json(event.note)
                    continue
                if day := fold_day(days.get(today := event.at.date()), event):
                    if today not in days:
                        insort(used_days, today)
                    days[today] = day
                usage[event.id] = fold(usage.get(event.id, Usage()), never_before(event, used_days))
                events.append(event)
        journal.log(events)
        for today, day in days.items():
            journal.days.put(str(today), day)
        for memory_id, folded in usage.items():
            if memory_id:
                journal.set_usage(memory_id, folded)

    def _mentions(self, path: Path, root_id: str) -> None:
        if path.exists():
            with self._reading(path), closing(sqlite3.connect(path)) as old:
                for memory_id, record in old.execute("select id, record from mentions"):
                    digest, saved, branch, named = json.loads(record)
                    mentions = [Mention(Reference(*reference), origin) for reference, origin in named]
                    mentions_of(self._state, root_id).put(memory_id, Mentions(digest, Commit(*saved), branch, mentions))

    def _conversations(self, folder: Path, root_id: str) -> None:
        captures = Captures(self._state, root_id)
        marks = {path.stem: mark for path, mark in self._each(folder, "*.json", dict[str, Any])}
        for name in captures.names():
            mark = marks.get(name, {})
            with self._reading(folder / f"{name}.json"):
                Records(self._state, "progress", Progress, root_id).put(
                    name, Progress.model_validate(mark | {"attempts": 0})
                )
            read = {*mark.get("ruled", ())}
            # No conversation goes to a model that was not on its way to one.
            then: Stage = "model" if (self._folder / "backlog/model" / f"{root_id}.{name}").exists() else "done"
            for turn in captures.turns(name):
                captures.register(name, turn, then if turn.key in read else "rules")

    def _import(self, path: Path) -> None:
        unfinished = path.with_suffix(".unfinished")
        source = unfinished.read_text() if unfinished.exists() else ""
        for line in _lines(path):
            with suppress(ValueError, TypeError, OSError):
                receipt = Receipt(**line)
                # A task or a baseline was a file, which may have been under another home.
                *_, kind, file = ("", *Path(receipt.key).parts)
                if receipt.kind == "file" and kind == "baselines":
                    receipt = Receipt(receipt.root, "baseline", Path(file).stem)
                elif receipt.kind == "file" and kind == "tasks":
                    task = (self._folder / "roots" / receipt.root / kind / file).read_bytes()
                    receipt = Receipt(receipt.root, "task", adapter(TaskMetrics).validate_json(task).task.id)
                Receipts(self._state).add(path.stem, source, receipt)

    def _each(self, folder: Path, pattern: str, kind: type[T]) -> list[tuple[Path, T]]:
        found = []
        for path in sorted(folder.glob(pattern)):
            with self._reading(path):
                found.append((path, adapter(kind).validate_json(path.read_bytes())))
        return found

    @contextmanager
    def _reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, sqlite3.DatabaseError):
            self.unreadable.append(path)


def _lines(path: Path) -> Iterator[Any]:
    """A line that a crash tore is passed over."""
    with suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError):
                yield json.loads(line)
