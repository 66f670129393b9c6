"""Keeping the log of a conversation."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from memd.api.events import EventParams
from memd.api.memories import Candidate
from memd.core.errors import GitError, StorageError
from memd.recall.actions import relative_path
from memd.recall.context import RecallContext
from memd.store.capture_switch import is_captured
from memd.store.log import Log, LogEntry, LoggedNote
from memd.store.store import Store
from memd.text.prompts import keepable
from memd.text.secrets import mask

_TEXT_CHARS = {"prompt": 300, "shell": 1000}
_PATH_CHARS = 300
_MOST_MISSES = 3
MISSES = ("below_gate", "far_below_best", "poor_fit")


def notes_of(candidates: Sequence[Candidate]) -> list[LoggedNote]:
    """Of those that missed, only the nearest."""
    misses = [each for each in candidates if each.verdict in MISSES][:_MOST_MISSES]
    return [
        LoggedNote(each.id, each.scope, each.verdict, None if each.trigger else each.score, each.trigger)
        for each in candidates
        if each.verdict not in MISSES or each in misses
    ]


def log_event(
    store: Store, params: EventParams, notes: Sequence[LoggedNote], *, is_private: bool, was_logged: bool = False
) -> None:
    """A call is logged before it runs, and again only if its result brought something."""
    brought = any(note.verdict in ("passed", "reminded") for note in notes)
    if params.type == "tool_start" or (params.type == "tool" and (brought or not was_logged)):
        kind, text = params.tool or "shell", params.command or _path(store, params)
    elif params.type in ("session_start", "prompt", "compact") and not params.subagent:
        kind, text = params.type, params.text or ""
    else:
        return
    with suppress(GitError, StorageError):
        location = store.roots.nearest(params.cwd)
        is_kept = not is_private and store.settings().capture.enabled and is_captured(store, location, params.cwd)
        is_kept &= kind != "prompt" or store.settings().capture.text
        text = keepable(text, _TEXT_CHARS.get(kind, _PATH_CHARS)) if text and is_kept else ""
        threshold = store.settings().recall.min_score
        notes = [note if note.score is None else replace(note, threshold=threshold) for note in notes]
        if kind != "other" or notes:
            Log(store.state, location.id).add(LogEntry(mask(params.session), store.clock.now(), kind, text, notes))


def _path(store: Store, params: EventParams) -> str:
    """Relative to the checkout, as a trigger would name it: a worktree may be gone when the log is read."""
    return relative_path(RecallContext(store, [], params.cwd), params.path) if params.path else ""
