"""Methods for guards. `write` and `edit` make one, through the key `guard`."""

from datetime import datetime

from memd.api.fields import Change, GuardKeys, GuardView, Line, Located, MemoryView, Scoped
from memd.api.memories import EXAMPLE_CWD
from memd.api.method import Method, Result
from memd.core.errors import NotFoundError
from memd.core.guard import GuardAction
from memd.core.memory import Scope

EXAMPLE_GUARDED_ID = "never-push-to-main-8k2fqd"


class Decision(Result):
    action: GuardAction
    reason: str
    """For the agent or, with `ask`, for the user."""
    id: str
    """The memory whose guard it is."""


class Preview(Result):
    """What a guard would have done to your latest tool calls, whatever branch they were made on."""

    stopped: int
    commands: int
    edits: int
    """How many of each were tried."""
    examples: list[str]
    """The latest few that it would have stopped."""

    def __str__(self) -> str:
        counts = (("command", self.commands), ("edit", self.edits))
        tried = [f"{count:,} {name}{'s' * (count > 1)}" for name, count in counts if count]
        return f"It would have stopped {self.stopped:,} of your last {' and '.join(tried)}." if tried else ""


class ListedGuard(Result):
    id: str
    scope: Scope
    rule: str
    guard: GuardView
    branch: str
    enforced: bool
    """False while it waits in review, and once you have lifted or declined it."""
    stopped: int
    last_stopped: datetime | None


class Guards(Result):
    guards: list[ListedGuard]


GUARDS_LIST = Method("guards.list", "The guards, in force or not.", Scoped, Guards, "read", {"cwd": EXAMPLE_CWD})


class TryParams(Located):
    command: str | None = None
    """A command line."""
    path: Line | None = None
    """A file that would be edited."""


class Tried(Result):
    decision: Decision | None
    rule: str
    pattern: str
    """The rule of the guard that decided, and the part of it that matched. Empty if the call would pass."""


GUARDS_TEST = Method(
    "guards.test",
    "What the guards in force would do to a call. It runs and counts nothing.",
    TryParams,
    Tried,
    "read",
    {"command": "git push origin main", "cwd": EXAMPLE_CWD},
)


class PreviewParams(Scoped):
    guard: GuardKeys
    """It need not be saved."""


GUARDS_PREVIEW = Method(
    "guards.preview",
    "Try a guard on the project's latest tool calls or, in the global scope, on those of all projects.",
    PreviewParams,
    Preview,
    "read",
    {"guard": {"commands": ["git push main"]}, "cwd": EXAMPLE_CWD},
)

_BY_ID = {"id": EXAMPLE_GUARDED_ID, "cwd": EXAMPLE_CWD}
GUARDS_ACCEPT = Method(
    "guards.accept",
    "Put a memory's guard in force, as it now stands.",
    Change,
    MemoryView,
    "write",
    _BY_ID,
    (NotFoundError,),
)


class Lifted(Result):
    id: str
    guard: GuardView


GUARDS_LIFT = Method(
    "guards.lift",
    "End a guard for you. Its memory and its file stay as they are.",
    Change,
    Lifted,
    "write",
    _BY_ID,
    (NotFoundError,),
)
