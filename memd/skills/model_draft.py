"""Having memd's model write a skill."""

from functools import partial

from memd.core.sentences import shorten
from memd.models.queue import Job, may_read
from memd.skills.pure import skill_file
from memd.store.root import RootLocation
from memd.store.store import Store
from memd.text.model_json import as_input
from memd.text.secrets import mask

_EXCERPT_CHARS = 1000


def skill_job(store: Store, provider: str) -> Job | None:
    with store.roots.all_open() as roots:
        for root in filter(partial(may_read, provider), roots):
            for name, draft in root.skills.value.drafts.items():
                if draft.author == "awaiting_model":
                    members = filter(None, map(root.find, draft.members))
                    texts = [shorten(stored.memory.text, _EXCERPT_CHARS) for stored in members]
                    prompt = as_input({"name": name, "memories": texts, "skill": draft.revises and draft.text})
                    return Job(skill_file.MODEL_SYSTEM, prompt, partial(_take_in, store, root.location, name))
    return None


def _take_in(store: Store, location: RootLocation, name: str, reply: str) -> bool:
    written = skill_file.read_reply(reply)
    with store.roots.borrow(location) as root, root.skills.changing() as book:
        if (draft := book.drafts.get(name)) and draft.author == "awaiting_model":
            if written:
                draft.text = mask(skill_file.render(name, *written))
                draft.author, draft.why = "model", "memd's model wrote it."
            else:
                draft.author = "template"
                draft.why = "The model's answer was of no use, so it was made from a template."
    return written is not None
