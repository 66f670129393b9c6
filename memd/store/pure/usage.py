"""What the journal's entries add up to."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time
from typing import Any

from memd.core.memory import Memory
from memd.core.usage import Day, Usage, UsageEvent

# Each fresh statement or success closes this share of the gap to certainty.
GAIN = 0.2
# A wrong memory does more harm than a right one does good.
LOSS = 0.25
# A correction or a failure may have had another cause.
_BLAME = {"misled": 1.0, "corrected": 0.5, "failed": 0.2}
_MOST_CUES = 12
MOST_SESSIONS = 10
# What the scheduler writes must not make a day count, or an unused root would age.
_MARKS_A_DAY = frozenset({"day", "prompt", "created", "shown", "matched", "fetched", "reinforced"})
_COUNTED_BY_DAY = frozenset({"learned", "repeated", "ignored", "stopped"})


def fold(usage: Usage, entry: UsageEvent) -> Usage:
    match entry.type:
        case "created":
            return replace(_renewed(usage, entry), own=True)
        case "shown" | "matched" | "fetched":
            sessions = usage.sessions if entry.session in usage.sessions else (*usage.sessions, entry.session)
            return replace(_renewed(usage, entry), uses=usage.uses + 1, sessions=sessions[-MOST_SESSIONS:])
        case "reinforced" if not entry.session or entry.session != usage.last_restated_in:
            return replace(_renewed(usage, entry), reinforced=usage.reinforced + 1, last_restated_in=entry.session)
        case "repeated" | "ignored":
            count = {entry.type: getattr(usage, entry.type) + 1}
            return replace(_renewed(usage, entry), last_repeated_in=entry.session, stated=True, **count)
        case "stopped":
            return replace(usage, stopped=usage.stopped + 1, last_stopped=entry.at)
        case "stated":
            return replace(usage, stated=True)
        case "pinned":
            return replace(usage, pinned=True)
        case "edited" if "priority" in entry.note:
            return replace(_renewed(usage, entry), archived_at=None, pinned=False)
        case "paths" | "commands":
            united: Any = tuple(dict.fromkeys((*getattr(usage, entry.type), *entry.note.splitlines())))[-_MOST_CUES:]
            return replace(usage, **{entry.type: united})
        case "restored" | "revived" | "edited" | "kept":
            return replace(_renewed(usage, entry), archived_at=None)
        case "cues":
            cues = dict.fromkeys((*(usage.cues or ()), *entry.note.splitlines()))
            return replace(usage, cues=tuple(cues)[-_MOST_CUES:])
        case "unmended":
            key, _, text = entry.note.partition(": ")
            rest: Any = tuple(each for each in getattr(usage, key) or () if each != text)
            return replace(usage, **{key: rest})
        case "quoted":
            return replace(usage, evidence=tuple(dict.fromkeys((*usage.evidence, entry.note))))
        case "helped" if _is_new_verdict(usage, entry):
            return replace(_renewed(usage, entry), helped=usage.helped + 1, last_verdict=(entry.session, entry.type))
        case "misled" | "corrected" | "failed" if _is_new_verdict(usage, entry):
            return replace(usage, misled=usage.misled + _BLAME[entry.type], last_verdict=(entry.session, entry.type))
        case "dormant":
            return replace(usage, dormant_since=entry.at)
        case "hidden":
            return replace(usage, dormant_since=None, hidden=True)
        case "archived" | "forgotten":
            return replace(usage, dormant_since=None, hidden=False, archived_at=entry.at)
        case "stale" | "fresh":
            return replace(usage, stale=entry.note)
    return usage


def fold_day(day: Day | None, entry: UsageEvent) -> Day | None:
    counter = "learned" if (entry.type, entry.note) == ("created", "learned") else entry.type
    if counter in _COUNTED_BY_DAY:
        day = day or Day()
        return replace(day, **{counter: getattr(day, counter) + 1})
    if entry.type != "prompt":
        return day or (Day() if entry.type in _MARKS_A_DAY else None)
    day, tokens = day or Day(), int(entry.note or 0)
    injections, largest = day.injections + (tokens > 0), max(day.largest, tokens)
    return replace(day, prompts=day.prompts + 1, injections=injections, tokens=day.tokens + tokens, largest=largest)


def confidence(memory: Memory, usage: Usage) -> float:
    """Being shown never raises it, or a memory would vouch for itself."""
    doubt = (1 - memory.stated_confidence) * (1 - GAIN) ** (usage.reinforced + usage.helped - usage.counted[0])
    return float((1 - doubt) * (1 - LOSS) ** (usage.misled - usage.counted[1]))


def _renewed(usage: Usage, entry: UsageEvent) -> Usage:
    return replace(
        usage, last_used=max(entry.at, usage.last_used or entry.at), idle_before=0, dormant_since=None, hidden=False
    )


def _is_new_verdict(usage: Usage, entry: UsageEvent) -> bool:
    return not entry.session or usage.last_verdict != (entry.session, entry.type)


def never_before(event: UsageEvent, used_days: Sequence[date]) -> UsageEvent:
    """A clock that is set back must not age what is used meanwhile. The last day alone may be a jump ahead."""
    if len(used_days) > 1 and event.at.date() < used_days[-2]:
        return replace(event, at=datetime.combine(used_days[-2], time(), UTC))
    return event
