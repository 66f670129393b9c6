"""`recall` and `search`."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from memd.api.memories import Candidate, Found, Recalled, RecallParams, SearchParams, Verdict
from memd.core import limits
from memd.core.conversation import Conversation
from memd.learning.capture import search_turns
from memd.recall.injection import Occasion, digest_of, digests, fit, key_of, record_prompt, record_use
from memd.recall.personal_cues import note_request
from memd.recall.pure import ranking
from memd.recall.retrieval import Hit, Query, ranked
from memd.store.context import Context
from memd.store.root import Root
from memd.store.views import rivals_of, state_of, view
from memd.text import frames
from memd.text.meaning import Vector
from memd.text.private_text import without_private
from memd.text.prompts import is_acknowledgement, own_words
from memd.text.queries import prompt_parts
from memd.text.tokens import count_tokens

# More are loaded than are wanted: their standing reorders them, and some are expired or for another branch.
_SPARE_CANDIDATES = 15
_DEFAULTS = RecallParams(query="")


@dataclass
class Judged:
    """Candidates, best first, each with what has become of it so far."""

    hits: list[Hit] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    semantic: bool = False

    def passed(self) -> list[Hit]:
        return [hit for hit, verdict in zip(self.hits, self.verdicts, strict=True) if verdict == "passed"]


def search(context: Context, params: SearchParams) -> Found:
    with context.roots.reading(params.cwd, params.scope) as roots:
        parts = prompt_parts(params.query)
        query = Query(parts, params.limit + _SPARE_CANDIDATES, None, ranking.SEMANTIC_WEIGHT_RANKED, params.include)
        vector = _vector(context, params, query, roots)
        hits = ranked(context, roots, replace(query, vector=vector))[: params.limit]
        note_request(context, hits, params.query, params.session, params.cwd, searched=True)
        memories = [view(hit.root, hit.stored, params.detail, hit.score.value) for hit in hits]
        turns = [
            turn
            for root in roots
            if "conversations" in params.include
            for turn in search_turns(root, parts[0], params.limit)
        ]
        turns = sorted(turns, key=lambda turn: -turn.score)[: params.limit]
        return Found(memories=memories, turns=turns, semantic=vector is not None)


def recall(context: Context, params: RecallParams) -> Recalled:
    conversation = context.conversations.open(params.session) if params.session else nullcontext()
    with conversation as live, context.roots.reading(params.cwd, params.scope, hurried=True) as roots:
        judged = relevant(Occasion(context, roots, params.cwd), params.query, params)
        recalled = deliver(context, judged, live.state if live else None, params)
        if live:
            record_prompt(context, roots, live.state.session, recalled.tokens)
            note_request(context, judged.passed(), params.query, params.session, params.cwd, searched=False)
        return recalled


def relevant(occasion: Occasion, prompt: str, wishes: RecallParams = _DEFAULTS) -> Judged:
    context, request = occasion.context, own_words(prompt)
    if is_acknowledgement(request):
        return Judged()
    query = Query(
        prompt_parts(without_private(request)), (wishes.limit or context.settings().recall.limit) + _SPARE_CANDIDATES
    )
    vector = _vector(context, wishes, query, occasion.roots)
    hits = ranked(context, occasion.roots, replace(query, vector=vector))
    return with_rivals(occasion, Judged(hits, judge(occasion, hits), vector is not None))


def with_rivals(occasion: Occasion, judged: Judged) -> Judged:
    """One side of an open conflict is never shown without the other."""
    for hit in judged.passed():
        for name in rivals_of(hit.root, hit.stored.memory.id):
            rival = replace(hit, stored=hit.root.index.named(name)[0])
            known = [key_of(each) for each in judged.hits]
            if occasion.suits(rival.stored.memory) and key_of(rival) not in map(key_of, judged.passed()):
                if key_of(rival) in known:
                    del judged.hits[at := known.index(key_of(rival))], judged.verdicts[at]
                judged.hits.insert(at := judged.hits.index(hit) + 1, rival)
                judged.verdicts.insert(at, "passed")
    return judged


def judge(occasion: Occasion, hits: Sequence[Hit]) -> list[Verdict]:
    settings = occasion.context.settings().recall
    verdicts: list[Verdict] = ["expired" if occasion.has_expired(hit.stored.memory) else "other_branch" for hit in hits]
    eligible = [at for at, hit in enumerate(hits) if occasion.suits(hit.stored.memory)]
    for at in list(eligible):
        if state_of(hits[at].root, hits[at].stored) == "dormant" and not ranking.revives(
            hits[at].score, settings.min_score
        ):
            verdicts[at] = "dormant"
            eligible.remove(at)
    # A scope with a reserve is not measured against the other's best, or the reserve would stay empty.
    apart = settings.reserve_global or settings.reserve_project
    for scopes in (["project"], ["global"]) if apart else (["project", "global"],):
        group = [at for at in eligible if hits[at].root.scope in scopes]
        for at, verdict in zip(group, ranking.gate([hits[at].score for at in group], settings.min_score), strict=True):
            verdicts[at] = verdict
    return verdicts


def deliver(
    context: Context,
    judged: Judged,
    conversation: Conversation | None,
    wishes: RecallParams = _DEFAULTS,
    room: int = limits.INJECTION_BYTES,
    heading: str = frames.FOR_REQUEST,
) -> Recalled:
    """Fit what passed, and the conversation has not seen yet, into the budget, and note it as seen."""
    settings = context.settings().recall
    seen = conversation.in_block | conversation.shown if conversation else {}
    unseen = [hit for hit in judged.passed() if key_of(hit) not in seen or seen[key_of(hit)] != digest_of(hit)]
    limit, budget = wishes.limit or settings.limit, settings.budget if wishes.budget is None else wishes.budget

    def frame(entries: list[str], omitted: int) -> str:
        return frames.recall_frame(entries, omitted, heading)

    shown, packed = fit(context, unseen, frame, limit, budget, detail=wishes.detail, room=room)
    if conversation:
        conversation.shown |= digests(shown)
        record_use(context, shown, "shown", conversation.session)
    candidates = []
    for hit, verdict in zip(judged.hits, judged.verdicts, strict=True) if wishes.explain else ():
        if verdict == "passed" and hit not in shown:
            verdict = "no_room" if hit in unseen else "already_shown"
        candidates.append(_candidate(hit, verdict))
    return Recalled(
        memories=[view(hit.root, hit.stored, wishes.detail, hit.score.value) for hit in shown],
        context=packed.text,
        tokens=count_tokens(packed.text),
        omitted=packed.omitted,
        semantic=judged.semantic,
        candidates=candidates,
    )


def _vector(
    context: Context, wishes: RecallParams | SearchParams, query: Query, roots: Sequence[Root]
) -> Vector | None:
    settings = context.settings()
    if not wishes.semantic or settings.semantic.provider == "off":
        return None
    if enough := settings.semantic.only_below_hits:
        lexical = ranking.gate([hit.score for hit in ranked(context, roots, query)], settings.recall.min_score)
        if lexical.count("passed") >= enough:
            return None
    return context.semantic.query_vector(query.parts)


def _candidate(hit: Hit, verdict: Verdict) -> Candidate:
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
    )
