"""Whether a lesson that a model wrote is worth a person's attention."""

import re
from dataclasses import dataclass

from memd.memories.pure.appraisal import is_passing
from memd.text.terms import terms
from memd.text.vocabulary import is_common

_LONGEST = 500
_SHORTEST_QUOTE = 4
_PLATITUDE = re.compile(
    r"\b(?:(?:do not|don't|never|avoid|stop) (?:\w+ ){0,2}(?:retry|retrying|repeat|repeating|re-?run)"
    r"|read the (?:error|docs|documentation|file)|be careful|double-check|root cause|best practices?"
    r"|(?:check|verify|confirm|make sure|ensure) (?:\w+ ){0,4}(?:exists?|first|correct|installed))\b"
    r"|不要.{0,8}重试|停止重试|先(?:确认|检查|诊断|定位|排查|读取)|仔细|根因",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Lesson:
    text: str
    quote: str
    cues: tuple[str, ...]
    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    durable: bool = True


@dataclass(frozen=True, slots=True)
class Evidence:
    problem: str
    """The failed command and its error, or the answer that was corrected."""
    fix: str


def objection(lesson: Lesson, evidence: Evidence) -> str | None:
    """The reason to drop it, as it is counted."""
    quote = _squeezed(lesson.quote)
    if len(quote) < _SHORTEST_QUOTE or not any(quote in _squeezed(part) for part in (evidence.problem, evidence.fix)):
        return "quote_not_found"
    if len(lesson.text) > _LONGEST:
        return "too_long"
    if not lesson.durable or is_passing(lesson.text):
        return "task_state"
    said, problem, fix = ({*terms(text)} for text in (lesson.text, evidence.problem, evidence.fix))
    if said <= problem:
        return "repeats_error"
    # A lesson must name something of its own incident; advice that fits any failure must name what mended this one.
    particular = fix - problem if _PLATITUDE.search(lesson.text) else fix | problem
    if all(map(is_common, said & particular)):
        return "generic"
    return None if lesson.cues else "no_cues"


def _squeezed(text: str) -> str:
    return " ".join(text.split())
