"""Tasks and baselines: numbers about conversations, with none of their words."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

TaskOutcome = Literal["success", "partial", "failed"]
GateVerdict = Literal["pass", "regression", "unknown"]
Flag = Literal["poor", "old", "small"]
MetricName = Literal["success", "active_seconds", "interruptions", "rework"]


@dataclass(frozen=True, slots=True)
class Task:
    """A top-level conversation. An imported one may lack some of the figures."""

    id: str
    started: datetime
    ended: datetime
    outcome: TaskOutcome | None = None
    turns: int = 0
    active_seconds: float | None = None
    interruptions: int | None = None
    rework: int | None = None


@dataclass(frozen=True, slots=True)
class Figures:
    """Means over some tasks. None where no task has the figure."""

    tasks: int = 0
    success: float | None = None
    active_seconds: float | None = None
    interruptions: float | None = None
    rework: float | None = None


@dataclass(frozen=True, slots=True)
class Baseline:
    frozen: datetime
    reason: str
    figures: Figures


@dataclass(frozen=True, slots=True)
class ManualTask:
    """A task of baseline.md, for a person to run."""

    number: int
    name: str
    project: str
    requirement: str
    acceptance: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Attempt:
    """A command as salted hashes, by which it is known when it is run again."""

    words: frozenset[str]
    check: str
    """The hash of what it tests or builds with, if it does."""
    repeated: bool = False


@dataclass(frozen=True, slots=True)
class Failures:
    unfixed: tuple[Attempt, ...] = ()
    rework: int = 0


@dataclass(frozen=True, slots=True)
class OpenTurn:
    key: str
    """The hash of the host's turn id, or empty."""
    prompt_key: str
    started: datetime
    last_active: datetime
    failures_before: Failures
    model_failed: bool = False


@dataclass(frozen=True, slots=True)
class TaskMetrics:
    """A task with what is needed to go on counting it, also after a restart."""

    task: Task
    turn: OpenTurn | None = None
    failures: Failures = Failures()
    seen: tuple[str, ...] = ()
    """The hashes of the latest events and turns."""
