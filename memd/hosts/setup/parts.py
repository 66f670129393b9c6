"""What set-up works with: parts, such as a host, that have entries in files."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Notes = dict[str, str]
"""What `remove` needs to undo `add` to the byte: blanks and empty brackets, never a value of the user's."""


class UneditableError(Exception):
    """Completes a sentence that starts with the file's name. It never quotes the file, which may hold secrets."""

    def __init__(self, problem: str, cure: str = "Correct it in an editor") -> None:
        self.problem = problem
        self.cure = cure


class Entries(ABC):
    """memd's entries in one file, as pure functions of its text. Any of them may raise UneditableError."""

    path: Path

    @abstractmethod
    def add(self, text: str, notes: Notes) -> str:
        """Brings entries that are there up to date, in their places. Writes to `notes`."""

    @abstractmethod
    def remove(self, text: str, notes: Notes) -> str: ...

    @abstractmethod
    def shown(self, text: str) -> list[str]:
        """The values that memd wrote and nothing else, as lines for a diff. Empty if it has no entries."""

    @abstractmethod
    def programs(self, text: str) -> list[str]:
        """The files that the entries run."""

    def switched_off(self, text: str) -> str | None:
        """The user's setting that keeps the entries from working, if there is one."""
        return None


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    title: str
    installed: bool
    files: Sequence[Entries]
    after_setup: str = ""
    after_uninstall: str = ""
