"""Records read from another tool's store. Nothing in them is masked yet."""

from dataclasses import dataclass, field
from typing import Literal

from memd.core.memory import Memory, Scope
from memd.core.tasks import Baseline, Task
from memd.core.turns import HostTurn
from memd.core.usage import Usage


@dataclass(frozen=True, slots=True)
class Provenance:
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
class ImportedMemory:
    provenance: Provenance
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
class ImportedTurn:
    provenance: Provenance
    host: str
    turn: HostTurn
    keep: bool
    """Capture it as a conversation."""
    distill: bool
    """Put what it teaches into the review queue."""


@dataclass(frozen=True, slots=True)
class ImportedDraft:
    provenance: Provenance
    name: str
    text: str
    """The whole SKILL.md."""
    members: tuple[str, ...] = ()
    """The source's ids of its memories."""


@dataclass(frozen=True, slots=True)
class ImportedTask:
    provenance: Provenance
    task: Task


@dataclass(frozen=True, slots=True)
class ImportedBaseline:
    provenance: Provenance
    baseline: Baseline


@dataclass(frozen=True, slots=True)
class ImportedTaskList:
    """A baseline.md, which is copied if the root has none."""

    provenance: Provenance
    text: str


@dataclass(frozen=True, slots=True)
class RuleFiles:
    """A rule file, or a folder with some, to be linked."""

    provenance: Provenance


@dataclass(frozen=True, slots=True)
class Skipped:
    provenance: Provenance
    what: str
    """Which record or file, in words that hold no secret."""
    reason: str


Record = (
    ImportedMemory
    | ImportedTurn
    | ImportedDraft
    | ImportedTask
    | ImportedBaseline
    | ImportedTaskList
    | RuleFiles
    | Skipped
)


@dataclass(frozen=True, slots=True)
class ImportSource:
    """Something on this machine that could be imported."""

    path: str
    description: str
