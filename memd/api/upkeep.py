"""Methods that keep a store useful: fading, bulk forgetting, consolidation, and a memory's history."""

from datetime import datetime

from pydantic import Field

from memd.api.fields import ById, MemoryView, Scoped
from memd.api.memories import EXAMPLE_CWD, EXAMPLE_ID
from memd.api.method import Method, Result
from memd.core import limits
from memd.core.errors import ConflictError, InvalidError, NotFoundError


class SweepParams(Scoped):
    dry_run: bool = False
    """Change nothing."""
    after_days: int = Field(0, ge=0, le=36_500)
    """Forecast: as if the root were used on this many more days, and these memories were not. Dry runs only."""


class Swept(Result):
    dormant: list[str]
    archived: list[str]
    """A file that git tracks is only hidden, and offered for archiving in review."""
    deleted: list[str]
    """Only with the setting `forgetting.delete_archived_days`."""


SWEEP = Method(
    "sweep",
    "Let unused memories fade now, as the scheduler does each day.",
    SweepParams,
    Swept,
    "write",
    {"cwd": EXAMPLE_CWD, "dry_run": True, "after_days": 30},
    (InvalidError,),
)


class ForgetManyParams(Scoped):
    query: str | None = None
    """Select the memories that this would recall."""
    unused_days: int | None = Field(None, ge=1, le=36_500)
    """Select those unused for this many calendar days. With `query`, both must hold."""
    protected: bool = False
    """Select protected memories too."""
    confirm: str | None = None
    """The `token` of a dry run. Without it, this is the dry run."""


class Selected(Result):
    memories: list[MemoryView]
    """At most 1,000, of one root: that of `scope`, else the project's, else the global one."""
    token: str
    archived: bool


FORGET_MANY = Method(
    "forget.many",
    "Archive memories by query or age, after a dry run.",
    ForgetManyParams,
    Selected,
    "write",
    {"cwd": EXAMPLE_CWD, "query": "pnpm"},
    (InvalidError, ConflictError),
)


class Consolidated(Result):
    proposed: list[str]
    """The ids of the new review items."""
    more: bool
    """It stopped because enough questions wait. Run it again after answering them."""


CONSOLIDATE = Method(
    "consolidate",
    "Look for duplicates and contradictions in the store, and put them up for review.",
    Scoped,
    Consolidated,
    "write",
    {"cwd": EXAMPLE_CWD},
)


class HistoryEvent(Result):
    at: datetime
    type: str
    session: str
    note: str


class History(Result):
    memory: MemoryView
    events: list[HistoryEvent]
    """The latest 200, oldest first."""
    protected: str | None
    """Why it never fades."""
    dormant_in: int | None
    """Days of the root's use until then, if the memory itself is not used."""
    archived_in: int | None


WHY = Method(
    "why",
    "Where a memory came from, when it was shown, what changed it and when it will fade.",
    ById,
    History,
    "read",
    {"id": EXAMPLE_ID, "cwd": EXAMPLE_CWD},
    (NotFoundError,),
)


class JournalParams(Scoped):
    after: int = Field(0, ge=0, lt=2**63)
    """The `next` of the page before."""
    limit: int = Field(limits.RESULTS, ge=1, le=limits.RESULTS)


class JournalEvent(HistoryEvent):
    id: str
    """The memory's, or empty."""


class JournalPage(Result):
    events: list[JournalEvent]
    next: int | None
    """Null once there are no more."""


JOURNAL = Method(
    "journal",
    "The usage events of one root, oldest first: the project's, else the global one's.",
    JournalParams,
    JournalPage,
    "read",
    {"cwd": EXAMPLE_CWD, "limit": 2},
)
