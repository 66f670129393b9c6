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


class InOneFile(Entries):
    def __init__(self, *each: Entries) -> None:
        self.path, self._each = each[0].path, each

    def add(self, text: str, notes: Notes) -> str:
        for entries in self._each:
            text = entries.add(text, notes)
        return text

    def remove(self, text: str, notes: Notes) -> str:
        for entries in reversed(self._each):
            text = entries.remove(text, notes)
        return text

    def shown(self, text: str) -> list[str]:
        return [line for entries in self._each for line in entries.shown(text)]

    def programs(self, text: str) -> list[str]:
        return [program for entries in self._each for program in entries.programs(text)]

    def switched_off(self, text: str) -> str | None:
        return next(filter(None, (entries.switched_off(text) for entries in self._each)), None)


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    title: str
    installed: bool
    files: Sequence[Entries]
    after_setup: str = ""
    after_uninstall: str = ""
