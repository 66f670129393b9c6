"""What a conversation is told of earlier work: a line at its start, the record when asked, its own after compaction."""

from memd.api.events import EventParams
from memd.core.conversation import Conversation
from memd.hosts.table import find_host
from memd.resume import handing_over
from memd.store.store import Store
from memd.text.prompts import chat_command, is_acknowledgement, own_words

# With less room than this, the instructions wait for the next event.
_LEAST_RECAP_BYTES = 2000


def latest_line(store: Store, conversation: Conversation, params: EventParams) -> str:
    tool = next((name for name in params.tools if name.endswith("resume")), None)
    return handing_over.latest_line(store, conversation, params.cwd, tool)


def record_if_asked(store: Store, conversation: Conversation, params: EventParams) -> str:
    if params.type != "prompt" or not (prompt := own_words(params.text or "")) or chat_command(prompt):
        return ""
    text = handing_over.if_asked(store, conversation, params.cwd, prompt)
    conversation.has_begun |= bool(text) or not is_acknowledgement(prompt)
    return text


def recap_if_due(store: Store, conversation: Conversation, params: EventParams, room: int) -> str:
    if params.type == "compact":
        conversation.recap, conversation.took_up = conversation.recap or "due", ""
    elif conversation.recap == "given" and params.type != "session_start":
        conversation.recap = ""
    # A hook's reply to a compaction reaches no agent.
    is_heard = params.type in ("session_start", "prompt", "tool") or (
        params.type == "compact" and not ((host := find_host(params.host)) and host.hooks)
    )
    if conversation.recap != "due" or not is_heard or room < _LEAST_RECAP_BYTES:
        return conversation.recap_at_start if params.type == "session_start" else ""
    conversation.recap, text = "given", handing_over.recap(store, conversation, params.cwd, room)
    conversation.recap_at_start = text if params.type == "session_start" else ""
    return text
