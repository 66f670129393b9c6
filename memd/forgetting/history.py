"""`why` and `journal`: what has happened to one memory, and in one root."""

from dataclasses import asdict

from memd.api.fields import ById
from memd.api.upkeep import History, HistoryEvent, JournalEvent, JournalPage, JournalParams
from memd.memories import vanished
from memd.memories.manage import held
from memd.recall.start_block import rules_with_room
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import time_to_live, view

_MOST_EVENTS = 200


def why(store: Store, params: ById) -> History:
    with store.roots.reading(params.cwd, params.scope) as roots:
        if gone := vanished.find(roots, params.id):
            memory, events = vanished.view_of(*gone), _events(gone[0], params.id)
            return History(memory=memory, events=events, protected=None, dormant_in=None, archived_in=None)
    with held(store, params) as (root, stored):
        memory, protected = view(root, stored), root.protection(stored)
        if not protected and memory.id in rules_with_room(store, root):
            protected = "you stated it, and the start block has room for it"
        fades = store.settings().forgetting.enabled and not protected and memory.state in ("active", "dormant")
        term = time_to_live(root, stored)
        return History(
            memory=memory,
            events=_events(root, memory.id),
            protected=protected,
            dormant_in=max(0, term.dormant_in) if fades else None,
            archived_in=max(0, term.archived_in) if fades else None,
        )


def journal(store: Store, params: JournalParams) -> JournalPage:
    with store.roots.borrow(store.roots.nearest(params.cwd, params.scope), wait=0) as root:
        page = root.journal.after(params.after, params.limit)
    return JournalPage(events=[JournalEvent(**asdict(event)) for event in page.values()], next=max(page, default=None))


def _events(root: Root, memory_id: str) -> list[HistoryEvent]:
    latest = root.journal.latest_of(memory_id, _MOST_EVENTS)
    return [HistoryEvent(at=event.at, type=event.type, session=event.session, note=event.note) for event in latest]
