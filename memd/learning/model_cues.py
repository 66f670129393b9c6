"""Having the model write cues and triggers for memories that lack them."""

from functools import partial

from memd.core.memory import Memory
from memd.learning.pure.model_prompts import CUES_SYSTEM
from memd.models.queue import Job, may_read
from memd.recall.personal_cues import add_cues
from memd.store.root import RootLocation
from memd.store.store import Store
from memd.text.model_json import as_input, phrases, read_numbered
from memd.text.tokens import cut

# Together with the reply, these fit a context of 4,096 tokens.
_AT_ONCE = 10
_MEMORY_TOKENS = 180


def cues_job(store: Store, provider: str) -> Job | None:
    with store.roots.all_open() as roots:
        for root in filter(partial(may_read, provider), roots) if store.settings().model.write_cues else ():
            if memories := {str(n): stored.memory for n, stored in enumerate(root.index.uncued(_AT_ONCE), 1)}:
                texts = {n: cut(f"{m.title}\n{m.text}".strip(), _MEMORY_TOKENS) for n, m in memories.items()}
                return Job(CUES_SYSTEM, as_input(texts), partial(_take_in, store, root.location, memories))
    return None


def _take_in(store: Store, location: RootLocation, memories: dict[str, Memory], reply: str) -> bool:
    if (written := read_numbered(reply, memories.keys())) is None:
        return False
    with store.roots.borrow(location) as root:
        for number, memory in memories.items():
            given = keys if isinstance(keys := written.get(number), dict) else {"cues": keys}
            cues, paths, commands = (phrases(given.get(key)) for key in ("cues", "paths", "commands"))
            add_cues(store, root, memory.id, Memory("", "", cues=cues, paths=paths, commands=commands))
    return True
