"""The evaluation gate: its verdict, its baseline, and the tasks behind both."""

from dataclasses import asdict
from datetime import timedelta

from memd.api.gate import (
    BaselineView,
    FreezeParams,
    Gate,
    GateMetric,
    ManualTasks,
    ManualTaskView,
    OneRoot,
    Tasks,
    TasksParams,
    TaskView,
)
from memd.core.errors import FormatError, RefusedError
from memd.core.tasks import Baseline, Figures, Task
from memd.metrics.pure.baseline_file import BASELINE_FILE, manual_tasks
from memd.metrics.pure.regression import after_baseline, compare, figures_of, flags_of, verdict_of
from memd.metrics.tasks import add_baseline, latest_baseline, tasks_since
from memd.store.root import Root
from memd.store.store import Store
from memd.text.secrets import mask


def gate_of(store: Store, root: Root) -> Gate:
    settings, now = store.settings().gate, store.clock.now()
    baseline = latest_baseline(store.state, root.location.id)
    window = figures_of(after_baseline(_recent(store, root), baseline))
    verdict, reason = verdict_of(window, baseline, settings, now)
    compared = compare(window, baseline.figures if baseline else Figures(), settings)
    return Gate(
        verdict=verdict,
        reason=reason,
        window_days=settings.window_days,
        tasks=window.tasks,
        min_tasks=settings.min_tasks,
        metrics=[GateMetric(**asdict(each)) for each in compared],
        baseline=_baseline_view(store, baseline) if baseline else None,
    )


def freeze(store: Store, params: FreezeParams) -> Gate:
    with store.roots.borrow(store.roots.nearest(params.cwd, params.scope), wait=0) as root:
        if not (tasks := _recent(store, root)):
            raise RefusedError(
                f"No task was recorded here in the last {store.settings().gate.window_days} days.",
                "Work with an agent here first, then freeze.",
            )
        add_baseline(store.state, root.location.id, Baseline(store.clock.now(), mask(params.reason), figures_of(tasks)))
        return gate_of(store, root)


def baseline_tasks(store: Store, params: OneRoot) -> ManualTasks:
    with store.roots.borrow(store.roots.nearest(params.cwd, params.scope), wait=0) as root:
        root.parts.check()
        path = str(root.parts.path(file := baseline_file(root)))
        try:
            text = root.parts.read(file)[0].decode("utf-8-sig")
        except FileNotFoundError:
            return ManualTasks(path=path, exists=False, tasks=[])
        except UnicodeDecodeError as error:
            raise FormatError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from error
        except FormatError as error:
            raise FormatError(f"{path} cannot be read. {error.message}", error.cure) from error
    tasks = [ManualTaskView(**asdict(task)) for task in manual_tasks(mask(text))]
    return ManualTasks(path=path, exists=True, tasks=tasks)


def baseline_file(root: Root) -> str:
    """The shared one, unless only the private part has one."""
    files = [prefix + BASELINE_FILE for prefix in root.parts.by_prefix]
    return next(filter(root.parts.status, files), BASELINE_FILE)


def list_tasks(store: Store, params: TasksParams) -> Tasks:
    with store.roots.borrow(store.roots.nearest(params.cwd, params.scope), wait=0) as root:
        tasks = _recent(store, root, params.days)
    return Tasks(tasks=[TaskView(**asdict(task)) for task in tasks[-params.limit :]], total=len(tasks))


def _recent(store: Store, root: Root, days: int | None = None) -> list[Task]:
    return tasks_since(
        store.state, root.location.id, store.clock.now() - timedelta(days=days or store.settings().gate.window_days)
    )


def _baseline_view(store: Store, baseline: Baseline) -> BaselineView:
    flags = flags_of(baseline, store.settings().gate, store.clock.now())
    return BaselineView(frozen=baseline.frozen, reason=mask(baseline.reason), tasks=baseline.figures.tasks, flags=flags)
