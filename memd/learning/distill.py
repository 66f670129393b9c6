"""`distill`, `undo` and `cues.write`."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from memd.api.fields import ById, MemoryView, Scoped
from memd.api.learning import CuesWritten, Distilled, DistillParams, Learned, UndoParams
from memd.core.errors import NotFoundError
from memd.core.usage import UsageEvent
from memd.learning import capture, learner
from memd.learning.capture import make_due
from memd.learning.model_rules import rules_job
from memd.memories import manage, neighbours
from memd.models.queue import ModelQueue
from memd.store.captures import Captures, capture_name, unfinished_conversations
from memd.store.root import Root, RootLocation
from memd.store.store import Store
from memd.store.views import view
from memd.text.secrets import mask


def distill(store: Store, models: ModelQueue, params: DistillParams) -> Distilled:
    if not params.dry_run:
        capture.end_abandoned_turns(store, timedelta(0), params.session)
    learned: list[Learned] = []
    for location, names in _conversations(store, params):
        with store.roots.borrow(location) as root:
            if not params.dry_run:
                for name in names:
                    learner.learn(store, root, name)
                    make_due(store, name=name)
                while models.run_next(partial(rules_job, store, only={(location.id, name) for name in names})):
                    pass
            for name in names:
                learned += learner.yielded(store, root, root.captures.progress(name).value)
                learned += _foreseen(store, root, name) if params.dry_run else ()
    return Distilled(learned=learned)


def _conversations(store: Store, params: DistillParams) -> Iterator[tuple[RootLocation, list[str]]]:
    """The one that is named, or all that have something new."""
    unfinished = unfinished_conversations(store.state)
    for root_id in [store.roots.nearest(params.cwd).id] if params.cwd else store.roots.ids():
        names = list(dict.fromkeys(each.name for each in unfinished if each.root_id == root_id))
        if params.session:
            name = capture_name(mask(params.session))
            names = [name] if Captures(store.state, root_id).path(name).exists() else []
        if names and (location := store.roots.location_of(root_id)):
            yield location, names


def _foreseen(store: Store, root: Root, name: str) -> Iterator[Learned]:
    settings, host = store.settings(), root.captures.progress(name).value.host
    for turn in root.captures.turns_at(name, "rules"):
        for proposal in learner.proposals_in(root, name, turn, learner.provider_for(store, host) is not None):
            waits = learner.reason_to_wait(settings, root, proposal)
            yield Learned(
                id=None,
                text=proposal.memory.text,
                evidence=learner.evidence_of(proposal.memory),
                scope=proposal.scope,
                outcome="queued" if waits else "saved",
            )


def undo(store: Store, params: UndoParams) -> MemoryView:
    target = ById(id=params.id, cwd=params.cwd, scope=params.scope) if params.id else _last_learned(store, params)
    with manage.held(store, target) as (root, stored):
        target = target.model_copy(update={"scope": root.scope})
        neighbours.remember_rejection(root, stored.memory)
        # Restored first: a crash in between leaves two rules, not none.
        if stored.memory.supersedes:
            root.edit(stored, {"supersedes": None})
            root.revive_guards(*stored.memory.supersedes)
        manage.forget(store, target)
        root.journal.append([UsageEvent(store.clock.now(), "undone", stored.memory.id)])
        return view(root, root.find(target.id) or stored)


def _last_learned(store: Store, params: Scoped) -> ById:
    with store.roots.reading(params.cwd, params.scope) as roots:
        learned = [
            (stored.changed, position, root.scope, stored.memory.id)
            for root in roots
            for position, name in enumerate(root.decisions.value.last_learned)
            if (stored := root.find(name)) and not stored.retired
        ]
    if not learned:
        raise NotFoundError("memd has saved nothing here by itself.", "Name a memory's id to take that one back.")
    _, _, scope, name = max(learned)
    return ById(id=name, cwd=params.cwd, scope=scope)


def write_cues(store: Store, params: Scoped) -> CuesWritten:
    written = []
    with store.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            for name in sorted(root.journal.cued().difference(root.linked)):
                with root.lock:
                    if (stored := root.find(name)) and not stored.retired:
                        cues = root.journal.with_cues(stored.memory).cues
                        if cues != stored.memory.cues:
                            root.edit(stored, {"cues": cues})
                            written.append(name)
    return CuesWritten(ids=written)
