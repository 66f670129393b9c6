"""Where sentences end, in English and Chinese."""

import re
from collections.abc import Iterator

# A full stop needs a space after it, so "Node.js" and "3.11" stay whole. A single line break ends a
# sentence only before a list item, heading, table or fence, because people wrap their paragraphs.
_END = re.compile(
    r"""
    [。！？.!?\n]  # First, so that the search can skip to one.
    (?: (?<=[。！？]) [。！？]{0,2}[”’」』）]?
      | (?<=[.!?]) (?<!\be\.g.)(?<!\bi\.e.)(?<!\bvs.)(?<!^\d.) ["')]?(?=\s|$)
      | (?<=\n) (?=[ \t]{0,8}(?:\n|[-*+]\ |\d{1,3}[.)]\ |\#|```|\|)) )
    """,
    re.VERBOSE | re.MULTILINE,
)
_MARKER = re.compile(r"(?:#{1,6}|[-*+>])\s+")


def sentence_ends(text: str) -> Iterator[int]:
    """Offsets just past each sentence. The last is the text's length."""
    last = 0
    for match in _END.finditer(text):
        last = match.end()
        yield last
    if last < len(text):
        yield len(text)


def sentences(text: str) -> Iterator[str]:
    start = 0
    for end in sentence_ends(text):
        if sentence := text[start:end].strip():
            yield sentence
        start = end


def first_sentence(text: str) -> str:
    """On one line, without a leading heading or list marker."""
    sentence = next(sentences(text), "")
    if marker := _MARKER.match(sentence):
        sentence = sentence[marker.end() :]
        if marker[0].startswith("#"):
            sentence = sentence.partition("\n")[0]
    return " ".join(sentence.split())


def shorten(text: str, chars: int) -> str:
    """Cut to `chars` characters, the ellipsis included, at a space where one is near."""
    if len(text) <= chars:
        return text
    head = text[: chars - 1]
    space = head.rfind(" ")
    return (head[:space] if space > chars * 0.7 else head).rstrip() + "…"
