"""`why`: a memory's story, from its file and the journal."""

from collections import deque

from memd.api.fields import ById
from memd.api.upkeep import Happening, Story
from memd.memories.manage import held
from memd.store.context import Context
from memd.store.views import term_of, view

_MOST_EVENTS = 200


def why(context: Context, params: ById) -> Story:
    with held(context, params) as (root, stored):
        memory, protected = view(root, stored), root.protection(stored)
        own = (entry for entry in root.journal.entries() if entry.id == memory.id and entry.type != "summary")
        fades = context.settings().forgetting.enabled and not protected and memory.state in ("active", "dormant")
        term = term_of(root, stored)
        return Story(
            memory=memory,
            events=[Happening(at=e.at, type=e.type, session=e.session, note=e.note) for e in deque(own, _MOST_EVENTS)],
            protected=protected,
            dormant_in=max(0, term.dormant_in) if fades else None,
            archived_in=max(0, term.archived_in) if fades else None,
        )
