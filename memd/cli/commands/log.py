"""Commands that show a conversation as it happened, and mend a miss."""

from typing import Annotated

import typer

from memd.api import log as api
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import note, report, say, table
from memd.cli.views import local_time
from memd.core.sentences import shorten

app = typer.Typer()

_NONE_YET = "No conversation has been logged here yet. `memd doctor` tells whether your agent is connected."
_STEPS = {
    "session_start": "The conversation starts",
    "compact": "The conversation is compacted",
    "prompt": "You:",
    "shell": "The agent runs:",
    "read": "The agent reads:",
    "edit": "The agent edits:",
}
# What became of a memory, and why.
_VERDICTS = {
    "in_block": ("given", "at the start"),
    "announced": ("given", "pinned or changed since the start"),
    "passed": ("given", ""),
    "reminded": ("reminded", ""),
    "denied": ("stopped", "this rule forbids the call"),
    "asked": ("asked you", "this rule needs your consent"),
    "already_shown": ("had it", "given earlier"),
    "loaded_by_host": ("had it", "from the agent's own rule file"),
    "below_gate": ("missed", "too weak a match"),
    "far_below_best": ("missed", "another matched far better"),
    "poor_fit": ("missed", "the conversation is about something else"),
    "no_room": ("left out", "no room in the budget"),
    "overridden": ("left out", "a project rule says otherwise"),
    "dormant": ("left out", "long unused, so it needs a closer match"),
    "expired": ("left out", "expired"),
    "other_branch": ("left out", "for another branch"),
}
_MENDS = {"cues": "for requests like", "commands": "when the agent runs", "paths": "when the agent touches"}


@app.command()
def log(
    conversation: Annotated[
        str | None, typer.Argument(help="An id from --list, or its start. The latest by default.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", "-l", help="List this project's conversations.")] = False,
    limit: Annotated[int | None, typer.Option("--limit", "-n", help="The most steps, or conversations.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Show a conversation: what the agent was given at each step, and what just missed."""
    if listing and conversation:
        raise typer.BadParameter("give a conversation or --list, not both.")
    if listing:
        report(call(api.LOG_LIST, here(api.LogListParams, limit=limit)), as_json, _show_list)
    else:
        report(call(api.LOG_GET, here(api.LogParams, conversation=conversation, limit=limit)), as_json, _show_log)


def _show_list(listed: api.LoggedConversations) -> None:
    rows = [
        (each.session, local_time(each.last), each.host or "-", each.prompts, shorten(each.opening, 60))
        for each in listed.conversations
    ]
    if rows:
        table(["ID", "LAST", "AGENT", "PROMPTS", "FIRST PROMPT"], rows)
    else:
        note(_NONE_YET)


def _show_log(logged: api.ConversationLog) -> None:
    if not (conversation := logged.conversation):
        note(_NONE_YET)
        return
    host = f" with {conversation.host}" if conversation.host else ""
    say(f"Conversation {conversation.session}{host}, until {local_time(conversation.last)}", "bold")
    if logged.earlier:
        note(f"Earlier steps are left out. For all, add --limit {logged.earlier + len(logged.steps)}.")
    for step in logged.steps:
        if step.type in ("prompt", "session_start", "compact"):
            say()
        label = _STEPS.get(step.type, "The agent uses a tool:")
        text = " ".join(step.text.split()) or ("(no text was kept)" if label.endswith(":") else "")
        say(f"#{step.number} {step.at.astimezone():%H:%M} {label} {text}".rstrip(), "bold" * (step.type == "prompt"))
        for each in step.notes:
            say(f"    {_worded(each)}", "green" if each.given else "yellow" if each.missed else "")
        if step.type == "prompt" and not step.notes:
            say("    No memory matched.", "dim")
    note("\nShould a memory have come at a step? `memd mend ID --step NUMBER` brings it up next time.")


def _worded(each: api.StepNote) -> str:
    fate, reason = _VERDICTS.get(each.verdict, (each.verdict, ""))
    reasons = [
        reason,
        each.trigger and f"it names `{each.trigger}`",
        "" if each.score is None else f"score {each.score:.2f}",
        f"threshold {each.threshold:.2f}" if each.threshold is not None and each.verdict == "below_gate" else "",
    ]
    name = each.id + ", global" * (each.scope == "global")
    return f"{fate:<9} {shorten(each.title, 70) or '(gone)'} [{name}] {', '.join(filter(None, reasons))}".rstrip()


@app.command()
def mend(
    memory_id: options.MemoryId,
    step: Annotated[int | None, typer.Option(help="The step of `memd log` at which it should have come.")] = None,
    cues: options.Cues = None,
    commands: options.Commands = None,
    paths: options.Paths = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take these away again.")] = False,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Make a memory come up for a prompt, command or path that it missed. Only for you: no file changes."""
    scope = options.scope_of(in_global, in_project)
    params = here(
        api.MendParams, id=memory_id, scope=scope, step=step, cues=cues, commands=commands, paths=paths, remove=remove
    )
    report(call(api.MEND, params), as_json, _show_mended)


def _show_mended(mended: api.Mended) -> None:
    for each in mended.added:
        say(f"{mended.id} will now also come up {_MENDS[each.key]}: {each.text}")
    for each in mended.removed:
        say(f"{mended.id} is no longer made to come up {_MENDS[each.key]}: {each.text}")
