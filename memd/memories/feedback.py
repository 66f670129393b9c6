"""`feedback`: a memory helped, or misled."""

from memd.api.fields import MemoryView
from memd.api.memories import FeedbackParams
from memd.core.usage import Entry
from memd.memories.manage import held
from memd.recall.personal_cues import keep_request
from memd.store.context import Context
from memd.store.views import view
from memd.text.secrets import mask


def give(context: Context, params: FeedbackParams) -> MemoryView:
    with held(context, params) as (root, stored):
        verdict = "helped" if params.useful else "misled"
        session, reason = mask(params.session or ""), mask(params.reason or "")
        root.journal.append([Entry(context.clock.now(), verdict, stored.memory.id, session, reason)])
        if params.useful:
            keep_request(context, root, stored.memory.id, params.session, only_searched=False)
        return view(root, stored)
