"""What the user should hear through their agent, each thing once."""

from contextlib import ExitStack, suppress

from memd.core.conversation import Conversation
from memd.core.errors import StorageError
from memd.core.sentences import shorten
from memd.recall.injection import RecallContext
from memd.recall.pure.start_text import notice_frame
from memd.session.faults import active_faults
from memd.session.pure.status import fault_line
from memd.skills import drafts
from memd.skills.skill_tool import described
from memd.skills.suggestions import next_offer

_MOST_ANNOUNCED = 3
_MOST_FAULTS = 2
_QUOTED_CHARS = 100


def notices(context: RecallContext, conversation: Conversation, *, cards: bool) -> str:
    lines = [*_faults(context, conversation), *_saved_unasked(context), *_waiting(context, conversation)]
    with suppress(StorageError):
        lines += _skills(context, conversation, cards)
    return notice_frame(["Tell the user this, briefly:", *lines]) if lines else ""


def _faults(context: RecallContext, conversation: Conversation) -> list[str]:
    store = context.store
    # A refused root is not among the occasion's, and is the fault that matters most.
    with ExitStack() as stack:
        roots = [
            stack.enter_context(store.roots.borrow(location, wait=0)) for location in store.roots.reachable(context.cwd)
        ]
        faults = active_faults(store, roots)
    untold = {fault.kind: fault for fault in reversed(faults) if f"fault:{fault.kind}" not in conversation.told}
    chosen = list(untold.values())[-_MOST_FAULTS:]
    conversation.told += [f"fault:{fault.kind}" for fault in chosen]
    return [fault_line(fault, context.now) for fault in chosen]


def _saved_unasked(context: RecallContext) -> list[str]:
    lines: list[str] = []
    for root in context.roots:
        if due := root.decisions.value.unannounced[: _MOST_ANNOUNCED - len(lines)]:
            with suppress(StorageError), root.decisions.changing(durable=False) as decisions:
                decisions.unannounced = [name for name in decisions.unannounced if name not in due]
        for stored in filter(None, map(root.find, due)):
            if not stored.retired:
                text = shorten(" ".join(stored.memory.text.split()), _QUOTED_CHARS)
                lines.append(f'- memd saved "{text}" ({root.scope}). To take it back: memd undo {stored.memory.id}')
    return lines


def _skills(context: RecallContext, conversation: Conversation, cards: bool) -> list[str]:
    """At most one line."""
    for root in context.roots:
        for name, draft in root.skills.value.drafts.items():
            if draft.session == conversation.session and f"draft:{name}" not in conversation.told:
                conversation.told.append(f"draft:{name}")
                return [
                    f'- They asked for the skill "{name}". Write it now with memd\'s skill tool: draft, then write.'
                ]
        for skill in drafts.installed(root):
            if skill.outdated and f"skill:{skill.name}" not in conversation.told:
                conversation.told.append(f"skill:{skill.name}")
                return [f'- The skill "{skill.name}" may be out of date: a memory in it was retired. See memd skill']
    if not cards and (offer := next_offer(context.store, context.roots, conversation.session)):
        return [
            f"- memd suggests a skill, {described(offer)} Ask them, and answer with memd's skill tool or `memd skill`."
        ]
    return []


def _waiting(context: RecallContext, conversation: Conversation) -> list[str]:
    count = sum(len(root.queue) for root in context.roots)
    if not count or "waiting" in conversation.told:
        return []
    conversation.told.append("waiting")
    return [f"- {count} {'item waits' if count == 1 else 'items wait'} for their decision: memd review"]
