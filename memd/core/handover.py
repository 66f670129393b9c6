"""The short record of a conversation, from which another can carry on."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Asked:
    """One prompt, redacted and shortened."""

    text: str
    instructions: tuple[str, ...] = ()
    """Its sentences that say how to work, in the user's words."""
    at: datetime | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Handover:
    session: str
    host: str
    started: datetime
    ended: datetime
    """Its last sign of life, as hosts seldom say that a conversation is over."""
    worktree: str
    branch: str = ""
    commit: str = ""
    prompts: tuple[Asked, ...] = ()
    """The first, the latest, and those between that hold instructions."""
    turns: int = 0
    answer: str = ""
    """The last that said something."""
    answered: datetime | None = None
    is_cut_short: bool = False
    """Its last prompt has had no answer."""
    files: dict[str, str] = field(default_factory=dict)
    """Those that it changed, the latest last, each with a digest of how it left them."""
    failing: dict[str, str] = field(default_factory=dict)
    """The commands that failed and have not passed since, each with a line of its error."""
    decided: tuple[str, ...] = ()
    left: tuple[str, ...] = ()
    """By a model, as of turn `summarised`."""
    summarised: int = 0
    continues: str = ""
    """The conversation whose work it took up."""
