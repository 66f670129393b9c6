"""Methods that show a conversation as it happened, and mend what recall missed in it."""

from datetime import datetime

from pydantic import Field

from memd.api.fields import ById, Id, Limit, Lines, Located
from memd.api.memories import EXAMPLE_CWD, EXAMPLE_ID, Mend
from memd.api.method import Method, Result
from memd.core.errors import NotFoundError, StorageError
from memd.core.memory import Scope


class LoggedConversation(Result):
    session: str
    host: str
    last: datetime
    prompts: int
    opening: str
    """Its first prompt. Empty where capture is off."""


class LogListParams(Located):
    limit: Limit = 20
    """The most conversations."""


class LoggedConversations(Result):
    conversations: list[LoggedConversation]


LOG_LIST = Method(
    "log.list",
    "The conversations of the project, else those outside any, newest first.",
    LogListParams,
    LoggedConversations,
    "read",
    {"cwd": EXAMPLE_CWD},
)


class StepNote(Result):
    id: str
    scope: Scope
    title: str
    """As it is now. Empty if the memory is gone."""
    verdict: str
    """As in `recall`'s candidates, or `in_block` (given at the start), `announced` (pinned or changed since), and for
    a guard `denied` or `asked`. One that fell short though the agent had it already is `already_shown`."""
    given: bool
    """The agent was told it at this step."""
    missed: bool
    """It came near, and the agent went without it."""
    score: float | None
    threshold: float | None
    """`recall.min_score` at the time, beside a score."""
    trigger: str
    """The command or glob of the memory's that matched."""


class Step(Result):
    number: int
    """Pass it to `mend` as `step`."""
    at: datetime
    type: str
    """`session_start`, `prompt`, `compact`, or a tool: `shell`, `read`, `edit` or `other`."""
    text: str
    """The prompt, command or path, redacted and shortened. Empty where capture is off."""
    notes: list[StepNote]
    mend: Mend | None
    """What would bring a memory up at such a step."""


class LogParams(Located):
    conversation: Id | None = None
    """A conversation's `session`, or the start of it. The latest by default."""
    limit: int = Field(200, ge=1, le=20_000)
    """The most steps. The latest are given."""


class ConversationLog(Result):
    conversation: LoggedConversation | None
    """Null if there has been none."""
    steps: list[Step]
    """Oldest first."""
    earlier: int
    """How many steps came before those."""


LOG_GET = Method(
    "log.get",
    "A conversation's prompts and actions, each with what was injected and what just missed.",
    LogParams,
    ConversationLog,
    "read",
    {"cwd": EXAMPLE_CWD},
    (NotFoundError,),
)


class MendParams(ById):
    step: int | None = Field(None, ge=1, le=2**62)
    """The `number` of a step in the log, whose `mend` is to be added."""
    cues: Lines = Field(default_factory=list)
    """Requests in which the memory matters."""
    commands: Lines = Field(default_factory=list)
    """Commands that it applies to."""
    paths: Lines = Field(default_factory=list)
    """Files or globs that it applies to."""
    remove: bool = False
    """Take these away again."""


class Mended(Result):
    id: str
    scope: Scope
    added: list[Mend]
    removed: list[Mend] = Field(default_factory=list)


MEND = Method(
    "mend",
    "Give a memory cues or triggers, for this person only. No file changes.",
    MendParams,
    Mended,
    "write",
    {"id": EXAMPLE_ID, "cwd": EXAMPLE_CWD, "cues": ["add lodash"]},
    (NotFoundError, StorageError),
)
