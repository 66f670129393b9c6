"""The command that shows counts, health and faults."""

import typer

from memd import __version__
from memd.api.admin import STATS, Counts, Stats, Week
from memd.api.fields import Located
from memd.cli import options
from memd.cli.commands.gate import show_gate
from memd.cli.connection import call, here
from memd.cli.output import report, say, table
from memd.cli.views import local_time

app = typer.Typer()


@app.command()
def stats(as_json: options.AsJson = False) -> None:
    """Show counts, health and standing faults."""
    report(call(STATS, here(Located)), as_json, _show_stats)


def _show_stats(stats: Stats) -> None:
    daemon = stats.daemon
    say(f"Health: {stats.health}", "green" if stats.health == "ok" else "bold red")
    say(f"Daemon: memd {daemon.version}, pid {daemon.pid}, since {local_time(daemon.started)}")
    if daemon.version != __version__:
        say(f"This command is memd {__version__}. Run `memd stop`, and the next command starts it anew.", "yellow")
    say("Parts: " + ", ".join(f"{part} {state}" for part, state in stats.parts.items()))
    for host, at in stats.hosts.items():
        say(f"Host: {host}, last heard from {local_time(at)}")
    for provider, at in stats.model_answered.items():
        say(f"Model: {provider}, last answered {local_time(at)}")
    for label, counts in (("Model tokens today", stats.spend), ("Dropped in learning", stats.dropped)):
        if counts:
            say(f"{label}: " + ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items()))
    say()
    table(
        ["ROOT", *(state.upper() for state in Counts.model_fields)],
        ([root.scope, *root.memories.model_dump().values()] for root in stats.roots),
    )
    say()
    for root in stats.roots:
        say(f"{root.scope}: {root.path}")
        if root.private_path:
            say(f"  Private part: {root.private_path}")
        if (use := root.injection).prompts:
            say(
                f"  In {use.days} days, {use.injections:,} of {use.prompts:,} prompts got memories, "
                f"of {use.mean_tokens} tokens on average."
            )
        for count, label in (
            (root.waiting, "Waiting for review"),
            (root.stale, "Stale"),
            (root.unembedded, "Without a vector"),
        ):
            if count:
                say(f"  {label}: {count:,}")
        if root.indexing:
            say(f"  Indexing: {root.indexing.done:,} of {root.indexing.total:,} files.", "yellow")
        if root.project and root.versioning == "unversioned":
            say("  Unversioned: it is in no git repository. `memd sync` names the cure.", "yellow")
        if not root.trusted:
            say("  Not trusted: its P0 memories count as P1 until you run `memd trust`.", "yellow")
    say()
    if stats.unchecked:
        from memd.store.unchecked import Unchecked

        say(f"{Unchecked(stats.unchecked.calls, stats.unchecked.since)}\n")
    if (stopped := sum(week.stopped for week in stats.weeks)) or stats.guards:
        say(f"Guards in force: {stats.guards}. Calls stopped in {len(stats.weeks)} weeks: {stopped:,}.\n")
    _show_weeks(stats.weeks)
    show_gate(stats.gate)
    for fault in stats.faults:
        say(f"\nFault since {local_time(fault.since)}: {fault.message}", "red")
        if fault.path and fault.path not in fault.message:
            say(f"  {fault.path}")
        say(f"  {fault.cure}")


def _show_weeks(weeks: list[Week]) -> None:
    rows = [(week.start, week.prompts, week.learned, week.repeated, week.ignored) for week in weeks]
    if any(any(counts) for _, *counts in rows):
        say("Repeats, where you had to say a saved rule again:")
        table(["WEEK OF", "PROMPTS", "LEARNED", "AGENT DID NOT HAVE IT", "AGENT IGNORED IT"], rows)
        say()
