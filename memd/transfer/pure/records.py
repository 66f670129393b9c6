"""Records read from another tool's store. Nothing in them is masked yet."""

from dataclasses import dataclass, field
from typing import Literal

from memd.core.memory import Memory, Scope
from memd.core.tasks import Baseline, Task
from memd.core.turns import HostTurn
from memd.core.usage import Usage


@dataclass(frozen=True, slots=True)
class Whence:
    """Where a record was found, and whose it is."""

    file: str
    """The absolute path."""
    scope: Scope | None = None
    """None if it names none, so that it goes to the current project."""
    folder: str | None = None
    """A folder of its project, if it names one."""
    project_hash: str | None = None
    """The first 12 hex digits of the SHA-256 of its project's path, if that is all it has."""


@dataclass(frozen=True, slots=True)
class ForeignMemory:
    whence: Whence
    memory: Memory
    """Its `id` is the source's own, or empty. memd gives it a new one."""
    state: Literal["active", "dormant", "archived", "superseded", "pending"] = "active"
    superseded_by: str = ""
    """The source's id of its successor."""
    usage: Usage = field(default_factory=Usage)
    """Only the counters and `sessions` are taken."""
    idle_days: int = 0
    """How long it has gone unused."""
    verbatim: tuple[str, str] | None = None
    """From memd's own export: the file's path in its root, and its content."""
    shared: bool = False
    """The export says that it was in a project's shared part."""


@dataclass(frozen=True, slots=True)
class ForeignTurn:
    whence: Whence
    host: str
    turn: HostTurn
    keep: bool
    """Capture it as a conversation."""
    distill: bool
    """Put what it teaches into the review queue."""


@dataclass(frozen=True, slots=True)
class ForeignDraft:
    whence: Whence
    name: str
    text: str
    """The whole SKILL.md."""
    members: tuple[str, ...] = ()
    """The source's ids of its memories."""


@dataclass(frozen=True, slots=True)
class ForeignTask:
    whence: Whence
    task: Task


@dataclass(frozen=True, slots=True)
class ForeignBaseline:
    whence: Whence
    baseline: Baseline


@dataclass(frozen=True, slots=True)
class ForeignTaskList:
    """A baseline.md, which is copied if the root has none."""

    whence: Whence
    text: str


@dataclass(frozen=True, slots=True)
class Skipped:
    whence: Whence
    what: str
    """Which record or file, in words that hold no secret."""
    reason: str


Record = ForeignMemory | ForeignTurn | ForeignDraft | ForeignTask | ForeignBaseline | ForeignTaskList | Skipped


@dataclass(frozen=True, slots=True)
class Source:
    """Something on this machine that could be imported."""

    path: str
    description: str
