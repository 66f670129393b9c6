"""Deleting a memory from every copy that memd keeps."""

from dataclasses import replace

from memd.api.fields import ById
from memd.api.memories import Purged
from memd.core.memory import Memory
from memd.core.stored import Stored
from memd.memories.manage import held, release
from memd.stale import staleness
from memd.store.captures import Captures
from memd.store.root import Root
from memd.store.store import Store
from memd.store.turn_index import discard_turn_index
from memd.sync import versioning


def purge(store: Store, params: ById) -> Purged:
    with store.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            if (item := root.queue.get(params.id)) and not root.find(params.id):
                with root.lock:
                    if item.action == "save":
                        _erase_from_captures(store, root, item.memory)
                    root.queue.remove(params.id)
                return Purged(id=params.id, removed=[str(root.queue.path(params.id))], in_git=False)
    with held(store, params) as (root, stored):
        in_git = versioning.is_in_git(store, root, stored)
        purged = Purged(id=stored.memory.id, removed=erase(store, root, stored), in_git=in_git)
    # Outside the root's lock, which a conversation may be waiting for while it holds its own.
    store.conversations.erase(purged.id)
    return purged


def erase(store: Store, root: Root, stored: Stored) -> list[str]:
    """Returns the files that it deleted."""
    memory_id = stored.memory.id
    # What it replaced would come back with its file gone. A team's memory may: only this person had replaced it.
    for old in filter(None, map(root.find, set(stored.memory.supersedes) - {memory_id})):
        if root.is_shared(stored) or not root.is_shared(old):
            root.archive(old.memory.id)
    quoted = replace(stored.memory, evidence=(*stored.memory.evidence, *root.journal.usage(memory_id).evidence))
    copies = root.index.named(memory_id)
    removed = [str(root.delete(copy)) for copy in copies]
    release(root, memory_id)
    for copy in copies:
        store.semantic.erase(root.journal.with_cues(copy.memory))
    _erase_state(root, stored.memory)
    _erase_from_captures(store, root, quoted)
    root.index.database.scrub()
    return removed


def _erase_state(root: Root, memory: Memory) -> None:
    root.journal.erase(memory.id)
    staleness.erase(root, memory.id)
    for item in root.queue.items():
        if memory.id in (item.memory.id, item.other):
            root.queue.remove(item.id)
    with root.decisions.changing() as decisions:
        decisions.rejected = [text for text in decisions.rejected if text != memory.text]
        decisions.settled = [pair for pair in decisions.settled if memory.id not in pair]
        decisions.kept_private = [name for name in decisions.kept_private if name != memory.id]
        decisions.unannounced = [name for name in decisions.unannounced if name != memory.id]
        decisions.last_learned = [name for name in decisions.last_learned if name != memory.id]
    with root.skills.changing() as book:
        book.drafts = {name: draft for name, draft in book.drafts.items() if memory.id not in draft.members}
        book.offered, book.declined = (
            [ids for ids in groups if memory.id not in ids] for groups in (book.offered, book.declined)
        )


def _erase_from_captures(store: Store, root: Root, memory: Memory) -> None:
    def scrubbed(text: str) -> str:
        for quotation in (*memory.evidence, memory.text):
            text = text.replace(quotation, "[purged]")
        return text

    # A global memory may have been learned in any project's conversation.
    states = store.roots.state_folders() if root.scope == "global" else {root.location.id: root.state}
    for root_id, state in states.items():
        captures = Captures(state, store.faults)
        captures.rewrite_all(lambda turn: replace(turn, prompt=scrubbed(turn.prompt), answer=scrubbed(turn.answer)))
        for name in captures.names():
            with captures.watermark(name).changing() as watermark:
                watermark.yields = [found for found in watermark.yields if found.id != memory.id]
        discard_turn_index(store.roots.home.turn_index(root_id))
