"""Taking a whole import back."""

from collections.abc import Sequence
from pathlib import Path

from memd.api.transfer import ImportUndone, UndoImportParams
from memd.core.errors import NotFoundError
from memd.metrics.tasks import baselines_of, tasks_of
from memd.sources.following import follow
from memd.store.files import remove
from memd.store.folder import revision
from memd.store.root import Root
from memd.store.store import Store
from memd.store.turn_index import discard_turn_index
from memd.transfer.receipts import Receipt, Receipts, hashed


def undo(store: Store, receipts: Receipts, params: UndoImportParams) -> ImportUndone:
    with receipts.alone():
        return _undo(store, receipts, params)


def _undo(store: Store, receipts: Receipts, params: UndoImportParams) -> ImportUndone:
    known = receipts.imports.keys()
    if params.id and params.id not in known:
        raise NotFoundError(f"There is no import {params.id!r}.", f"There are: {', '.join(known[-10:]) or 'none'}.")
    if not known:
        return ImportUndone(id=None, removed=0, archived=[])
    name, removed, archived = params.id or known[-1], 0, list[str]()
    added = receipts.of(name)
    locations = {root_id: store.roots.location_of(root_id) for root_id in {receipt.root for receipt in added}}
    if missing := [root_id for root_id, location in locations.items() if not location]:
        raise NotFoundError(f"The project {missing[0]} has moved or gone.", "Run `memd stats` in it, then try again.")
    for location in filter(None, locations.values()):
        with store.roots.borrow(location) as root, root.lock:
            own = [receipt for receipt in added if receipt.root == location.id]
            removed += _undo_memories(root, own, archived) + _undo_state(root, own) + _undo_links(root, own)
    receipts.discard(name)
    return ImportUndone(id=name, removed=removed, archived=archived)


def _undo_memories(root: Root, receipts: Sequence[Receipt], archived: list[str]) -> int:
    revisions = {receipt.key: receipt.revision for receipt in receipts if receipt.kind == "memory"}
    questions = {receipt.key for receipt in receipts if receipt.kind == "question"}
    removed, gone = 0, set()
    for item in root.queue.items():
        is_our_question = item.action == "forget" and hashed(item.id) in questions
        if is_our_question or hashed(item.memory.id) in revisions or hashed(item.other) in revisions:
            root.queue.remove(item.id)
            removed += item.action == "save"
    ours = [stored.memory.id for stored in root.index.walk() if hashed(stored.memory.id) in revisions]
    for stored in filter(None, map(root.find, ours)):
        written = revisions[hashed(stored.memory.id)]
        # It waited and was approved, and what it replaced holds again.
        if not written and stored.memory.supersedes and not stored.retired:
            root.edit(stored, {"supersedes": None})
        if stored.revision == written:
            root.delete(stored)
            root.guards.remove(stored.memory.id)
            gone.add(stored.memory.id)
        elif root.archive(stored.memory.id):
            archived.append(stored.memory.id)
        root.revive_guards(*stored.memory.supersedes)
    root.journal.erase(*gone)
    return removed + len(gone)


def _undo_links(root: Root, receipts: Sequence[Receipt]) -> int:
    names, copies = ({receipt.key for receipt in receipts if receipt.kind == kind} for kind in ("link", "copy"))
    for stored in [each for each in root.index.walk() if each.archived and hashed(each.memory.id) in copies]:
        root.set_archived(stored, archived=False)
    before = len(root.linked)
    with root.links.changing() as links:
        links.paths = [name for name in links.paths if name not in names]
    follow(root)
    return before - len(root.linked)


def _undo_state(root: Root, receipts: Sequence[Receipt]) -> int:
    turns, drafts, tasks, baselines = (
        {receipt.key for receipt in receipts if receipt.kind == kind} for kind in ("turn", "draft", "task", "baseline")
    )
    if turns:
        root.captures.rewrite(lambda turn: None if turn.key in turns else turn)
        discard_turn_index(root.turn_index_path)
    with root.skills.changing() as book:
        book.drafts = {name: draft for name, draft in book.drafts.items() if hashed(name) not in drafts}
        tasks_of(root.state, root.location.id).remove(*tasks)
        baselines_of(root.state, root.location.id).remove(*baselines)
    files = {Path(receipt.key): receipt.revision for receipt in receipts if receipt.kind == "file"}.items()
    unchanged = [path for path, written in files if path.is_file() and written in ("", revision(path.read_bytes()))]
    for path in unchanged:
        remove(path)
    return len(turns) + len(drafts) + len(tasks) + len(baselines) + len(unchanged)
