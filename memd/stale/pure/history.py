"""What a repository holds and held. Paths are relative to its checkout, and none is inside `.memd`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol


class Reference(NamedTuple):
    """Something in the code that a memory names."""

    kind: Literal["path", "script", "target", "symbol"]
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


class CodeHistory(Protocol):
    """Each method raises NoProjectError if git fails, so that no answer is never taken for an empty one."""

    def listing(self, checkout: Path) -> Listing: ...

    def uncommitted(self, checkout: Path) -> list[str]:
        """The files that differ from git's index or are not in it."""

    def commits(self, checkout: Path) -> list[Commit]:
        """HEAD and its first parents, oldest first."""

    def moves(self, checkout: Path, commits: Sequence[str]) -> dict[str, list[Move]]: ...

    def pending_moves(self, checkout: Path) -> list[Move]:
        """Since HEAD, staged or not."""

    def last_changes(self, checkout: Path, folder: Path) -> dict[str, Commit]:
        """For each file in this folder, relative to it, the commit that last wrote it."""

    def search(
        self, checkout: Path, words: Sequence[str], globs: Sequence[str], commit: str = ""
    ) -> Iterator[tuple[str, str]]:
        """Each file and line with one of these words, in a commit or else the working tree. `!` excludes a glob."""

    def read(self, checkout: Path, commit: str, path: str) -> str: ...

    def ignored(self, checkout: Path, paths: Sequence[str]) -> set[str]: ...
