"""Each top-level conversation is counted as a task of the root in which it began."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from memd.api.events import EventParams
from memd.core.errors import MemdError
from memd.core.tasks import Tally, Task
from memd.core.turns import HostTurn, Step
from memd.learning.pure.statements import is_correction
from memd.metrics.pure import task_metrics
from memd.metrics.pure.task_metrics import digest
from memd.metrics.tasks import load_tally, save_tally
from memd.store.context import Context
from memd.store.conversations import Live
from memd.text.prompts import own_words

_COUNTED = ("prompt", "tool", "model_error", "turn_end", "session_end")
_MOST_SEEN = 200


def record_event(context: Context, live: Live, params: EventParams) -> None:
    if not params.subagent and params.type in _COUNTED:
        now = context.clock.now()
        _record(context, live, params.session, params.cwd, now, lambda tally: _after_event(tally, params, now))


def record_missed_turn(context: Context, told: HostTurn) -> None:
    with context.conversations.open(told.session) as live:
        _record(context, live, told.session, told.cwd, told.ended, lambda tally: _after_missed(tally, told))


def _record(
    context: Context, live: Live, session: str, cwd: str | None, at: datetime, change: Callable[[Tally], Tally]
) -> None:
    """A full disk is a fault, and no reason to fail the host's event."""
    task_id = digest(session)
    try:
        state = live.task_folder or _state_folder(context, cwd)
        before = live.tally or load_tally(state, task_id) or Tally(Task(task_id, at, at))
        after = change(before)
        if not after.turn and not after.task.turns:
            return
        live.task_folder, live.tally = state, after
        if _counts(after) != _counts(before):
            save_tally(state, after)
            context.faults.report("tasks", None)
    except (MemdError, OSError) as error:
        context.faults.report("tasks", error)


def _state_folder(context: Context, cwd: str | None) -> Path:
    with context.roots.borrow(context.roots.places(cwd, None)[0], wait=0) as root:
        return root.state


def _counts(tally: Tally) -> object:
    """Most uses of a tool change none of this, and so cost no write."""
    return tally.task, tally.failures, tally.turn and (tally.turn.prompt_key, tally.turn.model_failed)


def _after_event(tally: Tally, params: EventParams, now: datetime) -> Tally:
    # The words are in the key too, because some callers number their turns anew after a restart.
    key = digest(tally.task.id, params.type, params.id or "", params.text or params.command or "")
    turn_key = _turn_key(tally, params.id or "")
    ends_open_turn = params.type == "turn_end" and tally.turn and tally.turn.key == turn_key
    if params.id and key in tally.seen and not ends_open_turn:
        return tally
    match params.type:
        case "prompt":
            after = _seen(_prompted(tally, turn_key, key, params.text or "", now), turn_key)
        case "tool":
            step = Step(params.tool or "shell", params.command or "", exit_code=params.exit_code)
            after = task_metrics.take_step(tally, step, now)
            if after.failures == tally.failures:
                return after
        case "model_error":
            after = task_metrics.fail_model(tally, now)
        case "turn_end":
            after = task_metrics.end_turn(tally, now)
        case _:
            after = task_metrics.end_conversation(tally)
    return _seen(after, key) if params.id else after


def _after_missed(tally: Tally, told: HostTurn) -> Tally:
    """A transcript does not say when a turn began, so one that was missed whole adds no time."""
    key, turn = _turn_key(tally, told.id or told.ended.isoformat()), tally.turn
    if turn and turn.key == key:
        return _replayed(replace(tally, failures=turn.failures_before), told)
    # What came later is counted already, and an older turn must not undo it.
    if key in tally.seen or told.ended < (turn.started if turn else tally.task.ended):
        return tally
    return _seen(_replayed(_prompted(tally, key, key, told.prompt, told.ended), told), key)


def _replayed(tally: Tally, told: HostTurn) -> Tally:
    for step in told.steps:
        tally = task_metrics.take_step(tally, step, told.ended)
    return task_metrics.end_turn(tally, told.ended)


def _prompted(tally: Tally, turn_key: str, prompt_key: str, text: str, at: datetime) -> Tally:
    words = own_words(text)
    return task_metrics.begin_turn(tally, turn_key, prompt_key, at, by_user=bool(words), corrects=is_correction(words))


def _turn_key(tally: Tally, event_id: str) -> str:
    return event_id and digest(tally.task.id, event_id.partition(":")[0])


def _seen(tally: Tally, key: str) -> Tally:
    return replace(tally, seen=(*tally.seen, key)[-_MOST_SEEN:]) if key else tally
