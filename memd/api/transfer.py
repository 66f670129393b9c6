"""Methods that bring memories in and take them out."""

from typing import Any, Literal

from pydantic import Field

from memd.api.fields import Folder, Id, Limit, Located, NoParams, Scoped
from memd.api.memories import EXAMPLE_CWD
from memd.api.method import Method, Params, Result
from memd.core.errors import FormatError, NotFoundError, RefusedError
from memd.core.memory import Scope

ImportOutcome = Literal["imported", "already_there", "skipped"]


class ImportParams(Located):
    path: Folder
    """A file or a folder. It is only read."""
    scope: Scope = "project"
    """Where records go that name no scope."""
    projects: dict[str, Folder] = Field(default_factory=dict)
    """Folders for projects that a preview left unmatched."""
    dry_run: bool = False
    """Only report."""


class Line(Result):
    file: str
    kind: Literal["memory", "pending", "turn", "draft", "task", "baseline", "other"]
    what: str
    outcome: ImportOutcome
    reason: str
    id: str | None = None
    scope: Scope | None = None
    count: int = 1
    """A file's turns and tasks share a line."""


class Report(Result):
    id: str | None
    """For `import.undo`. Null if nothing was changed."""
    formats: list[str]
    counts: dict[ImportOutcome, int]
    records: list[Line]
    unmatched: list[str]
    """Projects, by hash or old path, that no known repository matches."""
    masked: int
    """How many records held a secret."""
    proposed: int
    """How many questions about duplicates and contradictions now wait for review."""


IMPORT = Method(
    "import",
    "Import another tool's store, rule files, notes, transcripts or an export. A second run adds nothing.",
    ImportParams,
    Report,
    "write",
    {"path": EXAMPLE_CWD, "cwd": EXAMPLE_CWD, "dry_run": True},
    (NotFoundError, FormatError, RefusedError),
)


class SourceView(Result):
    path: str
    description: str


class Sources(Result):
    sources: list[SourceView]


IMPORT_FIND = Method(
    "import.find", "What there is to import on this machine.", Located, Sources, "read", {"cwd": EXAMPLE_CWD}
)


class ImportProgress(Result):
    done: int | None
    """Records so far. Null when no import runs."""
    total: int | None
    """Unknown while the source is being read."""


IMPORT_PROGRESS = Method("import.progress", "How far the running import is.", NoParams, ImportProgress, "read")


class UndoImportParams(Params):
    id: Id | None = None
    """The latest by default."""


class ImportUndone(Result):
    id: str | None
    """Null if there is no import to undo."""
    removed: int
    archived: list[str]
    """Memories that had changed since, and so were archived and not deleted."""


IMPORT_UNDO = Method(
    "import.undo",
    "Take a whole import back.",
    UndoImportParams,
    ImportUndone,
    "destroy",
    {},
    (NotFoundError, RefusedError),
)


class ExportParams(Scoped):
    after: str = Field("", pattern=r"^(\d:\d{1,18})?$")
    """The `next` of the page before."""
    limit: Limit = 500
    """The size of the page."""


class Exported(Result):
    records: list[dict[str, Any]]
    """The lines of an export."""
    next: str | None


EXPORT = Method(
    "export",
    "A page of all memories, in every state, with their use.",
    ExportParams,
    Exported,
    "read",
    {"cwd": EXAMPLE_CWD},
)
