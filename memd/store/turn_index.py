"""An index of one root's captured turns. It is brought up to date when it is searched, which is seldom."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from memd.core.locks import Lock, Rank
from memd.core.memory import Memory
from memd.core.stored import Stored
from memd.store.captures import Captures
from memd.store.database import DamagedError
from memd.store.folder import signature
from memd.store.index import Index, Parsed

_LOCK = Lock(Rank.TURN_INDEX)


@contextmanager
def turn_index(path: Path, captures: Captures) -> Iterator[Index]:
    """Each turn stands in it as a memory whose title is the prompt, in a file named `<capture>#<key>`."""
    with _LOCK, closing((index := Index(path)).database):
        try:
            _update(index, captures)
            yield index
        except DamagedError:
            index.database.reset()
            raise


def discard_turn_index(path: Path) -> None:
    with _LOCK:
        for file in path.parent.glob(f"{path.name}*"):
            file.unlink()


def _update(index: Index, captures: Captures) -> None:
    indexed: dict[str, dict[str, int]] = {}
    for file, known in index.signatures():
        indexed.setdefault(file.partition("#")[0], {})[file] = known
    for name in captures.names():
        current, known_turns = signature(captures.path(name).stat()), indexed.pop(name, {})
        if set(known_turns.values()) != {current}:
            changes: dict[str, Parsed | None] = dict.fromkeys(known_turns)
            for turn in captures.turns(name):
                incidents = (f"{each.command}\n{each.error}\n{each.worked}" for each in turn.incidents)
                text = "\n".join([turn.answer, *incidents]).strip()
                stored = Stored(Memory(turn.key, text, turn.prompt), f"{name}#{turn.key}", str(current), False, turn.at)
                changes[stored.file] = Parsed.of(stored, current)
            index.update(changes)
    index.update({file: None for gone in indexed.values() for file in gone})
