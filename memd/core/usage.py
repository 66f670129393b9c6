"""What one person did with a memory. It is personal, so it never goes into the memory's file."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class UsageEvent:
    """One line of the usage journal. `store.pure.usage` says what each type does."""

    at: datetime
    type: str
    id: str
    session: str = ""
    note: str = ""


@dataclass(frozen=True, slots=True)
class Usage:
    """The journal's entries for one memory, folded."""

    own: bool = False
    """It was saved through this home, and so did not come from someone else."""
    uses: int = 0
    sessions: tuple[str, ...] = ()
    """The last few conversations that used it."""
    last_used: datetime | None = None
    """When it was last saved, used or restored."""
    idle_before: int = 0
    """Days for which it had gone unused elsewhere, before an import."""
    counted: tuple[int, float] = (0, 0)
    """Good and bad marks that an imported confidence reflects already."""
    reinforced: int = 0
    last_restated_in: str = ""
    helped: int = 0
    misled: float = 0
    """Blame that memd only inferred counts as a fraction."""
    last_verdict: tuple[str, str] | None = None
    """The conversation and type of the latest feedback."""
    cues: tuple[str, ...] | None = None
    """Personal cues. None until some have been sought."""
    paths: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    """Personal triggers."""
    repeated: int = 0
    """How often the user said it again because the agent did not have it."""
    ignored: int = 0
    """How often they said it again though the agent had it."""
    last_repeated_in: str = ""
    stated: bool = False
    """The user said it, whoever saved it."""
    stopped: int = 0
    """Tool calls that its guard stopped, or asked about."""
    last_stopped: datetime | None = None
    pinned: bool = False
    """Cues did not bring it up, so for this person it is in every conversation."""
    evidence: tuple[str, ...] = ()
    """Quotations that were left behind when it was shared."""
    dormant_since: datetime | None = None
    hidden: bool = False
    """Faded, but left in place because git tracks it."""
    archived_at: datetime | None = None
    stale: str = ""


@dataclass(frozen=True, slots=True)
class Day:
    """A day on which a root was used."""

    prompts: int = 0
    injections: int = 0
    tokens: int = 0
    largest: int = 0
    learned: int = 0
    repeated: int = 0
    ignored: int = 0
    stopped: int = 0
