"""Learning by rule from captured turns, and the way by which all that is learned reaches admission."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from memd.api.learning import Learned
from memd.core import limits
from memd.core.errors import FormatError, InvalidError, NotFoundError, RefusedError, StorageError
from memd.core.learning import Progress, Stage, Yield
from memd.core.locks import Lock, Rank
from memd.core.memory import Memory, Scope
from memd.core.sentences import shorten
from memd.core.settings import Settings
from memd.core.stored import Stored
from memd.core.turns import Turn
from memd.core.usage import UsageEvent
from memd.learning.pure.incidents import lesson_by_rule
from memd.learning.pure.rewording import is_reworded_in, is_said_again
from memd.learning.pure.statements import Statement, instructions, statements
from memd.learning.repeats import Moment, note_repeat
from memd.memories import admission, neighbours
from memd.memories.pure import appraisal
from memd.models.queue import ENDPOINT, providers
from memd.recall.turns import search_turns
from memd.store.captures import Captures, unfinished_conversations
from memd.store.counters import count_drop
from memd.store.root import Root
from memd.store.store import Store

_MOST_IN_A_CONVERSATION = 30
ASKED_CONFIDENCE = 0.9
# Above all that is inferred, so that a full queue gives up a doubtful request last.
_DOUBTFUL_CONFIDENCE = 0.85
_TURNS_COMPARED = 20
_UNDOABLE = 20
_DOUBTFUL, _INFERRED = UNSURE = "It may be a request to remember.", "memd inferred it from a conversation."

LOCK = Lock(Rank.LEARNING)
"""Held from reading a conversation's progress to writing it."""


@dataclass(frozen=True, slots=True)
class Proposal:
    memory: Memory
    scope: Scope
    asked_for: bool = False
    """The user plainly asked to have it remembered."""
    requested: bool = False
    """It is worded as a request, plain or doubtful, and so no cap applies."""
    by_model: bool = False
    sure: bool = False
    """The model is sure that the user meant it to last."""
    wait_because: str | None = None


def learn_backlog(store: Store) -> None:
    """The turns of a project that is out of reach wait for it."""
    for each in unfinished_conversations(store.state):
        captures = Captures(store.state, each.root_id)
        host = captures.progress(each.name).value.host
        has_work = captures.keys_at(each.name, "rules") or not provider_for(store, host)
        if has_work and (location := store.roots.location_of(each.root_id)):
            with store.roots.borrow(location) as root:
                learn(store, root, each.name)


def learn(store: Store, root: Root, name: str) -> None:
    """Requests to remember are taken at once. The rest is left to the model, where there is one."""
    with LOCK:
        by_model = provider_for(store, root.captures.progress(name).value.host) is not None
        waiting = [] if by_model else root.captures.turns_at(name, "model")
        for turn in (*waiting, *root.captures.turns_at(name, "rules")):
            by_rule(store, root, name, turn, only_requests=by_model, then="model" if by_model else "done")


def by_rule(store: Store, root: Root, name: str, turn: Turn, *, only_requests: bool, then: Stage) -> None:
    """A turn moves on only once what it yields is on disk."""
    progress = root.captures.progress(name).value
    for proposal in proposals_in(root, name, turn, only_requests) if store.settings().learn.mode != "off" else ():
        offer(store, root, progress, proposal, moment_of(root, name, turn))
    with root.captures.progress(name).changing(durable=False) as stored:
        stored.yields = progress.yields
        root.captures.advance(name, {turn.key}, then)
    store.faults.worked("learning")


def moment_of(root: Root, name: str, turn: Turn) -> Moment:
    before, session = root.captures.turn_before(name, turn.key), root.captures.progress(name).value.session
    return Moment(session, root.captures.start_of(name, turn.key), before.prompt if before else "")


def provider_for(store: Store, host: str) -> str | None:
    """A conversation goes only to the user's own endpoint, or to the host in which it was typed."""
    return next((name for name in providers(store) if name in (ENDPOINT, host)), None)


def proposals(turn: Turn) -> Iterator[Proposal]:
    yield from (_proposal(turn, stated) for stated in statements(turn.prompt))
    yield from (Proposal(lesson, "project") for lesson in map(lesson_by_rule, turn.incidents) if lesson)


def proposals_in(root: Root, name: str, turn: Turn, only_requests: bool) -> Iterator[Proposal]:
    """Those of the turn itself, and its instructions that the user also gave in another conversation."""
    found = [each for each in proposals(turn) if each.asked_for or not only_requests]
    yield from found
    for given in instructions(turn.prompt) if root.scope == "project" and not only_requests else ():
        is_found = any(given.text in each.memory.text or each.memory.text in given.text for each in found)
        if not is_found and _given_elsewhere(root, name, turn, given):
            yield _proposal(turn, given)


def _given_elsewhere(root: Root, name: str, turn: Turn, given: Statement) -> bool:
    own = str(root.captures.path(name))
    return any(
        is_said_again(given.text, other.text)
        for found in search_turns(root, given.text, _TURNS_COMPARED)
        # A whole task that is sent again is a second try, and says nothing of its parts.
        if found.path != own and (found.prompt != turn.prompt or 2 * len(given.text) > len(turn.prompt))
        for other in instructions(found.prompt)
    )


def _proposal(turn: Turn, stated: Statement) -> Proposal:
    memory = Memory("", stated.text, kind=stated.kind, evidence=(shorten(stated.quote, limits.ITEM_CHARS),))
    if stated.requested:
        memory = replace(memory, confidence=ASKED_CONFIDENCE if stated.explicit else _DOUBTFUL_CONFIDENCE)
    if stated.on_this_branch and turn.branch:
        memory = replace(memory, branch=turn.branch)
    return Proposal(memory, stated.scope, stated.explicit, stated.requested)


def evidence_of(memory: Memory) -> str:
    """A restatement adds its words at the end."""
    return memory.evidence[-1] if memory.evidence else ""


def reason_to_wait(settings: Settings, root: Root, proposal: Proposal) -> str | None:
    if proposal.scope == "project" and root.scope == "global":
        return "It was said outside any project, so approving makes it global."
    if settings.learn.mode == "review":
        return "Review mode is on."
    if proposal.wait_because or proposal.asked_for or proposal.sure or settings.learn.mode == "auto":
        return proposal.wait_because
    return _DOUBTFUL if proposal.requested else _INFERRED


def offer(store: Store, root: Root, progress: Progress, proposal: Proposal, moment: Moment) -> None:
    """Admit what a conversation in `root` yielded, or count why not."""
    draft = replace(
        proposal.memory, source="learned", origin=f"{progress.host} conversation {progress.session}".strip()
    )
    draft = replace(
        draft, priority=appraisal.priority(draft), confidence=draft.confidence or appraisal.confidence(draft)
    )
    wait = reason_to_wait(store.settings(), root, proposal)
    with store.conversations.open(progress.session) as live:
        writer = admission.Writer(
            wait,
            asked_for=proposal.asked_for,
            is_judged=proposal.by_model,
            session=progress.session,
            echoes=live.state.seen(),
        )
        quotes = [quote.removesuffix("…").partition("\n")[0] for quote in draft.evidence]
        same_turn = [(name, prompt) for name, prompt in live.agent_saves if any(quote in prompt for quote in quotes)]
    location = root.location if proposal.scope == "project" else store.roots.locate(None, "global")
    with store.roots.borrow(location) as target:
        if not proposal.requested and len(progress.yields) >= _MOST_IN_A_CONVERSATION:
            return count_drop(store.state, "conversation_cap")
        if saved := [name for name, prompt in same_turn if _says_it(target.find(name), draft, prompt)]:
            target.journal.note([UsageEvent(store.clock.now(), "stated", saved[0], progress.session)])
            return count_drop(store.state, "saved_by_agent")
        # Asking for it outright, later, is a change of mind.
        if (wait or not proposal.asked_for) and was_rejected(target, draft):
            return count_drop(store.state, "rejected_before")
        try:
            found = _admitted(store, target, progress, admission.screened_memory(store, draft), writer)
        except (InvalidError, RefusedError, FormatError, NotFoundError):
            return count_drop(store.state, "refused")
        if found.outcome != "reinforced":
            announce(target, found)
        elif (stored := target.find(found.id)) and draft.kind != "lesson":
            note_repeat(store, target, stored, draft, moment)
    return keep_yield(
        progress, found.model_copy(update={"evidence": evidence_of(draft), "requested": proposal.requested})
    )


def announce(root: Root, found: Yield) -> None:
    with root.decisions.changing() as decisions:
        if found.id not in decisions.last_learned:
            others = [name for name in decisions.unannounced if name != found.id]
            decisions.unannounced = [*others, found.id][-_UNDOABLE:]
            if found.outcome == "saved":
                decisions.last_learned = [*decisions.last_learned, found.id][-_UNDOABLE:]


def keep_yield(progress: Progress, found: Yield) -> None:
    """What waited and is now saved counts once."""
    if found.outcome == "saved":
        progress.yields = [each for each in progress.yields if (each.id, each.outcome) != (found.id, "queued")]
    if not any(each.id == found.id and found.outcome in (each.outcome, "reinforced") for each in progress.yields):
        progress.yields.append(found)


def was_rejected(root: Root, draft: Memory) -> bool:
    reworded = (is_said_again(text, draft.text) for text in root.decisions.value.rejected)
    return neighbours.was_rejected(root, draft) or any(reworded)


def _says_it(saved: Stored | None, draft: Memory, prompt: str) -> bool:
    """Told to remember something, an agent usually saves it, in its own words and with cues."""
    if not saved or saved.retired:
        return False
    wording = ". ".join(filter(None, [saved.memory.title, saved.memory.text]))
    # The prompt is read again only for a memory that would otherwise pass.
    if not is_reworded_in(draft.text, wording, ()):
        return False
    siblings = (stated.text for stated in statements(prompt))
    return is_reworded_in(draft.text, wording, siblings)


def _admitted(store: Store, root: Root, progress: Progress, draft: Memory, writer: admission.Writer) -> Yield:
    duplicate = neighbours.exact_duplicate(root, draft)
    # This conversation saved it, and a crash came before that was noted.
    if (
        duplicate
        and duplicate.memory.origin == draft.origin
        and all(each.id != duplicate.memory.id for each in progress.yields)
    ):
        return Yield(id=duplicate.memory.id, scope=root.scope, outcome="saved")
    try:
        written = admission.admit(store, root, draft, writer)
    except StorageError as error:
        # The queue is in the home, so a read-only root need not hold up learning.
        written = admission.admit(store, root, draft, replace(writer, wait_because=error.message))
    found = Yield(id=written.id, scope=written.scope, outcome="saved")
    if written.outcome in ("queued", "reinforced"):
        found.outcome = written.outcome
    return found


def yielded(store: Store, root: Root, progress: Progress) -> Iterator[Learned]:
    """What has been rejected or purged since is left out."""
    for found in progress.yields:
        location = root.location if found.scope == root.scope else store.roots.locate(None, "global")
        with store.roots.borrow(location) as holder:
            if held := holder.find(found.id) or holder.queue.get(found.id):
                yield Learned(
                    id=found.id,
                    text=held.memory.text,
                    evidence=found.evidence or evidence_of(held.memory),
                    scope=found.scope,
                    outcome=found.outcome,
                )
