"""Methods about roots and their health."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import Field, RootModel

from memd.api.daemon import DaemonView
from memd.api.fields import Folder, Located, NoParams
from memd.api.gate import Gate
from memd.api.memories import EXAMPLE_CWD
from memd.api.method import Method, Params, Result
from memd.core.errors import FormatError, NoProjectError, StorageError
from memd.core.memory import Scope
from memd.core.versioning import Versioning


class Counts(Result):
    active: int
    dormant: int
    superseded: int
    archived: int
    pending: int


class FaultView(Result):
    kind: str
    message: str
    cure: str
    path: str | None
    """The file at fault, if there is one."""
    since: datetime


class Progress(Result):
    done: int
    total: int


class InjectionView(Result):
    days: int
    """The window."""
    prompts: int
    injections: int
    """Prompts that got memories."""
    rate: float
    mean_tokens: int
    largest: int


PartState = Literal["off", "idle", "working", "broken"]


class RootView(Result):
    id: str
    scope: Scope
    path: str
    private_path: str | None = None
    """The private part of a project whose `path` is in its repository."""
    project: str | None
    """The project's folder."""
    trusted: bool
    """False for a root that arrived with a clone, whose P0 counts as P1."""
    versioning: Versioning | None = None
    """Its place in git. Null while the root does not exist, or git has not been asked."""
    memories: Counts
    waiting: int
    """Items in the review queue."""
    stale: int
    injection: InjectionView
    """A prompt counts in its project, or outside any in the global root."""
    indexing: Progress | None
    """Files read so far, while the index is catching up."""
    unembedded: int | None
    """How many memories still lack a vector. Null when semantic recall is off."""


class Week(Result):
    start: date
    """Its Monday (UTC)."""
    prompts: int
    learned: int
    repeated: int
    """Saved rules that the user said again because the agent did not have them."""
    ignored: int
    """Saved rules that they said again though the agent had them."""
    stopped: int = 0
    """Tool calls that a guard stopped, or asked about."""


class UncheckedView(Result):
    calls: int
    since: datetime


class Stats(Result):
    health: Literal["ok", "broken"]
    faults: list[FaultView]
    memories: Counts
    """Of the project of `cwd`, else of the global root."""
    gate: Gate
    parts: dict[str, PartState]
    """`idle` is on, with no work in the last day or since the daemon started."""
    roots: list[RootView]
    weeks: list[Week]
    """The last 8, oldest first, summed over `roots`."""
    guards: int = 0
    """Those in force here."""
    unchecked: UncheckedView | None = None
    """Commands and edits that no guard could check, as the daemon did not answer. They stay here for 7 days."""
    model_answered: dict[str, datetime] = Field(default_factory=dict)
    """When each model in use last gave a usable answer: by host, or under `endpoint`."""
    spend: dict[str, int]
    """Tokens sent to models today (UTC), by purpose."""
    dropped: dict[str, int]
    """How many learned candidates were dropped, by reason."""
    hosts: dict[str, datetime]
    """When each host was last heard from."""
    daemon: DaemonView


STATS = Method("stats", "Counts, health and active faults.", Located, Stats, "read", {"cwd": EXAMPLE_CWD})


class ReindexParams(Located):
    rebuild: bool = False
    """Read every file again, not only those that changed."""


class Reindexed(Result):
    files: int
    read: int
    """How many were new or changed."""
    unreadable: int


REINDEX = Method(
    "reindex",
    "Returns once the index, vectors included, matches the files.",
    ReindexParams,
    Reindexed,
    "write",
    {"cwd": EXAMPLE_CWD},
)


class InitParams(Params):
    cwd: Folder
    """A folder in a repository, or any folder that is to become a project."""


INIT = Method(
    "init",
    "Make a project's root.",
    InitParams,
    RootView,
    "write",
    {"cwd": EXAMPLE_CWD},
    (NoProjectError, StorageError, FormatError),
)


class TrustParams(Params):
    cwd: Folder
    """A folder of the project."""
    trusted: bool = True
    """False takes the trust back."""


TRUST = Method(
    "trust",
    "Let the P0 memories of a root that arrived with a clone count as P0.",
    TrustParams,
    RootView,
    "write",
    {"cwd": EXAMPLE_CWD},
    (NoProjectError,),
)


class OpenRpcDocument(RootModel[dict[str, Any]]):
    pass


DISCOVER = Method("rpc.discover", "This API as an OpenRPC document.", NoParams, OpenRpcDocument, "read")
