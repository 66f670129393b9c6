"""Whether a lesson that a model wrote is worth a person's attention."""

import re
from dataclasses import dataclass

from memd.core.memory import Memory
from memd.memories.pure.appraisal import is_passing
from memd.text.terms import terms
from memd.text.vocabulary import is_common

_PLATITUDE = re.compile(
    r"\b(?:(?:do not|don't|never|avoid|stop) (?:\w+ ){0,2}(?:retry|retrying|repeat|repeating|re-?run)"
    r"|read the (?:error|docs|documentation|file)|be careful|double-check|root cause|best practices?"
    r"|(?:check|verify|confirm|make sure|ensure) (?:\w+ ){0,4}(?:exists?|first|correct|installed))\b"
    r"|不要.{0,8}重试|停止重试|先(?:确认|检查|诊断|定位|排查|读取)|仔细|根因",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Evidence:
    problem: str
    """The failed command and its error."""
    fix: str


def objection(lesson: Memory, evidence: Evidence) -> str | None:
    """The reason to drop it, as it is counted."""
    if is_passing(lesson.text):
        return "task_state"
    said, problem, fix = ({*terms(text)} for text in (lesson.text, evidence.problem, evidence.fix))
    if said <= problem:
        return "repeats_error"
    # A lesson must name something of its own incident; advice that fits any failure must name what mended this one.
    particular = fix - problem if _PLATITUDE.search(lesson.text) else fix | problem
    if all(map(is_common, said & particular)):
        return "generic"
    return None if lesson.cues else "no_cues"
