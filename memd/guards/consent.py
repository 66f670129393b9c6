"""Guards that wait for this person: those that arrive or change in a file, and those that memd suggests."""

from collections.abc import Iterable
from dataclasses import replace

from memd.core.digests import hex_digest
from memd.core.guard import Guard
from memd.core.memory import Memory
from memd.core.stored import Pending, Stored
from memd.guards.pure.proposals import proposed_guard
from memd.store.accepted_guards import AcceptedGuards, terms_of
from memd.store.root import Root
from memd.store.state import State
from memd.store.store import Store
from memd.text.guard_patterns import problem_of
from memd.text.memory_text import is_constraint

_ARRIVED = "Its file has a guard, which acts only once you accept it."
_CHANGED = "Its guard was changed in the file. Until you accept that, this one holds: {}."
_GONE = "Its guard, or its file, is gone. The guard holds until you approve lifting it."
_FORBIDDEN = "This rule forbids something that memd can stop."
_IGNORED = "An agent had this rule and ignored it. memd can enforce it."


def ask_about_changes(store: Store, root: Root) -> None:
    """Make the queue say how the files differ from what this person has accepted."""
    if root.indexer.is_busy or root.is_away:
        return
    with root.lock:
        due = {item.id: item for item in _differences(store, root) if not _was_declined(root, item.memory)}
        for item in root.queue.items():
            is_offer = item.reason in (_FORBIDDEN, _IGNORED)
            if item.action not in ("guard", "lift") or (is_offer and _may_offer(root, item.memory)):
                continue
            if item.id in due and due[item.id].memory == item.memory:
                del due[item.id]
            else:
                root.queue.remove(item.id)
        for item in due.values():
            root.queue.put(item)


def _differences(store: Store, root: Root) -> list[Pending]:
    now, in_force, found = store.clock.now(), root.guards.in_force(), []
    in_files = {stored.memory.id: stored.memory for stored in root.index.guarded()}
    for name, memory in in_files.items():
        accepted = in_force.get(name)
        if (
            memory.guard
            and not memory.guard.problem
            and (not accepted or accepted.terms != terms_of(memory, memory.guard))
        ):
            found.append(Pending(memory, _CHANGED.format(accepted.terms.guard) if accepted else _ARRIVED, now, "guard"))
    for name, accepted in in_force.items():
        if name not in in_files and (accepted.in_file or not root.is_live(name)):
            found.append(Pending(Memory(name, accepted.rule), _GONE, now, "lift"))
    return found


def offer(store: Store, root: Root, stored: Stored, *, was_ignored: bool = False) -> Guard | None:
    memory = stored.memory
    guard = proposed_guard(memory.text)
    if not guard and was_ignored and is_constraint(memory):
        # Its triggers are where an agent is about to break it, and may be wider than what it forbids.
        matched = root.journal.with_cues(memory)
        guard = Guard("ask", matched.commands, () if matched.commands else matched.paths)
    proposal = replace(memory, guard=guard)
    if guard and not problem_of(guard) and _may_offer(root, proposal) and not _was_declined(root, proposal):
        root.queue.put(Pending(proposal, _IGNORED if was_ignored else _FORBIDDEN, store.clock.now(), "guard"))
        return guard
    return None


def lifting(state: State, root_id: str, memory_ids: Iterable[str | None]) -> str:
    """The end of a question about forgetting or replacing these memories."""
    in_force = AcceptedGuards(state, root_id).in_force()
    return ", and lift its guard" if any(name in in_force for name in memory_ids) else ""


def decline(root: Root, memory: Memory) -> None:
    with root.decisions.changing() as decisions:
        decisions.declined_guards = [*dict.fromkeys([*decisions.declined_guards, _digest(memory)])]


def _may_offer(root: Root, proposal: Memory) -> bool:
    held = [stored.memory for stored in root.index.named(proposal.id)[:1] if not stored.retired]
    return any(each.text == proposal.text and not each.guard for each in held) and not root.guards.get(proposal.id)


def _was_declined(root: Root, memory: Memory) -> bool:
    return _digest(memory) in root.decisions.value.declined_guards


def _digest(memory: Memory) -> str:
    terms = memory.guard and terms_of(memory, memory.guard)
    return hex_digest(f"{memory.id} {terms}", 6)
