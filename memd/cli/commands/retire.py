"""Commands that take memories out of use, and bring them back."""

import sys
from typing import Annotated

import typer

from memd.api.fields import Change, Scoped
from memd.api.memories import FORGET, GET, PURGE, RESTORE, VANISHED, GetParams, Listed, Purged
from memd.api.upkeep import FORGET_MANY, ForgetManyParams, Selected
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import note, report, say
from memd.cli.views import command_for, show_memories
from memd.core.errors import InvalidError, RefusedError

app = typer.Typer()


@app.command()
def forget(
    memory_id: Annotated[str | None, typer.Argument(metavar="ID", autocompletion=options.complete_id)] = None,
    query: Annotated[str | None, typer.Option(help="Select the memories that this would recall.")] = None,
    unused_days: Annotated[int | None, typer.Option(help="Select those unused for this many days.")] = None,
    protected: Annotated[bool, typer.Option("--protected", help="Select P0 memories and your own too.")] = False,
    confirm: Annotated[str | None, typer.Option(metavar="TOKEN", help="Archive what the dry run showed.")] = None,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Move a memory to the archive. Selecting by query or age is a dry run first."""
    scope = options.scope_of(in_global, in_project)
    if memory_id is None:
        params = here(
            ForgetManyParams, query=query, unused_days=unused_days, protected=protected, confirm=confirm, scope=scope
        )
        report(call(FORGET_MANY, params, timeout=None), as_json, _show_selected)
        return
    if query is not None or unused_days is not None:
        raise InvalidError("An id and a selector exclude each other.", "Give one of them.")
    memory = call(FORGET, here(Change, id=memory_id, scope=scope))
    report(memory, as_json, lambda shown: say(f"Archived {shown.id}. To undo: {command_for('restore', shown)}"))


def _show_selected(selected: Selected) -> None:
    if not selected.memories:
        note("Nothing is selected. P0 memories and those that you wrote need --protected.")
        return
    show_memories(selected.memories)
    say(
        "These are archived."
        if selected.archived
        else f"To archive these, repeat the command with --confirm {selected.token}"
    )


@app.command()
def restore(
    memory_id: Annotated[str | None, typer.Argument(metavar="ID", autocompletion=options.complete_id)] = None,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Bring back an archived or superseded memory, or one whose file has vanished. With no id, list those."""
    if memory_id is None:
        report(call(VANISHED, here(Scoped, scope=options.scope_of(in_global, in_project))), as_json, _show_vanished)
        return
    memory = call(RESTORE, here(Change, id=memory_id, scope=options.scope_of(in_global, in_project)))
    report(memory, as_json, lambda shown: say(f"Restored {shown.id}."))


def _show_vanished(listed: Listed) -> None:
    if listed.memories:
        show_memories(listed.memories)
    note("To bring one back: memd restore ID" if listed.memories else "No memory's file has vanished in 30 days.")


@app.command()
def purge(
    memory_id: options.MemoryId,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Delete a memory for good."""
    scope = options.scope_of(in_global, in_project)
    if not yes:
        if not sys.stdin.isatty():
            raise RefusedError("A purge cannot be undone, and there is no terminal to ask on.", "Add --yes.")
        gone = call(VANISHED, here(Scoped, scope=scope)).memories
        memory = next((m for m in gone if m.id == memory_id), None) or call(
            GET, here(GetParams, id=memory_id, scope=scope)
        )
        memory_id, scope = memory.id, memory.scope
        note(f"{memory.id} ({memory.scope}): {memory.title}")
        typer.confirm("Delete it for good?", abort=True, err=True)
    report(call(PURGE, here(Change, id=memory_id, scope=scope)), as_json, _show_purged)


def _show_purged(purged: Purged) -> None:
    say(f"Purged {purged.id}.")
    for path in purged.removed:
        say(path, "dim")
    if purged.in_git:
        say("Git's history still holds the text. If it was a secret, replace the secret.", "yellow")
