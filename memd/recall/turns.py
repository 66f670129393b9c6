"""Searching captured turns."""

from memd.api.memories import FoundTurn
from memd.recall.retrieval import corpus_of
from memd.store.root import Root
from memd.store.turn_index import turn_index
from memd.text.bm25 import query_weights
from memd.text.secrets import mask
from memd.text.vocabulary import enriched_terms


def search_turns(root: Root, query: str, limit: int) -> list[FoundTurn]:
    terms = list(dict.fromkeys(enriched_terms(query)))
    with turn_index(root.turn_index_path, root.captures) as index:
        corpus = corpus_of([index], terms)
        matches = index.match([query_weights(terms, corpus)], corpus)
        return [
            FoundTurn(
                at=stored.changed,
                prompt=mask(stored.memory.title),
                answer=mask(stored.memory.text),
                path=str(root.captures.path(stored.file.partition("#")[0])),
                score=round(matches.of(row), 4),
            )
            for row, stored in index.at(matches.best(limit)).items()
        ]
