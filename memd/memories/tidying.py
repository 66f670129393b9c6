"""Tidying that a person asks for: forgetting in bulk, and finding duplicates and contradictions."""

from collections.abc import Iterator
from datetime import timedelta

from memd.api.fields import Scoped
from memd.api.upkeep import Consolidated, ForgetManyParams, Selected
from memd.core import limits
from memd.core.digests import hex_digest
from memd.core.errors import ConflictError, InvalidError
from memd.core.stored import Stored
from memd.core.usage import UsageEvent
from memd.memories import judging, neighbours, waiting
from memd.recall.retrieval import Query, ranked
from memd.store.pure import lifecycle
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import renewed_at, view
from memd.text.relations import relate_memories

_PAGE = 100
_MOST_QUESTIONS = 30
_PROGRESS = "consolidated"


def forget_many(store: Store, params: ForgetManyParams) -> Selected:
    if not (params.query or "").strip() and params.unused_days is None:
        raise InvalidError("Nothing is selected.", "Give a query, a number of unused days, or both.")
    now = store.clock.now()
    with store.roots.reading(params.cwd, params.scope) as roots, (root := roots[0]).lock:
        tracked, chosen = root.tracked_files(), []
        for stored in _matching(store, root, params.query):
            unused = params.unused_days is None or now - renewed_at(root, stored) >= timedelta(days=params.unused_days)
            if unused and not stored.is_linked and (params.protected or not root.protection(stored, tracked)):
                chosen.append(stored)
            if len(chosen) == limits.RESULTS:
                break
        listed = "\n".join([root.location.id, *sorted(f"{stored.file} {stored.revision}" for stored in chosen)])
        token = hex_digest(listed, 6)
        if params.confirm not in (None, token):
            raise ConflictError("The selection has changed since the dry run.", "Look at it again.")
        memories = [view(root, stored, "summary") for stored in chosen]
        for stored in chosen if params.confirm else ():
            root.set_archived(stored, archived=True)
            root.guards.set_retired(stored.memory.id, retired=True)
            root.journal.append([UsageEvent(now, "forgotten", stored.memory.id)])
        return Selected(memories=memories, token=token, archived=params.confirm is not None)


def _matching(store: Store, root: Root, query: str | None) -> Iterator[Stored]:
    if query and query.strip():
        hits = ranked(store, [root], Query([query[: limits.TEXT_CHARS]], limits.RESULTS))
        yield from (hit.stored for hit in hits if hit.score.value >= store.settings().recall.min_score)
        return
    yield from (stored for stored in root.index.walk() if not stored.retired)


def consolidate(store: Store, params: Scoped) -> Consolidated:
    proposed: list[str] = []
    with store.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            before = {item.id for item in root.queue.items()}
            while compare_new(store, root):
                pass
            judging.request(store, root, [stored.memory.id for stored in root.index.page(root.selecting(None), _PAGE)])
            proposed += [item.id for item in root.queue.items() if item.id not in before]
        return Consolidated(proposed=proposed, more=any(map(_has_enough_questions, roots)))


def compare_new(store: Store, root: Root) -> bool:
    """Compare one page of the memories not yet compared with their neighbours. True if there may be more."""
    waiting.trim(store, root)
    page, now = root.index.after(root.index.progress(_PROGRESS), _PAGE), store.clock.now()
    reached = None
    for row, stored in page.items():
        if _has_enough_questions(root):
            break
        for near in () if stored.retired else neighbours.nearest(root, stored.memory):
            older, newer = sorted((stored, near.stored), key=lambda each: (each.changed, each.file))
            relation = relate_memories(older.memory, newer.memory)
            if relation == "restates" and lifecycle.is_pinned_or_handwritten(older.memory):
                older, newer = newer, older  # Approval keeps the first by default, and that must be the person's.
            if relation != "distinct":
                with root.lock:
                    waiting.ask_which(root, newer.memory, older.memory, relation, now)
        reached = row
    if reached:
        root.index.note_progress(_PROGRESS, reached)
    return reached is not None


def _has_enough_questions(root: Root) -> bool:
    return sum(bool(item.other) for item in root.queue.items()) >= _MOST_QUESTIONS
