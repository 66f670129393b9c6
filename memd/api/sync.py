"""Sharing roots through git, and what `memd check` finds in one."""

from typing import Literal

from pydantic import Field

from memd.api.fields import Scoped
from memd.api.memories import EXAMPLE_CWD
from memd.api.method import Method, Result
from memd.core.errors import InvalidError
from memd.core.memory import Scope


class SyncParams(Scoped):
    push: bool = False
    """Also send memd's commits to the remote."""
    remote: str | None = Field(None, min_length=1, max_length=2000, pattern=r"^[^-\x00-\x1f][^\x00-\x1f]*$")
    """Make the global root, or with the project `scope` a central one, a repository with this remote."""


class RootSynced(Result):
    scope: Scope
    path: str
    outcome: Literal["synced", "local", "skipped", "needs_you"]
    """`local` has no remote. `skipped` has nothing to sync, or is a personal root that is no repository."""
    committed: int
    """Files changed here that went into a commit."""
    received: int
    """Files that the remote changed here."""
    pushed: bool
    questions: list[str]
    """The ids of the new review items."""
    notes: list[str]
    todo: list[str]
    """What the user has to do, each with its reason."""


class Synced(Result):
    roots: list[RootSynced]


SYNC = Method(
    "sync",
    "Commit a root's folder, merge what the remote has, and push if asked.",
    SyncParams,
    Synced,
    "write",
    {"cwd": EXAMPLE_CWD},
    (InvalidError,),
)


class Finding(Result):
    kind: Literal["broken", "secret", "duplicate", "contradiction", "stale", "ignored", "cut_off"]
    severity: Literal["error", "warning"]
    file: str
    """Relative to `root`."""
    line: int | None = None
    """In a rule file."""
    message: str
    cure: str


class Checked(Result):
    root: str
    """The project's top, if it has no root."""
    files: int
    findings: list[Finding]
    notes: list[str]
    """What could not be checked."""
