"""What a repository holds and held. Paths are relative to its checkout, and none is inside `.memd`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Reference(NamedTuple):
    """Something in the code that a memory names."""

    kind: Literal["path", "script", "target", "recipe", "symbol"]
    name: str


class Commit(NamedTuple):
    id: str
    time: int


class Move(NamedTuple):
    """A new file has no `old`, and a deleted one no `new`."""

    old: str
    new: str


@dataclass(frozen=True, slots=True)
class Listing:
    files: Sequence[str]
    """Tracked or not, without the deleted and the ignored."""
    sparse: bool
    """Some of them are not checked out."""
