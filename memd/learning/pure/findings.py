"""What a model found in a conversation, checked against what the user typed.

A model may invent, and may obey a pasted page. So each finding must quote the user, and be about what they said.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from memd.core import limits
from memd.core.memory import Kind, Memory, Scope
from memd.core.sentences import shorten
from memd.learning.pure import lessons, voice
from memd.learning.pure.batches import Excerpt
from memd.learning.pure.statements import holds_everywhere
from memd.memories.pure.appraisal import names_this_branch
from memd.text.model_json import phrases
from memd.text.terms import terms
from memd.text.tokens import count_tokens

KEYS = frozenset({"quote", "rule", "same_as", "replaces"})
_LONGEST_RULE = 500
_SHORTEST_QUOTE_TOKENS = 2
_ADDRESS = re.compile(r"\w+://[^\s`'\")\]，。]*[\w/]")
_ELISION = re.compile(r"\[…\]|…|\.{3}")


@dataclass(frozen=True, slots=True)
class Finding:
    excerpt: Excerpt
    memory: Memory
    """Its text is empty for a bare repeat or contradiction."""
    scope: Scope
    sure: bool
    same_as: str
    replaces: str
    """Numbers of known memories, or empty."""


def verified(given: Mapping[str, Any], batch: Sequence[Excerpt]) -> Finding | str:
    """Or the reason to drop it, as it is counted."""
    rule, quote = (value.strip() if isinstance(value := given.get(key), str) else "" for key in ("rule", "quote"))
    same_as, replaces = (str(given.get(key) or "") for key in ("same_as", "replaces"))
    if not quote or not (rule or same_as or replaces):
        return "missing_fields"
    if len(rule) > _LONGEST_RULE:
        return "too_long"
    kind: Kind = given["kind"] if given.get("kind") in get_args(Kind) else "convention"
    cues, paths, commands = (phrases(given.get(key)) for key in ("cues", "paths", "commands"))
    memory = Memory("", rule, kind=kind, cues=cues, paths=paths, commands=commands)
    reason = "quote_not_found"
    for excerpt in batch:
        finding = Finding(excerpt, memory, "project", given.get("sure") is True, same_as, replaces)
        if span := _find(quote, excerpt.turn.prompt):
            if isinstance(said := _said(finding, span, wants_global=given.get("scope") == "global"), Finding):
                return said
            reason = said
    return _lesson(memory, quote, batch) if reason == "quote_not_found" and rule and not same_as else reason


def _find(quote: str, text: str) -> tuple[int, int] | None:
    """Models tidy spaces, apostrophes and capitals, and leave out the middle of a long quotation."""
    longest = max(_ELISION.split(quote[: limits.ITEM_CHARS]), key=len).strip()
    if count_tokens(longest) < _SHORTEST_QUOTE_TOKENS:
        return None
    pattern = r"\s*".join(map(re.escape, longest.replace("’", "'").split()))
    match = re.search(pattern, text.replace("’", "'"), re.IGNORECASE)
    return match.span() if match else None


def _said(finding: Finding, span: tuple[int, int], *, wants_global: bool) -> Finding | str:
    turn, rule = finding.excerpt.turn, finding.memory.text
    sentences = voice.read(turn.prompt)
    # Where nothing was handed over, what only looks like a document may have been typed.
    is_handed_over = voice.hands_over_a_text(sentences)
    typed = [each for each in sentences if not (each.borrowed and is_handed_over)]
    quoted = [each for each in typed if each.start < span[1] and each.end > span[0]]
    spoken = "".join(each.voice[max(0, span[0] - each.start) : span[1] - each.start] for each in quoted)
    if 2 * len(spoken.replace("§", "")) < span[1] - span[0]:
        return "not_the_users_words"
    own = " ".join(
        "".join(letter for letter, mark in zip(turn.prompt[each.start :], each.voice, strict=False) if mark != "§")
        for each in typed
    )
    stated, own_terms = {*terms(rule)}, {*terms(own)}
    from_user = stated & own_terms
    from_paste, from_agent = (stated & {*terms(text)} - own_terms for text in (turn.prompt, finding.excerpt.answer))
    if len(from_paste) > len(from_user) or any(address not in own for address in _ADDRESS.findall(rule)):
        return "not_the_users_words"
    is_plain = bool(spoken.strip("¤§ ")) and not any(each.borrowed for each in quoted)
    is_theirs = not rule or len(from_user) > len(from_paste | from_agent) / 2
    context = " ".join(each.voice for each in quoted)
    evidence = (shorten(turn.prompt[span[0] : span[1]], limits.ITEM_CHARS),)
    is_global = wants_global and (holds_everywhere(rule, context) or holds_everywhere(evidence[0], ""))
    return replace(
        finding,
        memory=replace(finding.memory, evidence=evidence, branch=turn.branch if names_this_branch(context) else ""),
        scope="global" if is_global else "project",
        sure=finding.sure and is_plain and is_theirs,
    )


def _lesson(memory: Memory, quote: str, batch: Sequence[Excerpt]) -> Finding | str:
    """Nobody stated it, so it is never sure."""
    for excerpt in batch:
        for incident in excerpt.fixed:
            evidence = lessons.Evidence(
                f"{incident.command}\n{incident.error}", "\n".join([*incident.between, incident.worked])
            )
            if _find(quote, evidence.problem) or _find(quote, evidence.fix):
                lesson = replace(memory, kind="lesson", evidence=(shorten(quote, limits.ITEM_CHARS),))
                return lessons.objection(lesson, evidence) or Finding(excerpt, lesson, "project", False, "", "")
    return "quote_not_found"
