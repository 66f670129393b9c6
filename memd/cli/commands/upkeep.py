"""Commands that keep a store useful."""

import json
from typing import Annotated

import typer

from memd.api.fields import ById, Scoped
from memd.api.upkeep import CONSOLIDATE, JOURNAL, SWEEP, WHY, Consolidated, History, JournalParams, SweepParams, Swept
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import note, report, say, stderr, table
from memd.cli.views import local_time, show_memory

app = typer.Typer()

_EVENTS = {
    "corrected": "you corrected the agent after it was shown",
    "failed": "a command failed after it was shown",
    "helped": "marked useful",
    "misled": "marked wrong",
    "cues": "got personal cues",
    "paths": "got personal paths",
    "commands": "got personal commands",
    "unmended": "lost one of its personal",
    "repeated": "you said it again, as the agent did not have it",
    "ignored": "you said it again, as the agent ignored it",
    "pinned": "pinned for you, since cues did not bring it up",
    "matched": "fitted a prompt or action, and the agent had it from the start",
    "kept": "kept from fading, as your rule is given at every start",
    "stated": "you said it yourself, so it counts as your rule",
    "stopped": "stopped a call",
    "raised": "pinned; its priority was",
    "dormant": "went dormant",
    "hidden": "faded, and is hidden from you",
    "quoted": "kept out of the shared file:",
    "unshared": "made private",
    "vanished": "its file vanished",
    "fresh": "no longer stale",
    "superseded": "replaced by",
}


@app.command()
def sweep(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Change nothing.")] = False,
    after_days: Annotated[int, typer.Option(help="Forecast this many days of use ahead. Implies --dry-run.")] = 0,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Let unused memories fade now, or see what will."""
    dry_run |= after_days > 0
    params = here(SweepParams, dry_run=dry_run, after_days=after_days, scope=options.scope_of(in_global, in_project))
    with stderr.status("Sweeping"):
        swept = call(SWEEP, params, timeout=None)
    report(swept, as_json, lambda shown: _show_swept(shown, dry_run))


def _show_swept(swept: Swept, dry_run: bool) -> None:
    if rows := [(name, step) for step, names in swept for name in names]:
        table(["ID", "WOULD BE" if dry_run else "NOW"], rows)
    else:
        note("Nothing fades.")


@app.command()
def consolidate(
    in_global: options.InGlobal = False, in_project: options.InProject = False, as_json: options.AsJson = False
) -> None:
    """Look for duplicates and contradictions, and put them up for review."""
    with stderr.status("Comparing"):
        result = call(CONSOLIDATE, here(Scoped, scope=options.scope_of(in_global, in_project)), timeout=None)
    report(result, as_json, _show_consolidated)


def _show_consolidated(result: Consolidated) -> None:
    say(f"New questions in `memd review`: {len(result.proposed)}." + " Answer them, then run this again." * result.more)


@app.command()
def why(
    memory_id: options.MemoryId,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Tell where a memory came from, when it was shown, what changed it and when it will fade."""
    report(call(WHY, here(ById, id=memory_id, scope=options.scope_of(in_global, in_project))), as_json, _show_history)


def _show_history(history: History) -> None:
    show_memory(history.memory)
    say()
    table(
        None,
        (
            (
                local_time(event.at),
                " ".join([_EVENTS.get(event.type, event.type), event.note, event.session and f"in {event.session}"]),
            )
            for event in history.events
        ),
    )
    if history.protected:
        say(f"\nIt never fades: {history.protected}.")
    elif history.archived_in is not None:
        dormant = f"goes dormant after {history.dormant_in} and " if history.memory.state == "active" else ""
        say(f"\nUnless it is used, it {dormant}is archived after {history.archived_in} more days of work here.")


@app.command()
def journal(in_global: options.InGlobal = False, in_project: options.InProject = False) -> None:
    """Print this project's usage events as JSON lines, oldest first."""
    after: int | None = 0
    while after is not None:
        page = call(JOURNAL, here(JournalParams, after=after, scope=options.scope_of(in_global, in_project)))
        for event in page.events:
            line = {"at": event.at.isoformat(timespec="seconds"), "type": event.type, "id": event.id}
            optional = event.model_dump(include={"session", "note"})
            print(json.dumps(line | {name: value for name, value in optional.items() if value}, ensure_ascii=False))
        after = page.next
