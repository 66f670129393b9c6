"""Each top-level conversation is counted as a task of the root in which it began."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from memd.api.events import EventParams
from memd.core.errors import GitError, MemdError
from memd.core.tasks import Task, TaskMetrics
from memd.core.turns import HostTurn, Step
from memd.learning.pure.statements import is_correction
from memd.metrics.pure import task_metrics
from memd.metrics.pure.task_metrics import digest
from memd.metrics.tasks import save_metrics, tasks_of
from memd.store.conversations import OpenConversation
from memd.store.store import Store
from memd.text.prompts import own_words

_COUNTED = ("prompt", "tool", "model_error", "turn_end", "session_end")
_MOST_SEEN = 200


def record_event(store: Store, live: OpenConversation, params: EventParams) -> None:
    if not params.subagent and params.type in _COUNTED:
        now = store.clock.now()
        _record(store, live, params.session, params.cwd, now, lambda metrics: _after_event(metrics, params, now))


def record_missed_turn(store: Store, told: HostTurn) -> None:
    with store.conversations.open(told.session) as live:
        _record(store, live, told.session, told.cwd, told.ended, lambda metrics: _after_missed(metrics, told))


def _record(
    store: Store,
    live: OpenConversation,
    session: str,
    cwd: str | None,
    at: datetime,
    change: Callable[[TaskMetrics], TaskMetrics],
) -> None:
    """A full disk is a fault, and no reason to fail the host's event."""
    task_id = digest(session)
    try:
        root_id = live.task_root or store.roots.nearest(cwd).id
        before = live.metrics or tasks_of(store.state, root_id).get(task_id) or TaskMetrics(Task(task_id, at, at))
        after = change(before)
        if not after.turn and not after.task.turns:
            return
        live.task_root, live.metrics = root_id, after
        if _counts(after) != _counts(before):
            save_metrics(store.state, root_id, after)
            store.faults.report("tasks", None)
    except GitError:
        pass  # That is a fault of its own.
    except MemdError as error:
        store.faults.report("tasks", error)


def _counts(metrics: TaskMetrics) -> object:
    """Most uses of a tool change none of this, and so cost no write."""
    return metrics.task, metrics.failures, metrics.turn and (metrics.turn.prompt_key, metrics.turn.model_failed)


def _after_event(metrics: TaskMetrics, params: EventParams, now: datetime) -> TaskMetrics:
    # The words are in the key too, because some callers number their turns anew after a restart.
    key = digest(metrics.task.id, params.type, params.id or "", params.text or params.command or "")
    turn_key = _turn_key(metrics, params.id or "")
    ends_open_turn = params.type == "turn_end" and metrics.turn and metrics.turn.key == turn_key
    if params.id and key in metrics.seen and not ends_open_turn:
        return metrics
    match params.type:
        case "prompt":
            after = _seen(_prompted(metrics, turn_key, key, params.text or "", now), turn_key)
        case "tool":
            step = Step(params.tool or "shell", params.command or "", exit_code=params.exit_code)
            after = task_metrics.take_step(metrics, step, now)
            if after.failures == metrics.failures:
                return after
        case "model_error":
            after = task_metrics.fail_model(metrics, now)
        case "turn_end":
            after = task_metrics.end_turn(metrics, now)
        case _:
            after = task_metrics.end_conversation(metrics)
    return _seen(after, key) if params.id else after


def _after_missed(metrics: TaskMetrics, told: HostTurn) -> TaskMetrics:
    """A transcript does not say when a turn began, so one that was missed whole adds no time."""
    key, turn = _turn_key(metrics, told.id or told.ended.isoformat()), metrics.turn
    if turn and turn.key == key:
        return _replayed(replace(metrics, failures=turn.failures_before), told)
    # What came later is counted already, and an older turn must not undo it.
    if key in metrics.seen or told.ended < (turn.started if turn else metrics.task.ended):
        return metrics
    return _seen(_replayed(_prompted(metrics, key, key, told.prompt, told.ended), told), key)


def _replayed(metrics: TaskMetrics, told: HostTurn) -> TaskMetrics:
    for step in told.steps:
        metrics = task_metrics.take_step(metrics, step, told.ended)
    return task_metrics.end_turn(metrics, told.ended)


def _prompted(metrics: TaskMetrics, turn_key: str, prompt_key: str, text: str, at: datetime) -> TaskMetrics:
    words = own_words(text)
    return task_metrics.begin_turn(
        metrics, turn_key, prompt_key, at, by_user=bool(words), corrects=is_correction(words)
    )


def _turn_key(metrics: TaskMetrics, event_id: str) -> str:
    return event_id and digest(metrics.task.id, event_id.partition(":")[0])


def _seen(metrics: TaskMetrics, key: str) -> TaskMetrics:
    return replace(metrics, seen=(*metrics.seen, key)[-_MOST_SEEN:]) if key else metrics
