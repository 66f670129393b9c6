"""Importing memories, with their states and their use."""

from collections.abc import Sequence
from dataclasses import replace

from memd.core.errors import InvalidError, MemdError, StorageError
from memd.core.memory import Memory
from memd.core.stored import Pending
from memd.core.usage import Usage, UsageEvent
from memd.memories import admission, neighbours
from memd.store.folder import revision
from memd.store.pure import memory_file
from memd.store.root import Root
from memd.text import memory_text, secrets
from memd.transfer.import_run import Run
from memd.transfer.pure.records import ImportedMemory
from memd.transfer.receipts import Receipt, hashed

_ID_CHARS = 6


def in_order(records: Sequence[ImportedMemory]) -> list[ImportedMemory]:
    """Of two equal texts the first is kept, so the live ones go first."""
    order = ("active", "dormant", "pending", "superseded", "archived")
    return sorted(records, key=lambda record: order.index(record.state))


def import_memory(run: Run, record: ImportedMemory) -> None:
    kind, title = "pending" if record.state == "pending" else "memory", record.memory.shown_title
    try:
        with run.store.roots.borrow(run.locate(record.provenance)) as root, root.lock:
            root.parts.check()
            memory = _prepared(run, record)
            known = _known_as(run, root, record, memory)
            run.new_ids[root.location.id, record.memory.id] = known or memory.id
            if not known:
                _save(run, root, record, memory)
            run.account(
                record.provenance,
                kind,
                title,
                "already_there" if known else "imported",
                id=known or memory.id,
                scope=root.scope,
            )
    except StorageError:
        raise
    except MemdError as error:
        run.account(record.provenance, kind, title, "skipped", str(error))


def _prepared(run: Run, record: ImportedMemory) -> Memory:
    if record.verbatim:
        # What a person once stored is restored as it is, even if admission would now refuse it.
        memory = memory_text.masked(record.memory)
    else:
        memory = replace(admission.screened_memory(run.store, record.memory), supersedes=())
        # The same record gets the same id on every machine, so that two people who import it do not clash.
        unique = memory_text.fingerprint(memory)[:_ID_CHARS]
        memory = replace(memory, id=memory_text.readable_id(memory.shown_title, unique))
        memory_file.render(memory)  # Raises now what writing would, so that a preview tells the truth.
    run.masked += memory_text.masked(record.memory) != record.memory
    return memory


def _known_as(run: Run, root: Root, record: ImportedMemory, memory: Memory) -> str | None:
    if held := root.find(memory.id):
        if record.verbatim and held.memory.text != memory.text:
            raise InvalidError(f"The root has another version of {memory.id}, which was kept.")
        return memory.id
    if root.queue.get(memory.id) or (not record.verbatim and run.was_imported(_receipt(root, memory))):
        return memory.id
    if record.verbatim:
        return None
    duplicate = neighbours.exact_duplicate(root, memory)
    return duplicate.memory.id if duplicate else run.texts.get((root.location.id, memory_text.fingerprint(memory)))


def _save(run: Run, root: Root, record: ImportedMemory, memory: Memory) -> None:
    run.texts[root.location.id, memory_text.fingerprint(memory)] = memory.id
    if run.params.dry_run:
        return None
    now, receipt = run.store.clock.now().replace(microsecond=0), _receipt(root, memory)
    successor = (
        root.find(run.new_ids.get((root.location.id, record.superseded_by), "")) if record.superseded_by else None
    )
    shared = record.shared or (not record.verbatim and run.is_tracked(root.location, record.provenance))
    if record.state == "pending":
        run.keep(root.location, receipt)
        reason = "It was waiting in the store that was imported."
        return root.queue.put(Pending(memory, reason, now, expires=False, shared=shared))
    # Only what this run brought in is edited to name what it replaced.
    linked = (
        successor is not None
        and run.brought(_receipt(root, successor.memory))
        and (shared or not root.is_shared(successor))
    )
    retired = record.state == "archived" or (record.state == "superseded" and not linked)
    file, content = record.verbatim or (f"{'archive' if retired else 'memories'}/{memory.id}.md", "")
    if successor and linked:
        root.edit(successor, {"supersedes": tuple(dict.fromkeys((*successor.memory.supersedes, memory.id)))})
        run.keep(root.location, _receipt(root, successor.memory))
    data = secrets.mask(content).encode() if content else memory_file.render(memory)
    run.keep(root.location, replace(receipt, revision=revision(data)))
    with root.state.transaction():
        root.journal.set_usage(memory.id, _usage(run, record))
        root.journal.append([UsageEvent(now, "imported", memory.id)])
    return admission.admit_as_it_is(run.store, root, file, data, shared=shared)


def _usage(run: Run, record: ImportedMemory) -> Usage:
    now, given = run.store.clock.now().replace(microsecond=0), record.usage
    sessions = tuple(map(secrets.mask, given.sessions))
    if record.verbatim:
        cues = given.cues and tuple(map(secrets.mask, given.cues))
        given = replace(given, sessions=sessions, cues=cues, evidence=tuple(map(secrets.mask, given.evidence)))
        return replace(given, last_used=now, idle_before=record.idle_days, stale="")
    return Usage(
        own=True,
        uses=given.uses,
        sessions=sessions,
        reinforced=given.reinforced,
        helped=given.helped,
        misled=given.misled,
        last_used=now,
        idle_before=record.idle_days,
        dormant_since=now if record.state == "dormant" else None,
        # The source's confidence reflects its counters already.
        counted=(given.reinforced + given.helped, given.misled),
    )


def _receipt(root: Root, memory: Memory) -> Receipt:
    held = root.index.named(memory.id)
    return Receipt(root.location.id, "memory", hashed(memory.id), held[0].revision if held else "")
