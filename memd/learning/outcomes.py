"""Feedback that nobody typed: a correction or a failure counts against what was shown before it."""

from collections.abc import Sequence
from contextlib import suppress

from memd.api.events import EventParams
from memd.core.errors import GitError, StorageError
from memd.core.usage import UsageEvent
from memd.learning.pure.incidents import incidents
from memd.learning.pure.statements import is_correction
from memd.store.conversations import OpenConversation
from memd.store.store import Store
from memd.text.prompts import own_words

_OPENING_CHARS = 1000


def observe(store: Store, live: OpenConversation, params: EventParams) -> None:
    """Before the event is answered, and before capture has taken the turn's steps."""
    shown = live.state.shown_in_turn
    if params.subagent or not shown:
        return
    if params.type == "prompt" and (prompt := own_words(params.text or "")):
        if is_correction(prompt[:_OPENING_CHARS]):
            _blame(store, params, live.state.session, list(shown), "corrected")
        shown.clear()
    elif params.type == "turn_end" and (unfixed := {each.command for each in incidents(live.steps) if not each.worked}):
        failed_at = next(at for at, step in enumerate(live.steps) if step.exit_code and step.command in unfixed)
        _blame(store, params, live.state.session, [key for key, step in shown.items() if step <= failed_at], "failed")


def _blame(store: Store, params: EventParams, session: str, keys: Sequence[str], how: str) -> None:
    with store.roots.reading(params.cwd, None, short_wait=True) as roots, suppress(StorageError, GitError):
        for root in roots:
            names = [name for key in keys if (name := key.removeprefix(f"{root.location.id}/")) != key]
            found = [stored for name in names for stored in root.index.named(name)[:1]]
            # A correction is the person's own word. A failure is only memd's guess.
            blamed = [stored for stored in found if how == "corrected" or not root.protection(stored)]
            root.journal.append(
                [UsageEvent(store.clock.now(), how, stored.memory.id, session) for stored in blamed], durable=False
            )
