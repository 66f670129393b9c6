"""Rule files that are linked to a root, and the rules that are read from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Literal

from pydantic import BaseModel, Field

from memd.core.stored import Stored

Applies = Literal["always", "paths", "on_request", "manual"]
"""From the widest to the narrowest. `on_request` is when a prompt matches, and `manual` only when it is looked up."""


def describe(applies: Applies, globs: Sequence[str]) -> str:
    wording = {"always": "everywhere", "on_request": "when a prompt matches", "manual": "only when looked up"}
    return wording.get(applies) or f"in {', '.join(glob.removeprefix('/') for glob in globs)}"


class Links(BaseModel):
    """A path inside the project is relative to its top, so that it holds in every worktree and after a move."""

    paths: list[str] = Field(default_factory=list)
    """Files, and folders whose rule files are all linked, later ones too."""
    unlinked: list[str] = Field(default_factory=list)
    """The exceptions among those."""
    nested: list[str] = Field(default_factory=list)
    """The subfolders that were found to have rule files, so that no request has to search the project."""

    def holds(self, name: str) -> bool:
        """The nearest link or exception decides."""
        return self._depth(self.paths, name) > self._depth(self.unlinked, name)

    def excludes(self, name: str) -> bool:
        return self._depth(self.unlinked, name) > self._depth(self.paths, name)

    @staticmethod
    def _depth(among: list[str], name: str) -> int:
        return max((len(PurePath(each).parts) for each in among if PurePath(name).is_relative_to(each)), default=-1)


@dataclass(frozen=True, slots=True)
class Place:
    """Where a rule is written."""

    path: Path
    name: str
    line: int
    real: Path
    end: int
    """The offset in bytes at which the next rule begins."""
    globs: tuple[str, ...]
    checkout: Path | None


@dataclass(frozen=True, slots=True)
class LinkedRule:
    stored: Stored
    applies: Applies
    places: tuple[Place, ...]
    """Several, if files repeat one another."""
    tracked: bool
    heading: str
    """The headings and lead-ins that its text begins with."""
    said_alone: str
    """The rest, as a user would say it again. Empty if that may not mean the same."""

    @property
    def globs(self) -> list[str]:
        return (
            [*dict.fromkeys(glob for place in self.places for glob in place.globs)] if self.applies == "paths" else []
        )

    @property
    def where(self) -> str:
        return f"{self.places[0].path}:{self.places[0].line}"


@dataclass(frozen=True, slots=True)
class FileProblem:
    path: Path
    message: str
    line: int | None = None
    """That of an include which was not followed. None if the whole file was not read."""
    is_fault: bool = False
    """Rules are missing that should be there."""
    missing: Path | None = None
    """The file that an include or a link names, if it is not there."""
