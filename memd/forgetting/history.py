"""`why`: a memory's story, from its file and the journal."""

from collections import deque

from memd.api.fields import ById
from memd.api.upkeep import History, HistoryEvent
from memd.memories.manage import held
from memd.store.store import Store
from memd.store.views import time_to_live, view

_MOST_EVENTS = 200


def why(store: Store, params: ById) -> History:
    with held(store, params) as (root, stored):
        memory, protected = view(root, stored), root.protection(stored)
        own = (entry for entry in root.journal.entries() if entry.id == memory.id and entry.type != "summary")
        fades = store.settings().forgetting.enabled and not protected and memory.state in ("active", "dormant")
        term = time_to_live(root, stored)
        return History(
            memory=memory,
            events=[
                HistoryEvent(at=e.at, type=e.type, session=e.session, note=e.note) for e in deque(own, _MOST_EVENTS)
            ],
            protected=protected,
            dormant_in=max(0, term.dormant_in) if fades else None,
            archived_in=max(0, term.archived_in) if fades else None,
        )
