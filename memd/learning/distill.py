"""`distill`, `undo` and `cues.write`."""

from collections.abc import Iterator
from datetime import timedelta

from memd.api.fields import ById, MemoryView, Scoped
from memd.api.learning import CuesWritten, Distilled, DistillParams, Learned, UndoParams
from memd.core.errors import NotFoundError
from memd.core.usage import UsageEvent
from memd.learning import capture, learner, model_desk
from memd.memories import manage, neighbours
from memd.store.captures import Captures, capture_name
from memd.store.root import Root, RootLocation
from memd.store.store import Store
from memd.store.views import view
from memd.text.secrets import mask


def distill(store: Store, params: DistillParams) -> Distilled:
    if not params.dry_run:
        capture.catch_up(store)
        capture.end_abandoned_turns(store, timedelta(0), params.session)
    learned: list[Learned] = []
    for location in _locations(store, params):
        with store.roots.borrow(location) as root:
            names = [capture_name(mask(params.session))] if params.session else _unfinished(store, root)
            if not params.dry_run:
                for name in names:
                    learner.learn(store, root, name)
                while model_desk.ask_endpoint(store, only={(location.id, name) for name in names}):
                    pass
            for name in names:
                learned += learner.yielded(store, root, root.captures.watermark(name).value)
                learned += _foreseen(store, root, name) if params.dry_run else ()
    return Distilled(learned=learned)


def _locations(store: Store, params: DistillParams) -> list[RootLocation]:
    if params.cwd:
        return store.roots.locations(params.cwd, None)[:1]
    name = capture_name(mask(params.session)) if params.session else None
    holders = (
        root_id
        for root_id, state in store.roots.state_folders().items()
        if ((captures := Captures(state, store.faults)).path(name).exists() if name else captures.names())
    )
    return list(filter(None, map(store.roots.location_of, holders)))


def _unfinished(store: Store, root: Root) -> list[str]:
    waiting = {name for root_id, name in store.learning.for_model.entries() if root_id == root.location.id}
    captures = root.captures
    return [n for n in captures.names() if n in waiting or captures.turns(n, without=captures.watermark(n).value.ruled)]


def _foreseen(store: Store, root: Root, name: str) -> Iterator[Learned]:
    watermark, settings = root.captures.watermark(name).value, store.settings()
    for turn in root.captures.turns(name, without=watermark.ruled):
        for candidate in learner.candidates_in(root, name, turn, by_model=learner.uses_model(settings, watermark.host)):
            waits = learner.reason_to_wait(settings, root, candidate)
            yield Learned(
                id=None,
                text=candidate.memory.text,
                evidence=learner.evidence_of(candidate.memory),
                scope=candidate.scope,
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
            for name in [name for name, usage in root.journal.all_usage().items() if usage.cues]:
                with root.lock:
                    if (stored := root.find(name)) and not stored.retired:
                        cues = root.journal.with_cues(stored.memory).cues
                        if cues != stored.memory.cues:
                            root.edit(stored, {"cues": cues})
                            written.append(name)
    return CuesWritten(ids=written)
