"""Commands of the evaluation gate."""

from typing import Annotated

import typer

from memd.api.admin import STATS
from memd.api.fields import Located
from memd.api.gate import BASELINE_FREEZE, BASELINE_TASKS, FreezeParams, Gate, GateMetric, ManualTasks, OneRoot
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import note, report, say, table
from memd.cli.views import local_time

app = typer.Typer()

_STYLES = {"pass": "green", "regression": "bold red", "unknown": ""}
_FLAGS = {
    "poor": "It is poor: its tasks often failed, or needed much rework.",
    "old": "It is old, and your work may have changed since.",
    "small": "It has too few tasks.",
}


@app.callback(invoke_without_command=True)
def baseline(context: typer.Context, as_json: options.AsJson = False) -> None:
    """Compare recent tasks with a frozen baseline."""
    if context.invoked_subcommand:
        options.hand_down(context)
    else:
        report(call(STATS, here(Located)).gate, as_json, show_gate)


@app.command()
def freeze(
    reason: Annotated[str, typer.Option(help="Why this period is the one to compare with.")],
    as_json: options.AsJson = False,
) -> None:
    """Make the recent tasks the baseline."""
    report(call(BASELINE_FREEZE, here(FreezeParams, reason=reason)), as_json, show_gate)


@app.command()
def tasks(in_global: options.InGlobal = False, as_json: options.AsJson = False) -> None:
    """List the tasks of baseline.md, for a run by hand."""
    report(call(BASELINE_TASKS, here(OneRoot, scope="global" if in_global else None)), as_json, _show_tasks)


def show_gate(gate: Gate) -> None:
    say(f"Gate: {gate.verdict}. {gate.reason}", _STYLES[gate.verdict])
    if frozen := gate.baseline:
        say(f"Baseline of {local_time(frozen.frozen)}: {frozen.reason}")
        for flag in frozen.flags:
            say(f"  {_FLAGS[flag]}", "yellow")
    if gate.tasks or frozen:
        counts = ["tasks", str(gate.tasks), str(frozen.tasks) if frozen else "-", "", ""]
        table(["", f"{gate.window_days} DAYS", "BASELINE", "TOLERANCE", "VERDICT"], [counts, *map(_row, gate.metrics)])


def _row(metric: GateMetric) -> list[str]:
    timed = metric.name == "active_seconds"
    values = (
        "-" if value is None else f"{value / 60:.1f} min" if timed else f"{value:.2f}"
        for value in (metric.window, metric.baseline)
    )
    tolerance = f"{metric.tolerance * 100:g}%" if timed else f"{metric.tolerance:g}"
    return ["active time" if timed else metric.name, *values, tolerance, metric.verdict]


def _show_tasks(found: ManualTasks) -> None:
    if not found.tasks:
        note(f"{found.path} holds no task." if found.exists else f"There is no {found.path}.")
        note("A task is a heading `### 1. Name`, with the bullets `- Requirement: …` and `- Acceptance: …`.")
    for task in found.tasks:
        say(f"{task.number}. {task.name}" + (f" ({task.project})" if task.project else ""), "bold")
        for line in (*task.requirement.splitlines(), *(f"[ ] {item}" for item in task.acceptance)):
            say(f"   {line}")
