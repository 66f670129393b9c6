"""Deleting private state that has had its time, also that of projects which are no longer used."""

import shutil
from datetime import datetime, timedelta

from memd.core.stored import Vanished
from memd.memories import vanished
from memd.metrics import tasks
from memd.resume.pure import record
from memd.store import counters
from memd.store.captures import Captures
from memd.store.database import remove_database
from memd.store.files import remove_leftovers
from memd.store.handovers import Handovers
from memd.store.journal import expire_events
from memd.store.log import Log
from memd.store.records import Records
from memd.store.registry import Registration
from memd.store.store import Store
from memd.store.turn_index import discard_turn_index

_SPEND_KEPT = timedelta(days=62)
_SENT_KEPT = timedelta(days=365)
# A disk may be unplugged for a summer.
_MISSING_PROJECT_KEPT = timedelta(days=365)


def expire(store: Store) -> None:
    now, settings = store.settled_now(), store.settings()
    before = now - timedelta(days=settings.capture.retention_days)
    for root_id in store.roots.ids():
        if Captures(store.state, root_id).expire(before):
            discard_turn_index(store.home.turn_index(root_id))
        Captures(store.state, root_id).sent.expire(min(before, now - _SENT_KEPT))
        Log(store.state, root_id).expire(before)
        Handovers(store.state, root_id).expire(before)
        Handovers(store.state, root_id).rewrite(lambda held: record.since(held, before))
        tasks.expire(store.state, root_id, now)
        Records(store.state, "vanished", Vanished, root_id).expire(now - vanished.KEPT)
    for project in store.roots.registry.all().values():
        _tidy_if_missing(store, project, now)
    expire_events(store.state, now - timedelta(days=settings.forgetting.journal_days))
    counters.spend(store.state).expire(now - _SPEND_KEPT)
    store.conversations.stored.expire(before)
    store.state.empty_log()
    store.state.copies.expire(before)
    remove_leftovers(store.home.state)


def _tidy_if_missing(store: Store, project: Registration, now: datetime) -> None:
    """Its index goes at once, as that holds the text of a repository which may have been deleted."""
    missing_since = None if project.folder.is_dir() else project.missing_since or store.clock.now()
    if missing_since != project.missing_since:
        store.roots.registry.update(project.id, missing_since=missing_since)
    if not missing_since:
        return
    remove_database(store.home.index / f"{project.id}.sqlite")
    # Private memories are the user's files, and a repository that turns up again must find them.
    if now - missing_since > _MISSING_PROJECT_KEPT and not (store.home.projects / project.id).exists():
        shutil.rmtree(store.home.state / "roots" / project.id, ignore_errors=True)
        store.roots.registry.remove(project.id)
