"""Deleting private state that has had its time, also that of projects which are no longer used."""

from datetime import timedelta

from memd.metrics import gate
from memd.store.captures import Captures
from memd.store.context import Context
from memd.store.files import remove_leftovers
from memd.store.turn_index import discard_turn_index


def expire(context: Context) -> None:
    now = context.clock.now()
    before = now - timedelta(days=context.settings().capture.retention_days)
    for root_id, state in context.roots.state_folders().items():
        if Captures(state, context.faults).expire(before):
            discard_turn_index(context.roots.home.turn_index(root_id))
        gate.expire(state, now)
    remove_leftovers(context.roots.home.state)
    context.conversations.expire(before)
    context.semantic.expire(now - timedelta(days=context.settings().forgetting.vector_days))
