"""Commands for guards."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from memd.api import guards as api
from memd.api.fields import Change, GuardKeys, Scoped
from memd.api.memories import EDIT, WRITE, EditParams, WriteParams
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.guard_keys import note_unknown_programs, typed
from memd.cli.output import note, report, say, table
from memd.cli.views import show_preview
from memd.core import limits
from memd.core.errors import InvalidError
from memd.core.sentences import shorten

app = typer.Typer()

_NO_HISTORY = "memd has seen no calls here to try it on. Nothing was changed."


@app.callback(invoke_without_command=True)
def guard(context: typer.Context, as_json: options.AsJson = False) -> None:
    """Enforce a rule: stop a command or an edit before it happens."""
    if context.invoked_subcommand:
        options.hand_down(context)
    else:
        list_guards(as_json)


@app.command("list")
def list_guards(as_json: options.AsJson = False) -> None:
    """List the guards, and how many calls each has stopped."""
    report(call(api.GUARDS_LIST, here(Scoped)), as_json, _show_guards)


@app.command()
def add(
    commands: Annotated[
        list[str] | None, typer.Argument(metavar="COMMAND", help='Each in quotes: "git push main".')
    ] = None,
    paths: Annotated[
        list[str] | None, typer.Option("--path", help="A file, folder or glob to protect. Repeatable.")
    ] = None,
    unless: Annotated[list[str] | None, typer.Option(help="A command or path that passes. Repeatable.")] = None,
    ask: options.Ask = False,
    reason: Annotated[str | None, typer.Option(help="The rule in your words, which the agent is told.")] = None,
    for_id: Annotated[str | None, typer.Option("--for", metavar="ID", help="Guard a memory that you have.")] = None,
    branch: Annotated[str | None, typer.Option(help="Only while this git branch is checked out.")] = None,
    in_global: Annotated[bool, typer.Option("--global", "-g", help="For all projects.")] = False,
    private: Annotated[bool, typer.Option("--private", help="Keep it out of the repository.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would have stopped.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Make a guard, and put it in force."""
    if len(commands or ()) > 1 and not any(" " in command for command in commands or ()):
        cure = f"For one, write {shlex.quote(' '.join(commands or ()))}. Add several programs one by one."
        raise InvalidError("Those words may be one command or several.", cure)
    keys = typed(commands or [], paths or [], unless or [], ask=ask)
    scope = "global" if in_global else "project"
    preview = call(api.GUARDS_PREVIEW, here(api.PreviewParams, guard=keys, scope=None if for_id else scope))
    note_unknown_programs(keys)
    if dry_run:
        return report(preview, as_json, show_preview if str(preview) else lambda _: note(_NO_HISTORY))
    done = f"{keys.as_guard()}{f', on the branch {branch}' if branch else ''}"
    if for_id:
        changes = here(
            EditParams, id=for_id, scope="global" if in_global else None, guard=keys, text=reason, branch=branch
        )
        report(call(EDIT, changes), as_json, lambda memory: say(f"memd will now {done} ({memory.id})."))
    else:
        fields = {"scope": scope, "shared": not private, "source": "user", "kind": "constraint", "branch": branch}
        # A reason such as "Open a pull request instead." says nothing to an agent that reads it alone.
        title = shorten(_rule_for(keys).removesuffix("."), limits.ITEM_CHARS) if reason else None
        written = call(WRITE, here(WriteParams, text=reason or _rule_for(keys), title=title, guard=keys, **fields))
        report(written, as_json, lambda saved: say(f"memd will now {done} ({saved.id})."))
    return None if as_json else show_preview(preview)


def _rule_for(keys: GuardKeys) -> str:
    acts = [*(f"run `{command}`" for command in keys.commands), *(f"change {path}" for path in keys.paths)]
    but = f", except for {', '.join(f'`{each}`' for each in keys.unless)}" if keys.unless else ""
    return f"{'Never' if keys.action == 'deny' else 'Ask before you'} {' or '.join(acts)}{but}."


@app.command("test", context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
def try_call(
    words: Annotated[list[str] | None, typer.Argument(metavar="COMMAND", help="It is not run.")] = None,
    path: Annotated[Path | None, typer.Option(help="Try an edit of this file.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Show whether a command would be stopped."""
    # After a command in quotes, the option is memd's.
    if words and len(words) == 2 and words[1] == "--json" and " " in words[0]:
        words, as_json = words[:1], True
    command = words[0] if words and len(words) == 1 else shlex.join(words or ())
    report(call(api.GUARDS_TEST, here(api.TryParams, command=command, path=path and str(path))), as_json, _show_tried)


@app.command()
def accept(memory_id: options.MemoryId, in_global: options.InGlobal = False, as_json: options.AsJson = False) -> None:
    """Put in force a guard that came in a file, or that you had lifted."""
    memory = call(api.GUARDS_ACCEPT, here(Change, id=memory_id, scope=options.scope_of(in_global, False)))
    report(memory, as_json, lambda shown: say(f"memd will now {shown.guard}."))


@app.command()
def lift(memory_id: options.MemoryId, in_global: options.InGlobal = False, as_json: options.AsJson = False) -> None:
    """End a guard for you. Its rule stays, as a memory."""
    lifted = call(api.GUARDS_LIFT, here(Change, id=memory_id, scope=options.scope_of(in_global, False)))
    report(lifted, as_json, lambda shown: say(f"memd will no longer {shown.guard}."))


def _show_guards(listed: api.Guards) -> None:
    if not listed.guards:
        return note('There are no guards here. To make one: memd guard add "git push main"')
    rows = (
        (
            each.id,
            each.scope,
            "yes" if each.enforced else "no",
            each.stopped,
            f"{each.guard}{each.branch and f', on {each.branch}'}",
        )
        for each in listed.guards
    )
    table(["ID", "SCOPE", "IN FORCE", "STOPPED", "GUARD"], rows)
    return None if all(each.enforced for each in listed.guards) else note("To put one in force: memd guard accept ID")


def _show_tried(tried: api.Tried) -> None:
    if not tried.decision:
        return say("It would pass.", "green")
    say(f"{'It would be stopped' if tried.decision.action == 'deny' else 'You would be asked'}: {tried.rule}", "red")
    return say(f"It matches {tried.pattern} ({tried.decision.id}).") if tried.decision.id else None
