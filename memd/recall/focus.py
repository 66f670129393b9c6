"""A second look at the best matches for a prompt, and how well any memory fits a conversation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from memd.recall.pure import ranking
from memd.recall.retrieval import Hit, corpus_of
from memd.store.root import Root
from memd.text.bm25 import memory_terms, query_weights
from memd.text.vocabulary import enriched_terms, prior_weight

# No cue lifts a weaker match over the threshold.
_LEAST_STRENGTH = 0.5
_MOST_CUES = 20


def by_best_cue(roots: Sequence[Root], prompt: str, hits: Sequence[Hit]) -> list[Hit]:
    """Weighed by how much of its best cue the prompt says, best first."""
    near = (hit for hit in hits if hit.score.strength >= _LEAST_STRENGTH and hit.score.lexical)
    cued = {id(hit): cues for hit in near if (cues := _cues_of(hit))}
    if not cued:
        return list(hits)
    said = {*enriched_terms(prompt)}
    corpus = corpus_of(
        [root.index for root in roots], list({term for own in cued.values() for cue in own for term in cue})
    )

    def mass(terms: frozenset[str]) -> float:
        return sum(corpus.idf(term) * prior_weight(term, corpus.size) for term in terms)

    def weighed(hit: Hit) -> Hit:
        weight = ranking.cue_match(max(mass(cue & said) / mass(cue) for cue in cued[id(hit)]))
        return replace(hit, score=replace(hit.score, weights=hit.score.weights | {"best_cue": weight}))

    return sorted((weighed(hit) if id(hit) in cued else hit for hit in hits), key=lambda hit: -hit.score.strength)


def fits(roots: Sequence[Root], requests: Sequence[str], hits: Sequence[Hit]) -> list[float]:
    """For each hit, roughly its best match with these prompts, in units of the threshold. The last counts most."""
    said = [dict.fromkeys(enriched_terms(request)) for request in requests]
    corpus = corpus_of([root.index for root in roots], list({term for terms in said for term in terms}))
    weights = [query_weights(terms, corpus) for terms in reversed(said)]
    held = (memory_terms(hit.root.journal.with_cues(hit.stored.memory)) for hit in hits)
    return [ranking.fit([sum(each.get(term, 0) for term in terms) for each in weights]) for terms in held]


@lru_cache(maxsize=4096)
def _cue_terms(cue: str) -> frozenset[str]:
    return frozenset(enriched_terms(cue))


def _cues_of(hit: Hit) -> list[frozenset[str]]:
    return list(filter(None, map(_cue_terms, hit.root.journal.with_cues(hit.stored.memory).cues[-_MOST_CUES:])))
