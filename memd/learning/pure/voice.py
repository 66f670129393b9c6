"""A message as sentences, and which of them may not be the user's own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from memd.core.deferred import deferred_pattern
from memd.core.sentences import sentence_ends
from memd.learning.pure.phrasing import form

_FILLER = form("FILLER")
_MATERIAL = form("MATERIAL")
_COMMISSION = form("COMMISSION")
_REMEMBER = form("REMEMBER")
_FROM_NOW = form("FROM_NOW")

# People type a task and an aside or two. A longer run of paragraphs is more often a document.
_TYPED_PARAGRAPHS = 3
_MOST_FILLERS = 4
_PASTED = deferred_pattern(
    r"""
      (?s:(?P<fence>```|~~~|\"\"\").*?(?:(?P=fence)|\Z))
    | ^(?:diff\ --git|@@\ |---\ a/|Traceback\ \().*(?:\n.+)*
    | ^(?:[>|$]|//|/\*|\+\S|(?:\t|\ {4})(?![ \t]*(?:[-*+•]|\d+[.)])\ )|\[?\d{2,4}[-:/]\d\d
        |\[?(?:INFO|WARN|ERROR|DEBUG|FATAL)|\w{0,40}(?:[Ee]rror|[Ww]arning):).*
    """,
    re.VERBOSE | re.MULTILINE,
)
_QUOTED = deferred_pattern(
    r"""`[^`\n]{1,300}`|"[^"\n]{1,500}"|“[^“”]{1,500}”|「[^「」]{1,500}」|(?<!\w)'(?:[^'\n]|\b'\b){1,300}'(?!\w)"""
)
# A line break ends a sentence, unless the line is long enough to have been wrapped and the next reads as its rest.
_LINE_END = deferred_pattern(r"(?<![^\n]{60})\n|\n(?![a-z¤])|(?<=[:：])\n")
_ITEM = deferred_pattern(r"(?:[-*+]\s|[•·]|[(（]?\d{1,3}(?:[.)](?!\d)|[、）．])|[一二三四五六七八九十]{1,3}、)\s*")
_MARKUP = deferred_pattern(r"#{1,6} |<[a-z][\w-]*[ >]")
_CLAUSE_END = deferred_pattern(
    r"[,;:]\s+|[，；：]\s*|[,;:](?=[一-鿿])|(?<=[一-鿿])[,;: ](?=[一-鿿])|\s[-–]{1,2}\s|\s?—+\s?"
    r"|\s(?=(?:and|but)\s(?:now|please|then now)\b)"
)
_GAP = deferred_pattern(r"[\s,，:：!！—–*-]*")


@dataclass(frozen=True, slots=True)
class Sentence:
    start: int
    voice: str
    """At the same offsets as the message, with `¤` for a quotation and `§` for code, logs and the like."""
    listed: bool
    """It opens an item of a list."""
    breaks: int
    """The line breaks ahead of it: two or more open a paragraph."""
    borrowed: bool = False
    """It stands where a text that the user pasted would."""
    specifies: bool = False
    """It is or follows an order to make something."""

    @property
    def end(self) -> int:
        return self.start + len(self.voice)

    @property
    def leads_in(self) -> bool:
        return self.voice.endswith((":", "："))


def past_filler(voice: str, start: int = 0) -> int:
    for _ in range(_MOST_FILLERS):
        if not (filler := _FILLER.match(voice, start)):
            break
        start = past_gap(voice, filler.end())
    return start


def past_gap(voice: str, start: int) -> int:
    gap = _GAP.match(voice, start)
    return gap.end() if gap else start


def clauses(voice: str, start: int = 0) -> list[tuple[int, int]]:
    edges = [start, *(edge for match in _CLAUSE_END.finditer(voice, start) for edge in match.span()), len(voice)]
    return list(zip(edges[::2], edges[1::2], strict=True))


def split(message: str) -> Iterator[Sentence]:
    voice = message.replace("’", "'").replace("\r\n", " \n").replace("\ufeff", " ").replace("**", "  ")
    voice = _PASTED.sub(lambda match: "§" * len(match[0]), voice)
    voice = _QUOTED.sub(lambda match: "¤" * len(match[0]), voice)
    last, listed = 0, False
    for start, end in pairwise(sorted({0, *sentence_ends(voice), *(m.end() for m in _LINE_END.finditer(voice))})):
        text = voice[start:end].lstrip()
        if item := _ITEM.match(text):
            text, listed = text[item.end() :], True
        if text.strip():
            begin = end - len(text)
            sentence = Sentence(begin, text.rstrip().replace("\n", " "), listed, voice.count("\n", last, begin))
            last, listed = sentence.end, False
            yield sentence


def read(message: str) -> list[Sentence]:
    sentences = list(split(message))
    presented_last = _presented_last(sentences)
    found, paragraphs = [], 1
    presented = in_material = specifies = False
    for index, sentence in enumerate(sentences):
        voice = sentence.voice
        if presented and sentence.breaks:
            # A fence or a quotation shows where the text ends. Otherwise it may run to the message's end.
            in_material, presented = in_material or not _is_delimited(message, sentence), False
        paragraphs += sentence.breaks > 1 and not sentence.listed and voice[0] != "§"
        in_material = in_material or bool(_MARKUP.match(voice)) or paragraphs > _TYPED_PARAGRAPHS
        specifies = specifies or bool(_COMMISSION.match(voice, past_filler(voice)))
        found.append(replace(sentence, borrowed=in_material or index < presented_last, specifies=specifies))
        if _asks(voice):
            paragraphs = 1
        else:
            presented = presented or bool(_MATERIAL.search(voice))
            in_material = in_material or presents(voice, len(voice))
    return found


def with_pastes_cut(message: str, chars: int) -> str:
    """Each run of code, logs and the like is cut to its ends."""
    runs: list[list[int]] = []
    for match in _PASTED.finditer(message):
        if runs and not message[runs[-1][1] : match.start()].strip():
            runs[-1][1] = match.end()
        else:
            runs.append([*match.span()])
    for start, end in reversed(runs):
        if end - start > chars:
            message = f"{message[: start + chars * 2 // 3]} […] {message[end - chars // 3 :]}"
    return message


def hands_over_a_text(sentences: list[Sentence]) -> bool:
    return any(_MATERIAL.search(sentence.voice) for sentence in sentences if not sentence.borrowed)


def presents(voice: str, end: int) -> bool:
    """Whether a colon ahead of `end` brings in a text on the same line."""
    colon = re.search(r":\s+(?=[^\s¤§])|：(?=[^¤§])", voice[: end + 1])
    return bool(colon and _MATERIAL.search(voice, 0, colon.end()))


def _asks(voice: str) -> bool:
    start = past_filler(voice)
    return bool(_REMEMBER.match(voice, start) or _FROM_NOW.match(voice, start))


def _is_delimited(message: str, sentence: Sentence) -> bool:
    return message.startswith(("```", "~~~", '"""', ">"), sentence.start) or not sentence.voice.strip("¤")


def _presented_last(sentences: list[Sentence]) -> int:
    """Where the last paragraph begins, if it asks for work on a text and none follows it."""
    last = max((index for index, sentence in enumerate(sentences) if sentence.breaks > 1), default=0)
    closing = sentences[last:]
    if any(sentence.breaks for sentence in closing[1:]) or any(_asks(each.voice) for each in closing):
        return 0
    return last if any(_MATERIAL.search(each.voice) and not re.search("[:：¤§]", each.voice) for each in closing) else 0
