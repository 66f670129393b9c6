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
