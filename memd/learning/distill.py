"""`distill`, `undo` and `cues.write`."""

from collections.abc import Iterator
from datetime import timedelta

from memd.api.fields import ById, MemoryView, Scoped
from memd.api.learning import CuesWritten, Distilled, DistillParams, Learned, UndoParams
from memd.core.errors import NotFoundError
from memd.core.usage import Entry
from memd.learning import capture, learner, model_desk
from memd.memories import manage, neighbours
from memd.store.captures import Captures, capture_name
from memd.store.context import Context
from memd.store.root import Place, Root
from memd.store.views import view
from memd.text.secrets import mask


def distill(context: Context, params: DistillParams) -> Distilled:
    if not params.dry_run:
        capture.catch_up(context)
        capture.end_abandoned_turns(context, timedelta(0), params.session)
    learned: list[Learned] = []
    for place in _places(context, params):
        with context.roots.borrow(place) as root:
            names = [capture_name(mask(params.session))] if params.session else _unfinished(context, root)
            if not params.dry_run:
                for name in names:
                    learner.learn(context, root, name)
                while model_desk.ask_endpoint(context, only={(place.id, name) for name in names}):
                    pass
            for name in names:
                learned += learner.yielded(context, root, root.captures.watermark(name).value)
                learned += _foreseen(context, root, name) if params.dry_run else ()
    return Distilled(learned=learned)


def _places(context: Context, params: DistillParams) -> list[Place]:
    if params.cwd:
        return context.roots.places(params.cwd, None)[:1]
    name = capture_name(mask(params.session)) if params.session else None
    holders = (
        root_id
        for root_id, state in context.roots.state_folders().items()
        if ((captures := Captures(state, context.faults)).path(name).exists() if name else captures.names())
    )
    return list(filter(None, map(context.roots.place_of, holders)))


def _unfinished(context: Context, root: Root) -> list[str]:
    waiting = {name for root_id, name in context.learning.for_model.entries() if root_id == root.place.id}
    captures = root.captures
    return [n for n in captures.names() if n in waiting or captures.turns(n, without=captures.watermark(n).value.ruled)]


def _foreseen(context: Context, root: Root, name: str) -> Iterator[Learned]:
    watermark, settings = root.captures.watermark(name).value, context.settings()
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


def undo(context: Context, params: UndoParams) -> MemoryView:
    target = ById(id=params.id, cwd=params.cwd, scope=params.scope) if params.id else _last_learned(context, params)
    with manage.held(context, target) as (root, stored):
        target = target.model_copy(update={"scope": root.scope})
        neighbours.remember_rejection(root, stored.memory)
        # Restored first: a crash in between leaves two rules, not none.
        if stored.memory.supersedes:
            root.edit(stored, {"supersedes": None})
        manage.forget(context, target)
        root.journal.append([Entry(context.clock.now(), "undone", stored.memory.id)])
        return view(root, root.find(target.id) or stored)


def _last_learned(context: Context, params: Scoped) -> ById:
    with context.roots.reading(params.cwd, params.scope) as roots:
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


def write_cues(context: Context, params: Scoped) -> CuesWritten:
    written = []
    with context.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            for name in [name for name, usage in root.journal.all_usage().items() if usage.cues]:
                with root.lock:
                    if (stored := root.find(name)) and not stored.retired:
                        cues = root.journal.with_cues(stored.memory).cues
                        if cues != stored.memory.cues:
                            root.edit(stored, {"cues": cues})
                            written.append(name)
    return CuesWritten(ids=written)
