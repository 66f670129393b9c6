"""What memd knows about words before it has seen a store: which are common, and which mean the same."""

from importlib.resources import files
from itertools import pairwise

from memd.core.deferred import deferred_pattern
from memd.text.terms import is_cjk, terms

CONCEPT = "="
_SMALL_STORE = 100


def _lines(name: str) -> list[str]:
    text = (files("memd.text") / "words" / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def _glossary() -> tuple[dict[str, str], dict[str, str]]:
    english, chinese = {}, {}
    for line in _lines("glossary.txt"):
        words = line.split(", ")
        concept = CONCEPT + "_".join(terms(words[0]))
        for word in words:
            if is_cjk(word):
                chinese[word] = concept
            else:
                english[" ".join(terms(word.replace("-", " ")))] = concept
    return english, chinese


_ENGLISH, _CHINESE = _glossary()
_PHRASE_STARTS = frozenset(phrase.split()[0] for phrase in _ENGLISH if " " in phrase)
_CHINESE_WORD = deferred_pattern("|".join(sorted(_CHINESE, key=len, reverse=True)))
_COMMON = frozenset(
    term for line in _lines("common.txt") for word in line.split() for term in ([word] if is_cjk(word) else terms(word))
)


def enriched_terms(text: str) -> list[str]:
    """The text's terms, and a shared term for each glossary word, by which "db" finds "数据库"."""
    found = terms(text)
    concepts = [_ENGLISH[term] for term in found if term in _ENGLISH]
    if not _PHRASE_STARTS.isdisjoint(found):
        concepts += [_ENGLISH[phrase] for pair in pairwise(found) if (phrase := " ".join(pair)) in _ENGLISH]
    if not text.isascii():
        concepts += [_CHINESE[word] for word in _CHINESE_WORD.findall(text)]
    return found + concepts


def is_common(term: str) -> bool:
    return term.removeprefix(CONCEPT) in _COMMON or term.isdigit()


def prior_weight(term: str, store_size: int) -> float:
    """How much a match on this term says. A large store's own statistics tell better which words are common."""
    weight = 1 - 0.4 * _SMALL_STORE / max(store_size, _SMALL_STORE) if is_common(term) else 1.0
    if term[0] == CONCEPT:
        return weight * 0.45
    # A CJK word yields a bigram and two unigrams, and must not count three times.
    return weight * 0.55 if is_cjk(term) else weight
