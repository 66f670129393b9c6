"""Methods by which memd learns from conversations."""

from typing import Literal

from pydantic import Field

from memd.api.events import HostName
from memd.api.fields import Id, Located, MemoryView, Scoped
from memd.api.memories import EXAMPLE_CWD
from memd.api.method import Method, Params, Result
from memd.core.errors import NotFoundError
from memd.core.memory import Scope


class DistillParams(Located):
    session: Id | None = None
    """One conversation. By default, all of the project's that have something new."""
    dry_run: bool = False
    """Say what the rules would learn from the turns not yet read. Nothing is changed, and no model is asked."""


class Learned(Result):
    id: str | None
    """Null in a dry run."""
    text: str
    evidence: str
    """The user's words that it was learned from, or for a lesson what failed. Empty if the memory keeps none."""
    scope: Scope
    outcome: Literal["saved", "queued", "reinforced"]


class Distilled(Result):
    learned: list[Learned]
    """All that these conversations have yielded so far."""


DISTILL = Method(
    "distill", "Learn now from what was captured.", DistillParams, Distilled, "write", {"cwd": EXAMPLE_CWD}
)


class UndoParams(Scoped):
    id: Id | None = None
    """The memory. By default, the last that memd learned here."""


UNDO = Method(
    "undo",
    "Take a memory back: archive it, restore what it replaced, and do not learn it again.",
    UndoParams,
    MemoryView,
    "write",
    {"id": "use-pnpm-k3v9qa", "cwd": EXAMPLE_CWD},
    (NotFoundError,),
)


class CuesWritten(Result):
    ids: list[str]


CUES_WRITE = Method(
    "cues.write",
    "Write the cues that are kept in your state into the memories' files.",
    Scoped,
    CuesWritten,
    "write",
    {"cwd": EXAMPLE_CWD},
)


class TakeParams(Params):
    host: HostName
    """The host that offers its model. It gets work only from its own conversations."""
    session: Id | None = None
    """The conversation whose model it is."""
    models: list[Id] | None = Field(None, max_length=1000)
    """The models that it could use instead, as `provider/model`."""


class Job(Result):
    id: str
    system: str
    prompt: str
    max_tokens: int
    seconds: float
    model: str
    """Empty for the conversation's own."""


class Taken(Result):
    job: Job | None


MODEL_TAKE = Method(
    "model.take",
    'With `model.provider = "host"`, the next request for the host\'s model.',
    TakeParams,
    Taken,
    "write",
    {"host": "dsh"},
)


class GiveParams(Params):
    id: Id
    """The job."""
    text: str | None = None
    """The model's answer."""
    error: str | None = None
    """Why there is none."""
    abandoned: bool = False
    """The host is closing. The job is kept for later, and that is no failure."""


class Given(Result):
    accepted: bool
    """False if the job had timed out."""


MODEL_GIVE = Method("model.give", "Hand in a job's outcome.", GiveParams, Given, "write", {"id": "j1", "text": "[]"})
