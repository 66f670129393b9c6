"""Memories whose files went without memd's doing, as by `git clean`. A copy of each is kept for a while."""

from collections.abc import Sequence
from datetime import timedelta

from memd.api.fields import ById, MemoryView, Scoped
from memd.api.memories import Listed
from memd.core import limits
from memd.core.stored import Vanished
from memd.store.pure import memory_file
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import view
from memd.text.memory_text import fingerprint

KEPT = timedelta(days=30)


def find(roots: Sequence[Root], memory_id: str) -> tuple[Root, Vanished] | None:
    if any(root.find(memory_id) for root in roots):
        return None
    return next(((root, copy) for root in roots if (copy := root.vanished.get(memory_id))), None)


def view_of(root: Root, copy: Vanished) -> MemoryView:
    return view(root, copy.stored).model_copy(update={"state": "archived"})


def list_vanished(store: Store, params: Scoped) -> Listed:
    with store.roots.reading(params.cwd, params.scope) as roots:
        for root in roots:
            root.indexer.finish(rebuild=False)
        copies = [(root, copy) for root in roots for copy in root.vanished.all().values() if _is_lost(root, copy)]
        copies.sort(key=lambda pair: pair[1].at, reverse=True)
        return Listed(memories=[view_of(*pair) for pair in copies[: limits.RESULTS]], total=len(copies))


def _is_lost(root: Root, copy: Vanished) -> bool:
    """And not back, or only renamed."""
    return not root.find(copy.stored.memory.id) and not root.index.repeated(fingerprint(copy.stored.memory))


def put_back(store: Store, params: ById) -> None:
    with store.roots.reading(params.cwd, params.scope) as roots:
        if found := find(roots, params.id):
            root, copy = found
            stored, head = copy.stored, copy.head
            data = f"{head}{stored.memory.text}\n".encode() if head else memory_file.render(stored.memory)
            with root.lock:
                root.add_file(root.parts.locate(stored.file)[1], data, shared=root.is_shared(stored))
                root.vanished.remove(params.id)
