"""Deleting private state that has had its time, also that of projects which are no longer used."""

from datetime import timedelta

from memd.metrics import gate
from memd.store.captures import Captures
from memd.store.files import remove_leftovers
from memd.store.store import Store
from memd.store.turn_index import discard_turn_index


def expire(store: Store) -> None:
    now = store.clock.now()
    before = now - timedelta(days=store.settings().capture.retention_days)
    for root_id, state in store.roots.state_folders().items():
        if Captures(state, store.faults).expire(before):
            discard_turn_index(store.roots.home.turn_index(root_id))
        gate.expire(state, now)
    remove_leftovers(store.roots.home.state)
    store.conversations.expire(before)
    store.semantic.expire(now - timedelta(days=store.settings().forgetting.vector_days))
