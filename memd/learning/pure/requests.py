"""Requests to remember: where one stands in a message, what it asks for, and whether that is beyond doubt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from memd.learning.pure.phrasing import form
from memd.learning.pure.voice import Sentence, clauses, past_filler, past_gap, presents

_REMEMBER = form("REMEMBER")
_REMIND = form("REMIND")
_FROM_NOW = form("FROM_NOW")
_POINTER = form("POINTER")
_CLAUSE = form("CLAUSE")
_RECOLLECTION = form("RECOLLECTION")
_ERRAND = form("ERRAND")
_HABIT = form("HABIT")
_GOVERNED = form("GOVERNED")
_JOINED = form("JOINED")
_FEATURE = form("FEATURE")
_ADDRESSED = form("ADDRESSED")
_DEICTIC = form("DEICTIC")
_PASSING = form("PASSING")
_UNMEANT = form("UNMEANT")
_QUESTION = form("QUESTION")
_POLITE = form("POLITE")
_BEGGING = form("BEGGING")
_CONDITION = form("CONDITION")
_TASK = form("TASK")
_REASON = form("REASON")

# A sentence that says "remember" more often than this before it asks for anything is about remembering.
_MOST_MARKERS = 8
_NO_WORDS = re.compile(r"[\s.。!！?？,，:：]*")


@dataclass(frozen=True, slots=True)
class Span:
    """Offsets into the message of something that the user stated."""

    opening: int
    """Where the quotation begins, with the words that ask."""
    start: int
    end: int
    sure: bool
    context: str
    """The words around it that may say where it holds."""


@dataclass(frozen=True, slots=True)
class _Request:
    """Offsets into its sentence. It is empty if it points at a neighbour."""

    opening: int
    start: int
    end: int
    sure: bool


def asks_to_remember(prompt: str) -> bool:
    """Whether the words of a request occur anywhere. It errs towards yes."""
    prompt = prompt.replace("’", "'")
    return any(marker.search(prompt) for marker in (_REMEMBER, _REMIND, _FROM_NOW))


def requests(sentences: Sequence[Sentence]) -> Iterator[Span]:
    taken = 0
    for index, sentence in enumerate(sentences):
        if sentence.start < taken or not (request := _remember(sentence) or _from_now(sentence)):
            continue
        for span in _spans(sentences, index, request):
            taken = max(taken, span.end)
            yield span


def statement_end(voice: str, start: int) -> int:
    """A statement ends where its sentence turns to the task at hand, or to a question."""
    for (begin, end), (following, _) in zip(parts := clauses(voice, start), parts[1:], strict=False):
        # The rule is still to come after a marker or a condition, and may read like a task.
        if _FROM_NOW.fullmatch(voice, begin, end) or _CONDITION.fullmatch(voice, begin, end):
            continue
        if _TASK.match(voice, following) or _TASK.match(voice, past_filler(voice, following)):
            return end
    return len(voice)


def with_reason(sentences: Sequence[Sentence], index: int, end: int) -> int:
    """The end in the message of a statement that ends at `end` in its sentence, with a reason that follows."""
    sentence = sentences[index]
    for after in sentences[index + 1 : index + 2] if end == len(sentence.voice) else ():
        related = not (after.breaks or is_question(after.voice) or asks_to_remember(after.voice))
        if related and _REASON.match(after.voice):
            return after.end
    return sentence.start + end


def is_question(voice: str) -> bool:
    return voice.endswith(("?", "？")) or bool(_QUESTION.match(voice))


def _remember(sentence: Sentence) -> _Request | None:
    markers = (
        match for marker in (_REMEMBER, _REMIND) for match in islice(marker.finditer(sentence.voice), _MOST_MARKERS)
    )
    return next(filter(None, (_asked_at(sentence, marker) for marker in markers)), None)


def _asked_at(sentence: Sentence, marker: re.Match[str]) -> _Request | None:
    voice = sentence.voice
    opening, ahead = _clause_of(voice, marker)
    polite = bool(_POLITE.match(marker[0]) or _POLITE.fullmatch(ahead))
    joined = not ahead or polite or bool(_JOINED.search(ahead) or _BEGGING.match(marker[0]))
    if _is_presented(voice, opening) or (not joined and (_GOVERNED.search(ahead) or _UNMEANT.search(ahead))):
        return None
    start, end = _object(voice, marker)
    said = voice[start:end]
    if is_question(said or voice) and not polite:
        return None
    begs = polite or bool(_BEGGING.search(voice, opening, marker.end()))
    describes = not begs and bool(_FEATURE.search(voice, 0, marker.start()))
    fits = joined and not describes and _is_own(sentence, marker.start(), said)
    opening = marker.start() if ahead else opening
    errand, introduced = _ERRAND.match(said), sentence.leads_in or bool(voice[marker.end() : start].strip(" .。!！"))
    if marker.re.pattern == _REMIND.pattern or errand:
        plain = bool(_HABIT.search(said)) and not _FEATURE.search(said)
        # Wording that is doubtful by itself needs everything else to speak for it.
        of_the_task = sentence.specifies or _DEICTIC.search(said) or _FEATURE.search(said)
        if not plain and (not fits or (of_the_task and not introduced)):
            return None
        return _Request(opening, start + (errand.end() if errand else 0), end, plain and fits)
    if introduced or not (said or ahead):
        return _Request(opening, start, end, fits)
    # Nothing but the verb: "remember we use uv", but also "remember the last tab".
    plain = bool(_CLAUSE.match(said)) and not _FEATURE.search(said)
    continues_task = ahead or (sentence.specifies and opening)
    if _RECOLLECTION.match(said) or not (plain or begs or (fits and not continues_task)):
        return None
    return _Request(opening, start, end, plain and fits and (begs or not sentence.specifies))


def _clause_of(voice: str, marker: re.Match[str]) -> tuple[int, str]:
    """Where the marker's clause begins, and its words ahead of the marker."""
    opening = clauses(voice[: marker.start()])[-1][0]
    return opening, voice[past_filler(voice, opening) : marker.start()]


def _is_presented(voice: str, clause: int) -> bool:
    """The clause opens a text that the sentence hands over, as in "translate: ..."."""
    return voice[:clause].rstrip().endswith((":", "：")) and presents(voice, clause)


def _object(voice: str, marker: re.Match[str]) -> tuple[int, int]:
    """What is to be remembered. It is empty, and at the sentence's end, if the request only points."""
    pointer = _POINTER.match(voice, marker.end())
    after = pointer.end() if pointer else marker.end()
    start = past_gap(voice, after)
    turns_to_task = after > marker.end() and voice.startswith((",", "，"), after) and _TASK.match(voice, start)
    if turns_to_task or _NO_WORDS.fullmatch(voice, start):
        return len(voice), len(voice)
    return start, statement_end(voice, start)


def _from_now(sentence: Sentence) -> _Request | None:
    voice = sentence.voice
    if not (marker := _FROM_NOW.search(voice)):
        return None
    opening, ahead = _clause_of(voice, marker)
    start, rest = marker.start() - len(ahead), past_filler(voice, past_gap(voice, marker.end()))
    trails = bool(_NO_WORDS.fullmatch(voice, rest))
    if _UNMEANT.search(ahead) or _is_presented(voice, opening):
        return None
    if not trails and (not ahead or _JOINED.search(ahead)):
        opening, start = marker.start(), rest
    elif trails and not ahead:
        opening, start = 0, past_filler(voice) if opening else len(voice)
    end = statement_end(voice, start)
    said = voice[start:end]
    if is_question(said or voice) and not _POLITE.match(said):
        return None
    addressed = not said or (_ADDRESSED.match(said) and not _FEATURE.search(said) and not _UNMEANT.match(said))
    return _Request(opening, start, end, bool(addressed) and _is_own(sentence, marker.start(), said))


def _is_own(sentence: Sentence, marker: int, said: str) -> bool:
    """Nothing suggests that the words are someone else's, or are for one task."""
    voice = sentence.voice
    return not (
        sentence.borrowed
        or presents(voice, marker)
        or _UNMEANT.search(voice, 0, marker)
        or _PASSING.search(voice, 0, marker)
        or _PASSING.search(said)
        or (sentence.specifies and (sentence.listed or _FEATURE.search(said)))
    )


def _spans(sentences: Sequence[Sentence], index: int, request: _Request) -> Iterator[Span]:
    sentence = sentences[index]
    voice, base = sentence.voice, sentence.start
    span = Span(base + request.opening, base + request.start, base + request.end, request.sure, voice[: request.end])
    after = sentences[index + 1] if index + 1 < len(sentences) else None
    heads_list = after is not None and after.listed and not sentence.listed
    items = list(_items(sentences, index + 1)) if sentence.leads_in or heads_list else []
    if request.start < request.end:
        # The items mean nothing without a lead-in that has words of its own.
        completed = items and request.end == len(voice) and (sentence.leads_in or voice[-1] not in ".。!！")
        yield replace(span, end=items[-1][1] if completed else with_reason(sentences, index, request.end))
    elif items:
        yield from (replace(span, opening=start, start=start, end=end) for start, end in items)
    elif not index and after and after.breaks and voice[-1] not in ".。!！" and len(clauses(voice)) == 1:
        # A heading, and nothing shows where its text ends.
        start = base if request.opening else after.start
        yield replace(
            span,
            opening=base,
            start=start,
            end=sentences[-1].end,
            sure=span.sure and len(sentences) == 2 and not request.opening,
        )
    elif ahead := voice[past_filler(voice) : request.opening].rstrip(" ,，;；:：—–-"):
        start = base + past_filler(voice)
        yield replace(
            span, opening=start, start=start, end=start + len(ahead), sure=span.sure and not _TASK.match(ahead)
        )
    elif index and not _TASK.match((before := sentences[index - 1]).voice) and not is_question(before.voice):
        if not asks_to_remember(before.voice):
            start = before.start + past_filler(before.voice)
            yield replace(span, opening=start, start=start, end=before.end, sure=span.sure and not before.borrowed)
    elif after and not _TASK.match(after.voice) and not asks_to_remember(after.voice):
        yield replace(span, start=after.start, end=after.end, sure=span.sure and not is_question(after.voice))


def _items(sentences: Sequence[Sentence], first: int) -> Iterator[tuple[int, int]]:
    """What a lead-in announces: the items of a list, or else the lines of the next paragraph."""
    start = end = 0
    heads = False
    for index in range(first, len(sentences)):
        sentence, in_list = sentences[index], sentences[first].listed
        opens = sentence.listed or (sentence.breaks > 0 and not in_list)
        if index > first and not sentence.listed:
            turns = _TASK.match(sentence.voice, past_filler(sentence.voice)) or is_question(sentence.voice)
            if sentence.breaks > 1 or (sentence.breaks and turns and not heads):
                break
        # An item that ends in a colon keeps the rest, as nothing shows how far it reaches.
        if index == first or (opens and not heads):
            if index > first:
                yield start, end
            start = sentence.start
        end, heads = sentence.end, heads or sentence.leads_in
    if end:
        yield start, end
