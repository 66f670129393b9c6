"""A person's decisions on what waits in the review queue."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal

from memd.api.fields import ById, Change, MemoryView, Scoped
from memd.api.memories import Written
from memd.api.review import ApproveParams, ReviewItem, Waiting
from memd.api.sharing import ShareParams
from memd.core.errors import ConflictError, InvalidError, NotFoundError
from memd.core.memory import Memory
from memd.core.stored import Pending
from memd.core.usage import UsageEvent
from memd.guards import consent
from memd.guards.previews import History
from memd.memories import admission, manage, neighbours, parts, sharing, waiting
from memd.store.accepted_guards import under
from memd.store.folder import revision
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import guard_view, pending_view, view
from memd.text.memory_text import additions


def list_waiting(store: Store, params: Scoped) -> Waiting:
    with store.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            sharing.offer(store, root)
            consent.ask_about_changes(store, root)
            waiting.trim(store, root)
        return Waiting(items=[item for root in roots for item in _items(store, root)])


def _items(store: Store, root: Root) -> Iterator[ReviewItem]:
    history = History(store, root.location)
    for item in waiting.ranked(root):
        guard = item.memory.guard if item.action in ("save", "guard") else None
        yield _item(root, item).model_copy(update={"preview": history.preview(guard) if guard else None})


def approve(store: Store, params: ApproveParams) -> Written:
    with _held(store, params) as (root, item):
        if item.action == "save":
            written = _save(store, root, item, params)
        elif item.action == "forget":
            gone = manage.forget(store, ById(id=item.memory.id, cwd=params.cwd, scope=root.scope))
            written = _done(gone, "archived")
        elif item.action == "share":
            asked = ShareParams(id=item.memory.id, cwd=params.cwd, scope=root.scope, revision=params.revision)
            written = _done(sharing.share(store, asked), "shared")
        elif item.action == "guard":
            written = _guard(root, item, params)
        elif item.action == "lift":
            root.guards.remove(item.memory.id)
            written = _done(_item(root, item).memory, "lifted")
        else:
            written = _keep_one(store, root, item, params.keep or item.memory.id)
        # Removed last: after a crash between the two steps, approving again changes nothing.
        root.queue.remove(item.id)
        return written


def reject(store: Store, params: ById) -> ReviewItem:
    with _held(store, params) as (root, item):
        with store.state.transaction():
            if item.action == "save":
                neighbours.remember_rejection(root, item.memory)
            elif item.action == "share":
                sharing.decline(root, item.memory.id)
            elif item.action in ("guard", "lift"):
                consent.decline(root, item.memory)
            else:
                with root.decisions.changing() as decisions:
                    first, second = sorted((item.memory.id, item.other))
                    decisions.settled.append((first, second))
            root.queue.remove(item.id)
        return _item(root, item)


def _save(store: Store, root: Root, item: Pending, params: ApproveParams) -> Written:
    given: dict[str, Any] = admission.given_keys(params) | {"text": params.text}
    draft = replace(item.memory, **{name: value for name, value in given.items() if value is not None})
    # What it was to replace may have been purged while it waited.
    draft = replace(draft, supersedes=tuple(old for old in draft.supersedes if root.find(old)))
    if params.merge_into:
        draft = _merged(root, draft, params.merge_into, reworded=params.text is not None)
    # Words of a private memory that it is merged with are not the user's to publish unseen.
    shared = item.shared and not parts.private_among(root, filter(None, [params.merge_into]))
    writer = admission.Writer(is_person=True, shared=shared, sets_guards=True)
    written = admission.admit(store, root, admission.screened_memory(store, draft), writer)
    if params.text and not neighbours.says_the_same_text(item.memory.text, params.text):
        # Or the wording that was corrected would be queued again.
        neighbours.remember_rejection(root, item.memory)
    return written


def _guard(root: Root, item: Pending, params: ApproveParams) -> Written:
    """What the person was shown is what they accept, whatever the file says by now."""
    if not (stored := root.find(item.memory.id)) or stored.retired:
        raise manage.unknown(item.memory.id)
    guard = admission.given_keys(params).get("guard") or item.memory.guard
    assert guard
    if stored.memory.guard and not params.guard:
        root.guards.accept(item.memory, guard)
    else:
        admission.set_guard(root, stored, guard)
    return _done(view(root, stored), "guarded")


def _merged(root: Root, draft: Memory, other_id: str, *, reworded: bool) -> Memory:
    """One new memory that says both and replaces the other, which stays as history."""
    if not (other := root.find(other_id)):
        raise manage.unknown(other_id)
    accepted = root.guards.in_force().get(other.memory.id)
    if accepted and draft.guard not in (None, accepted.terms.guard):
        raise _two_guards(other_id)
    kept = replace(other.memory, supersedes=(), guard=accepted.terms.guard if accepted else draft.guard)
    kept = under(accepted.terms, kept) if accepted else kept
    text = draft.text if reworded else f"{kept.text}\n{draft.text}"
    united = replace(kept, **additions(kept, replace(draft, expires=kept.expires)))
    return replace(
        united, id=draft.id, text=text, summary="", created=None, updated=None, supersedes=(*united.supersedes, kept.id)
    )


def _keep_one(store: Store, root: Root, item: Pending, keep: str) -> Written:
    if keep not in (item.memory.id, item.other):
        raise InvalidError(f"`keep` must be {item.memory.id} or {item.other}.")
    dropped = item.other if keep == item.memory.id else item.memory.id
    if not (kept := root.find(keep)):
        raise manage.unknown(keep)
    if other := root.find(dropped):
        root.require_own(other)
    guarded, own = (root.guards.in_force().get(name) for name in (dropped, keep))
    if item.action == "merge" and guarded and own and guarded.terms != own.terms:
        raise _two_guards(dropped)
    changes = {"supersedes": tuple(dict.fromkeys((*kept.memory.supersedes, dropped)))}
    if item.action == "merge" and other:
        changes = additions(kept.memory, replace(other.memory, supersedes=(dropped,), expires=kept.memory.expires))
    if kept.is_linked or (root.is_shared(kept) and parts.private_among(root, [dropped])):
        root.archive(dropped)
    else:
        root.edit(kept, changes)
    if guarded and item.action == "merge" and not own:
        root.guards.accept(under(guarded.terms, kept.memory), guarded.terms.guard)
    root.guards.set_retired(dropped, retired=True)
    root.journal.append([UsageEvent(store.clock.now(), "superseded", dropped, note=keep)])
    return _done(view(root, kept), "superseded")


def _two_guards(lost: str) -> ConflictError:
    cure = f"Keep both, or first run `memd guard lift {lost}`."
    return ConflictError("They have different guards, and merging would lift one.", cure)


def _done(memory: MemoryView, outcome: Literal["archived", "shared", "superseded", "guarded", "lifted"]) -> Written:
    where = memory.model_dump(include={"id", "path", "scope", "shared"})
    return Written(**where, outcome=outcome, similar=[], masked=[])


@contextmanager
def _held(store: Store, params: ById) -> Iterator[tuple[Root, Pending]]:
    with store.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            with root.lock:
                if item := root.queue.get(params.id):
                    if isinstance(params, Change) and params.revision is not None:
                        _require_unchanged(_item(root, item), params.revision)
                    yield root, item
                    return
    raise NotFoundError(f"Nothing with the id {params.id!r} waits here.", "`memd review list` shows the ids.")


def _require_unchanged(item: ReviewItem, read: str) -> None:
    if read not in (item.revision, item.memory.revision):
        raise ConflictError(f"{item.id!r} has changed since it was listed.", "Look at it again, then decide.")


def _item(root: Root, item: Pending) -> ReviewItem:
    stored = None if item.action == "save" else root.find(item.memory.id)
    relations: dict[str, Any]
    if item.action == "save":
        others = [*filter(None, map(root.find, item.memory.supersedes))]
        near = neighbours.nearest(root, item.memory)[:2]
        relations = {old.memory.id: "replaces" for old in others}
        relations |= {each.stored.memory.id: each.relation for each in near if each.relation != "distinct"}
        others += [each.stored for each in near]
    else:
        others = [*filter(None, [root.find(item.other)])]
        relations = {old.memory.id: "restates" if item.action == "merge" else "conflicts" for old in others}
    memory = view(root, stored) if stored else pending_view(root, item)
    if item.action == "guard":
        memory = memory.model_copy(update={"guard": guard_view(item.memory.guard), "enforced": False})
    related = sorted({other.revision for other in others if other.memory.id in relations})
    return ReviewItem(
        revision="+".join([stored.revision if stored else revision(item.memory.text.encode()), *related]),
        id=item.id,
        action=item.action,
        memory=memory,
        others=[view(root, other) for other in others],
        relations=relations,
        reason=item.reason,
        queued=item.queued,
        content=parts.shared_content(root, stored).decode("utf-8-sig") if stored and item.action == "share" else None,
    )
