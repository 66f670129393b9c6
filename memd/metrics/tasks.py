"""A root's tasks and baselines in its state folder: one small file each, so that a turn rewrites only its own."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from memd.core.errors import FormatError
from memd.core.tasks import Baseline, Task, TaskMetrics
from memd.store.files import storage_errors, write_atomically

_TALLY = TypeAdapter(TaskMetrics)
_BASELINE = TypeAdapter(Baseline)


def load_metrics(state: Path, task_id: str) -> TaskMetrics | None:
    return _read(task_path(state, task_id))


def save_metrics(state: Path, metrics: TaskMetrics) -> None:
    """The file is dated as its task is, so that a window is found without reading a year of files."""
    path, latest = task_path(state, metrics.task.id), _latest(metrics).timestamp()
    write_atomically(path, _TALLY.dump_json(metrics, exclude_defaults=True), private=True, durable=False)
    with storage_errors(path):
        os.utime(path, (latest, latest))


def add_tasks(state: Path, tasks: Iterable[Task]) -> int:
    """Add finished tasks, with dates that carry a time zone. A known id is left alone. Returns how many were new."""
    added = 0
    for task in tasks:
        if load_metrics(state, task.id) is None:
            save_metrics(state, TaskMetrics(task))
            added += 1
    return added


def tasks_since(state: Path, since: datetime) -> list[Task]:
    """Oldest first. A conversation that is still in its first turn is no task yet."""
    tasks = []
    for path in (state / "tasks").glob("*.json"):
        with suppress(FileNotFoundError):
            # Some file systems round a file's time by up to two seconds.
            metrics = _read(path) if path.stat().st_mtime + 2 >= since.timestamp() else None
            if metrics and metrics.task.ended >= since and (metrics.task.turns or not metrics.turn):
                tasks.append(metrics.task)
    return sorted(tasks, key=lambda task: (task.ended, task.id))


def expire_tasks(state: Path, before: datetime) -> None:
    for path in (state / "tasks").glob("*.json"):
        with storage_errors(path):
            if (metrics := _read(path)) is None or _latest(metrics) < before:
                path.unlink(missing_ok=True)


def add_baseline(state: Path, baseline: Baseline) -> bool:
    """The one with the latest date counts, in whatever order they were added. False if it was there already."""
    path = baseline_path(state, baseline)
    data = _BASELINE.dump_json(baseline, indent=1)
    with storage_errors(path):
        if path.exists() and path.read_bytes() == data:
            return False
    write_atomically(path, data, private=True)
    return True


def latest_baseline(state: Path) -> Baseline | None:
    if not (path := max((state / "baselines").glob("[0-9]*.json"), default=None)):
        return None
    try:
        return _BASELINE.validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise FormatError(f"The baseline {path} cannot be read.", "Delete it, or freeze a new one.") from error


def baseline_path(state: Path, baseline: Baseline) -> Path:
    return state / "baselines" / f"{baseline.frozen.astimezone(UTC):%Y%m%dT%H%M%S.%f}.json"


def task_path(state: Path, task_id: str) -> Path:
    return state / "tasks" / f"{hashlib.blake2b(task_id.encode(), digest_size=12).hexdigest()}.json"


def _latest(metrics: TaskMetrics) -> datetime:
    return max(metrics.task.ended, metrics.turn.last_active) if metrics.turn else metrics.task.ended


def _read(path: Path) -> TaskMetrics | None:
    """A file that a power cut left empty costs one task."""
    try:
        return _TALLY.validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None
