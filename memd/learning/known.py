"""What the model is told that memd has already, so that it can tell a repeat or a change of mind from a new rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from memd.core.memory import Memory
from memd.recall.retrieval import Query, ranked
from memd.store.root import Root, RootLocation
from memd.store.store import Store
from memd.text.tokens import count_tokens, cut
from memd.text.vocabulary import enriched_terms

KNOWN_TOKENS = 700
_MEMORY_TOKENS = 50
_CANDIDATES = 40
_PROMPT_CHARS = 1000


@dataclass(frozen=True, slots=True)
class Known:
    location: RootLocation
    memory: Memory
    state: Literal["saved", "waiting", "rejected"]

    @property
    def shown(self) -> str:
        return cut(" ".join(self.memory.text.split()), _MEMORY_TOKENS)


def known_near(store: Store, root: Root, prompts: Sequence[str]) -> dict[str, Known]:
    """The nearest first. The newest fill what room is left, as a repeat may share no word with its rule."""
    prompts = [prompt[:_PROMPT_CHARS] for prompt in prompts]
    with store.roots.borrow(store.roots.locate(None, "global")) as everywhere:
        roots = list(dict.fromkeys([root, everywhere]))
        hits = [(hit.root, hit.stored) for hit in ranked(store, roots, Query(prompts, _CANDIDATES))]
        hits += [(each, stored) for each in roots for stored in each.index.page(each.selecting(None), _CANDIDATES)]
        saved = [Known(holder.location, stored.memory, "saved") for holder, stored in hits]
        unsaved = [Known(each.location, item.memory, "waiting") for each in roots for item in each.queue.unsaved()]
        unsaved += [
            Known(each.location, Memory("", text), "rejected")
            for each in roots
            for text in each.decisions.value.rejected
        ]
    said = {term for prompt in prompts for term in enriched_terms(prompt)}
    unsaved.sort(key=lambda each: len(said.intersection(enriched_terms(each.shown))))
    chosen, room = [], KNOWN_TOKENS
    for each in dict.fromkeys(filter(None, (one for pair in zip_longest(saved, unsaved[::-1]) for one in pair))):
        if (room := room - count_tokens(each.shown) - 2) < 0:
            break
        chosen.append(each)
    return {str(number): each for number, each in enumerate(chosen, 1)}
