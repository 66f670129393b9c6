"""A memory read as a heading and sentences of words, each of which it affirms, denies or gives up."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from memd.text import claim_wording as wording
from memd.text.stems import stem
from memd.text.terms import is_cjk

Stance = Literal["affirmed", "denied", "given up"]
Kind = Literal["plain", "number", "name"]


class Word(NamedTuple):
    key: str
    kind: Kind
    stance: Stance
    clause: int
    role: str
    """The class of the link that opens its phrase: "means", "place", "limit", or "" before any link."""
    opens_phrase: bool


class Sentence(NamedTuple):
    words: tuple[Word, ...]
    conditions: frozenset[int]
    """The clauses that say where the sentence holds."""

    def keys(self, *stances: Stance) -> list[str]:
        return [word.key for word in self.words if not stances or word.stance in stances]


class Claim(NamedTuple):
    heading: tuple[str, ...]
    sentences: tuple[Sentence, ...]
    """Those that assert something, without their reasons."""


def _normal(text: str) -> str:
    # A full-width mark ends a clause with no space after it, which its ASCII form would not.
    spaced = re.sub("[，：！？]", r"\g<0> ", text)
    return re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", spaced).replace("’", "'"))


def split_clauses(text: str) -> list[str]:
    parts = wording.CLAUSE_END.split(wording.REASON.sub(r";\g<0>", _normal(text)))
    return [clause for part in parts if (clause := part.strip())]


@lru_cache(maxsize=256)
def read(text: str) -> Claim:
    text = wording.PULL_REQUEST.sub("pr", _normal(text))
    start = _body_start(text)
    parts = (part for part in wording.SENTENCE_END.split(text[start:]) if not wording.HEDGE.search(part))
    sentences = (_sentence(wording.REASON.split(part)[0]) for part in parts)
    return Claim(tuple(re.findall(r"\w+", text[:start].lower())), tuple(each for each in sentences if each.words))


def _body_start(text: str) -> int:
    """Headings and lead-ins run to the last colon before a sentence ends. News of a change is no heading."""
    start = 0
    for match in wording.HEADING_END.finditer(text):
        lead = text[start : match.end()]
        if re.search(r"[.!?] |[;。]", lead) or wording.CHANGE.search(lead):
            break
        if match["end"] and text[match.end() :].strip():
            start = match.end()
    return start


def _sentence(text: str) -> Sentence:
    clauses = split_clauses(text.replace(" + ", ", ").replace("**", ""))
    words: list[Word] = []
    for number, clause in enumerate(clauses):
        found = _words(clause, number)
        # A bare item goes on with the list before it: "never use X, Y" denies both.
        if words and words[-1].stance == "denied" and len(found) == 1 and not found[0].role:
            found = [found[0]._replace(stance="denied")]
        words += found
    return Sentence(
        tuple(words),
        frozenset(number for number, clause in enumerate(clauses) if wording.CONDITION.match(clause)),
    )


def _words(clause: str, number: int) -> list[Word]:
    ban = wording.BAN.search(clause)
    given_up, announcing = _change(clause)
    words: list[Word] = []
    denied, role, opens_phrase = bool(ban), "", True
    for match in wording.TOKEN.finditer(clause, 0, ban.start() if ban else len(clause)):
        at, is_limit = match.start(), match.lastgroup == "limit"
        if match.lastgroup == "negation":
            denied = True
            # "We have not moved from X" gives nothing up, where "no longer X" does.
            given_up = given_up if at in announcing or at > given_up.start else range(0)
        elif match.lastgroup in ("means", "place"):
            role, opens_phrase = match.lastgroup, True
        elif match.lastgroup != "filler" and at not in announcing:
            stance: Stance = "given up" if at in given_up else "denied" if denied else "affirmed"
            role = "limit" if is_limit else role
            words.append(Word(*_key_and_kind(match[0], clause), stance, number, role, opens_phrase or is_limit))
            opens_phrase = False
    return words


def _change(clause: str) -> tuple[range, set[int]]:
    """The positions of what the clause gives up, and of the words that announce it."""
    for pattern in wording.GIVING_UP:
        if match := pattern.search(clause):
            groups = [range(*match.span(group + 1)) for group in range(pattern.groups)]
            return groups[-1], set(range(*match.span())).difference(*groups)
    return range(0), set()


def _key_and_kind(token: str, clause: str) -> tuple[str, Kind]:
    key = token.strip("`").lower()
    key = wording.NUMBER_WORDS.get(key, key)
    if key[:1].isdigit():
        return key, "number"
    if is_cjk(token):
        return key, "plain"
    is_word = token.replace("-", "").replace("'", "").isalpha() and token[0] != "-"
    cased = token[1:] if clause.startswith(token) else token
    # Amid Chinese, a word in Latin letters names something.
    is_name = not is_word or cased != cased.lower() or any(map(is_cjk, clause))
    return stem(key) if key.isalpha() else key, "name" if is_name else "plain"
