"""One turn of a conversation, and the signals in it."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Step:
    """One use of a tool."""

    tool: str
    """`shell`, `read`, `edit` or `other`."""
    command: str = ""
    path: str = ""
    exit_code: int | None = None
    output: str = ""


@dataclass(frozen=True, slots=True)
class HostTurn:
    """A finished top-level turn as a host tells it, not yet redacted."""

    id: str
    """The host's own: Claude Code's prompt id, Codex's turn id, dsh's turn number."""
    session: str
    cwd: str | None
    ended: datetime
    prompt: str
    answer: str
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True, slots=True)
class Incident:
    """A command that failed, and what made it work."""

    command: str
    exit_code: int
    error: str
    between: tuple[str, ...] = ()
    """What was run or edited on the way to the fix."""
    worked: str = ""
    """The command that then succeeded, if one did."""
    retries: int = 0
    """How often it failed again first."""


@dataclass(frozen=True, slots=True)
class Turn:
    """A turn as it is captured: redacted, and with its signals in place of its steps."""

    key: str
    at: datetime
    prompt: str = ""
    answer: str = ""
    incidents: tuple[Incident, ...] = ()
    is_correction: bool = False
    model_error: str = ""
    branch: str = ""
    """The git branch, where the prompt speaks of "this branch"."""
