"""What the user should hear through their agent, each thing once."""

from contextlib import ExitStack, suppress

from memd.core.conversation import Conversation
from memd.core.errors import StorageError
from memd.core.sentences import shorten
from memd.recall.injection import Occasion
from memd.recall.pure.start_text import notice_frame
from memd.session.faults import standing_faults
from memd.session.pure.status import fault_line
from memd.skills import drafts
from memd.skills.skill_tool import described
from memd.skills.suggestions import next_offer

_MOST_ANNOUNCED = 3
_MOST_FAULTS = 2
_QUOTED_CHARS = 100


def notices(occasion: Occasion, conversation: Conversation, *, cards: bool) -> str:
    lines = [*_faults(occasion, conversation), *_saved_unasked(occasion), *_waiting(occasion, conversation)]
    with suppress(StorageError):
        lines += _skills(occasion, conversation, cards)
    return notice_frame(["Tell the user this, briefly:", *lines]) if lines else ""


def _faults(occasion: Occasion, conversation: Conversation) -> list[str]:
    context = occasion.context
    # A refused root is not among the occasion's, and is the fault that matters most.
    with ExitStack() as stack:
        roots = [
            stack.enter_context(context.roots.borrow(place, wait=0))
            for place in context.roots.places(occasion.cwd, None)
        ]
        faults = standing_faults(context, roots)
    untold = {fault.kind: fault for fault in reversed(faults) if f"fault:{fault.kind}" not in conversation.told}
    chosen = list(untold.values())[-_MOST_FAULTS:]
    conversation.told += [f"fault:{fault.kind}" for fault in chosen]
    return [fault_line(fault, occasion.now) for fault in chosen]


def _saved_unasked(occasion: Occasion) -> list[str]:
    lines: list[str] = []
    for root in occasion.roots:
        if root.decisions.value.unannounced:
            with suppress(StorageError), root.decisions.changing(durable=False) as decisions:
                while decisions.unannounced and len(lines) < _MOST_ANNOUNCED:
                    if (stored := root.find(decisions.unannounced.pop(0))) and not stored.retired:
                        text = shorten(" ".join(stored.memory.text.split()), _QUOTED_CHARS)
                        lines.append(
                            f'- memd saved "{text}" ({root.scope}). To take it back: memd undo {stored.memory.id}'
                        )
    return lines


def _skills(occasion: Occasion, conversation: Conversation, cards: bool) -> list[str]:
    """At most one line."""
    for root in occasion.roots:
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
    if not cards and (offer := next_offer(occasion.context, occasion.roots, conversation.session)):
        return [
            f"- memd suggests a skill, {described(offer)} Ask them, and answer with memd's skill tool or `memd skill`."
        ]
    return []


def _waiting(occasion: Occasion, conversation: Conversation) -> list[str]:
    count = sum(len(root.queue) for root in occasion.roots)
    if not count or "waiting" in conversation.told:
        return []
    conversation.told.append("waiting")
    return [f"- {count} {'item waits' if count == 1 else 'items wait'} for their decision: memd review"]
