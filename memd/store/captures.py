"""The captured conversations of one root: a Markdown file for each, with its watermark beside it."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from memd.core.learning import Watermark
from memd.core.turns import Turn
from memd.store.document import Document
from memd.store.faults import Faults
from memd.store.files import append_lines, remove, storage_errors, write_atomically
from memd.store.pure import capture_file

_BLOCK_CHARS = 65_536
# One lock for all, as the files of a root that is not open are tidied too.
_LOCK = threading.Lock()


def capture_name(session: str) -> str:
    return hashlib.blake2b(session.encode(), digest_size=8).hexdigest()


class Captures:
    def __init__(self, state: Path, faults: Faults) -> None:
        self._folder = state / "conversations"
        self._faults = faults

    def path(self, name: str) -> Path:
        return self._folder / f"{name}.md"

    def names(self) -> list[str]:
        return [path.stem for path in self._folder.glob("*.md")]

    def turns(self, name: str, without: Iterable[str] = ()) -> list[Turn]:
        """`without` holds the keys of turns to leave out."""
        keys = set(without)
        return [turn for stretch in self._stretches(name) for turn in capture_file.parse(stretch, keys)]

    def watermark(self, name: str) -> Document[Watermark]:
        return Document(self._folder / f"{name}.json", Watermark, self._faults)

    def would_take(self, session: str, turn: Turn) -> bool:
        """False if the turn is there already."""
        name = capture_name(session)
        marked = (stretch for stretch in self._stretches(name) if capture_file.marker(turn.key) in stretch)
        return all(known.key != turn.key for stretch in marked for known in capture_file.parse(stretch))

    def append(self, session: str, host: str, turn: Turn) -> None:
        name = capture_name(session)
        with _LOCK, storage_errors(self.path(name)):
            if not self.would_take(session, turn):
                return
            if is_new := not self._size(name):
                with self.watermark(name).changing() as watermark:
                    watermark.session, watermark.host = session, host
            heading = capture_file.heading(session, host) if is_new else ""
            append_lines(self.path(name), (heading + capture_file.render(turn)).encode())

    def expire(self, before: datetime) -> bool:
        """True if any turn was that old."""
        return (
            sum(
                self._rewrite(name, lambda turns: [turn for turn in turns if turn.at >= before])
                for name in self.names()
            )
            > 0
        )

    def drop(self, keys: Set[str]) -> None:
        for name in self.names():
            self._rewrite(name, lambda turns: [turn for turn in turns if turn.key not in keys])

    def rewrite_all(self, change: Callable[[Turn], Turn]) -> None:
        for name in self.names():
            self._rewrite(name, lambda turns: list(map(change, turns)))

    def _rewrite(self, name: str, change: Callable[[list[Turn]], list[Turn]]) -> bool:
        with _LOCK:
            text = "".join(self._stretches(name))
            turns = list(capture_file.parse(text))
            if not (kept := change(turns)):
                remove(self.path(name))
                self.path(name).with_suffix(".json").unlink(missing_ok=True)
            elif kept != turns:
                title = text.partition("\n")[0]
                write_atomically(self.path(name), "".join([f"{title}\n", *map(capture_file.render, kept)]).encode())
            return kept != turns

    def _stretches(self, name: str) -> Iterator[str]:
        """Read whole at each turn, a growing file leaves holes in the heap that are too small for the next reading."""
        with suppress(FileNotFoundError), self.path(name).open(encoding="utf-8-sig", errors="replace") as file:
            yield from capture_file.stretches(iter(lambda: file.read(_BLOCK_CHARS), ""))

    def _size(self, name: str) -> int:
        try:
            return self.path(name).stat().st_size
        except FileNotFoundError:
            return 0
