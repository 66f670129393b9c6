"""Learning by rule from captured turns, and the way by which all that is learned reaches admission."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from memd.api.learning import Learned
from memd.core import limits
from memd.core.errors import FormatError, InvalidError, RefusedError, StorageError
from memd.core.learning import Progress, Yield
from memd.core.locks import Lock, Rank
from memd.core.memory import Memory, Scope
from memd.core.sentences import shorten
from memd.core.settings import Settings
from memd.core.stored import Stored
from memd.core.turns import Turn
from memd.learning.pure.incidents import lesson_by_rule
from memd.learning.pure.rewording import is_reworded_in, is_said_again
from memd.learning.pure.statements import Statement, instructions, statements
from memd.memories import admission, neighbours
from memd.memories.pure import appraisal
from memd.models.queue import ENDPOINT, providers
from memd.recall.turns import search_turns
from memd.store.captures import conversations_at
from memd.store.counters import count_drop
from memd.store.root import Root
from memd.store.store import Store

_MOST_IN_A_CONVERSATION = 30
_ASKED_CONFIDENCE = 0.9
# Above all that is inferred, so that a full queue gives up a doubtful request last.
_DOUBTFUL_CONFIDENCE = 0.85
_TURNS_COMPARED = 20
_UNDOABLE = 20

LOCK = Lock(Rank.LEARNING)
"""Held from reading a conversation's progress to writing it."""


@dataclass(frozen=True, slots=True)
class Proposal:
    memory: Memory
    scope: Scope
    asked_for: bool
    """The user plainly asked to have it remembered."""
    requested: bool = False
    """It is worded as a request, plain or doubtful, and so no cap applies."""


def learn_backlog(store: Store) -> None:
    """The turns of a project that is out of reach wait for it."""
    for root_id, name in conversations_at(store.state, "rules"):
        if location := store.roots.location_of(root_id):
            with store.roots.borrow(location) as root:
                learn(store, root, name)


def learn(store: Store, root: Root, name: str) -> None:
    """A turn moves on only once what it yields is on disk."""
    with LOCK:
        for turn in root.captures.turns_at(name, "rules"):
            settings, progress = store.settings(), root.captures.progress(name).value
            by_model = provider_for(store, progress.host) is not None
            for candidate in candidates_in(root, name, turn, by_model=by_model) if settings.learn.mode != "off" else ():
                offer(store, root, progress, candidate)
            is_incident = turn.is_correction or any(incident.worked for incident in turn.incidents)
            with root.captures.progress(name).changing(durable=False) as stored:
                stored.yields = progress.yields
                root.captures.advance(name, {turn.key}, "model" if by_model and is_incident else "done")
            store.faults.worked("learning")


def provider_for(store: Store, host: str) -> str | None:
    """A conversation goes only to the user's own endpoint, or to the host in which it was typed."""
    return next((name for name in providers(store) if name in (ENDPOINT, host)), None)


def candidates(turn: Turn, *, by_model: bool) -> Iterator[Proposal]:
    for stated in statements(turn.prompt):
        yield _candidate(turn, stated)
    for incident in () if by_model else turn.incidents:
        if lesson := lesson_by_rule(incident):
            yield Proposal(lesson, "project", False)


def candidates_in(root: Root, name: str, turn: Turn, *, by_model: bool) -> Iterator[Proposal]:
    """Those of the turn itself, and its instructions that the user also gave in another conversation."""
    found = list(candidates(turn, by_model=by_model))
    yield from found
    for given in instructions(turn.prompt) if root.scope == "project" else ():
        if not any(
            given.text in each.memory.text or each.memory.text in given.text for each in found
        ) and _given_elsewhere(root, name, turn, given):
            yield _candidate(turn, given)


def _given_elsewhere(root: Root, name: str, turn: Turn, given: Statement) -> bool:
    own = str(root.captures.path(name))
    return any(
        is_said_again(given.text, other.text)
        for found in search_turns(root, given.text, _TURNS_COMPARED)
        # A whole task that is sent again is a second try, and says nothing of its parts.
        if found.path != own and (found.prompt != turn.prompt or 2 * len(given.text) > len(turn.prompt))
        for other in instructions(found.prompt)
    )


def _candidate(turn: Turn, stated: Statement) -> Proposal:
    memory = Memory("", stated.text, kind=stated.kind, evidence=(shorten(stated.quote, limits.ITEM_CHARS),))
    if stated.requested:
        memory = replace(memory, confidence=_ASKED_CONFIDENCE if stated.explicit else _DOUBTFUL_CONFIDENCE)
    if stated.on_this_branch and turn.branch:
        memory = replace(memory, branch=turn.branch)
    return Proposal(memory, stated.scope, stated.explicit, stated.requested)


def evidence_of(memory: Memory) -> str:
    """A restatement adds its words at the end."""
    return memory.evidence[-1] if memory.evidence else ""


def reason_to_wait(settings: Settings, root: Root, candidate: Proposal) -> str | None:
    if candidate.scope == "project" and root.scope == "global":
        return "It was said outside any project, so approving makes it global."
    if settings.learn.mode == "review":
        return "Review mode is on."
    if candidate.asked_for or settings.learn.mode == "auto":
        return None
    return "It may be a request to remember." if candidate.requested else "memd inferred it from a conversation."


def offer(store: Store, root: Root, progress: Progress, candidate: Proposal) -> None:
    """Admit what a conversation in `root` yielded, or count why not."""
    draft = replace(
        candidate.memory, source="learned", origin=f"{progress.host} conversation {progress.session}".strip()
    )
    draft = replace(
        draft, priority=appraisal.priority(draft), confidence=draft.confidence or appraisal.confidence(draft)
    )
    wait = reason_to_wait(store.settings(), root, candidate)
    with store.conversations.open(progress.session) as live:
        writer = admission.Writer(
            wait, asked_for=candidate.asked_for, session=progress.session, echoes=live.state.seen()
        )
        quotes = [quote.removesuffix("…").partition("\n")[0] for quote in draft.evidence]
        same_turn = [(name, prompt) for name, prompt in live.agent_saves if any(quote in prompt for quote in quotes)]
    location = root.location if candidate.scope == "project" else store.roots.locate(None, "global")
    with store.roots.borrow(location) as target:
        if not candidate.requested and len(progress.yields) >= _MOST_IN_A_CONVERSATION:
            return count_drop(store.state, "conversation_cap")
        if any(_says_it(target.find(name), draft, prompt) for name, prompt in same_turn):
            return count_drop(store.state, "saved_by_agent")
        # Asking for it outright, later, is a change of mind.
        if (wait or not candidate.asked_for) and neighbours.was_rejected(target, draft):
            return count_drop(store.state, "rejected_before")
        try:
            found = _admitted(store, target, progress, admission.screened_memory(store, draft), writer)
        except (InvalidError, RefusedError, FormatError):
            return count_drop(store.state, "refused")
        if found.outcome == "saved" and found.id not in target.decisions.value.last_learned:
            with target.decisions.changing() as decisions:
                decisions.unannounced.append(found.id)
                decisions.last_learned = [*decisions.last_learned, found.id][-_UNDOABLE:]
    if not any(
        earlier.id == found.id and found.outcome in (earlier.outcome, "reinforced") for earlier in progress.yields
    ):
        progress.yields.append(found)
    return None


def _says_it(saved: Stored | None, draft: Memory, prompt: str) -> bool:
    """Told to remember something, an agent usually saves it, in its own words and with cues."""
    if not saved or saved.retired:
        return False
    wording = ". ".join(filter(None, [saved.memory.title, saved.memory.text]))
    # The prompt is read again only for a memory that would otherwise pass.
    return is_reworded_in(draft.text, wording, ()) and is_reworded_in(
        draft.text, wording, (stated.text for stated in statements(prompt))
    )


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
        with store.roots.borrow(
            root.location if found.scope == root.scope else store.roots.locate(None, "global")
        ) as holder:
            if held := holder.find(found.id) or holder.queue.get(found.id):
                yield Learned(
                    id=found.id,
                    text=held.memory.text,
                    evidence=evidence_of(held.memory),
                    scope=found.scope,
                    outcome=found.outcome,
                )
