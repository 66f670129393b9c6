"""What each import added, so that it can be undone and is not added again. Ids are hashed, as they hold words."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from memd.core.digests import hex_digest
from memd.core.errors import RefusedError
from memd.core.turns import Turn
from memd.store.records import Records
from memd.store.state import State


@dataclass(frozen=True, slots=True)
class Receipt:
    root: str
    kind: Literal["memory", "turn", "draft", "task", "baseline", "file", "question", "read", "said", "link", "copy"]
    """`read` is a turn that a model has read, and `said` a turn in which it found a memory's rule. `copy` is a memory
    that was archived when its rule file was linked."""
    key: str
    """A hashed id, a key in the state, or a file's path."""
    revision: str = ""
    """Of a file that a person may edit. For `said`, the turn's time."""


def hashed(name: str) -> str:
    return hex_digest(name, 8)


def read_receipt(root_id: str, turn: Turn) -> Receipt:
    """A forked conversation has copies of the same turns at the same times. A repeat has another time."""
    return Receipt(root_id, "read", hashed(f"{turn.key} {turn.at.timestamp()}"))


class Receipts:
    def __init__(self, state: State) -> None:
        self._state = state
        self.imports = Records(state, "import", str)
        """By id, which sorts by age: the hashed source of one that was cut short, else nothing."""
        self._running = threading.Semaphore()
        self.progress: tuple[int | None, int | None] = (None, None)

    @contextmanager
    def alone(self, wait: float = 0) -> Iterator[None]:
        """One import or undo runs at a time."""
        if not self._running.acquire(timeout=wait):
            raise RefusedError("Another import is running.", "Wait for it to finish.")
        try:
            yield
        finally:
            self.progress = (None, None)
            self._running.release()

    def of(self, import_id: str) -> list[Receipt]:
        return list(self._receipts(import_id).all().values())

    def of_kind(self, kind: str) -> list[Receipt]:
        """Of all imports."""
        of_one = (
            self._receipts(name).where("json_extract(value, '$.kind') = ?", [kind]) for name in self.imports.all()
        )
        return [receipt for found in of_one for receipt in found.values()]

    def holds(self, receipt: Receipt) -> bool:
        return any(self._receipts(name).get(_key(receipt)) for name in self.imports.all())

    def add(self, import_id: str, source: str, receipt: Receipt) -> None:
        """Before the change that it stands for, so that an undo misses nothing."""
        with self._state.transaction():
            self.imports.put(import_id, source)
            self._receipts(import_id).put(_key(receipt), receipt)

    def discard(self, import_id: str) -> None:
        with self._state.transaction():
            self._receipts(import_id).remove(*self._receipts(import_id).keys())
            self.imports.remove(import_id)

    def _receipts(self, import_id: str) -> Records[Receipt]:
        return Records(self._state, f"receipt {import_id}", Receipt)


def _key(receipt: Receipt) -> str:
    return f"{receipt.root} {receipt.kind} {receipt.key}"
