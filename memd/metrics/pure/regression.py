"""The evaluation gate: whether recent tasks went worse than those of the baseline."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import fmean

from memd.core.settings import GateSettings
from memd.core.tasks import Baseline, Figures, Flag, GateVerdict, MetricName, Task

LABELS: dict[MetricName, str] = {
    "success": "success",
    "active_seconds": "active time",
    "interruptions": "interruptions",
    "rework": "rework",
}
# A share of next to no time is only the jitter of the events' delivery.
_LEAST_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Comparison:
    name: MetricName
    window: float | None
    baseline: float | None
    tolerance: float
    verdict: GateVerdict


def figures_of(tasks: Sequence[Task]) -> Figures:
    return Figures(
        len(tasks),
        _mean(task.outcome == "success" for task in tasks if task.outcome),
        _mean(task.active_seconds for task in tasks),
        _mean(task.interruptions for task in tasks),
        _mean(task.rework for task in tasks),
    )


def after_baseline(tasks: Sequence[Task], baseline: Baseline | None) -> list[Task]:
    """By their start, because a conversation of the baseline may be taken up again later."""
    return [task for task in tasks if baseline is None or task.started > baseline.frozen]


def flags_of(baseline: Baseline, settings: GateSettings, now: datetime) -> list[Flag]:
    figures = baseline.figures
    rarely_succeeds = figures.success is not None and figures.success < settings.poor_success
    raised: dict[Flag, bool] = {
        "poor": rarely_succeeds or (figures.rework or 0) > settings.poor_rework,
        "old": now - baseline.frozen > timedelta(days=settings.old_days),
        "small": figures.tasks < settings.min_tasks,
    }
    return [flag for flag, holds in raised.items() if holds]


def compare(window: Figures, baseline: Figures, settings: GateSettings) -> list[Comparison]:
    tolerances: dict[MetricName, float] = {
        "success": settings.success_tolerance,
        "active_seconds": settings.time_tolerance,
        "interruptions": settings.interruptions_tolerance,
        "rework": settings.rework_tolerance,
    }
    enough = min(window.tasks, baseline.tasks) >= settings.min_tasks
    found = []
    for name, tolerance in tolerances.items():
        now, then = getattr(window, name), getattr(baseline, name)
        known = enough and now is not None and then is not None
        found.append(
            Comparison(name, now, then, tolerance, _judged(name, now, then, tolerance) if known else "unknown")
        )
    return found


def verdict_of(
    window: Figures, baseline: Baseline | None, settings: GateSettings, now: datetime
) -> tuple[GateVerdict, str]:
    if baseline is None:
        return "unknown", "There is no baseline. After a typical period, run `memd baseline freeze --reason TEXT`."
    flags, least = flags_of(baseline, settings, now), settings.min_tasks
    if "small" in flags:
        return "unknown", f"The baseline has {baseline.figures.tasks} of the {least} tasks needed. Freeze a new one."
    if window.tasks < least:
        return "unknown", f"The window has {window.tasks} of the {least} tasks needed, begun since the baseline."
    verdicts = {each.name: each.verdict for each in compare(window, baseline.figures, settings)}
    if worse := [LABELS[name] for name, verdict in verdicts.items() if verdict == "regression"]:
        return "regression", f"Worse than the baseline, beyond the tolerance: {', '.join(worse)}."
    if "poor" in flags:
        return "unknown", "The baseline is poor, so matching it proves nothing. Freeze a better period."
    if verdicts["success"] == "unknown":
        return "unknown", "The baseline or the window has no outcomes to compare."
    missing = [LABELS[name] for name, verdict in verdicts.items() if verdict == "unknown"]
    gaps = f" Not compared, for lack of figures: {', '.join(missing)}." if missing else ""
    return "pass", f"Nothing is worse than the baseline beyond its tolerance.{gaps}"


def _judged(name: MetricName, now: float, then: float, tolerance: float) -> GateVerdict:
    worse_by = then - now if name == "success" else now - then
    allowed = max(then * tolerance, _LEAST_SECONDS) if name == "active_seconds" else tolerance
    # Rounded, so that 0.95 against 1 is within 0.05.
    return "regression" if round(worse_by - allowed, 9) > 0 else "pass"


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
