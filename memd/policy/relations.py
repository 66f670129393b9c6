"""How a new memory stands to an old one.

Both "restates" and "replaces" put a memory out of sight, so they need plain evidence; doubt gives "conflicts".
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from memd.policy.claims import Claim, Word, read
from memd.policy.restatement import restates
from memd.policy.terms import terms

Relation = Literal["restates", "conflicts", "distinct"]

# Longer texts hold several statements, and no single relation describes them.
LONGEST_STATEMENT = 400
# In weighted words. Chinese fits a paragraph into that length, and two paragraphs share many words by chance.
_PARAGRAPH = 30
_WHOLE_PROJECT = frozenset(terms("project repo repository codebase team 项目 仓库 团队"))


def says_the_same(old: str, new: str) -> bool:
    return old.strip() == new.strip() if max(len(old), len(new)) > LONGEST_STATEMENT else restates(old, new)


def covers(old: str, new: str) -> bool:
    """Whether the old text has every word of the new one, and does not disagree with it."""
    return set(terms(new)) <= set(terms(old)) and relate(old, new) in ("restates", "distinct")


def relate(old: str, new: str) -> Relation:
    if says_the_same(old, new):
        return "restates"
    if max(len(old), len(new)) > LONGEST_STATEMENT:
        return "distinct"
    before, after = read(old), read(new)
    if _moves_the_project_off(before, after):
        return "conflicts"
    if not before.words or not after.words or _about_different_things(before, after):
        return "distinct"
    if _retires(before, after):
        return "conflicts"
    return "conflicts" if _disagree(before, after) else "distinct"


def _weight(words: Sequence[Word]) -> float:
    return sum(word.weight for word in words)


def _share(words: Sequence[Word], other: Claim) -> float:
    """How much of these words the other statement has."""
    return 1 - _weight(other.lacks(words)) / _weight(words) if words else 0.0


def _keys(words: Sequence[Word]) -> set[str]:
    return {word.key for word in words}


def _about_different_things(old: Claim, new: Claim) -> bool:
    if old.scopes - new.scopes and new.scopes - old.scopes:
        return True
    only_old, only_new = new.lacks(old.subject), old.lacks(new.subject)
    if not only_old or not only_new:
        return False
    # Subjects also differ when they are only reworded. Two things are told apart by rival words in the same place.
    if all(any(word.kind != "plain" for word in words) for words in (only_old, only_new)):
        return True
    if _surroundings(only_old, old) & _surroundings(only_new, new):
        return True
    if _given_up(old, new):
        return False
    if only_old[0] == old.subject[0] and only_new[0] == new.subject[0] and old.subject[-1].key == new.subject[-1].key:
        return True
    return max(_share(old.subject, new), _share(new.subject, old)) < 0.5


def _surroundings(words: Sequence[Word], claim: Claim) -> set[tuple[str, str]]:
    wanted = set(words)
    pairs = list(pairwise(claim.words))
    return {("before", right.key) for left, right in pairs if left in wanted} | {
        ("after", left.key) for left, right in pairs if right in wanted
    }


def _rejected(claim: Claim) -> list[Word]:
    """Beside news of a change, "don't use X" gives X up as well."""
    return claim.having("abandoned") or (claim.having("denied") if claim.announces_change and not claim.unsure else [])


def _given_up(old: Claim, new: Claim) -> list[Word]:
    """The old statement's words that the new one abandons."""
    abandoned = _keys(_rejected(new)) - _keys(new.having("affirmed")) - _keys(old.having("denied"))
    return [word for word in old.having("affirmed") if word.key in abandoned]


def _moves_the_project_off(old: Claim, new: Claim) -> bool:
    """ "We moved from X to Y" names no part of the project, so it retires a statement whose point is to use X."""
    abandoned = new.having("abandoned")
    if len(abandoned) != 1 or new.unsure or old.unsure or new.scopes or old.scopes or old.having("abandoned"):
        return False
    [tool] = abandoned
    rest = [
        word for word in new.words if word.clause <= tool.clause and word != tool and word.key not in _WHOLE_PROJECT
    ]
    if len(rest) != 1 or rest[0].in_subject or not old.lacks(rest) or tool.key in _keys(new.having("affirmed")):
        return False
    opening = [word for word in old.words if word.clause == 0]
    if not any(word.key == tool.key and word.chosen and word.stance == "affirmed" for word in opening):
        return False
    # A path, a number or a longer statement says something that outlives the tool.
    purpose = [word for word in opening if word.key != tool.key]
    return all(word.key.isalpha() for word in purpose) and _weight(purpose) <= 3


def _retires(old: Claim, new: Claim) -> bool:
    if new.unsure or old.unsure or old.having("abandoned") or new.scopes - old.scopes:
        return False
    # A subject that the old claim lacks may be another part of the project.
    if old.lacks(new.subject):
        return False
    # A name in the old subject marks a part of its own; an acronym such as ORM only says what the choice is for.
    if any(word.kind != "plain" and not word.acronym for word in new.lacks(old.subject)) or _says_more(old, new):
        return False
    return _abandons_its_choice(old, new) or (not _given_up(old, new) and _sets_its_value(old, new))


def _says_more(old: Claim, new: Claim) -> bool:
    """Whether a further clause of the old statement would be lost with it."""
    clauses: dict[int, list[Word]] = {}
    for word in old.having("affirmed"):
        if word.clause not in old.reasons:
            clauses.setdefault(word.clause, []).append(word)
    return len(clauses) > 1 and any(_share(words, new) < 0.5 for words in clauses.values())


def _abandons_its_choice(old: Claim, new: Claim) -> bool:
    given_up = [word for word in _given_up(old, new) if not word.in_subject and word.clause not in old.reasons]
    abandoned = _rejected(new)
    if not given_up or any(word.kind != "plain" for word in old.lacks(abandoned)):
        return False
    # "No longer use pnpm workspaces" gives up less than pnpm.
    if old.lacks(abandoned[-1:]) or (_share(abandoned, old) < 0.5 and all(word.kind == "plain" for word in given_up)):
        return False
    adopted = [word for word in new.having("affirmed") if not word.in_subject and word.clause not in new.reasons]
    if adopted and not old.lacks(adopted) and not _keys(adopted) & _keys(old.having("denied")):
        return False
    stated = [word for word in old.having("affirmed") if word.clause not in old.reasons]
    rest = new.lacks([word for word in stated if not word.in_subject])
    if any(word.kind != "plain" for word in rest):
        return False
    chosen = any(word.chosen for word in given_up)
    if _weight(rest) > (3 if chosen else 1):
        return False
    if old.scopes == new.scopes and (_share(old.subject, new) >= 0.5 or _share(stated, new) >= 0.6):
        return True
    # "We moved from X to Y" names no subject, so it holds wherever X was the choice, short of a named part.
    if not chosen or old.scopes or new.subject:
        return False
    return _weight(old.subject) <= 2 if new.retires_outright else not old.subject and _weight(old.lacks(adopted)) <= 2


def _sets_its_value(old: Claim, new: Claim) -> bool:
    """ "The port is now 81": nothing is named as abandoned, so all but the value must match."""
    if not new.sets_value or not old.subject or new.lacks(old.subject) or old.scopes != new.scopes:
        return False
    was, now = new.lacks(old.having("affirmed")), old.lacks(new.having("affirmed"))
    if not was or not now or _weight(was) > 2 or _weight(now) > 3 or _share(old.words, new) < 0.4:
        return False
    kinds = {word.kind for word in was}
    if "plain" not in kinds and kinds == {word.kind for word in now}:
        return True
    return new.names_choice and _weight(was) <= 1 and was[0].chosen and any(word.chosen for word in now)


def _disagree(old: Claim, new: Claim) -> bool:
    old_share, new_share = _share(old.words, new), _share(new.words, old)
    if min(_weight(old.words), _weight(new.words)) > _PARAGRAPH and min(old_share, new_share) < 0.75:
        return False
    given_up = _given_up(old, new)
    if any(word.kind != "plain" or word.chosen for word in given_up) and old_share >= 0.2:
        return True
    if (given_up and old_share >= 0.4) or _opposed(old, new) or _opposed(new, old):
        return True
    was, now = new.lacks(_stated(old)), old.lacks(_stated(new))
    if not was or not now:
        return False
    same_subject = any(
        _weight(one.subject) >= 1 and _share(one.subject, other) >= 0.75 for one, other in ((old, new), (new, old))
    )
    if new.announces_change:
        return old_share >= 0.4 or (same_subject and old_share >= 0.2)
    if _numbered_series(was, now) or min(old_share, new_share) < 0.25:
        return False
    rival_kinds = {word.kind for word in was} & {word.kind for word in now}
    if rival_kinds - {"plain"}:
        return max(old_share, new_share) >= (0.33 if same_subject or "number" in rival_kinds else 0.5)
    if _same_values(old, new):
        return False
    # With no name or number to compare, only a small swap in a matching frame is a change of value.
    return min(old_share, new_share) >= (0.4 if same_subject else 0.5) and max(_weight(was), _weight(now)) <= 3


def _stated(claim: Claim) -> list[Word]:
    """What it affirms, and its limits ("no more than 5"); or, if it only forbids, what it forbids."""
    denied = claim.having("denied")
    if all(word.in_subject for word in claim.having("affirmed")):
        return claim.having("affirmed") + denied
    return claim.having("affirmed") + [word for word in denied if word.kind == "number"]


def _same_values(old: Claim, new: Claim) -> bool:
    values = [word for word in old.having("affirmed") if word.kind != "plain" and not word.in_subject]
    return bool(values) and not new.lacks(values)


def _opposed(affirming: Claim, denying: Claim) -> bool:
    denied = denying.having("denied")
    claimed = (
        _keys(affirming.having("affirmed")) - _keys(affirming.having("denied")) - _keys(denying.having("affirmed"))
    )
    clash = [word for word in denied if word.key in claimed]
    return bool(clash) and _weight(clash) > 0.6 * _weight(denied) and _share(affirming.words, denying) >= 0.5


def _numbered_series(was: Sequence[Word], now: Sequence[Word]) -> bool:
    def patterns(words: Sequence[Word]) -> set[str]:
        return {re.sub(r"\d+", "0", word.key) for word in words if word.kind == "name"}

    return len(was) > 1 and bool(patterns(was) & patterns(now))
