"""How two memories relate.

A restatement is merged, and a conflict puts a question to the user and fails `memd check`. Both need plain evidence, so
doubt gives "distinct". No relation retires a memory.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Literal

from memd.core.memory import Memory
from memd.text.claims import Claim, Sentence, Word, read
from memd.text.restatement import restates
from memd.text.terms import is_cjk

Relation = Literal["restates", "conflicts", "distinct"]

# Longer texts hold several statements, and no single relation describes them.
LONGEST_STATEMENT = 400
# To name one of these, or a bare link, is to name no part of the project.
_NO_PART = "project repo repository codebase team everything all for as 项目 仓库 团队"


def relate_memories(old: Memory, new: Memory) -> Relation:
    return "distinct" if stand_apart(old, new) else relate(old.text, new.text)


def stand_apart(one: Memory, other: Memory) -> bool:
    """Whatever they say: each has a branch or a guard of its own, or their author listed them in one file."""
    one_file = one.source == other.source == "imported" and one.origin == other.origin != ""
    guard_apart = one.guard and other.guard and one.guard != other.guard
    return one_file or one.branch != other.branch or bool(guard_apart)


def says_the_same(old: str, new: str) -> bool:
    return old.strip() == new.strip() if max(len(old), len(new)) > LONGEST_STATEMENT else restates(old, new)


def relate(old: str, new: str) -> Relation:
    if says_the_same(old, new):
        return "restates"
    if max(len(old), len(new)) > LONGEST_STATEMENT:
        return "distinct"
    return "conflicts" if _conflict(read(old), read(new)) else "distinct"


def _conflict(old: Claim, new: Claim) -> bool:
    if not old.sentences or not new.sentences or (old.heading and new.heading and old.heading != new.heading):
        return False
    if _gives_up_choice(old, new) or _gives_up_choice(new, old):
        return True
    # A heading may narrow its rule or, like "Prohibitions", reverse it.
    if old.heading != new.heading:
        return False
    # A sentence leans on those before it, so two are compared only after the same lead.
    parting = next((pair for pair in zip(old.sentences, new.sentences, strict=False) if pair[0] != pair[1]), None)
    if parting and (_opposite(*parting) or _one_value_differs(*parting, listed=bool(old.heading))):
        return True
    # A first sentence leans on nothing, and holds against every sentence of the other.
    return any(
        _opposite(one.sentences[0], sentence) or _bans_choice(one.sentences[0], sentence)
        for one, other in ((old, new), (new, old))
        for sentence in other.sentences
    )


def _affirmed(claim: Claim) -> set[str]:
    return {key for sentence in claim.sentences for key in sentence.keys("affirmed")}


def _opposite(one: Sentence, other: Sentence) -> bool:
    """The same statement, affirmed and denied; or "X, not Y" against "Y, not X"."""
    mine, theirs = (set(sentence.keys("denied", "given up")) for sentence in (one, other))
    if mine and theirs:
        return mine.isdisjoint(theirs) and sorted(one.keys()) == sorted(other.keys())
    return mine != theirs and one.keys() == other.keys()


def _bans_choice(ban: Sentence, choice: Sentence) -> bool:
    """A ban on a means that has no limit ("never use X"), against any use of it."""
    is_outright = all(word.stance == "denied" and word.role == "means" for word in ban.words)
    return is_outright and _chooses(choice, set(ban.keys()))


def _one_value_differs(one: Sentence, other: Sentence, *, listed: bool) -> bool:
    """The same sentence but for one number, or for the one thing that it chooses.

    Only a number counts in what is listed under a heading, which may be a list of options or of bans.
    """
    start = _alike(one.words, other.words)
    end = _alike(one.words[start:][::-1], other.words[start:][::-1])
    was, now = (sentence.words[start : len(sentence.words) - end] for sentence in (one, other))
    before, after = one.words[:start], one.words[len(one.words) - end :]
    if not _keys([*before, *after]) or len(was) != 1 or len(now) != 1 or was[0].stance != now[0].stance:
        return False
    if was[0].clause in one.conditions or was[0].role == "limit":
        return False  # The two hold in different cases.
    if was[0].kind == now[0].kind == "number":
        return not _is_subject(was[0], before, after)
    return not listed and all(_is_sole_choice(word, before, after) for word in (*was, *now))


def _is_subject(number: Word, before: Sequence[Word], after: Sequence[Word]) -> bool:
    """As in "step 2 is optional" and "404 means missing", but not in "4 spaces"."""
    if number.role or not after:
        return False
    return after[0].role == "place" or (not before and len(after) > 1)


def _alike(one: Sequence[Word], other: Sequence[Word]) -> int:
    """How many words the two begin with in common."""
    pairs = zip(one, other, strict=False)
    return len(list(takewhile(lambda pair: (pair[0].key, pair[0].stance) == (pair[1].key, pair[1].stance), pairs)))


def _is_sole_choice(word: Word, before: Sequence[Word], after: Sequence[Word]) -> bool:
    """Two bans can both hold, and so can two uses of one means ("use tabs in Go", "use tabs in C")."""
    if word.stance != "affirmed" or not word.opens_phrase or any(each.role == "means" for each in before):
        return False
    if word.role == "means":
        # It must be the whole phrase: "use short names" and "use clear names" only describe.
        return not after or after[0].opens_phrase or is_cjk(after[0].key)
    return word.role == "place" and word.kind == "name" and not after


def _gives_up_choice(chooser: Claim, changer: Claim) -> bool:
    """One gives up, for the same part of the project, what the other chooses."""
    for change in changer.sentences:
        given_up = set(change.keys("given up")) - _affirmed(changer)
        if not given_up:
            continue
        clauses = change.conditions | {word.clause for word in change.words if word.stance == "given up"}
        rest = [word for word in change.words if word.clause in clauses and word.stance != "given up"]
        successor = _successor(rest, change)
        # One that knows of the successor already tells how the two stand.
        if successor and successor <= _affirmed(chooser):
            continue
        part = _keys(rest) - successor
        if any(
            _chooses(each, given_up) and _same_part(_keys(each.words) - given_up, part) for each in chooser.sentences
        ):
            return True
    return False


def _keys(words: Iterable[Word]) -> set[str]:
    return {word.key for word in words}.difference(read(_NO_PART).sentences[0].keys())


def _successor(words: Sequence[Word], change: Sentence) -> set[str]:
    """The first phrase that names a choice: "to bun", "use bun"."""
    linked = [word for word in words if word.role in ("means", "place") and word.clause not in change.conditions]
    return _keys([*linked[:1], *takewhile(lambda word: not word.opens_phrase, linked[1:])])


def _chooses(sentence: Sentence, keys: set[str]) -> bool:
    """Whether it names these as its means or place, or as an item of a list, and does not merely mention them."""
    clauses = [word.clause for word in sentence.words]
    return keys <= set(sentence.keys("affirmed")) and any(
        (word.role == "means" and word.opens_phrase)
        or (word.role in ("means", "place") and word.kind != "plain")
        or clauses.count(word.clause) == 1
        for word in sentence.words
        if word.key in keys and word.clause not in sentence.conditions
    )


def _same_part(chosen_for: set[str], given_up_for: set[str]) -> bool:
    """A change that names no part holds everywhere. One that does is an exception to a rule that names none."""
    return given_up_for <= chosen_for or (bool(chosen_for) and chosen_for <= given_up_for)
