"""When a memory fades. Everything follows from timestamps, so it does not matter when or how often this is asked."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from memd.core.memory import Memory, Priority
from memd.core.settings import ForgettingSettings
from memd.core.usage import Usage

Fate = Literal["active", "dormant", "archived"]

_LEAST_DECAY = 0.5
_RANK: dict[Priority, int] = {"P2": 0, "P1": 1, "P0": 2}


@dataclass(frozen=True, slots=True)
class TimeToLive:
    """Days of use left until each step. Zero or less means that it is due."""

    dormant_in: int
    archived_in: int

    def after(self, days: int) -> Fate:
        return "archived" if days >= self.archived_in else "dormant" if days >= self.dormant_in else "active"


def days_since(moment: datetime, used_days: Sequence[date]) -> int:
    return len(used_days) - bisect_right(used_days, moment.date())


def earned_priority(memory: Memory, usage: Usage, rules: ForgettingSettings) -> Priority:
    return "P1" if memory.priority == "P2" and len(usage.sessions) >= rules.promote_after else memory.priority


def is_pinned_or_handwritten(memory: Memory) -> bool:
    return memory.priority == "P0" or memory.source == "user"


def time_to_live(
    memory: Memory, usage: Usage, renewed: datetime, used_days: Sequence[date], rules: ForgettingSettings
) -> TimeToLive:
    life = rules.p2_days if earned_priority(memory, usage, rules) == "P2" else rules.p1_days
    dormant_in = life - usage.idle_before - days_since(renewed, used_days)
    if usage.dormant_since:
        # It may have been put to rest early, for lack of room.
        dormant_in = min(dormant_in, -days_since(usage.dormant_since, used_days))
    # However long it lay unused elsewhere, an import does not go straight to the archive.
    dormant_in = max(dormant_in, -days_since(renewed, used_days))
    return TimeToLive(dormant_in, dormant_in + rules.archive_days)


def decay(idle_days: int, rules: ForgettingSettings) -> float:
    return float(max(_LEAST_DECAY, 0.5 ** (idle_days / rules.half_life_days)))


def usefulness(priority: Priority, usage: Usage, renewed: datetime) -> tuple[int, float, datetime]:
    """Over capacity, the least of these goes dormant first."""
    return _RANK[priority], len(usage.sessions) + usage.reinforced + 2 * (usage.helped - usage.misled), renewed
