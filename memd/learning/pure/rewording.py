"""Whether two short texts give the same instruction in other words."""

import re
from collections.abc import Iterable, Iterator

from memd.learning.pure.phrasing import form
from memd.learning.pure.voice import clauses
from memd.text.terms import is_cjk, terms

_NEGATION = form("NEGATION")
_CONTRAST = form("CONTRAST")
_PART_END = re.compile(r"[.。!！]\s|[。\n]|\sand\s|并且|而且")
_MOST = 0.6
# One term is a topic, and no instruction.
_FEWEST_TERMS = 2


def is_said_again(first: str, second: str) -> bool:
    enough = min(len(_telling(first)), len(_telling(second))) >= _FEWEST_TERMS
    return enough and min(_share(first, second), _share(second, first)) >= _MOST and not _opposed(first, second)


def is_reworded_in(stated: str, memory: str, siblings: Iterable[str]) -> bool:
    """Whether an agent's memory holds the statement, and is not rather its wording of another from the same turn."""
    numbers = {term for term in terms(stated) if any(map(str.isdigit, term))}
    if not numbers <= _telling(memory) or _opposed(stated, memory):
        return False
    if any(_share(part, memory) < _MOST for part in _parts(stated)):
        return False
    share = _share(stated, memory)
    return share == 1 or all(_share(other, memory) < share for other in siblings if other != stated)


def _telling(text: str) -> set[str]:
    """Chinese pairs of characters often straddle two words, so that rewording breaks them."""
    return {term for term in terms(_NEGATION.sub(" ", text)) if not is_cjk(term) or len(term) == 1}


def _share(text: str, other: str) -> float:
    own = _telling(text)
    return len(own & _telling(other)) / len(own) if own else 1.0


def _parts(text: str) -> Iterator[str]:
    for piece in _PART_END.split(text):
        yield from (piece[start:end] for start, end in clauses(piece))


def _opposed(first: str, second: str) -> bool:
    (affirmed, denied), (other_affirmed, other_denied) = _stances(first), _stances(second)
    return bool(affirmed & other_denied or denied & other_affirmed)


def _stances(text: str) -> tuple[set[str], set[str]]:
    """The terms that the text only affirms, and those that it only denies."""
    affirmed, denied = set(), set()
    for part in _parts(text):
        chosen, *rest = _NEGATION.split(_CONTRAST.split(part)[0])
        if rest:
            denied |= _telling(" ".join(rest))
        else:
            affirmed |= _telling(chosen)
    return affirmed - denied, denied - affirmed
