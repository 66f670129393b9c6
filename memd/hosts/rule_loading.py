"""Which rule files a host puts before its agent by itself. memd withholds only what is sure to be there."""

from dataclasses import dataclass
from pathlib import Path

Loaded = dict[Path, int]
"""By real path: how many of the file's bytes, from its start, the agent has."""


@dataclass(frozen=True, slots=True)
class Start:
    """Where and as what an agent began."""

    cwd: Path
    top: Path | None
    """Of the checkout."""
    home: Path
    """The host's own folder."""
    agent_type: str | None = None
    """None for the top-level agent, and empty for a subagent whose type is not known."""


@dataclass(frozen=True, slots=True)
class CutOff:
    path: Path
    kept: int
    """The bytes of it that the agent gets."""
    limit: str
    """Which limit it passes, as a sentence."""


class RuleLoading:
    """As it stands, that of a host which is not known to load anything."""

    def at_start(self, start: Start) -> Loaded:
        return {}

    def on_touch(self, start: Start, tool: str, path: Path) -> Loaded:
        """What it adds when the agent's `read` or `edit` tool goes to this file."""
        return {}

    def cut_off(self, start: Start) -> list[CutOff]:
        """What it would load at the start but for a limit of size."""
        return []
