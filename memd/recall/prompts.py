"""Recall for a prompt, and `search`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from memd.api.memories import Candidate, Found, Recalled, RecallParams, SearchParams, Verdict
from memd.core import limits
from memd.core.conversation import Conversation
from memd.core.memory import Memory
from memd.recall.context import RecallContext
from memd.recall.focus import by_best_cue
from memd.recall.injection import digest_of, digests, fit, key_of, record_use
from memd.recall.personal_cues import note_request
from memd.recall.pure import ranking
from memd.recall.retrieval import Cosines, Hit, Query, ranked, size_of
from memd.recall.semantic import Semantic
from memd.recall.turns import search_turns
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import confidence_of, conflicts_of, state_of, view
from memd.text import frames
from memd.text.private_text import without_private
from memd.text.prompts import is_acknowledgement, own_words
from memd.text.queries import prompt_parts
from memd.text.tokens import count_tokens
from memd.text.triggers import Trigger
from memd.text.vocabulary import enriched_terms

# More are loaded than are wanted: their standing reorders them, and some are expired or for another branch.
_SPARE_CANDIDATES = 15
_DEFAULTS = RecallParams(query="")


@dataclass
class GatedHits:
    """Candidates, best first, each with what has become of it so far."""

    hits: list[Hit] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    semantic: bool = False
    triggers: dict[str, Trigger] = field(default_factory=dict)
    """By key, what of an action named each."""

    def passed(self) -> list[Hit]:
        return [hit for hit, verdict in zip(self.hits, self.verdicts, strict=True) if verdict == "passed"]

    def is_by_command(self, hit: Hit) -> bool:
        return key_of(hit) in self.triggers and self.triggers[key_of(hit)].is_command

    def add_after(self, hit: Hit, other: Hit) -> None:
        known = [key_of(each) for each in self.hits]
        if key_of(other) not in map(key_of, self.passed()):
            if key_of(other) in known:
                at = known.index(key_of(other))
                del self.hits[at], self.verdicts[at]
            at = self.hits.index(hit) + 1
            self.hits.insert(at, other)
            self.verdicts.insert(at, "passed")


def search(store: Store, semantic: Semantic, params: SearchParams) -> Found:
    with store.roots.reading(params.cwd, params.scope) as roots:
        parts = prompt_parts(params.query)
        wanted = limits.RESULTS if params.min_confidence else params.limit + _SPARE_CANDIDATES
        query = Query(parts, wanted, None, ranking.SEMANTIC_WEIGHT_RANKED, params.include)
        is_listing = not params.query.strip()
        cosines = embedded(store, semantic, roots, query) if params.semantic and not is_listing else None
        found = _newest(roots, wanted) if is_listing else ranked(store, roots, replace(query, cosines=cosines))
        sure = (hit for hit in found if confidence_of(hit.root, hit.stored) >= params.min_confidence)
        hits = list(islice(sure, params.limit))
        note_request(store, hits, params.query, params.session, params.cwd, searched=True)
        memories = [view(hit.root, hit.stored, params.detail, None if is_listing else hit.score.value) for hit in hits]
        turns = [
            turn
            for root in roots
            if "conversations" in params.include
            for turn in search_turns(root, parts[0], params.limit)
        ]
        turns = sorted(turns, key=lambda turn: -turn.score)[: params.limit]
        return Found(memories=memories, turns=turns, semantic=cosines is not None)


def _newest(roots: Sequence[Root], limit: int) -> list[Hit]:
    hits = [Hit(root, stored) for root in roots for stored in root.index.page(root.selecting(None), limit)]
    return sorted(hits, key=lambda hit: hit.stored.changed, reverse=True)


def query_for(store: Store, prompt: str, limit: int | None = None) -> Query | None:
    """None for a prompt that asks for nothing, such as "ok"."""
    if is_acknowledgement(request := own_words(prompt)):
        return None
    return Query(prompt_parts(without_private(request)), (limit or store.settings().recall.limit) + _SPARE_CANDIDATES)


def relevant(context: RecallContext, query: Query | None) -> GatedHits:
    if not query:
        return GatedHits()
    query = replace(query, limit=query.limit + min(len(context.loaded), 2 * _SPARE_CANDIDATES))
    found = [hit for hit in ranked(context.store, context.roots, query) if not _only_by_example(context, hit, query)]
    hits = by_best_cue(context.roots, query.parts[0], found)
    return with_conflicts(context, GatedHits(hits, judge(context, hits), query.cosines is not None))


def _only_by_example(context: RecallContext, hit: Hit, query: Query) -> bool:
    """A rule for other files needs a word of its own in the prompt. Its examples may be about anything."""
    if not (rule := hit.root.linked.get(hit.stored.memory.id)) or context.is_in_scope(rule):
        return False
    from memd.sources.pure.blocks import blocks

    memory = hit.root.journal.with_cues(hit.stored.memory)
    prose = " ".join([*(block.text for block in blocks(memory.text) if block.kind != "code"), *memory.cues])
    return {*enriched_terms(prose)}.isdisjoint(enriched_terms(" ".join(query.parts)))


def with_conflicts(context: RecallContext, gated: GatedHits) -> GatedHits:
    """One side of an open conflict is never shown without the other, and a project's rule stands for a global one."""
    for hit in gated.passed():
        if overriding := context.overriding(hit):
            gated.verdicts[gated.hits.index(hit)] = "overridden"
            if context.suits(overriding.stored.memory):
                gated.add_after(hit, overriding)
    for hit in gated.passed():
        for name in conflicts_of(hit.root, hit.stored.memory.id):
            other = replace(hit, stored=hit.root.index.named(name)[0])
            if context.suits(other.stored.memory):
                gated.add_after(hit, other)
    return gated


def judge(context: RecallContext, hits: Sequence[Hit]) -> list[Verdict]:
    settings = context.store.settings().recall
    verdicts: list[Verdict] = [_why_unsuited(context, hit.stored.memory) for hit in hits]
    eligible = [at for at, hit in enumerate(hits) if context.suits(hit.stored.memory)]
    for at in list(eligible):
        hit = hits[at]
        if state_of(hit.root, hit.stored) == "dormant" and not ranking.revives(hit.score, settings.min_score):
            verdicts[at] = "dormant"
            eligible.remove(at)
    # A scope with a reserve is not measured against the other's best, or the reserve would stay empty.
    apart = settings.reserve_global or settings.reserve_project
    for scopes in (["project"], ["global"]) if apart else (["project", "global"],):
        group = [at for at in eligible if hits[at].root.scope in scopes]
        judged = ranking.apply_threshold([hits[at].score for at in group], settings.min_score, size_of(context.roots))
        for at, verdict in zip(group, judged, strict=True):
            verdicts[at] = verdict
    return verdicts


def _why_unsuited(context: RecallContext, memory: Memory) -> Verdict:
    if context.holds_here(memory):
        return "loaded_by_host"
    return "expired" if context.has_expired(memory) else "other_branch"


def deliver(
    store: Store,
    gated: GatedHits,
    conversation: Conversation | None,
    params: RecallParams = _DEFAULTS,
    room: int = limits.INJECTION_BYTES,
    heading: str = frames.FOR_REQUEST,
) -> Recalled:
    """Fit what passed, and the conversation has not seen yet, into the budget, and note it as seen."""
    settings = store.settings().recall
    seen = conversation.in_block | conversation.shown if conversation else {}
    unseen = [hit for hit in gated.passed() if key_of(hit) not in seen or seen[key_of(hit)] != digest_of(hit)]
    limit = settings.limit if params.limit is None else params.limit
    budget = settings.budget if params.budget is None else params.budget
    shown, packed = fit(store, unseen, heading, limit, budget, params.detail, room)
    if conversation:
        conversation.shown |= digests(shown)
        record_use(store, shown, "shown", conversation.session)
        unused = conversation.in_block.keys() - {*conversation.matched, *map(key_of, shown)}
        matched = [hit for hit in gated.passed() if key_of(hit) in unused]
        conversation.matched += map(key_of, matched)
        record_use(store, matched, "matched", conversation.session)
    candidates = []
    for hit, verdict in zip(gated.hits, gated.verdicts, strict=True) if params.explain else ():
        if verdict == "passed" and hit not in shown:
            verdict = "no_room" if hit in unseen else "already_shown"
        candidates.append(candidate(hit, verdict, gated.triggers.get(key_of(hit))))
    return Recalled(
        memories=[view(hit.root, hit.stored, params.detail, hit.score.value) for hit in shown],
        context=packed.text,
        tokens=count_tokens(packed.text),
        omitted=packed.omitted,
        semantic=gated.semantic,
        candidates=candidates,
        threshold=settings.min_score,
    )


def embedded(store: Store, semantic: Semantic, roots: Sequence[Root], query: Query) -> Cosines | None:
    """It may call a model, so hold no lock."""
    settings = store.settings()
    if settings.semantic.provider == "off":
        return None
    if enough := settings.semantic.only_below_hits:
        scores = [hit.score for hit in ranked(store, roots, query)]
        if ranking.apply_threshold(scores, settings.recall.min_score, size_of(roots)).count("passed") >= enough:
            return None
    return semantic.embed_query(query.parts)


def candidate(hit: Hit, verdict: Verdict, trigger: Trigger | None = None) -> Candidate:
    score = hit.score
    return Candidate(
        id=hit.stored.memory.id,
        title=hit.stored.memory.shown_title,
        scope=hit.root.scope,
        score=round(score.value, 4),
        lexical=round(score.lexical, 4),
        semantic=None if score.semantic is None else round(score.semantic, 4),
        match=round(score.match, 4),
        weights={name: round(weight, 4) for name, weight in score.weights.items()},
        verdict=verdict,
        trigger=trigger.text if trigger else "",
    )
