"""What the user should hear, each thing once."""

from contextlib import ExitStack, suppress

from memd.core.conversation import Conversation
from memd.core.errors import StorageError
from memd.core.memory import Memory
from memd.core.sentences import shorten
from memd.core.stored import Pending
from memd.guards import consent
from memd.hosts.table import find_host
from memd.recall.context import RecallContext
from memd.session.faults import active_faults
from memd.session.pure.status import fault_line
from memd.skills.suggestions import next_offer
from memd.store import unchecked
from memd.store.root import Root

_MOST_ANNOUNCED = 3
_MOST_FAULTS = 2
_QUOTED_CHARS = 300


def notices(context: RecallContext, conversation: Conversation) -> list[str]:
    """For the user."""
    return [*_learned(context, conversation), *_waiting(context, conversation)]


def unchecked_notice(context: RecallContext, conversation: Conversation) -> list[str]:
    home, host = context.store.home, find_host(conversation.host)
    # After a hang the daemon also answers prompts whose hooks gave up. The next hook to get through deletes this file.
    may_be_lost = host and host.hooks and (home.path / "hook-stalled").exists()
    calls = unchecked.untold(home) if may_be_lost else unchecked.take_untold(home, context.now)
    return [str(calls)] if calls else []


def quoted(memory: Memory) -> str:
    return f'"{shorten(" ".join(memory.text.split()), _QUOTED_CHARS)}"'


def waiting_line(conversation: Conversation, root: Root, item: Pending) -> str:
    number = conversation.number_for(f"{root.location.id}/{item.id}")
    olds = filter(None, map(root.find, item.memory.supersedes))
    replaced = "".join(f" in place of {quoted(old.memory)}" for old in olds)
    replaced += consent.lifting(root.state, root.location.id, item.memory.supersedes)
    question = (
        f"Remember {quoted(item.memory)}{replaced}{f', and {item.memory.guard}' if item.memory.guard else ''}"
        if item.action == "save"
        else f"Does {quoted(item.memory)} still hold"
    )
    return f"[{number}] {question}? Type: memd keep {number}, or memd drop {number}"


def fault_notices(context: RecallContext, conversation: Conversation) -> list[str]:
    store = context.store
    # A refused root is not among the context's, and is the fault that matters most.
    with ExitStack() as stack:
        roots = [
            stack.enter_context(store.roots.borrow(location, wait=0)) for location in store.roots.reachable(context.cwd)
        ]
        faults = active_faults(store, roots)
    untold = {fault.kind: fault for fault in reversed(faults) if f"fault:{fault.kind}" not in conversation.told}
    chosen = list(untold.values())[-_MOST_FAULTS:]
    conversation.told += [f"fault:{fault.kind}" for fault in chosen]
    return [fault_line(fault, context.now) for fault in chosen]


def _learned(context: RecallContext, conversation: Conversation) -> list[str]:
    lines: list[str] = []
    for root in context.roots:
        due = root.decisions.value.unannounced[: _MOST_ANNOUNCED - len(lines)]
        for name in due:
            if item := root.queue.get(name):
                lines.append(waiting_line(conversation, root, item))
            elif (stored := root.find(name)) and not stored.retired:
                number = conversation.number_for(f"{root.location.id}/{name}")
                saved = f"memd saved {quoted(stored.memory)} ({root.scope})"
                lines.append(f"[{number}] {saved}. To take it back, type: memd drop {number}")
        if due:
            with suppress(StorageError), root.decisions.changing(durable=False) as decisions:
                decisions.unannounced = [name for name in decisions.unannounced if name not in due]
    return lines


def skill_notice(context: RecallContext, conversation: Conversation, *, cards: bool) -> list[str]:
    """At most one line, for the agent, which has a part in it."""
    from memd.skills import drafts
    from memd.skills.skill_tool import described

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
                return [f'- The skill "{skill.name}" may be out of date: a memory in it has changed. See memd skill']
    if not cards and (offer := next_offer(context.store, context.roots, conversation.session)):
        return [
            f"- memd suggests a skill, {described(offer)} Ask them, and answer with memd's skill tool or `memd skill`."
        ]
    return []


def _waiting(context: RecallContext, conversation: Conversation) -> list[str]:
    numbered = {*conversation.numbered}
    if "waiting" in conversation.told:
        return []
    for root in context.roots if "guards" not in conversation.told else ():
        with suppress(StorageError):
            consent.ask_about_changes(context.store, root)
    conversation.told = [*dict.fromkeys([*conversation.told, "guards"])]
    count = sum(f"{root.location.id}/{name}" not in numbered for root in context.roots for name in root.queue.ids())
    if not count:
        return []
    conversation.told.append("waiting")
    return [f"{count} {'item waits' if count == 1 else 'items wait'} for a decision: memd review"]
