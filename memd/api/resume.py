"""The method that hands one conversation's work to another."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from memd.api.fields import Id, Limit, Line, Located
from memd.api.memories import EXAMPLE_CWD
from memd.api.method import Method, Result


class ResumeParams(Located):
    limit: Limit = 10
    """The most conversations to list."""
    offset: int = Field(0, ge=0, le=2**31)
    """How many to skip."""
    conversation: Id | None = None
    """Only this one, by its id or the start of that."""
    host: Id | None = None
    """Only those in this host, such as `codex`."""
    file: Line | None = None
    """Only those that changed a file whose path holds this."""
    since: date | None = None
    """Only those last active on this day (YYYY-MM-DD) or later."""
    until: date | None = None
    """Or on this day or earlier."""
    session: Id | None = None
    """The conversation that asks, which is left out."""


class PastConversation(Result):
    session: str
    host: str
    started: datetime
    ended: datetime
    """Its last sign of life."""
    branch: str
    worktree: str
    turns: int
    request: str
    """Its first prompt."""
    latest_request: str
    instructions: list[str]
    answer: str
    """The last that said something."""
    unfinished: bool
    """Its last prompt has had no answer."""
    files: list[str]
    """Those that it changed, relative to the worktree."""
    failing: list[str]
    decided: list[str]
    left: list[str]
    """These two are a model's, and empty without one."""
    continues: str
    """The conversation whose work it took up, if any."""


class ChangesSince(Result):
    other_worktree: bool
    """It worked in another worktree than that of `cwd`."""
    branch_here: str
    its_branch: Literal["kept", "rewritten", "gone", "unknown"]
    commits: int
    """Those that its branch has gained."""
    files: list[str]
    """Those of its files that are not, here, as it left them."""


class Resumed(Result):
    conversations: list[PastConversation]
    """Newest first."""
    context: str
    """The record of the likeliest, with what has changed since, framed for an agent. Empty if there is none."""
    chosen: str | None
    """The session of that one: the latest on this branch, else in this worktree, else of all."""
    record: list[str]
    """The same lines without the frame."""
    changes: ChangesSince | None
    """What has moved on since that one."""
    hosts: dict[str, str]
    """The title of each host that memd knows, by its name."""


RESUME = Method(
    "resume", "The project's latest conversations, in all hosts.", ResumeParams, Resumed, "read", {"cwd": EXAMPLE_CWD}
)
