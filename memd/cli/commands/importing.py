"""The command that brings memories in."""

import shlex
import sys
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from memd.api import transfer
from memd.api.fields import Located, NoParams
from memd.cli import options, past_reading
from memd.cli.connection import call, here
from memd.cli.output import note, report, say, table
from memd.cli.progress import progress_bar
from memd.core.errors import InvalidError
from memd.core.home import Home
from memd.hosts import moved_homes

app = typer.Typer()

_ROWS_SHOWN = 40
_UNCHANGED = "Nothing was changed. Add --yes to import."


@app.command("import")
def import_(
    path: Annotated[Path | None, typer.Argument(help="Without one, memd looks on this machine.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Import without asking.")] = False,
    with_model: Annotated[
        bool,
        typer.Option("--with-model", help="Show the estimate, then have the model read transcripts without asking."),
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only preview.")] = False,
    in_global: Annotated[
        bool, typer.Option("--global", "-g", help="Records that name no scope become global.")
    ] = False,
    mapped: Annotated[
        list[str] | None, typer.Option("--map", metavar="OLD=FOLDER", help="An unmatched project's folder.")
    ] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Take back the last import, or the one whose id is given.")
    ] = False,
    keep_copies: Annotated[
        bool, typer.Option("--keep-copies", help="Keep the copies that an earlier release made of rule files.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Link rule files, or import from the dsh plugins, Claude Code, notes, transcripts or an export."""
    if undo:
        params = transfer.UndoImportParams(id=str(path) if path else None)
        report(call(transfer.IMPORT_UNDO, params, timeout=None), as_json, _show_undone)
        return
    moved_homes.tell_daemon(Home.from_environment())
    asks = sys.stdin.isatty() and not (yes or dry_run or as_json)
    sources = [path.absolute()] if path else _offered(as_json, goes_on=asks or yes or dry_run or with_model)
    estimate = _estimate(sources, _folders(mapped), as_json) if with_model or not as_json else None
    reads = with_model and not dry_run
    if estimate and estimate.id and not with_model:
        reads = asks and typer.confirm("Have the model read them?")
        if not asks:
            note("Nothing goes to a model. Add --with-model to agree to this estimate.")
    for source in sources:
        scope, projects = "global" if in_global else None, _folders(mapped)
        chosen = here(transfer.ImportParams, path=str(source), scope=scope, projects=projects)
        chosen = chosen.model_copy(update={"with_model": reads or with_model, "replace_copies": not keep_copies})
        _import(chosen, asks=asks, yes=yes, dry_run=dry_run, as_json=as_json)
    if estimate and estimate.id and reads:
        past_reading.read(estimate.id, asks=asks, as_json=as_json)
    elif estimate and estimate.left_out and not dry_run:
        past_reading.offer_rules(asks=asks, as_json=as_json, only_if_any_wait=True)
    if estimate and estimate.problem:
        note(estimate.problem)


def _estimate(sources: list[Path], projects: dict[str, str], as_json: bool) -> transfer.Estimate:
    params = here(transfer.EstimateParams, paths=list(map(str, sources)), projects=projects)
    with progress_bar("Looking through conversations", _progress):
        estimate = call(transfer.IMPORT_ESTIMATE, params, timeout=None)
    report(estimate, as_json, past_reading.show_estimate)
    return estimate


def _import(chosen: transfer.ImportParams, *, asks: bool, yes: bool, dry_run: bool, as_json: bool) -> None:
    def show(result: transfer.Report, verb: str, *, brief: bool = False) -> None:
        # The estimate has accounted for the turns.
        is_told = all(line.kind == "turn" and line.outcome != "imported" for line in result.records)
        if not (chosen.with_model and result.formats == ["transcripts"] and is_told):
            _show_report(result, verb, brief=brief)

    if dry_run or not yes:
        preview = _run(chosen.model_copy(update={"dry_run": True}))
        report(preview, as_json, lambda shown: show(shown, "To import"))
        if not preview.counts["imported"] or dry_run:
            return
        if not asks:
            note("None of that was imported. Add --yes to import it." if chosen.with_model else _UNCHANGED)
            return
        if not typer.confirm(f"Import {chosen.path}?"):
            return
        if copies := sum(line.count for line in preview.records if line.kind == "copies"):
            question = f"Replace the {copies} unedited copies of its rules? They go to the archive."
            chosen = chosen.model_copy(update={"replace_copies": typer.confirm(question, default=True)})
    report(_run(chosen), as_json, lambda shown: show(shown, "Imported", brief=not yes))


def _offered(as_json: bool, *, goes_on: bool) -> list[Path]:
    found = call(transfer.IMPORT_FIND, here(Located), timeout=None)
    if not (as_json and goes_on):
        report(found, as_json, _show_sources)
    return [Path(source.path) for source in found.sources] if goes_on else []


def _show_sources(found: transfer.Sources) -> None:
    for source in found.sources:
        say(source.description)
        say(f"  {shlex.join(['memd', 'import', source.path])}", "dim")
    if not found.sources:
        note("Nothing was found in the usual places. Name a file or a folder: memd import PATH")


def _folders(mapped: list[str] | None) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in mapped or []]
    if not all(old and folder for old, _, folder in pairs):
        raise InvalidError("--map needs OLD=FOLDER.", "OLD is a hash or a path that the preview left unmatched.")
    return {old: str(Path(folder).expanduser().absolute()) for old, _, folder in pairs}


def _progress() -> tuple[int, int | None]:
    state = call(transfer.IMPORT_PROGRESS, NoParams(), autostart=False)
    return state.done or 0, state.total


def _run(params: transfer.ImportParams) -> transfer.Report:
    with progress_bar("Reading" if params.dry_run else "Importing", _progress):
        return call(transfer.IMPORT, params, timeout=None)


def _show_report(result: transfer.Report, verb: str, *, brief: bool = False) -> None:
    def what(line: transfer.Line) -> str:
        if line.kind == "rules":
            return f"{line.count}, read in place from {line.what}"
        return f"{line.count} {line.what}" if line.kind in ("turn", "task", "copies") else line.what

    new = [] if brief else [line for line in result.records if line.outcome == "imported"]
    if new:
        table(["KIND", "SCOPE", "WHAT"], ((line.kind, line.scope or "", what(line)) for line in new[:_ROWS_SHOWN]))
    skipped = (
        []
        if brief
        else sorted((line for line in result.records if _is_worth_listing(line)), key=lambda each: each.reason)
    )
    for reason, lines in groupby(skipped[:_ROWS_SHOWN], key=lambda line: line.reason):
        say(f"\nSkipped. {reason}", "yellow")
        for line in lines:
            say(f"  {line.file}: {what(line)}")
    if max(len(new), len(skipped)) > _ROWS_SHOWN:
        note("There are more. --json lists every record.")
    counts = result.counts
    say(
        f"\n{verb}: {counts['imported']}. Already there: {counts['already_there']}. Skipped: {counts['skipped']}.",
        "bold",
    )
    if result.unmatched:
        say(f"Unmatched projects: {', '.join(result.unmatched)}. Use --map OLD=FOLDER for each that you still have.")
    if result.masked:
        say(f"Records in which a secret is masked: {result.masked}.")
    if result.id and (result.proposed or any(line.kind == "pending" for line in result.records)):
        say("Some things wait for you in `memd review`.")
    if result.id:
        say(f"To take it back: memd import --undo {result.id}")


def _is_worth_listing(line: transfer.Line) -> bool:
    return line.outcome == "skipped" and line.reason != transfer.LEFT_TO_THE_MODEL


def _show_undone(undone: transfer.ImportUndone) -> None:
    say(f"Took back import {undone.id}: {undone.removed} records." if undone.id else "There is no import to take back.")
    if undone.archived:
        say(f"These had been kept or changed since, and were archived instead: {', '.join(undone.archived)}")
