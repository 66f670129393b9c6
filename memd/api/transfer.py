"""Methods that bring memories in and take them out."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from memd.api.fields import Folder, Id, Limit, Located, MemoryView, NoParams, Scoped
from memd.api.memories import EXAMPLE_CWD
from memd.api.method import Method, Params, Result
from memd.core.errors import FormatError, NotFoundError, RefusedError
from memd.core.memory import Scope

ImportOutcome = Literal["imported", "already_there", "skipped"]
LEFT_TO_THE_MODEL = "It is left to the model."


class ImportParams(Located):
    path: Folder
    """A file or a folder. It is only read."""
    scope: Scope = "project"
    """Where records go that name no scope."""
    projects: dict[str, Folder] = Field(default_factory=dict)
    """Folders for projects that a preview left unmatched."""
    dry_run: bool = False
    """Only report."""
    with_model: bool = False
    """Leave to `import.read` the transcripts that a model may read."""
    replace_copies: bool = False
    """Archive the unedited copies that an earlier release made of the rule files that are linked now."""


class Line(Result):
    file: str
    kind: Literal["memory", "pending", "turn", "draft", "task", "baseline", "rules", "copies", "other"]
    what: str
    outcome: ImportOutcome
    reason: str
    id: str | None = None
    scope: Scope | None = None
    count: int = 1
    """A file's turns, tasks, rules or copies share a line."""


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
    copies: int = 0
    """How many copies `replace_copies` would archive, if it was not set."""


IMPORT = Method(
    "import",
    "Link rule files, or import another tool's store, notes, transcripts or an export. A second run adds nothing.",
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


class EstimateParams(Located):
    paths: list[Folder] = Field(max_length=1000)
    """Files and folders. Those that hold no transcripts are passed over."""
    projects: dict[str, Folder] = Field(default_factory=dict)
    """As for `import`."""


class Share(Result):
    provider: str
    """`endpoint`, or the host in which these conversations were typed."""
    endpoint: str | None
    """Its model and address."""
    only_while_running: bool
    """The host lends its model through its plugin."""
    conversations: int
    turns: int
    requests: int
    tokens: int
    """Roughly, replies included."""


class Estimate(Result):
    id: str | None
    """For `import.read`. Null if there is nothing to read."""
    shares: list[Share]
    left_out: dict[str, int]
    """Turns that would not be sent, by reason."""
    problem: str | None
    """Why no model can read the transcripts, and the cure."""


IMPORT_ESTIMATE = Method(
    "import.estimate",
    "What it would cost to have a model read past conversations. It sends nothing.",
    EstimateParams,
    Estimate,
    "read",
    {"paths": ["/home/me/.claude/projects"]},
    (RefusedError,),
)


class ReadParams(Params):
    id: Id
    """That of the latest estimate."""


class Read(Result):
    state: Literal["reading", "waiting", "finished", "stopped"]
    """Call again while it is `reading` or `waiting`. After `stopped`, a new estimate holds what is left."""
    done: int
    total: int
    """Requests."""
    reason: str | None
    """Why it stopped, or the host that it waits for."""
    by_rule: int
    """Batches that were read by rule, as the model's replies made no sense."""
    passed_over: int
    """Batches that stopped the last reading and failed again. The next estimate holds them."""
    id: str | None
    """For `import.undo`."""


IMPORT_READ = Method(
    "import.read",
    "Send the next request of an estimate, oldest conversation first. What it finds waits for review.",
    ReadParams,
    Read,
    "write",
    {"id": "k3v9qa"},
    (RefusedError,),
)


class PastRule(Result):
    memory: MemoryView
    """It is `pending`, or else saved already."""
    project: str | None
    """The project's folder. Pass it as `cwd` to decide."""
    times: int
    """In how many turns the user said it."""
    last: datetime
    replaces: list[str]
    """The texts of the memories that approving it would replace."""


class PastRules(Result):
    rules: list[PastRule]


IMPORT_RULES = Method(
    "import.rules",
    "What the model has found in past conversations, in all projects, most repeated first.",
    NoParams,
    PastRules,
    "read",
)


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
