"""Moving a memory between a project's private and shared parts."""

from collections.abc import Iterable

from memd.core.errors import ConflictError
from memd.core.stored import Stored
from memd.core.usage import UsageEvent
from memd.store.pure import memory_file
from memd.store.pure.sharing import without_quotations
from memd.store.root import Root
from memd.store.store import Store
from memd.text.secrets import mask


def private_among(root: Root, ids: Iterable[str]) -> list[str]:
    """An id is made of a memory's words, so no shared file may name a private memory: that one is archived instead."""
    return [name for name in ids if (held := root.find(name)) and not root.is_shared(held)]


def shared_content(root: Root, stored: Stored) -> bytes:
    """The file as sharing would write it."""
    memory = stored.memory
    private = private_among(root, memory.supersedes)
    changes = without_quotations(memory)
    # A file of this person's, such as CLAUDE.local.md, is another file on a teammate's machine.
    changes |= {"origin": None} if memory.origin else {}
    changes |= {"supersedes": tuple(old for old in memory.supersedes if old not in private)} if private else {}
    return mask(memory_file.edit(root.content(stored), changes).decode()).encode()


def make_shared(store: Store, root: Root, stored: Stored) -> None:
    data = shared_content(root, stored)
    for old in private_among(root, stored.memory.supersedes):
        root.archive(old)
    keep_evidence(store, root, stored)
    make_own(store, root)
    _move(store, root, stored, data, shared=True)


def make_private(store: Store, root: Root, stored: Stored) -> None:
    evidence = tuple(dict.fromkeys((*stored.memory.evidence, *root.journal.usage(stored.memory.id).evidence)))
    _move(store, root, stored, memory_file.edit(root.content(stored), {"evidence": evidence}), shared=False)


def keep_evidence(store: Store, root: Root, stored: Stored) -> None:
    """In this person's state, where `why` shows it and purge finds it."""
    now = store.clock.now()
    root.journal.append([UsageEvent(now, "quoted", stored.memory.id, note=quote) for quote in stored.memory.evidence])


def make_own(store: Store, root: Root) -> None:
    """A shared part that this person begins is trusted, whatever git says of it later."""
    if root.folder.in_repository and not root.folder.status(""):
        store.roots.registry.update(root.location.id, trusted=True)


def _move(store: Store, root: Root, stored: Stored, data: bytes, *, shared: bool) -> None:
    """Written before it is deleted: a crash in between leaves two copies, and repeating the move finishes it."""
    name = root.parts.locate(stored.file)[1]
    try:
        root.add_file(name, data, shared=shared)
    except ConflictError:
        if root.parts.read(root.parts.prefix(shared=shared) + name)[0] != data:
            raise
    root.delete(stored)
    root.journal.append([UsageEvent(store.clock.now(), "shared" if shared else "unshared", stored.memory.id)])
