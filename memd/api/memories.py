"""Methods that write, find and manage memories."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from memd.api.fields import ById, Change, GuardView, Id, Limit, Line, Located, MemoryKeys, MemoryView, Scoped, Text
from memd.api.method import Method, Result
from memd.core.errors import ConflictError, FormatError, NoProjectError, NotFoundError, RefusedError, StorageError
from memd.core.memory import Detail, Kind, Priority, Scope, State

EXAMPLE_CWD = "/home/me/shop"
EXAMPLE_ID = "use-pnpm-k3v9qa"


class WriteParams(MemoryKeys, Located):
    text: Text
    """What to remember: one or two sentences."""
    scope: Scope | None = None
    """`project` with a `cwd`, else `global`."""
    shared: bool = True
    """For a project: save it in the repository. False keeps it in the private part."""
    supersedes: Id | None = None
    """The id of a memory in the same root that this one replaces."""


class Written(Result):
    id: str
    path: str
    scope: Scope
    shared: bool
    outcome: Literal["created", "reinforced", "superseded", "queued", "archived", "shared", "guarded", "lifted"]
    """`archived`, `shared`, `guarded` and `lifted` come only from approving an item in review."""
    similar: list[MemoryView]
    """Near neighbours, nearest first."""
    masked: list[str]
    """The kinds of secret that were masked."""
    offered: GuardView | None = None
    """A guard that its words suggest, which now waits in review."""


WRITE = Method(
    "write",
    "Save a memory. It is on disk when the answer comes. `source` defaults to `agent`.",
    WriteParams,
    Written,
    "write",
    {"text": "Run the linter before every commit.", "cues": ["commit my changes"], "cwd": EXAMPLE_CWD},
    (NoProjectError, NotFoundError, RefusedError, StorageError, FormatError),
)


class Query(Scoped):
    query: str
    """A prompt or keywords. No character has a special meaning."""
    detail: Detail = "full"
    """How much of each memory to give."""
    semantic: bool = True
    """False matches words only, even where semantic recall is on."""


class RecallParams(Query):
    query: str = ""
    """A prompt or keywords. Beside `command` or `path` it is optional, and stands for the latest prompt."""
    command: Text | None = None
    """Recall for this command line, as when an agent is about to run it."""
    path: Text | None = None
    """Recall for this file, as when an agent touches it."""
    session: Id | None = None
    """The conversation. Without it, no counter changes."""
    limit: Limit | None = None
    """The most memories. The setting `recall.limit` by default."""
    budget: int | None = Field(None, ge=0)
    """The most tokens. The setting `recall.budget` by default."""
    explain: bool = False
    """Also give every candidate with its score's parts and its fate."""


Verdict = Literal[
    "passed",
    "below_gate",
    "far_below_best",
    "dormant",
    "expired",
    "other_branch",
    "already_shown",
    "no_room",
    "overridden",
    "poor_fit",
    "reminded",
    "loaded_by_host",
]


class Candidate(Result):
    id: str
    title: str
    scope: Scope
    score: float
    """s / (1 + s), where s is `match` times the `weights`."""
    lexical: float
    """BM25, scaled by the query's length."""
    semantic: float | None
    """The cosine."""
    match: float
    """Both together; 1 just reaches the default threshold."""
    weights: dict[str, float]
    verdict: Verdict
    trigger: str = ""
    """For an action, the command or glob of the memory's that matched."""


class Mend(Result):
    key: Literal["cues", "commands", "paths"]
    text: str


class Recalled(Result):
    memories: list[MemoryView]
    context: str
    """The text to inject, empty if there is none."""
    tokens: int
    omitted: int
    """How many reached the threshold but did not fit."""
    semantic: bool
    """Whether the query was embedded."""
    candidates: list[Candidate]
    """Only with `explain`."""
    threshold: float
    """The score that the best candidate needs: the setting `recall.min_score`."""
    at_start: list[MemoryView] = Field(default_factory=list)
    """With `explain`: the memories that a new conversation is given whatever its prompts."""
    mend: Mend | None = None
    """With `explain`: what to give to `mend` for a memory that should have come."""


RECALL = Method(
    "recall",
    "The memories that matter for a prompt, command or path, or nothing, as text ready to give an agent.",
    RecallParams,
    Recalled,
    "read",
    {"query": "install a package", "cwd": EXAMPLE_CWD},
)


class SearchParams(Query):
    query: str = ""
    """Keywords or a question. Without one, the newest memories are listed."""
    min_confidence: float = Field(0, ge=0, le=1)
    """Only memories that are this sure, from 0 to 1."""
    session: Id | None = None
    """The conversation. If it then fetches a result, the query becomes a personal cue of that memory."""
    limit: Limit = 10
    """The most memories."""
    include: list[Literal["superseded", "archived", "conversations"]] = Field(default_factory=list)
    """What to search as well: retired memories, or captured conversations."""


class FoundTurn(Result):
    at: datetime
    prompt: str
    answer: str
    """With the commands that failed on the way."""
    path: str
    score: float


class Found(Result):
    memories: list[MemoryView]
    turns: list[FoundTurn]
    """Only when `include` has `conversations`."""
    semantic: bool
    """Whether the query was embedded."""


SEARCH = Method(
    "search",
    "Memories ranked by a query, weak matches included.",
    SearchParams,
    Found,
    "read",
    {"query": "pnpm", "cwd": EXAMPLE_CWD},
)


class GetParams(ById):
    detail: Detail = "full"
    """How much of the memory to give."""
    session: Id | None = None
    """The conversation. With it, the fetch counts as use."""


_BY_ID = {"id": EXAMPLE_ID, "cwd": EXAMPLE_CWD}

GET = Method("get", "One memory, in any state.", GetParams, MemoryView, "read", _BY_ID, (NotFoundError,))


class ListParams(Scoped):
    state: State | Literal["all"] | None = None
    """Only this state. Active and dormant memories by default."""
    kind: Kind | None = None
    """Only this kind."""
    priority: Priority | None = None
    """Only this priority."""
    tag: Line | None = None
    """Only memories with this tag."""
    contains: Text | None = None
    """Only memories whose title, text, tags, cues or triggers hold each of these words, also as a part of a word."""
    detail: Detail = "full"
    """How much of each memory to give."""
    limit: Limit = 50
    """The size of the page."""
    offset: int = Field(0, ge=0, le=10**9)
    """How many to skip."""


class Listed(Result):
    memories: list[MemoryView]
    total: int


LIST = Method(
    "list",
    "A page of memories: the project's, then the global ones, newest first.",
    ListParams,
    Listed,
    "read",
    {"cwd": EXAMPLE_CWD},
)


class EditParams(MemoryKeys, Change):
    text: Text | None = None
    """The new text."""


EDIT = Method(
    "edit",
    "Change the keys that are given; null removes one. Other keys and comments stay as they are.",
    EditParams,
    MemoryView,
    "write",
    _BY_ID | {"priority": "P0"},
    (NotFoundError, ConflictError, RefusedError, StorageError),
)

FORGET = Method(
    "forget",
    "Move a memory to the archive.",
    Change,
    MemoryView,
    "write",
    _BY_ID,
    (NotFoundError, ConflictError, StorageError),
)

RESTORE = Method(
    "restore",
    "Make a dormant, archived or superseded memory active again, or write a vanished one's file back.",
    Change,
    MemoryView,
    "write",
    _BY_ID,
    (NotFoundError, ConflictError, StorageError),
)

VANISHED = Method(
    "vanished",
    "The memories whose files went in the last 30 days without memd's doing, newest first. Each counts as archived.",
    Scoped,
    Listed,
    "read",
    {"cwd": EXAMPLE_CWD},
)


class FeedbackParams(ById):
    useful: bool
    """True if it helped, false if it was wrong or misleading."""
    reason: Line | None = None
    """Why, in a few words."""
    session: Id | None = None
    """The conversation. Its verdict on a memory counts once."""


FEEDBACK = Method(
    "feedback",
    "Raise or lower a memory's confidence, for this person only.",
    FeedbackParams,
    MemoryView,
    "write",
    _BY_ID | {"useful": True},
    (NotFoundError,),
)


class Purged(Result):
    id: str
    removed: list[str]
    """The files that were deleted."""
    in_git: bool
    """Whether git's history, checkpoints included, may still hold the text."""


PURGE = Method(
    "purge",
    "Delete a memory from every copy that memd keeps. There is no undo.",
    Change,
    Purged,
    "destroy",
    _BY_ID,
    (NotFoundError, ConflictError, StorageError),
)
