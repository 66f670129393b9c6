"""A memory as the store holds it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memd.core.digests import hex_digest
from memd.core.memory import Memory

ReviewAction = Literal["save", "forget", "share", "resolve", "merge", "guard", "lift"]
PRIVATE = "private/"
"""Opens the name of a file in the private part of a project whose root is in its repository."""
LINKED = "linked/"
"""Opens the name under which the index holds a rule of a linked file."""


@dataclass(frozen=True, slots=True)
class Stored:
    memory: Memory
    """With its secrets masked."""
    file: str
    """Relative to its part of the root, after that part's prefix."""
    revision: str
    archived: bool
    changed: datetime
    """The memory's own date, else the file's."""
    superseded_by: str | None = None

    @property
    def retired(self) -> bool:
        return self.archived or self.superseded_by is not None

    @property
    def is_linked(self) -> bool:
        return self.file.startswith(LINKED)


@dataclass(frozen=True, slots=True)
class Pending:
    """Something that waits for a person's decision."""

    memory: Memory
    reason: str
    queued: datetime
    action: ReviewAction = "save"
    other: str = ""
    """The older memory, in a question about two."""
    expires: bool = True
    """False for a learned item that a person asked for, as by importing."""
    shared: bool = False
    """Approving saves it in the shared part."""
    faded: bool = False
    """The scheduler offers to archive it, and nobody asked for that."""

    @property
    def id(self) -> str:
        if not self.other and self.action not in ("share", "guard", "lift"):
            return self.memory.id
        pair = "\n".join(sorted((self.memory.id, self.other)))
        return f"{self.action}-{hex_digest(pair, 4)}"


@dataclass(frozen=True, slots=True)
class Vanished:
    """The copy of a memory whose file went without memd's doing."""

    stored: Stored
    head: str
    """The file's front matter, if it held comments or keys that memd does not know."""
    at: datetime


@dataclass(frozen=True, slots=True)
class Fault:
    """Something that stays broken until it is cured."""

    kind: str
    message: str
    cure: str
    since: datetime
    path: str | None = None
