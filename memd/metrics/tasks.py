"""A root's tasks and baselines in the state."""

from datetime import UTC, datetime, timedelta

from memd.core.tasks import Baseline, Task, TaskMetrics
from memd.store.records import Records
from memd.store.state import State

# Longer than the longest window.
_KEPT = timedelta(days=400)


def tasks_of(state: State, root_id: str) -> Records[TaskMetrics]:
    return Records(state, "task", TaskMetrics, root_id)


def baselines_of(state: State, root_id: str) -> Records[Baseline]:
    return Records(state, "baseline", Baseline, root_id)


def save_metrics(state: State, root_id: str, metrics: TaskMetrics) -> None:
    latest = max(metrics.task.ended, metrics.turn.last_active) if metrics.turn else metrics.task.ended
    tasks_of(state, root_id).put(metrics.task.id, metrics, latest, durable=False)


def tasks_since(state: State, root_id: str, since: datetime) -> list[Task]:
    """Oldest first. A conversation that is still in its first turn is no task yet."""
    recent = tasks_of(state, root_id).where("at >= ?", [since.timestamp()]).values()
    tasks = [each.task for each in recent if each.task.ended >= since and (each.task.turns or not each.turn)]
    return sorted(tasks, key=lambda task: (task.ended, task.id))


def expire(state: State, root_id: str, now: datetime) -> None:
    """Baselines stay: they hold their own figures, and only a person makes one."""
    tasks_of(state, root_id).expire(now - _KEPT)


def baseline_key(baseline: Baseline) -> str:
    return f"{baseline.frozen.astimezone(UTC):%Y%m%dT%H%M%S.%f}"


def add_baseline(state: State, root_id: str, baseline: Baseline) -> None:
    baselines_of(state, root_id).put(baseline_key(baseline), baseline, baseline.frozen)


def latest_baseline(state: State, root_id: str) -> Baseline | None:
    """The one with the latest date, in whatever order they were added."""
    return next(iter(baselines_of(state, root_id).where("1 order by key desc limit 1").values()), None)
