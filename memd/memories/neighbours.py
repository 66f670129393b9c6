"""What a root already holds that is the same as, or near to, a new memory."""

from dataclasses import dataclass
from operator import attrgetter

from memd.core.memory import Memory
from memd.core.stored import Pending, Stored
from memd.recall.retrieval import corpus_of
from memd.store.root import Root
from memd.text import memory_text
from memd.text.bm25 import memory_terms, query_weights
from memd.text.relations import Relation, relate_memories, says_the_same
from memd.text.vocabulary import prior_weight

_READ = 12
_COMPARED = 5
_TERMS = 200
_LEAST_SIMILARITY = 0.08
_REJECTIONS_KEPT = 500


@dataclass(frozen=True, slots=True)
class Neighbour:
    stored: Stored
    similarity: float
    relation: Relation
    """Of the new memory to this one."""


def nearest(root: Root, draft: Memory) -> list[Neighbour]:
    own = list(memory_terms(draft))[:_TERMS]
    corpus = corpus_of([root.index], own)
    rows = root.index.match([query_weights(own, corpus)], corpus).best(_READ)
    others = {
        stored: list(memory_terms(stored.memory))[:_TERMS]
        for stored in root.index.at(rows).values()
        if not stored.retired and stored.memory.id not in (draft.id, *draft.supersedes)
    }
    corpus = corpus_of([root.index], list({*own}.union(*others.values())))

    def weight(term: str) -> float:
        return corpus.idf(term) * prior_weight(term, corpus.size)

    scored = [(memory_text.similarity({*own}, {*theirs}, weight), stored) for stored, theirs in others.items()]
    return [
        Neighbour(stored, score, _relation(root, stored.memory, draft))
        for score, stored in sorted(scored, key=lambda pair: -pair[0])[:_COMPARED]
        if score >= _LEAST_SIMILARITY
    ]


def _relation(root: Root, held: Memory, draft: Memory) -> Relation:
    rule = root.linked.get(held.id)
    is_repeat = rule and rule.said_alone and not draft.branch and says_the_same_text(rule.said_alone, draft.text)
    return "restates" if is_repeat else relate_memories(held, draft)


def exact_duplicate(root: Root, draft: Memory) -> Stored | None:
    wanted = memory_text.fingerprint(draft)
    for indexed in root.index.repeated(wanted):
        stored = root.find(indexed.memory.id)
        live = stored and not stored.retired and stored.memory.id not in draft.supersedes
        if stored and live and memory_text.fingerprint(stored.memory) == wanted:
            return stored
    return None


def waiting_duplicate(root: Root, draft: Memory) -> Pending | None:
    terms = attrgetter("guard", "priority", "supersedes", "branch")
    alike = (name for name, text in root.queue.texts().items() if says_the_same_text(text, draft.text))
    for item in map(root.queue.get, alike):
        if item and item.action == "save" and terms(item.memory) == terms(draft):
            return item
    return None


def was_rejected(root: Root, draft: Memory) -> bool:
    return any(says_the_same_text(text, draft.text) for text in root.decisions.value.rejected)


def remember_rejection(root: Root, memory: Memory) -> None:
    with root.decisions.changing() as decisions:
        decisions.rejected = [*decisions.rejected, memory.text][-_REJECTIONS_KEPT:]


def says_the_same_text(old: str, new: str) -> bool:
    return old == new or says_the_same(old, new)
