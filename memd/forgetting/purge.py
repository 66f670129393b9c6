"""Deleting a memory from every copy that memd keeps."""

from collections.abc import Sequence
from dataclasses import replace

from memd.api.fields import ById
from memd.api.memories import Purged
from memd.core.memory import Memory
from memd.core.stored import Stored
from memd.core.turns import Incident, Turn
from memd.memories import vanished
from memd.memories.manage import held, release
from memd.resume.pure import record
from memd.stale.mentions import mentions_of
from memd.store.captures import Captures
from memd.store.handovers import Handovers
from memd.store.in_git import is_in_git
from memd.store.log import Log
from memd.store.root import Root
from memd.store.store import Store
from memd.store.turn_index import discard_turn_index
from memd.store.vectors import erase_vector

_TELLING_CHARS = 12


def purge(store: Store, params: ById) -> Purged:
    purged, memory = _erase_anywhere(store, params)
    scrub(store, [memory])
    return purged


def scrub(store: Store, memories: Sequence[Memory]) -> None:
    """The last step after `erase`, outside the root's lock, as conversations come before it in the lock order."""
    for memory in memories:
        store.conversations.erase(memory)
    if memories:
        store.state.scrub()


def _erase_anywhere(store: Store, params: ById) -> tuple[Purged, Memory]:
    with store.roots.reading(params.cwd, params.scope) as roots:
        if gone := vanished.find(roots, params.id):
            root, stored = gone[0], gone[1].stored
            with root.lock:
                in_git = is_in_git(root, stored)
                return Purged(id=params.id, removed=erase(store, root, stored), in_git=in_git), stored.memory
        for root in roots:
            if (item := root.queue.get(params.id)) and not root.find(params.id):
                with root.lock:
                    if item.action == "save":
                        _erase_from_captures(store, root, item.memory)
                        _erase_state(root, item.memory)
                    root.queue.remove(params.id)
                return Purged(id=params.id, removed=[], in_git=False), item.memory
    with held(store, params) as (root, stored):
        root.require_own(stored)
        in_git = is_in_git(root, stored)
        return Purged(id=stored.memory.id, removed=erase(store, root, stored), in_git=in_git), stored.memory


def erase(store: Store, root: Root, stored: Stored) -> list[str]:
    """Returns the files that it deleted."""
    memory_id = stored.memory.id
    # What it replaced would come back with its file gone. A team's memory may: only this person had replaced it.
    for old in filter(None, map(root.find, set(stored.memory.supersedes) - {memory_id})):
        if not old.is_linked and (root.is_shared(stored) or not root.is_shared(old)):
            root.archive(old.memory.id)
    quoted = replace(stored.memory, evidence=(*stored.memory.evidence, *root.journal.usage(memory_id).evidence))
    copies = root.index.named(memory_id)
    removed = [str(root.delete(copy)) for copy in copies]
    release(root, memory_id)
    root.revive_guards(*stored.memory.supersedes)
    for copy in (stored, *copies):
        erase_vector(store.home.index, root.journal.with_cues(copy.memory))
    _erase_from_captures(store, root, quoted)
    _erase_state(root, stored.memory)
    root.index.database.scrub()
    return removed


def _erase_state(root: Root, memory: Memory) -> None:
    with root.state.transaction(), root.decisions.changing() as decisions, root.skills.changing() as book:
        root.journal.erase(memory.id)
        root.vanished.remove(memory.id)
        root.guards.remove(memory.id)
        mentions_of(root.state, root.location.id).remove(memory.id)
        for item in root.queue.items():
            if memory.id in (item.memory.id, item.other):
                root.queue.remove(item.id)
        decisions.rejected = [text for text in decisions.rejected if text != memory.text]
        decisions.settled = [pair for pair in decisions.settled if memory.id not in pair]
        decisions.kept_private = [name for name in decisions.kept_private if name != memory.id]
        decisions.unannounced = [name for name in decisions.unannounced if name != memory.id]
        decisions.unjudged = [name for name in decisions.unjudged if name != memory.id]
        decisions.last_learned = [name for name in decisions.last_learned if name != memory.id]
        book.drafts = {name: draft for name, draft in book.drafts.items() if memory.id not in draft.members}
        for skill in book.installed.values():
            skill.said.pop(memory.id, None)
        book.offered, book.declined = (
            [ids for ids in groups if memory.id not in ids] for groups in (book.offered, book.declined)
        )


def _erase_from_captures(store: Store, root: Root, memory: Memory) -> None:
    # A long quotation was cut.
    quotations = [quotation.removesuffix("…") for quotation in (*memory.evidence, memory.text)]

    def scrubbed(text: str) -> str:
        return _without(quotations, text)

    def scrubbed_entry(text: str) -> str:
        """A command that the memory may name, or a prompt that was cut short, perhaps within a quotation."""
        is_cut_within = "…" in text and any(each[:_TELLING_CHARS] in text for each in quotations)
        return "[purged]" if is_cut_within or f"`{text}`" in memory.text else scrubbed(text)

    def scrubbed_words(text: str) -> str:
        """A record keeps single sentences, on one line."""
        flat = [" ".join(each.split()) for each in quotations]
        if len(text) >= _TELLING_CHARS and any(text in each for each in flat):
            return "[purged]"
        return scrubbed_entry(_without(flat, text))

    def without_it(turn: Turn) -> Turn:
        incidents = tuple(each for each in turn.incidents if not _taught(each, memory))
        return replace(turn, prompt=scrubbed(turn.prompt), answer=scrubbed(turn.answer), incidents=incidents)

    # A global memory may have been learned in any project's conversation.
    for root_id in store.roots.ids() if root.scope == "global" else [root.location.id]:
        captures = Captures(store.state, root_id)
        captures.rewrite(without_it)
        Log(store.state, root_id).erase(memory.id, scrubbed_entry)
        Handovers(store.state, root_id).rewrite(lambda held: record.scrubbed(held, scrubbed_words))
        for name in captures.names():
            if any(found.id == memory.id for found in captures.progress(name).value.yields):
                with captures.progress(name).changing() as progress:
                    progress.yields = [found for found in progress.yields if found.id != memory.id]
        discard_turn_index(store.home.turn_index(root_id))


def _without(quotations: Sequence[str], text: str) -> str:
    for quotation in quotations:
        text = text.replace(quotation, "[purged]")
    return text


def _taught(incident: Incident, memory: Memory) -> bool:
    """Whether the memory quotes this failure, or names the command that failed or the one that worked."""
    told = "\n".join([incident.command, incident.error, *incident.between, incident.worked])
    lines = (line for each in (*memory.evidence, memory.text) for line in each.removesuffix("…").splitlines())
    is_quoted = any(len(line) >= _TELLING_CHARS and line in told for line in lines)
    return is_quoted or any(f"`{command}`" in memory.text for command in (incident.command, incident.worked))
