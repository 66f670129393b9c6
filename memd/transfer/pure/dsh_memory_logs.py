"""What dsh-memory recorded about conversations: episodes, task metrics and frozen baselines."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from memd.core.errors import FormatError
from memd.core.tasks import Baseline, Figures, Task, TaskOutcome
from memd.core.turns import HostTurn
from memd.transfer.pure.plugin_values import (
    Row,
    count_of,
    json_lines,
    json_of,
    moment_of,
    number_of,
    row_of,
    share_of,
    text_of,
)
from memd.transfer.pure.records import ImportedBaseline, ImportedTask, ImportedTurn, Provenance, Record, Skipped

_OUTCOMES: dict[str, TaskOutcome] = {"success": "success", "partial": "partial", "failed": "failed"}
_TURNS = re.compile(r"auto: (\d{1,6}) turn")
_SAID_BY_USER = ("user-correction", "user-statement")


def episodes(provenance: Provenance, text: str) -> Iterator[Record]:
    """One turn for all its signals. They name neither a command nor a fix, so there is nothing to distil."""
    turns: dict[tuple[str, str], list[tuple[datetime, Row]]] = {}
    for what, line in json_lines(text):
        try:
            row = row_of(json_of(line))
            at, session = moment_of(row.get("at"), "at"), text_of(row.get("session"))
            if not (at and session and text_of(row.get("kind"))):
                raise FormatError("It lacks `at`, `session` or `kind`, so it is no signal.")
            turns.setdefault((session, str(count_of(row.get("turn"), "turn") or 0)), []).append((at, row))
        except FormatError as error:
            yield Skipped(provenance, what, str(error))
    for (session, number), signals in turns.items():
        said = [text_of(row.get("detail")) for _, row in signals if row["kind"] in _SAID_BY_USER]
        seen = [_signal(row) for _, row in signals if row["kind"] not in _SAID_BY_USER or not row.get("detail")]
        ended = max(at for at, _ in signals)
        # Not the bare number: the same turn may come in whole from dsh's own transcript.
        turn = HostTurn(
            f"signals-{number}", session, provenance.folder, ended, "\n".join(said).strip(), "\n".join(seen)
        )
        yield ImportedTurn(provenance, "dsh", turn, keep=True, distill=False)


def metrics(provenance: Provenance, text: str) -> Iterator[Record]:
    latest: dict[str, tuple[str, ImportedTask]] = {}
    for what, line in json_lines(text):
        try:
            record = task(provenance, row_of(json_of(line)))
        except FormatError as error:
            yield Skipped(provenance, what, str(error))
            continue
        if earlier := latest.get(record.task.id):
            yield Skipped(provenance, earlier[0], "A later line has the same `task_id`.")
        latest[record.task.id] = what, record
    yield from (record for _, record in latest.values())


def task(provenance: Provenance, row: Row) -> ImportedTask:
    name, day = text_of(row.get("task_id")), moment_of(row.get("date"), "date")
    if not (name and day):
        raise FormatError("It lacks `task_id` or `date`, so it cannot be counted as a task.")
    minutes = number_of(row.get("duration_min"), "duration_min")
    turns = _TURNS.match(text_of(row.get("summary")))
    try:
        ended = day + timedelta(minutes=minutes or 0)
    except OverflowError:
        raise FormatError("`duration_min` is too large.", "Correct it and import again.") from None
    counted = Task(
        name,
        day,
        ended,
        _OUTCOMES.get(text_of(row.get("outcome")).lower()),
        turns=int(turns[1]) if turns else 0,
        # An automatic row has the time that a conversation stayed open, nights included, and not the time worked.
        active_seconds=None if turns or minutes is None else minutes * 60,
        interruptions=count_of(row.get("disturb_count"), "disturb_count"),
        rework=count_of(row.get("rework_rounds"), "rework_rounds"),
    )
    return ImportedTask(provenance, counted)


def baseline(provenance: Provenance, row: Row) -> ImportedBaseline:
    """A row of `baseline_snapshots`. Its duration is time on the wall, against which any active time would pass."""
    frozen = moment_of(row.get("at"), "at")
    if not frozen:
        raise FormatError("It has no date.")
    minutes = number_of(row.get("avg_duration"), "avg_duration")
    origin = "from dsh-memory" if minutes is None else f"from dsh-memory, where a task stayed open for {minutes:g} min"
    figures = Figures(
        tasks=count_of(row.get("tasks"), "tasks") or 0,
        success=share_of(row.get("success_rate"), "success_rate"),
        interruptions=number_of(row.get("avg_disturb"), "avg_disturb"),
        rework=number_of(row.get("avg_rework"), "avg_rework"),
    )
    return ImportedBaseline(provenance, Baseline(frozen, f"{text_of(row.get('note')) or 'Frozen'} ({origin})", figures))


def _signal(row: Row) -> str:
    tool, detail = text_of(row.get("tool")), text_of(row.get("detail"))
    return text_of(row["kind"]) + (f" in {tool}" if tool else "") + (f": {detail}" if detail else "")
