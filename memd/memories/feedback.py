"""`feedback`: a memory helped, or misled."""

from memd.api.fields import MemoryView
from memd.api.memories import FeedbackParams
from memd.core.usage import UsageEvent
from memd.memories.manage import held
from memd.recall.personal_cues import keep_request
from memd.store.store import Store
from memd.store.views import view
from memd.text.secrets import mask


def give(store: Store, params: FeedbackParams) -> MemoryView:
    with held(store, params) as (root, stored):
        verdict = "helped" if params.useful else "misled"
        session, reason = mask(params.session or ""), mask(params.reason or "")
        root.journal.append([UsageEvent(store.clock.now(), verdict, stored.memory.id, session, reason)])
        if params.useful:
            keep_request(store, root, stored.memory.id, params.session, only_searched=False)
        return view(root, stored)
