"""The one tokenizer, for the index and for queries."""

import re
import unicodedata
from functools import lru_cache

from memd.core.deferred import deferred_pattern
from memd.text.stems import stem

# Han, kana and hangul: scripts in which spaces do not mark words.
CJK = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
_WORD = r"LETTERS(?:[._/\\:@'’-]{1,2}LETTERS)*+(?:(?:\+\+|#)(?![A-Za-z]))?"
_CHUNK = deferred_pattern(rf"([{CJK}]+)|(" + _WORD.replace("LETTERS", rf"[^\W_{CJK}]++") + ")")
# The same for most texts, and several times as fast.
_ASCII_WORD = re.compile(_WORD.replace("LETTERS", "[A-Za-z0-9]++"))
_PART = re.compile(r"[^._/\\:@-]+")
_HUMP = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|\d+")
_CONTRACTION = re.compile(r"['’].*")
_LONGEST_TERM = 64
_LONGEST_WORD = 512

STOP_WORDS = frozenset(
    """
    a about above after again against all also am an and any are aren as at be because been before being below between
    both but by can cannot could couldn did didn do does doesn doing don down during each few for from further had
    hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself
    just let me more most must my myself no nor not now of off on once only or other our ours ourselves out over own
    please same shall she should shouldn so some such than that the their theirs them themselves then there these they
    this those through to too under until up us very was wasn we were weren what when where which while who whom why
    will with won would wouldn you your yours yourself yourselves
    """.split()  # noqa: SIM905
)
# Particles and pronouns. They count inside a bigram, but not alone or beside each other.
_STOP_CHARACTERS = frozenset("的了是在我你他她它们这那个一不有和与或就都也还吗呢吧啊么什怎把被给让请帮很要会能得着之其")


def terms(text: str) -> list[str]:
    """Stems, whole identifiers beside their parts, and CJK unigrams and bigrams, in the text's order."""
    if text.isascii():
        return [term for word in _ASCII_WORD.findall(text) for term in _word_terms(word[:_LONGEST_WORD])]
    found: list[str] = []
    for run, word in _CHUNK.findall(unicodedata.normalize("NFKC", text)):
        found += _cjk_terms(run) if run else _word_terms(word[:_LONGEST_WORD])
    return found


def is_cjk(term: str) -> bool:
    return term[0] >= "\u3040"


def _cjk_terms(run: str) -> list[str]:
    found = []
    for position, character in enumerate(run):
        if character not in _STOP_CHARACTERS:
            found.append(character)
        pair = run[position : position + 2]
        if len(pair) == 2 and not _STOP_CHARACTERS.issuperset(pair):
            found.append(pair)
    return found


@lru_cache(maxsize=4096)
def _word_terms(word: str) -> tuple[str, ...]:
    if word.isascii() and word.isalpha() and (word.islower() or word.istitle()):
        return () if word.lower() in STOP_WORDS else (stem(word.lower())[-_LONGEST_TERM:],)
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    parts = [_CONTRACTION.sub("", part) for part in _PART.findall(word)]
    found = []
    if len(parts) > 1:
        whole = word.casefold().replace("\\", "/")
        name = whole.rpartition("/")[2]
        found += [whole, name] if name != whole and "." in name else [whole]
    for part in parts:
        humps = _HUMP.findall(part) if part.isalpha() and part.isascii() else []
        for piece in [part, *humps] if len(humps) > 1 else [part]:
            if (folded := piece.casefold()) and folded not in STOP_WORDS:
                found.append(stem(folded))
    return tuple(term[-_LONGEST_TERM:] for term in found)
