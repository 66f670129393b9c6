"""A person's dealings with guards: listing, trying, accepting and lifting them."""

from collections.abc import Iterator

from memd.api import guards as api
from memd.api.fields import Change, MemoryView, Scoped
from memd.core.errors import ConflictError, InvalidError, NotFoundError
from memd.core.memory import Memory
from memd.guards import checking, consent
from memd.guards.previews import History
from memd.guards.pure.reasons import reason
from memd.memories.manage import held
from memd.store.accepted_guards import under
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import guard_view, view
from memd.text.guard_patterns import checked


def list_guards(store: Store, params: Scoped) -> api.Guards:
    with store.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            consent.ask_about_changes(store, root)
        return api.Guards(guards=[each for root in roots for each in _listed(store, root)])


def _listed(store: Store, root: Root) -> Iterator[api.ListedGuard]:
    in_force = root.guards.in_force()
    memories = {stored.memory.id: stored.memory for stored in root.index.guarded()}
    # A guard that is in no file would otherwise be out of sight once it is lifted.
    own = {name: each for name, each in root.guards.lifted().items() if not each.in_file and root.is_live(name)}
    memories |= {
        name: Memory(name, each.rule, branch=each.terms.branch, guard=each.terms.guard)
        for name, each in {**own, **in_force}.items()
    }
    for name, memory in memories.items():
        if guard := guard_view(memory.guard):
            usage = root.journal.usage(name)
            yield api.ListedGuard(
                id=name,
                scope=root.scope,
                rule=memory.text,
                guard=guard,
                branch=memory.branch,
                enforced=name in in_force and not in_force[name].terms.has_expired(store.clock.now()),
                stopped=usage.stopped,
                last_stopped=usage.last_stopped,
            )


def test(store: Store, params: api.TryParams) -> api.Tried:
    if not (params.command or params.path):
        raise InvalidError("There is nothing to try.", "Give a `command` or a `path`.")
    for stop in checking.stops(store, params.cwd, params.command, params.path):
        told = reason(stop.action, stop.rule, stop.pattern, can_ask=True)
        return api.Tried(
            decision=api.Decision(action=stop.action, reason=told, id=stop.id), rule=stop.rule, pattern=stop.pattern
        )
    return api.Tried(decision=None, rule="", pattern="")


def preview(store: Store, params: api.PreviewParams) -> api.Preview:
    return History(store, store.roots.nearest(params.cwd, params.scope)).preview(checked(params.guard.as_guard()))


def accept(store: Store, params: Change) -> MemoryView:
    with held(store, params) as (root, stored):
        earlier = root.guards.get(stored.memory.id)
        guard = stored.memory.guard or (earlier.terms.guard if earlier and not earlier.in_file else None)
        if not guard or guard.problem or stored.retired:
            unusable = f"has a guard that {guard.problem}" if guard else "has no guard"
            why = "is archived or replaced" if stored.retired else unusable
            raise InvalidError(f"{params.id!r} {why}.", "`memd guard add --for ID` gives a memory one.")
        root.guards.accept(
            under(earlier.terms, stored.memory) if earlier and not stored.memory.guard else stored.memory, guard
        )
        consent.ask_about_changes(store, root)
        return view(root, stored)


def lift(store: Store, params: Change) -> api.Lifted:
    """Also of a memory whose file is gone."""
    with store.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            if (accepted := root.guards.in_force().get(params.id)) and (shown := guard_view(accepted.terms.guard)):
                with root.lock:
                    stored = root.find(params.id)
                    if stored and params.revision not in (None, stored.revision):
                        cure = "Read it again, then repeat this."
                        raise ConflictError(f"{params.id!r} has changed since it was read.", cure)
                    root.guards.lift(params.id)
                    if stored:
                        consent.decline(root, stored.memory)
                    consent.ask_about_changes(store, root)
                return api.Lifted(id=params.id, guard=shown)
    raise NotFoundError(f"No guard {params.id!r} is in force here.", "`memd guard` lists them.")
