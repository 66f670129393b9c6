"""Commands that read memories."""

from typing import Annotated, Literal

import typer

from memd.api import memories
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import note, report, say, table, verbatim
from memd.cli.views import local_time, show_memories, show_memory
from memd.core.sentences import shorten

app = typer.Typer()

Query = Annotated[list[str] | None, typer.Argument(metavar="QUERY", help="Standard input by default.")]
Limit = Annotated[int | None, typer.Option("--limit", "-n", help="The most memories.")]


@app.command()
def recall(
    words: Query = None,
    command: Annotated[str | None, typer.Option(help="Recall for a command that the agent runs.")] = None,
    path: Annotated[str | None, typer.Option(help="Recall for a file that the agent touches.")] = None,
    limit: Limit = None,
    budget: Annotated[int | None, typer.Option(help="The most tokens.")] = None,
    detail: Annotated[Literal["title", "summary", "full"] | None, typer.Option(help="How much of each.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show each candidate's score and fate.")] = False,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Print what an agent would be told for a prompt, a command or a path."""
    scope = options.scope_of(in_global, in_project)
    query = "" if (command or path) and not words else options.text_of(words)
    params = here(
        memories.RecallParams,
        query=query,
        command=command,
        path=path,
        scope=scope,
        limit=limit,
        budget=budget,
        detail=detail,
        explain=explain,
    )
    report(call(memories.RECALL, params), as_json, _show_explained if explain else _show_recalled)


def _show_explained(recalled: memories.Recalled) -> None:
    if not recalled.candidates:
        note("There is no candidate: no memory names this or shares a word with it, or it is an acknowledgement.")
    elif any(each.trigger for each in recalled.candidates):
        rows = ((each.id, each.verdict.replace("_", " "), each.trigger) for each in recalled.candidates)
        table(["ID", "VERDICT", "IT NAMES"], rows)
    else:
        table(["ID", "VERDICT", "SCORE", "WORDS", "COSINE", "MATCH", "WEIGHTS"], map(_scored, recalled.candidates))
        say(f"The best needs a score of {recalled.threshold:.2f}.")
    if recalled.at_start:
        note(f"Memories that every conversation here is given at its start anyway: {len(recalled.at_start)}.")
    if recalled.candidates:
        say()
        _show_recalled(recalled)


def _scored(each: memories.Candidate) -> tuple[str, ...]:
    return (
        *(each.id, each.verdict.replace("_", " "), f"{each.score:.3f}", f"{each.lexical:.2f}"),
        *("-" if each.semantic is None else f"{each.semantic:.2f}", f"{each.match:.2f}"),
        ", ".join(f"{name} {weight:.2f}" for name, weight in each.weights.items() if round(weight, 2) != 1),
    )


def _show_recalled(recalled: memories.Recalled) -> None:
    if recalled.context:
        verbatim(recalled.context)
    elif recalled.omitted:
        note(f"{recalled.omitted} matched but did not fit. Raise --budget.")
    else:
        note("Nothing is relevant enough. `memd search` also shows weak matches.")


@app.command()
def search(
    words: Query = None,
    limit: Limit = None,
    retired: Annotated[bool, typer.Option("--all", "-a", help="Superseded and archived memories too.")] = False,
    conversations: Annotated[bool, typer.Option("--conversations", help="Captured conversations too.")] = False,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Rank memories by a query, weak matches included."""
    scope = options.scope_of(in_global, in_project)
    include = ["superseded", "archived"] * retired + ["conversations"] * conversations
    params = here(memories.SearchParams, query=options.text_of(words), scope=scope, limit=limit, include=include)
    report(call(memories.SEARCH, params), as_json, _show_found)


def _show_found(found: memories.Found) -> None:
    if found.memories:
        show_memories(found.memories)
    else:
        note("No memory matches.")
    for turn in found.turns:
        say(f"\n{local_time(turn.at)}  {turn.path}", "dim")
        table(None, [("User", shorten(turn.prompt, 300)), ("Agent", shorten(turn.answer, 300))])


@app.command("list")
def list_memories(
    state: Annotated[
        Literal["active", "dormant", "superseded", "archived", "pending", "all"] | None,
        typer.Option(help="active, dormant, superseded, archived, pending or all. The first two by default."),
    ] = None,
    kind: options.KindOption = None,
    priority: options.PriorityOption = None,
    tag: Annotated[str | None, typer.Option("--tag", "-t", help="Only those with this tag.")] = None,
    limit: Limit = None,
    offset: Annotated[int, typer.Option(help="How many to skip.")] = 0,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """List this project's memories, then the global ones."""
    scope = options.scope_of(in_global, in_project)
    params = here(
        memories.ListParams, scope=scope, state=state, kind=kind, priority=priority, tag=tag, limit=limit, offset=offset
    )
    report(call(memories.LIST, params), as_json, lambda listed: _show_page(listed, offset))


def _show_page(listed: memories.Listed, offset: int) -> None:
    end = offset + len(listed.memories)
    if listed.memories:
        show_memories(listed.memories)
        if end < listed.total:
            note(f"{offset + 1} to {end} of {listed.total}. For more, add --offset {end}.")
    elif listed.total:
        note(f"There are only {listed.total}. Lower --offset.")
    else:
        note("No such memories. `memd remember` saves one.")


@app.command()
def show(
    memory_id: options.MemoryId,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Print one memory in full."""
    params = here(memories.GetParams, id=memory_id, scope=options.scope_of(in_global, in_project))
    report(call(memories.GET, params), as_json, show_memory)
