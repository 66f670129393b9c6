"""From signals to a score, and from scores to what passes. docs/figures.md tells how the constants were chosen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from memd.core.memory import Priority, Scope
from memd.core.usage import Usage

# The match that scores 0.5, the default gate.
_LEXICAL_GATE = 1.51
_FUSED_GATE = 2.51
# What a cosine of 1 adds. A gate must lean on words, as a model finds something near to every prompt.
SEMANTIC_WEIGHT_GATED = 2.4
SEMANTIC_WEIGHT_RANKED = 5.5
# A memory without cues has fewer words to be hit by chance, so each hit says more.
_UNCUED = 1.32
# Beside a memory that passed, the request's subject is known, and a weaker match is likely to be about it too.
_COMPANION_SHARE_OF_GATE = 0.9
_SHARE_OF_BEST = 0.73
# A match this many times the gate stands by itself, however good the best one is.
_SURE = 1.3
# In a smaller store nearly every word is rare, so a chance match scores higher.
_SMALL_STORE, _SURE_IN_A_SMALL_STORE = 20, 1.6
_EARLIER_PROMPT = 0.8
_LEAST_FIT = 0.3
_COVERAGE_SLOPE = 0.7
_USUAL_COVERAGE = 0.35

_PRIORITY: dict[Priority, float] = {"P0": 1.1, "P1": 1.0, "P2": 0.92}
_STALE = 0.8
# A dormant memory needs this many times the gate.
_REVIVING = 1.2
_FRESH_DAYS = 30
_HALF_LIFE_DAYS = 365

ThresholdVerdict = Literal["passed", "below_gate", "far_below_best"]


@dataclass(frozen=True, slots=True)
class Score:
    lexical: float
    semantic: float | None
    """The cosine, where a vector was at hand."""
    match: float
    """Both together, in units of the gate."""
    weights: dict[str, float]

    @property
    def strength(self) -> float:
        return math.prod(self.weights.values(), start=self.match)

    @property
    def value(self) -> float:
        """From 0 to 1."""
        return self.strength / (1 + self.strength)


CERTAIN = Score(0, None, 99, {})
"""For a memory that was not ranked: pinned, fetched by id, or named by an action."""


def score(lexical: float, semantic: float | None, semantic_weight: float, weights: dict[str, float]) -> Score:
    if semantic is None:
        return Score(lexical, None, lexical / _LEXICAL_GATE, weights)
    threshold = _LEXICAL_GATE + (_FUSED_GATE - _LEXICAL_GATE) * semantic_weight / SEMANTIC_WEIGHT_GATED
    return Score(lexical, semantic, max(0, lexical + semantic_weight * semantic) / threshold, weights)


def boosts(
    *, has_cues: bool, priority: Priority, confidence: float, usage: Usage, idle_days: float, scope: Scope
) -> dict[str, float]:
    """What a memory is worth apart from the match. Each factor is near 1, so that none makes a bad match pass."""
    verdicts = usage.helped + usage.misled
    return {
        "cues": 1.0 if has_cues else _UNCUED,
        "priority": _PRIORITY[priority],
        "confidence": 0.64 + 0.4 * confidence,
        "feedback": 1 + 0.2 * (usage.helped - 1.5 * usage.misled) / (verdicts + 1),
        "freshness": 0.9 + 0.1 * 0.5 ** (max(0, idle_days - _FRESH_DAYS) / _HALF_LIFE_DAYS),
        "stale": _STALE if usage.stale else 1.0,
        "scope": 1.0 if scope == "project" else 0.97,
    }


def cue_match(coverage: float) -> float:
    """A prompt that says most of one cue is about it. One that has a word of each of several may be about none."""
    return math.exp(_COVERAGE_SLOPE * (coverage - _USUAL_COVERAGE))


def revives(score: Score, min_score: float) -> bool:
    """Judged by the match alone, since disuse has lowered its boosts too."""
    return score.match * score.weights["cues"] * (1 - min_score) >= _REVIVING * min_score


def apply_threshold(scores: Sequence[Score], min_score: float, memories: int) -> list[ThresholdVerdict]:
    sure = _SURE_IN_A_SMALL_STORE if memories < _SMALL_STORE else _SURE
    needed = min_score / (1 - min_score) if min_score < 1 else float("inf")
    best = max((each.strength for each in scores), default=0)
    least = needed * _COMPANION_SHARE_OF_GATE if best >= needed else needed
    near_best = min(_SHARE_OF_BEST * best, sure * needed)
    return [
        "below_gate" if each.strength < least else "far_below_best" if each.strength < near_best else "passed"
        for each in scores
    ]


def fit(matches: Sequence[float]) -> float:
    """From a memory's lexical matches with a conversation's prompts, the latest first."""
    return max((match * _EARLIER_PROMPT**age for age, match in enumerate(matches)), default=0) / _LEXICAL_GATE


def paths_worth_a_note(named: Sequence[tuple[int, float]]) -> list[bool]:
    """For the memories that name a path, best first: each one's specificity, and its fit with the conversation.

    A broad glob names most of what an agent touches, so it takes a fit to make one count.
    """
    return [
        fit >= _LEAST_FIT or (not position and (specificity > 1 or len(named) == 1))
        for position, (specificity, fit) in enumerate(named)
    ]
