"""Priority and confidence for a memory whose writer gave none."""

import re

from memd.core.memory import DEFAULT_CONFIDENCE, Memory, Priority

_PASSING = re.compile(
    r"\b(?:for now|right now|at the moment|for the time being|temporar(?:y|ily) (?:disabled|broken|off|down|use)"
    r"|temporarily|today|tomorrow|this (?:turn|time|task|session|run|week|sprint|pr)|current (?:task|session))\b"
    r"|暂时|这次|本次|本轮|这一轮|当前任务|今天|明天|本周|这周",
    re.IGNORECASE,
)
_HEDGED = re.compile(
    r"\b(?:maybe|perhaps|probably|seems?|apparently|i think|not sure)\b|也许|大概|好像|似乎|估计|不确定", re.IGNORECASE
)
# Not "the current branch", which in a rule means whichever is checked out.
_THIS_BRANCH = re.compile(
    r"\b(?:on|in|for) this (?:git |feature )?branch\b|\bthis branch only\b|(?:[这這][个個条]?|(?<![版脚])本|此)分支",
    re.IGNORECASE,
)
_CHARS_READ = 1000


def is_passing(text: str) -> bool:
    """Tied to a moment or to one task."""
    return bool(_PASSING.search(text, 0, _CHARS_READ))


def names_this_branch(text: str) -> bool:
    return bool(_THIS_BRANCH.search(text))


def priority(memory: Memory) -> Priority:
    return "P2" if is_passing(memory.text) else "P1"


def confidence(memory: Memory) -> float | None:
    """None where the source's default stands, so that the file need not say it."""
    change = 0.05 * min(len(memory.evidence), 2) - 0.2 * bool(_HEDGED.search(memory.text, 0, _CHARS_READ))
    return round(min(DEFAULT_CONFIDENCE[memory.source] + change, 0.95), 2) if change else None
