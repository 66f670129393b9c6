"""Fetching, listing, editing, forgetting and restoring."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from memd.api.fields import ById, Change, MemoryView
from memd.api.memories import EditParams, GetParams, Listed, ListParams
from memd.core.errors import ConflictError, InvalidError, NotFoundError
from memd.core.stored import Stored
from memd.core.usage import UsageEvent
from memd.memories import vanished
from memd.memories.admission import given_keys, screened
from memd.recall.injection import record_use
from memd.recall.personal_cues import keep_request
from memd.recall.retrieval import Hit
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import pending_view, view

_IDS_SUGGESTED = 3


def unknown(memory_id: str, roots: Sequence[Root] = ()) -> NotFoundError:
    """The start of an id is never taken for it, as tomorrow it may be another's start too."""
    if any(root.vanished.get(memory_id) for root in roots):
        return NotFoundError(f"The file of {memory_id!r} has vanished.", f"`memd restore {memory_id}` brings it back.")
    near = [name for root in roots for name in root.index.ids_starting(memory_id, _IDS_SUGGESTED)]
    cure = f"Did you mean {' or '.join(near)}?" if near else "`memd list --state all` shows the ids."
    return NotFoundError(f"There is no memory {memory_id!r} here.", cure)


@contextmanager
def held(store: Store, params: ById) -> Iterator[tuple[Root, Stored]]:
    """The memory that a change is for, with its root locked."""
    with store.roots.reading(params.cwd, params.scope) as roots:
        holders = [root for root in roots if root.find(params.id)]
        if len(holders) > 1:
            raise InvalidError(f"Both the project and the global root have {params.id!r}.", "Name the scope.")
        if not holders and any(root.queue.get(params.id) for root in roots):
            raise NotFoundError(f"{params.id!r} is waiting for review.", "Approve or reject it with `memd review`.")
        if not holders:
            raise unknown(params.id, roots)
        with holders[0].lock:
            stored = _found(holders[0], params.id)
            if isinstance(params, Change) and params.revision not in (None, stored.revision):
                raise ConflictError(f"{params.id!r} has changed since it was read.", "Read it again, then repeat this.")
            yield holders[0], stored


def get(store: Store, params: GetParams) -> MemoryView:
    with store.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            if stored := root.find(params.id):
                if params.session:
                    record_use(store, [Hit(root, stored)], "fetched", params.session)
                    keep_request(store, root, stored.memory.id, params.session, only_searched=True)
                return view(root, stored, params.detail)
            if item := root.queue.get(params.id):
                return pending_view(root, item, params.detail)
        raise unknown(params.id, roots)


def list_memories(store: Store, params: ListParams) -> Listed:
    memories: list[MemoryView] = []
    total = 0
    with store.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            count, page = _page(root, params, params.limit - len(memories), max(0, params.offset - total))
            memories += page
            total += count
    return Listed(memories=memories, total=total)


def _page(root: Root, params: ListParams, limit: int, offset: int) -> tuple[int, list[MemoryView]]:
    if params.state == "pending":
        waiting = [
            pending_view(root, item, params.detail)
            for item in root.queue.unsaved()
            if params.kind in (None, item.memory.kind)
            and params.priority in (None, item.memory.priority)
            and params.tag in (None, *item.memory.tags)
            and all(word in item.memory.text.lower() for word in (params.contains or "").lower().split())
        ]
        return len(waiting), waiting[offset : offset + limit]
    selection = replace(
        root.selecting(params.state), **params.model_dump(include={"kind", "priority", "tag", "contains"})
    )
    page = root.index.page(selection, limit, offset)
    return root.index.count(selection), [view(root, stored, params.detail) for stored in page]


def edit(store: Store, params: EditParams) -> MemoryView:
    text = {"text": params.text} if "text" in params.model_fields_set else {}
    changes, _ = screened(store, given_keys(params) | text)
    now = store.clock.now().replace(microsecond=0)
    with held(store, params) as (root, stored):
        accepted = root.guards.in_force().get(stored.memory.id)
        guard = changes.get("guard", accepted and accepted.terms.guard)
        if stored.is_linked and changes.keys() == {"guard"}:
            changes = {}
        else:
            root.require_own(stored)
        is_about_guard = "guard" in params.model_fields_set or bool(changes.keys() & {"text", "branch", "expires"})
        changes = {name: value for name, value in changes.items() if value != getattr(stored.memory, name)}
        if changes:
            root.edit(stored, {"updated": now} | changes)
            root.journal.note([UsageEvent(now, "edited", stored.memory.id, note=", ".join(changes))])
        if is_about_guard and guard and not stored.retired:
            # Terms that this edit does not name stay as accepted, whatever the file says by now.
            unnamed = {"branch", "expires"} - params.model_fields_set
            terms = {name: getattr(accepted.terms, name) for name in unnamed} if accepted else {}
            root.guards.accept(replace(_found(root, params.id).memory, **terms), guard)
        elif "guard" in params.model_fields_set:
            root.guards.remove(stored.memory.id)
        if changes.get("priority") == "P0":
            root.journal.note([UsageEvent(now, "raised", stored.memory.id, note=stored.memory.priority)])
        # A pin for repeats is not in the file, so the priority that undoes it may be the one that the file has.
        if params.priority and root.journal.usage(stored.memory.id).pinned:
            root.journal.note([UsageEvent(now, "edited", stored.memory.id, note="priority")])
        return view(root, _found(root, params.id))


def forget(store: Store, params: ById) -> MemoryView:
    with held(store, params) as (root, stored):
        if root.archive(stored.memory.id):
            root.journal.note([UsageEvent(store.clock.now(), "forgotten", stored.memory.id)])
        root.guards.set_retired(stored.memory.id, retired=True)
        root.queue.remove(stored.memory.id)
        return view(root, _found(root, params.id))


def restore(store: Store, params: ById) -> MemoryView:
    vanished.put_back(store, params)
    with held(store, params) as (root, stored):
        if stored.archived:
            root.set_archived(stored, archived=False)
        release(root, stored.memory.id)
        root.queue.remove(stored.memory.id)
        root.journal.note([UsageEvent(store.clock.now(), "restored", stored.memory.id)])
        return view(root, _found(root, params.id))


def _found(root: Root, memory_id: str) -> Stored:
    if stored := root.find(memory_id):
        return stored
    raise unknown(memory_id)


def release(root: Root, memory_id: str) -> None:
    """Take this id out of the `supersedes` of every memory that names it."""
    for successor in root.index.successors(memory_id):
        others = tuple(old for old in successor.memory.supersedes if old != memory_id)
        root.edit(successor, {"supersedes": others or None})
    root.revive_guards(memory_id)
