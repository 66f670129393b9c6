"""The review queue of one root: a JSON file for each item."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from memd.core.records import from_record, to_record
from memd.core.stored import Pending
from memd.store.files import remove, write_atomically


class Queue:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._items: dict[str, Pending] = {}
        self._conflicts: dict[str, frozenset[str]] = {}
        self.unreadable: list[Path] = []
        for path in folder.glob("*.json"):
            try:
                values = json.loads(path.read_bytes())
                read = {"memory": from_record(values["memory"]), "queued": datetime.fromisoformat(values["queued"])}
                self._hold(Pending(**values | read))
            except (OSError, ValueError, TypeError, KeyError):
                self.unreadable.append(path)

    def __len__(self) -> int:
        return len(self._items)

    def items(self) -> list[Pending]:
        return sorted(self._items.values(), key=lambda item: item.queued)

    def unsaved(self) -> list[Pending]:
        return [item for item in self.items() if item.action == "save"]

    def get(self, item_id: str) -> Pending | None:
        return self._items.get(item_id)

    def conflicts(self, memory_id: str) -> list[str]:
        """The memories with which this one is in an open conflict."""
        return sorted(self._conflicts.get(memory_id, ()))

    def path(self, item_id: str) -> Path:
        return self._folder / f"{item_id}.json"

    def put(self, item: Pending) -> None:
        values = asdict(item) | {"queued": item.queued.isoformat(), "memory": to_record(item.memory)}
        write_atomically(self.path(item.id), json.dumps(values, ensure_ascii=False, indent=2).encode(), private=True)
        self._hold(item)

    def remove(self, item_id: str) -> None:
        if self.path(item_id).exists():
            remove(self.path(item_id))
        if (item := self._items.pop(item_id, None)) and item.action == "resolve":
            self._conflicts[item.memory.id] -= {item.other}
            self._conflicts[item.other] -= {item.memory.id}

    def _hold(self, item: Pending) -> None:
        self._items[item.id] = item
        if item.action == "resolve":
            for one, other in ((item.memory.id, item.other), (item.other, item.memory.id)):
                self._conflicts[one] = self._conflicts.get(one, frozenset()) | {other}
