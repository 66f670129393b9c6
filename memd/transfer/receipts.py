"""What each import added, so that it can be undone and is not added again. Ids are hashed, as they hold words."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Self

from memd.core.errors import RefusedError
from memd.store.files import append_lines, remove, write_atomically


@dataclass(frozen=True, slots=True)
class Receipt:
    root: str
    kind: Literal["memory", "turn", "draft", "file"]
    key: str
    """A hashed id, or a file's path."""
    revision: str = ""
    """Of a file that a person may edit."""


def hashed(name: str) -> str:
    return hashlib.blake2b(name.encode(errors="replace"), digest_size=8).hexdigest()


class Receipts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._running = threading.Lock()
        self.progress: tuple[int | None, int | None] = (None, None)

    @contextmanager
    def alone(self) -> Iterator[Self]:
        """One import or undo runs at a time."""
        if not self._running.acquire(blocking=False):
            raise RefusedError("Another import is running.", "Wait for it to finish.")
        try:
            yield self
        finally:
            self.progress = (None, None)
            self._running.release()

    def imports(self) -> list[str]:
        """Oldest first."""
        return sorted(path.stem for path in self._folder.glob("*.jsonl"))

    def of(self, import_id: str) -> list[Receipt]:
        found = []
        for line in self._path(import_id).read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                found.append(Receipt(**json.loads(line)))
        return found

    def add(self, import_id: str, receipt: Receipt) -> None:
        """Before the change that it stands for, so that an undo misses nothing."""
        append_lines(self._path(import_id), json.dumps(asdict(receipt)).encode() + b"\n")

    def unfinished(self) -> dict[str, str]:
        """The imports that were cut short, each with its hashed source."""
        return {path.stem: path.read_text() for path in self._folder.glob("*.unfinished")}

    def begin(self, import_id: str, source: str) -> None:
        write_atomically(self._path(import_id).with_suffix(".unfinished"), source.encode(), private=True)

    def finish(self, import_id: str) -> None:
        if import_id in self.unfinished():
            remove(self._path(import_id).with_suffix(".unfinished"))

    def discard(self, import_id: str) -> None:
        remove(self._path(import_id))
        self.finish(import_id)

    def _path(self, import_id: str) -> Path:
        return self._folder / f"{import_id}.jsonl"
