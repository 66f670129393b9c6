"""BM25: what a memory's terms are, and what a match on them is worth."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from memd.core.memory import Memory
from memd.text.vocabulary import enriched_terms, prior_weight

K1 = 0.85
B = 0.55
# Term counts are in tenths, so that fields can weigh less than one.
ONE_OCCURRENCE = 10
# In a new store every term is in a large share of the memories, and idf collapses.
LEAST_STORE_SIZE = 45


@dataclass(frozen=True, slots=True)
class Corpus:
    """Statistics over all the roots of one request, so that their scores can be compared."""

    size: int
    mean_length: float
    frequencies: Mapping[str, int]

    def idf(self, term: str) -> float:
        """Damped as the store grows, since chance matches grow with it and one gate must fit all sizes."""
        size = max(self.size, LEAST_STORE_SIZE)
        return _idf(size, self.frequencies.get(term, 0)) * math.sqrt(_idf(LEAST_STORE_SIZE, 1) / _idf(size, 1))


def _idf(size: int, holders: int) -> float:
    return math.log(1 + (size - holders + 0.5) / (holders + 0.5))


def memory_terms(memory: Memory) -> Counter[str]:
    """Cues, title and tags say what a memory is about. Its text also holds words in passing."""
    counts: Counter[str] = Counter()
    for weight, texts in (
        (7, (memory.text, memory.summary)),
        (10, (memory.title, *memory.tags, *memory.cues)),
        (6, (*memory.paths, *memory.commands)),
    ):
        if any(texts):
            for term in enriched_terms("\n".join(texts)):
                counts[term] = counts.get(term, 0) + weight
    return counts


def query_weights(query: Iterable[str], corpus: Corpus) -> dict[str, float]:
    """Weights whose BM25 sum is absolute: it does not depend on the best hit, and little on the query's length.

    Dividing by the whole mass would starve long prompts, and by none would let them match everything.
    """
    weights = {term: corpus.idf(term) * prior_weight(term, corpus.size) for term in query}
    mass = (sum(weights.values()) + 5) ** 0.4
    return {term: weight / mass for term, weight in weights.items()}
