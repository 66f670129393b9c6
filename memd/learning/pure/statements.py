"""What a user's message states for good, and whether it corrects the agent."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from memd.core.memory import Kind, Scope
from memd.learning.pure.phrasing import form
from memd.learning.pure.requests import Span, is_question, requests, statement_end, with_reason
from memd.learning.pure.voice import Sentence, clauses, past_filler, presents, read, split
from memd.memories.pure.appraisal import names_this_branch

_MOST_IMPLIED = 5
_IMPLIED_CHARS = 500
_INSTRUCTION_CHARS = 160
_CORRECTION_CHARS = 300
_EDGE = " \t\r\n,，:：;；—–?？"

_STANDING = form("STANDING")
_ABSOLUTE = form("ABSOLUTE")
_ADDRESSED = form("ADDRESSED")
_INSTRUCTION = form("INSTRUCTION")
_DEICTIC = form("DEICTIC")
_PASSING = form("PASSING")
_UNMEANT = form("UNMEANT")
_FEATURE = form("FEATURE")
_TASK = form("TASK")
_WITHDRAWAL = form("WITHDRAWAL")
_AMENDMENT = form("AMENDMENT")
_EVERYWHERE = form("EVERYWHERE")
_TALK = form("TALK")
_MANNER = form("MANNER")
_WORK = form("WORK")
_NAME = form("NAME")
_CORRECTION = form("CORRECTION")
_KINDS: tuple[Kind, ...] = ("decision", "preference", "constraint", "workflow", "convention")
_KIND_FORMS = {kind: form(kind.upper()) for kind in _KINDS}


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    quote: str
    """The span of the prompt that it was read from."""
    kind: Kind
    scope: Scope
    on_this_branch: bool
    requested: bool
    """It is worded as a request to remember."""
    explicit: bool
    """Beyond doubt, the user asked to have it remembered."""


@dataclass(frozen=True, slots=True)
class _Retraction:
    start: int
    end: int
    withdraws: bool
    """Otherwise it amends."""


def statements(prompt: str) -> list[Statement]:
    """Every request to remember, and then the first few standing statements."""
    sentences = read(prompt)
    asked = list(requests(sentences))
    implied = islice((span for span in _implied(sentences) if not _overlaps(span, asked)), _MOST_IMPLIED)
    spans = sorted([*((span, True) for span in asked), *((span, False) for span in implied)], key=lambda s: s[0].start)
    retractions = list(_retractions(sentences))
    found: dict[str, Statement] = {}
    for index, (span, requested) in enumerate(spans):
        following = spans[index + 1][0] if index + 1 < len(spans) else None
        if kept := _unless_retracted(prompt, span, following, retractions):
            statement = _statement(prompt, kept, requested)
            if statement.text and (statement.explicit or statement.text not in found):
                found[statement.text] = statement
    return sorted(found.values(), key=lambda statement: not statement.requested)


def instructions(prompt: str) -> list[Statement]:
    """Short instructions on how to work. Said once, they are for the task at hand."""
    return [_statement(prompt, span, False) for span in islice(_instructions(read(prompt)), _MOST_IMPLIED)]


def is_correction(prompt: str) -> bool:
    """Whether the message opens by saying that the agent's last answer or action was wrong."""
    opening = islice(split(prompt[:_CORRECTION_CHARS]), 3)
    return any(
        _CORRECTION.search(sentence.voice) or _CORRECTION.match(sentence.voice[past_filler(sentence.voice) :])
        for sentence in opening
    )


def _own(sentence: Sentence) -> bool:
    voice = sentence.voice
    if sentence.borrowed or len(voice) > _IMPLIED_CHARS:
        return False
    return not (presents(voice, len(voice)) or _UNMEANT.search(voice) or _PASSING.search(voice))


def _implied(sentences: Sequence[Sentence]) -> Iterator[Span]:
    for index, sentence in enumerate(sentences):
        voice = sentence.voice
        for clause, clause_end in clauses(voice) if _own(sentence) and not sentence.leads_in else ():
            start = past_filler(voice, clause)
            specifies = sentence.specifies or _FEATURE.search(voice, 0, clause)
            talk = _is_about_talk(voice[start:clause_end])
            everywhere = _EVERYWHERE.search(voice) and _ADDRESSED.match(voice, start)
            general = talk or everywhere or _ABSOLUTE.match(voice, start)
            if _STANDING.match(voice, start) or (general and not specifies):
                # Earlier clauses give the rule's subject or condition, unless they are a task or a complaint.
                if not (talk or _TASK.match(voice, past_filler(voice)) or _CORRECTION.search(voice, 0, clause)):
                    start = min(start, past_filler(voice))
                end = statement_end(voice, start)
                if not is_question(voice[start:end]):
                    base = sentence.start
                    yield Span(base + start, base + start, with_reason(sentences, index, end), False, voice[:end])
                break


def _instructions(sentences: Sequence[Sentence]) -> Iterator[Span]:
    for sentence in sentences:
        voice, base = sentence.voice, sentence.start
        for clause, end in clauses(voice) if _own(sentence) and not is_question(voice) else ():
            start = past_filler(voice, clause)
            said = voice[start:end]
            if len(said) <= _INSTRUCTION_CHARS and _INSTRUCTION.match(said) and not _DEICTIC.search(said):
                yield Span(base + start, base + start, base + end, False, voice)


def _overlaps(span: Span, others: Sequence[Span]) -> bool:
    before = bisect_right(others, span.end - 1, key=lambda other: other.opening)
    return before > 0 and others[before - 1].end > span.start


def _retractions(sentences: Sequence[Sentence]) -> Iterator[_Retraction]:
    for sentence in sentences:
        voice = sentence.voice
        starts = (
            []
            if sentence.listed
            else [at for clause, _ in clauses(voice) for at in (clause, past_filler(voice, clause))]
        )
        for pattern in (_WITHDRAWAL, _AMENDMENT):
            if (start := next((at for at in starts if pattern.match(voice, at)), None)) is not None:
                yield _Retraction(sentence.start + start, sentence.end, pattern is _WITHDRAWAL)
                break


def _unless_retracted(
    prompt: str, span: Span, following: Span | None, retractions: Sequence[_Retraction]
) -> Span | None:
    """What is taken back at once is gone. What is amended, or may be what is taken back, is in doubt."""
    index = bisect_right(retractions, span.start, key=lambda retraction: retraction.start)
    if index == len(retractions):
        return span
    retraction = retractions[index]
    if following and following.context != span.context and following.start <= retraction.start:
        return span
    between = prompt[span.end : retraction.start].strip(_EDGE + ".。!！")
    if past_filler(between) < len(between):
        return replace(span, sure=False)
    return None if retraction.withdraws else replace(span, end=max(span.end, retraction.end), sure=False)


def holds_everywhere(rule: str, context: str) -> bool:
    """The user says so, or it is plainly about how to talk to them."""
    around = f"{context}\n{rule}"
    everywhere = _EVERYWHERE.search(around) or (_is_about_talk(rule) and not _WORK.search(context))
    return bool(everywhere) and not names_this_branch(around)


def _is_about_talk(text: str) -> bool:
    return bool(_NAME.search(text) or (_TALK.search(text) and _MANNER.search(text))) and not _WORK.search(text)


def _statement(prompt: str, span: Span, requested: bool) -> Statement:
    text = prompt[span.start : span.end].replace("\r\n", "\n").strip(_EDGE)
    if not any(each.listed or "§" in each.voice for each in split(text)):
        text = " ".join(text.split())
    around = f"{span.context}\n{text}"
    on_this_branch = names_this_branch(around)
    return Statement(
        text,
        prompt[span.opening : span.end],
        next((kind for kind, pattern in _KIND_FORMS.items() if pattern.search(text)), "fact"),
        "global" if holds_everywhere(text, span.context) else "project",
        on_this_branch,
        requested,
        span.sure,
    )
