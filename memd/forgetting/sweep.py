"""The forgetting scheduler's pass over one root."""

from collections.abc import Iterator, Sequence, Set
from datetime import datetime, timedelta

from memd.api.upkeep import SweepParams, Swept
from memd.core.errors import ConflictError, InvalidError
from memd.core.locks import Lock, Rank
from memd.core.stored import Pending, Stored
from memd.core.usage import UsageEvent
from memd.forgetting import purge
from memd.memories import sharing, waiting
from memd.recall.start_block import rules_with_room
from memd.stale import staleness
from memd.store.pure import lifecycle
from memd.store.root import Root
from memd.store.selection import Selection
from memd.store.store import Store
from memd.store.views import is_users_rule, priority_of, renewed_at, state_of, time_to_live

_BATCH = 200
_MOST_OFFERS = 10


class _Sweeping:
    def __init__(self) -> None:
        self.lock = Lock(Rank.JOB)


def sweep(store: Store, params: SweepParams) -> Swept:
    if params.after_days and not params.dry_run:
        raise InvalidError("A forecast changes nothing.", "Pass `dry_run` with `after_days`.")
    with store.roots.reading(params.cwd, params.scope) as roots:
        results = [sweep_root(store, root, params.after_days, dry_run=params.dry_run) for root in roots]
        for root in () if params.dry_run else roots:
            staleness.check(store, root, thorough=True)
    return Swept(
        **{step: [name for result in results for name in getattr(result, step)] for step in Swept.model_fields}
    )


def sweep_root(store: Store, root: Root, after_days: int = 0, *, dry_run: bool = False) -> Swept:
    # A plan that is made while another sweep is half done would put too many memories to rest.
    with root.scratch(_Sweeping).lock:
        return _sweep_root(store, root, after_days, dry_run=dry_run)


def _sweep_root(store: Store, root: Root, after_days: int, *, dry_run: bool) -> Swept:
    rules, now = store.settings().forgetting, store.clock.now()
    if not rules.enabled:
        return Swept(dormant=[], archived=[], deleted=[])
    tracked = root.tracked_files()
    has_rules = any(is_users_rule(root, stored) for stored in unprotected(root, tracked))
    kept = rules_with_room(store, root) if has_rules else set()
    due, revisions = _due(store, root, tracked, kept, after_days)
    if dry_run:
        return due
    done: dict[str, list[str]] = {}
    for step, names in due:
        done[step] = []
        for start in range(0, len(names), _BATCH):
            with root.lock:
                # What was used, edited or pinned since the plan was made is left alone.
                batch = [
                    stored
                    for stored in filter(None, map(root.find, names[start : start + _BATCH]))
                    if revisions[stored.memory.id] == (stored.revision, renewed_at(root, stored))
                ]
                done[step] += _take_step(store, root, step, batch, tracked, now)
            purge.scrub(store, [stored.memory for stored in batch if step == "deleted"])
    if rules.delete_archived_days:
        _date_the_archived(root, tracked, now)
    # So that one which is crowded out later has its whole time still to go.
    overdue = (stored for stored in filter(None, map(root.find, kept)) if time_to_live(root, stored).dormant_in <= 1)
    root.journal.append(
        [UsageEvent(now, "kept", each.memory.id) for each in overdue if not root.protection(each, tracked)]
    )
    _wake_the_protected(root, tracked, now)
    _offer_archiving(root, now)
    sharing.offer(store, root)
    waiting.trim(store, root)
    if any(done.values()):
        store.faults.worked("scheduler")
    return Swept(**done)


def _due(
    store: Store, root: Root, tracked: Set[str], kept: Set[str], after_days: int
) -> tuple[Swept, dict[str, object]]:
    rules, then = store.settings().forgetting, store.settled_now() + timedelta(days=after_days)
    due, revisions, staying = Swept(dormant=[], archived=[], deleted=[]), dict[str, object](), []
    for stored in unprotected(root, tracked):
        memory, usage, state = stored.memory, root.journal.usage(stored.memory.id), state_of(root, stored)
        revisions[memory.id] = (stored.revision, renewed_at(root, stored))
        if stored.archived:
            old = usage.archived_at and (then - usage.archived_at).days >= rules.delete_archived_days > 0
            # Another memory's `supersedes` would have to be edited, and that one may be protected or tracked.
            if old and stored.file not in tracked and not stored.superseded_by and not memory.supersedes:
                due.deleted.append(memory.id)
        # A skill points to its memories, and would be flagged if they faded.
        elif state in ("active", "dormant") and not memory.skill:
            has_expired = memory.expires and memory.expires <= then
            if memory.id in kept and not has_expired:
                continue
            fate = "archived" if has_expired else time_to_live(root, stored).after(after_days)
            if fate == "archived":
                due.archived.append(memory.id)
            elif state == "active" and fate == "dormant":
                due.dormant.append(memory.id)
            elif state == "active":
                staying.append(
                    (lifecycle.usefulness(priority_of(root, stored), usage, renewed_at(root, stored)), memory.id)
                )
    leaving = {*due.dormant, *due.archived} - root.journal.marked("dormant")
    excess = root.index.count(root.selecting("active")) - len(root.linked) - len(leaving) - rules.capacity
    due.dormant.extend(name for _, name in sorted(staying)[: max(0, excess)])
    return due, revisions


def unprotected(root: Root, tracked: Set[str]) -> Iterator[Stored]:
    return (stored for stored in root.index.walk(only_automatic=True) if not root.protection(stored, tracked))


def _take_step(
    store: Store, root: Root, step: str, batch: Sequence[Stored], tracked: Set[str], now: datetime
) -> list[str]:
    entries, done = [], []
    for stored in batch:
        name = stored.memory.id
        if step == "deleted":
            purge.erase(store, root, stored)
        elif step == "archived" and stored.file not in tracked:
            try:
                root.set_archived(stored, archived=True)
                entries.append(UsageEvent(now, "archived", name))
            except ConflictError:
                entries.append(UsageEvent(now, "hidden", name))
        else:
            entries.append(UsageEvent(now, "hidden" if step == "archived" else "dormant", name))
        done.append(name)
    root.journal.append(entries)
    return done


def _date_the_archived(root: Root, tracked: Set[str], now: datetime) -> None:
    """A file may have reached the archive by hand, by import, or just before a crash."""
    archived = (stored.memory.id for stored in unprotected(root, tracked) if stored.archived)
    root.journal.append(
        [UsageEvent(now, "archived", name) for name in archived if not root.journal.usage(name).archived_at]
    )


def _wake_the_protected(root: Root, tracked: Set[str], now: datetime) -> None:
    """A person may have pinned a faded memory by editing its file."""
    resting = root.index.page(
        Selection(among=root.journal.marked("dormant") | root.journal.marked("hidden"), automatic=False), _BATCH
    )
    root.journal.append(
        [UsageEvent(now, "revived", stored.memory.id) for stored in resting if root.protection(stored, tracked)]
    )


def _offer_archiving(root: Root, now: datetime) -> None:
    """A few at a time, so that the queue stays readable."""
    reason = "It has faded and is hidden from you. git tracks it, so archiving it is a change to commit."
    with root.lock:
        offers = [item for item in root.queue.items() if item.faded]
        hidden = root.journal.marked("hidden")
        for item in offers:
            if item.memory.id not in hidden:
                root.queue.remove(item.id)
        settled = {second for first, second in root.decisions.value.settled if not first}
        unasked = frozenset(name for name in hidden - settled if not root.queue.get(name))
        for stored in root.index.page(Selection(among=unasked), max(0, _MOST_OFFERS - len(offers))):
            root.queue.put(Pending(stored.memory, reason, now, "forget", faded=True))
