"""Methods of the evaluation gate."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from memd.api.fields import Located
from memd.api.memories import EXAMPLE_CWD
from memd.api.method import Method, Result
from memd.core import limits
from memd.core.errors import FormatError, RefusedError
from memd.core.memory import Scope
from memd.core.tasks import Flag, GateVerdict, MetricName, TaskOutcome


class GateMetric(Result):
    name: MetricName
    """`success` is a share of the tasks. The others are means for a task."""
    window: float | None
    baseline: float | None
    tolerance: float
    """How much worse it may be. For `active_seconds`, a share of the baseline's value."""
    verdict: GateVerdict


class BaselineView(Result):
    frozen: datetime
    reason: str
    tasks: int
    flags: list[Flag]
    """`poor`: little success or much rework. `old`: frozen long ago. `small`: too few tasks."""


class Gate(Result):
    verdict: GateVerdict
    reason: str
    window_days: int
    tasks: int
    """Those in the window, which holds none of the baseline's."""
    min_tasks: int
    metrics: list[GateMetric]
    baseline: BaselineView | None


class OneRoot(Located):
    scope: Scope | None = None
    """By default the project of `cwd`, or without one the global root."""


class FreezeParams(OneRoot):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.ITEM_CHARS)]
    """Why this period is the one to compare with."""


BASELINE_FREEZE = Method(
    "baseline.freeze",
    "Make the recent tasks the baseline. It is a person's step: agents have no tool for it.",
    FreezeParams,
    Gate,
    "write",
    {"reason": "A typical month, before semantic recall.", "cwd": EXAMPLE_CWD},
    (RefusedError,),
)


class ManualTaskView(Result):
    number: int
    name: str
    project: str
    requirement: str
    acceptance: list[str]


class ManualTasks(Result):
    path: str
    exists: bool
    tasks: list[ManualTaskView]


BASELINE_TASKS = Method(
    "baseline.tasks",
    "List the tasks of the root's baseline.md, for a run by hand.",
    OneRoot,
    ManualTasks,
    "read",
    {"cwd": EXAMPLE_CWD},
    (FormatError,),
)


class TasksParams(OneRoot):
    days: int | None = Field(None, ge=1, le=36_500)
    """How far back. By default, the setting `gate.window_days`."""
    limit: int = Field(1000, ge=1, le=10_000)
    """The most tasks. The latest are kept."""


class TaskView(Result):
    id: str
    started: datetime
    ended: datetime
    outcome: TaskOutcome | None
    """An imported task may lack this, and the figures below."""
    turns: int
    active_seconds: float | None
    interruptions: int | None
    rework: int | None


class Tasks(Result):
    tasks: list[TaskView]
    """Oldest first."""
    total: int


TASKS_LIST = Method("tasks.list", "List the root's recent tasks.", TasksParams, Tasks, "read", {"cwd": EXAMPLE_CWD})
