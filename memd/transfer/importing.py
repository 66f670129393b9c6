"""`import`: reads a source, and accounts for each of its records."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from memd.api.fields import Located, NoParams
from memd.api.transfer import (
    LEFT_TO_THE_MODEL,
    ImportOutcome,
    ImportParams,
    ImportProgress,
    Report,
    Sources,
    SourceView,
)
from memd.core.errors import MemdError, StorageError
from memd.core.skills import SkillDraft
from memd.core.stored import Pending
from memd.core.tasks import TaskMetrics
from memd.core.turns import Turn
from memd.learning import capture, learner
from memd.memories import admission, neighbours, tidying
from memd.metrics import gate, tasks
from memd.metrics.pure.baseline_file import BASELINE_FILE
from memd.skills.pure import skill_file
from memd.store.capture_switch import is_captured
from memd.store.files import write_atomically
from memd.store.folder import revision
from memd.store.root import Root
from memd.store.store import Store
from memd.text.memory_text import fingerprint, readable_id
from memd.text.secrets import mask
from memd.transfer import linking
from memd.transfer.import_memories import import_memory, in_order
from memd.transfer.import_run import Run
from memd.transfer.past_rules import FOUND
from memd.transfer.pure import records as imported
from memd.transfer.receipts import Receipt, Receipts, hashed, read_receipt

_PAGES_COMPARED = 20
_Result = tuple[ImportOutcome, str]
_NEW: _Result = ("imported", "")
_KNOWN: _Result = ("already_there", "")


def run_import(store: Store, receipts: Receipts, params: ImportParams) -> Report:
    # The readers are large and seldom needed.
    from memd.transfer.importers.sources import open_source

    with receipts.alone():
        formats, records = open_source(Path(params.path))
        run, done = Run(store, params, receipts), 0
        memories: list[imported.ImportedMemory] = []
        drafts: list[imported.Record] = []
        # Memories and drafts refer to each other and are held; all else streams through.
        for done, record in enumerate(records, 1):
            if isinstance(record, imported.ImportedMemory):
                memories.append(record)
            elif isinstance(record, imported.ImportedDraft):
                drafts.append(record)
            else:
                _import_other(run, record)
            receipts.progress = (done - len(memories), None)
        for position, memory in enumerate(in_order(memories), done - len(memories) + 1):
            import_memory(run, memory)
            receipts.progress = (position, done)
        for record in drafts:
            _import_other(run, record)
        return run.finish(formats, _propose_merges(run))


def progress(receipts: Receipts, _: NoParams) -> ImportProgress:
    done, total = receipts.progress
    return ImportProgress(done=done, total=total)


def find(store: Store, params: Located) -> Sources:
    from memd.transfer.importers.sources import find_sources

    found = find_sources(store.roots.nearest(params.cwd).project)
    return Sources(sources=[SourceView(path=source.path, description=source.description) for source in found])


def _propose_merges(run: Run) -> int:
    proposed = 0
    for location in run.changed:
        with run.store.roots.borrow(location) as root:
            before = len(root.queue)
            for _ in range(_PAGES_COMPARED):
                tidying.compare_new(run.store, root)
            proposed += max(0, len(root.queue) - before)
    return proposed


def _import_other(run: Run, record: imported.Record) -> None:
    match record:
        case imported.Skipped():
            return run.account(record.provenance, "other", record.what, "skipped", record.reason)
        case imported.RuleFiles():
            return linking.link(run, record)
        case imported.ImportedTurn():
            kind, what = "turn", "conversation turns"
        case imported.ImportedDraft():
            kind, what = "draft", record.name
        case imported.ImportedTask():
            kind, what = "task", "task metrics"
        case _:
            kind, what = "baseline", "baseline"
    try:
        with run.store.roots.borrow(run.locate(record.provenance)) as root:
            root.parts.check()
            run.account(record.provenance, kind, what, *_keep(run, root, record), scope=root.scope)
    except StorageError:
        raise
    except MemdError as error:
        run.account(record.provenance, kind, what, "skipped", str(error))
    return None


def _keep(run: Run, root: Root, record: imported.Record) -> _Result:
    state, root_id = root.state, root.location.id
    match record:
        case imported.ImportedTurn():
            return _turn(run, root, record)
        case imported.ImportedDraft():
            return _draft(run, root, record)
        case imported.ImportedTask(task=task):
            metrics = TaskMetrics(replace(task, id=(key := hashed(task.id))))
            is_there = tasks.tasks_of(state, root_id).get(key) is not None
            return _once(
                run, root, Receipt(root_id, "task", key), is_there, partial(tasks.save_metrics, state, root_id, metrics)
            )
        case imported.ImportedBaseline(baseline=baseline):
            baseline, key = replace(baseline, reason=mask(baseline.reason)), tasks.baseline_key(baseline)
            is_there = tasks.baselines_of(state, root_id).get(key) is not None
            return _once(
                run,
                root,
                Receipt(root_id, "baseline", key),
                is_there,
                partial(tasks.add_baseline, state, root_id, baseline),
            )
        case imported.ImportedTaskList(text=text):
            data, held = mask(text).encode(), gate.baseline_file(root)
            if root.parts.status(held) and root.parts.read(held)[0] != data:
                return "skipped", "The root has a baseline.md of its own."
            prefix = root.parts.prefix(shared=run.is_tracked(root.location, record.provenance))
            path = root.parts.inside(held if root.parts.status(held) else prefix + BASELINE_FILE)
            receipt = Receipt(root_id, "file", str(path), revision(data))
            return _once(run, root, receipt, path.exists(), partial(write_atomically, path, data))
    raise TypeError(type(record))


def _once(run: Run, root: Root, receipt: Receipt, is_there: bool, write: Callable[[], object]) -> _Result:
    if is_there or run.was_imported(receipt):
        return _KNOWN
    run.keep(root.location, receipt)
    if not run.params.dry_run:
        write()
    return _NEW


def _draft(run: Run, root: Root, record: imported.ImportedDraft) -> _Result:
    name = mask(record.name)[:64]

    def write() -> None:
        members = list(filter(None, (run.new_ids.get((root.location.id, member)) for member in record.members)))
        text = mask(skill_file.normalised(record.text))
        with root.skills.changing() as book:
            book.drafts[name] = SkillDraft(text=text, members=members, author="edited", why="It was imported.")

    return _once(run, root, Receipt(root.location.id, "draft", hashed(name)), name in root.skills.value.drafts, write)


def _turn(run: Run, root: Root, record: imported.ImportedTurn) -> _Result:
    if not is_captured(run.store, root.location, record.turn.cwd):
        return "skipped", "Capture is switched off for its project or folder."
    if not (turn := capture.redacted_turn(record.turn)):
        return "skipped", "It holds no words of the user's that may be kept."
    if record.distill and run.was_read(read_receipt(root.location.id, turn)):
        return _KNOWN
    if record.distill and run.params.with_model and learner.provider_for(run.store, record.host):
        return "skipped", LEFT_TO_THE_MODEL
    queued = _distil(run, root, record, turn) if record.distill else 0
    if not record.keep:
        return _NEW if queued else ("skipped", "It holds nothing new to remember.")
    settings, session = run.store.settings().capture, mask(record.turn.session)
    if not settings.enabled or run.store.clock.now() - turn.at > timedelta(days=settings.retention_days):
        return "skipped", "Capture is off, or it is older than capture.retention_days."
    receipt = Receipt(root.location.id, "turn", turn.key)
    if run.was_imported(receipt) or root.captures.holds(session, turn):
        return _KNOWN
    run.keep(root.location, receipt)
    if not run.params.dry_run:
        root.captures.append(session, record.host, capture.as_kept(run.store, turn), "done")
    return _NEW


def _distil(run: Run, project: Root, record: imported.ImportedTurn, turn: Turn) -> int:
    """Old words may no longer hold, so everything waits for review, and reinforces nothing."""
    queued = 0
    for candidate in learner.proposals(turn):
        location = project.location if candidate.scope == "project" else run.store.roots.locate(None, "global")
        draft = replace(
            candidate.memory,
            source="learned",
            created=turn.at.replace(microsecond=0),
            origin=f"{record.host} transcript",
        )
        draft = admission.screened_memory(run.store, draft)
        draft = replace(draft, id=readable_id(draft.shown_title, fingerprint(draft)[:6]))
        receipt = Receipt(location.id, "memory", hashed(draft.id))
        with run.store.roots.borrow(location) as root, root.lock:
            known = (
                run.was_imported(receipt)
                or neighbours.exact_duplicate(root, draft)
                or neighbours.waiting_duplicate(root, draft)
            )
            if not known and not neighbours.was_rejected(root, draft):
                run.keep(location, receipt)
                if not run.params.dry_run:
                    root.queue.put(Pending(draft, FOUND, run.store.clock.now(), expires=False))
                queued += 1
    return queued
