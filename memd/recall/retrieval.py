"""Finding and ranking the memories that match a text, across the roots of a request."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from memd.core.stored import Stored
from memd.recall.pure import ranking
from memd.store.index import Index
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import confidence_of, priority_of, state_of
from memd.text.bm25 import ONE_OCCURRENCE, Corpus, query_weights
from memd.text.vocabulary import enriched_terms

Cosines = Callable[[Root, Sequence[int]], dict[int, float]]
"""How near a query's meaning is to these rows of a root, and to the nearest others."""

_LONGEST_SUCCESSION = 32


@dataclass(frozen=True, slots=True)
class Hit:
    root: Root
    stored: Stored
    score: ranking.Score = ranking.CERTAIN


@dataclass(frozen=True, slots=True)
class Query:
    parts: Sequence[str]
    """Scored apart; the best counts."""
    limit: int
    cosines: Cosines | None = None
    semantic_weight: float = ranking.SEMANTIC_WEIGHT_GATED
    include: Sequence[str] = ()


def corpus_of(indexes: Sequence[Index], terms: Sequence[str]) -> Corpus:
    size = length = 0
    frequencies: Counter[str] = Counter()
    for index in indexes:
        memories, held = index.totals()
        if memories:
            size, length = size + memories, length + held
            frequencies.update(index.frequencies(terms))
    return Corpus(size, length / size if length else 20 * ONE_OCCURRENCE, frequencies)


def size_of(roots: Sequence[Root]) -> int:
    return sum(root.index.totals()[0] for root in roots)


def ranked(store: Store, roots: Sequence[Root], query: Query) -> list[Hit]:
    """Best first. A superseded memory's match goes to its replacement, so the old wording finds the new rule."""
    parts = [dict.fromkeys(enriched_terms(part)) for part in query.parts]
    corpus = corpus_of([root.index for root in roots], list({term for part in parts for term in part}))
    weights = [query_weights(part, corpus) for part in parts]
    now = store.clock.now()
    hits: dict[tuple[str, str], Hit] = {}
    for root in roots:
        for stored, lexical, cosine in _matches(root, query, weights, corpus):
            wanted = stored.archived or "superseded" in query.include
            for found in filter(None, (stored if wanted else None, current_version(root, stored))):
                score = ranking.score(lexical, cosine, query.semantic_weight, _boosts(root, found, stored, now))
                key = (root.scope, found.file)
                hidden = state_of(root, found) == "archived" and "archived" not in query.include
                if score.match and not hidden and (key not in hits or hits[key].score.strength < score.strength):
                    hits[key] = Hit(root, found, score)
    return sorted(hits.values(), key=lambda hit: (-hit.score.strength, hit.stored.file))


def current_version(root: Root, stored: Stored) -> Stored | None:
    """The live memory at the end of this one's line of replacements."""
    for _ in range(_LONGEST_SUCCESSION):
        if not stored.superseded_by or not (successors := root.index.named(stored.superseded_by)):
            break
        stored = successors[0]
    return None if stored.retired else stored


def _matches(
    root: Root, query: Query, weights: list[dict[str, float]], corpus: Corpus
) -> list[tuple[Stored, float, float | None]]:
    """The best few by match alone, so that only those are loaded."""
    lexical = root.index.match(weights, corpus, archived="archived" in query.include)
    rows = lexical.best(2 * query.limit if query.cosines else query.limit)
    cosines = query.cosines(root, rows) if query.cosines else {}

    def match(row: int) -> float:
        return ranking.score(lexical.of(row), cosines.get(row), query.semantic_weight, {}).match

    if cosines:
        rows = sorted({*rows, *cosines}, key=match, reverse=True)[: query.limit]
    return [(stored, lexical.of(row), cosines.get(row)) for row, stored in root.index.at(rows[: query.limit]).items()]


def _boosts(root: Root, stored: Stored, matched: Stored, now: datetime) -> dict[str, float]:
    usage = root.journal.usage(stored.memory.id)
    return ranking.boosts(
        has_cues=bool(matched.memory.cues or root.journal.usage(matched.memory.id).cues),
        priority=priority_of(root, stored),
        confidence=confidence_of(root, stored),
        usage=usage,
        idle_days=(now - max(stored.changed, usage.last_used or stored.changed)).total_seconds() / 86400,
        scope=root.scope,
    )
