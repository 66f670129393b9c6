"""Commands that save and change memories."""

from typing import Annotated

import typer

from memd.api.fields import MemoryKeys, MemoryView
from memd.api.memories import EDIT, GET, WRITE, EditParams, GetParams, WriteParams
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.editor import edited
from memd.cli.guard_keys import note_unknown_programs, typed
from memd.cli.output import report, say
from memd.cli.views import command_for, show_written
from memd.core.errors import InvalidError, NoProjectError
from memd.core.memory import Scope

app = typer.Typer()


@app.command()
def remember(
    words: Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="Standard input by default.")] = None,
    in_global: Annotated[bool, typer.Option("--global", "-g", help="For all projects.")] = False,
    private: Annotated[bool, typer.Option("--private", help="Keep it out of the repository.")] = False,
    title: options.Title = None,
    summary: options.Summary = None,
    kind: options.KindOption = None,
    priority: options.PriorityOption = None,
    confidence: options.Confidence = None,
    tags: options.Tags = None,
    cues: options.Cues = None,
    paths: options.Paths = None,
    commands: options.Commands = None,
    evidence: options.Evidence = None,
    expires: options.Expires = None,
    branch: options.Branch = None,
    supersedes: Annotated[str | None, typer.Option(metavar="ID", help="The memory that this one replaces.")] = None,
    guard: Annotated[list[str] | None, typer.Option(metavar="COMMAND", help="Stop this command. Repeatable.")] = None,
    guard_path: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Stop changes there. Repeatable.")
    ] = None,
    ask: options.Ask = False,
    as_json: options.AsJson = False,
) -> None:
    """Save a rule or a fact. It goes into this project's repository, unless you say otherwise."""
    keys = typed(guard or [], guard_path or [], ask=ask)
    params = here(
        WriteParams,
        guard=keys if guard or guard_path or ask else None,
        text=options.text_of(words),
        scope="global" if in_global else "project",
        shared=not private,
        source="user",
        title=title,
        summary=summary,
        kind=kind,
        priority=priority,
        confidence=confidence,
        tags=options.split_tags(tags),
        cues=cues,
        paths=paths,
        commands=commands,
        evidence=evidence,
        expires=expires,
        branch=branch,
        supersedes=supersedes,
    )
    try:
        written = call(WRITE, params)
    except NoProjectError:
        cure = "Run `memd init` to make it one, or add --global to remember this everywhere."
        raise NoProjectError(f"{params.cwd} is not in a project.", cure) from None
    report(written, as_json, show_written)
    if params.guard and not as_json:
        say(f"memd will now {keys.as_guard()}.")
        note_unknown_programs(keys)


@app.command()
def edit(
    memory_id: options.MemoryId,
    text: Annotated[str | None, typer.Option(help="The new text, or - for standard input.")] = None,
    title: options.Title = None,
    summary: options.Summary = None,
    kind: options.KindOption = None,
    priority: options.PriorityOption = None,
    confidence: options.Confidence = None,
    tags: options.Tags = None,
    cues: options.Cues = None,
    paths: options.Paths = None,
    commands: options.Commands = None,
    evidence: options.Evidence = None,
    expires: options.Expires = None,
    branch: options.Branch = None,
    clear: Annotated[list[str] | None, typer.Option(metavar="KEY", help="Remove this key. Repeatable.")] = None,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Change a memory by options or, with none, in your editor."""
    scope = options.scope_of(in_global, in_project)
    params = here(
        EditParams,
        id=memory_id,
        scope=scope,
        text=None if text is None else options.text_of([text]),
        title=title,
        summary=summary,
        kind=kind,
        priority=priority,
        confidence=confidence,
        tags=options.split_tags(tags),
        cues=cues,
        paths=paths,
        commands=commands,
        evidence=evidence,
        expires=expires,
        branch=branch,
    )
    params = _clearing(params, clear or [])
    if params.model_fields_set - {"id", "scope", "cwd"}:
        memory, changed = call(EDIT, params), True
    else:
        memory, changed = _edit_in_editor(memory_id, scope)
    report(memory, as_json, lambda shown: say(f"{'Changed' if changed else 'No change to'} {shown.id}."))


def _clearing(params: EditParams, keys: list[str]) -> EditParams:
    for key in keys:
        if key not in MemoryKeys.model_fields:
            raise InvalidError(f"There is no key {key} to clear.", f"Choose from {', '.join(MemoryKeys.model_fields)}.")
        if key in params.model_fields_set:
            raise InvalidError(f"{key} is both set and cleared.", "A new value replaces the old, so drop --clear.")
    return params.model_copy(update=dict.fromkeys(keys))


def _edit_in_editor(memory_id: str, scope: Scope | None) -> tuple[MemoryView, bool]:
    memory = call(GET, here(GetParams, id=memory_id, scope=scope))
    if memory.line:
        return call(EDIT, here(EditParams, id=memory.id, scope=memory.scope)), False  # Its refusal names the file.
    with edited(memory.text, retry=command_for("edit", memory, "--text", "-")) as text:
        if text == memory.text.rstrip():
            return memory, False
        if not text:
            raise InvalidError("The text is empty.", f"To drop the memory, run `{command_for('forget', memory)}`.")
        return call(EDIT, here(EditParams, id=memory.id, scope=memory.scope, text=text, revision=memory.revision)), True
