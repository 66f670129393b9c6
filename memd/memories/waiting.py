"""Putting things in the review queue, and keeping it short enough that a person will read it."""

from dataclasses import replace
from datetime import datetime, timedelta

from memd.core.memory import Memory
from memd.core.stored import Pending, ReviewAction
from memd.memories import neighbours
from memd.store.counters import count_drop
from memd.store.pure.usage import GAIN
from memd.store.root import Root
from memd.store.store import Store
from memd.text.relations import Relation

_QUESTIONS: dict[Relation, str] = {
    "restates": "It seems to say the same as {}.",
    "conflicts": "It may contradict {}.",
}


def enqueue(store: Store, root: Root, item: Pending, session: str) -> Pending:
    """What waits already, and is said again in another conversation, moves up instead."""
    if duplicate := neighbours.waiting_duplicate(root, item.memory):
        if duplicate.expires and not item.expires:
            duplicate = replace(duplicate, expires=False)
            root.queue.put(duplicate)
        if not session or duplicate.memory.origin == item.memory.origin:
            return duplicate
        raised = round(1 - (1 - duplicate.memory.stated_confidence) * (1 - GAIN), 3)
        item = replace(
            duplicate,
            memory=replace(duplicate.memory, confidence=raised, origin=item.memory.origin),
            queued=item.queued,
        )
    root.queue.put(item)
    trim(store, root)
    return item


def ranked(root: Root) -> list[Pending]:
    """What is never dropped comes first, then the surest and newest of what was learned."""
    return sorted(root.queue.items(), key=_worth, reverse=True)


def trim(store: Store, root: Root) -> None:
    settings, now = store.settings().learn, store.settled_now()
    with root.lock:
        learned = sorted(filter(_is_learned, root.queue.learned()), key=_worth, reverse=True)
        for position, item in enumerate(learned):
            if position >= settings.queue_size or now - item.queued > timedelta(days=settings.queue_days):
                root.queue.remove(item.id)
                count_drop(store.state, "queue_full" if position >= settings.queue_size else "queue_expired")
        for item in root.queue.pairs():
            if not (root.is_live(item.memory.id) and root.is_live(item.other)):
                root.queue.remove(item.id)


def ask_which(root: Root, newer: Memory, older: Memory, relation: Relation, now: datetime) -> None:
    """Both stay, marked, until a person decides. They are asked only once."""
    if newer.id in root.linked and older.id in root.linked:
        return  # No decision here could change either file. `memd check` reports them.
    if relation == "restates" and newer.guard and older.guard and newer.guard != older.guard:
        return  # However alike their words, they stop different things.
    if older.id in root.linked and relation == "restates":
        newer, older = older, newer  # Approval keeps the first by default.
    first, second = sorted((newer.id, older.id))
    action: ReviewAction = "merge" if relation == "restates" else "resolve"
    item = Pending(newer, _QUESTIONS[relation].format(older.id), now, action, older.id)
    if (first, second) not in root.decisions.value.settled and not root.queue.get(item.id):
        root.queue.put(item)


def _worth(item: Pending) -> tuple[bool, float, datetime]:
    return not _is_learned(item), item.memory.stated_confidence, item.queued


def _is_learned(item: Pending) -> bool:
    return item.action == "save" and item.memory.source == "learned" and item.expires
