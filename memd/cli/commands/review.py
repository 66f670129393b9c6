"""Commands of the review queue."""

import shlex
import sys
from textwrap import indent
from typing import Annotated

import typer

from memd.api.fields import Change, MemoryView, Scoped
from memd.api.review import REVIEW_APPROVE, REVIEW_LIST, REVIEW_REJECT, ApproveParams, ReviewItem, Waiting
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.editor import edited
from memd.cli.output import note, report, say, stdout, table, verbatim
from memd.cli.views import show_memories, show_memory, show_preview, show_written
from memd.core.errors import InvalidError, NotFoundError
from memd.core.memory import Scope

app = typer.Typer()

WaitingIds = Annotated[list[str] | None, typer.Argument(metavar="ID", help="Ids from `memd review list`.")]

_RELATIONS = {
    "replaces": "It would replace",
    "restates": "It seems to say the same as",
    "conflicts": "It may contradict",
}


@app.callback(invoke_without_command=True)
def review(
    context: typer.Context,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Approve or reject the memories that wait for you."""
    if context.invoked_subcommand:
        options.hand_down(context)
        return
    waiting = call(REVIEW_LIST, here(Scoped, scope=options.scope_of(in_global, in_project)))
    at_terminal = sys.stdin.isatty() and stdout.is_terminal
    report(waiting, as_json, _walk if at_terminal and waiting.items else _show_waiting)


@app.command("list")
def list_waiting(
    in_global: options.InGlobal = False, in_project: options.InProject = False, as_json: options.AsJson = False
) -> None:
    """List what waits."""
    report(call(REVIEW_LIST, here(Scoped, scope=options.scope_of(in_global, in_project))), as_json, _show_waiting)


@app.command()
def approve(
    item_ids: WaitingIds = None,
    everything: Annotated[bool, typer.Option("--all", help="Every memory that waits to be saved.")] = False,
    text: Annotated[str | None, typer.Option(help="Save this text instead; - reads standard input.")] = None,
    merge_into: Annotated[str | None, typer.Option(metavar="ID", help="Join it with this memory.")] = None,
    keep: Annotated[str | None, typer.Option(metavar="ID", help="Which of two to keep. The newer by default.")] = None,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Do what an item proposes."""
    scope, text = options.scope_of(in_global, in_project), options.text_of([text]) if text is not None else None
    if (text or merge_into or keep) and len(item_ids or ()) != 1:
        raise InvalidError("--text, --merge-into and --keep need exactly one id.", "`memd review list` shows the ids.")
    for name, held_in in _chosen(item_ids, everything, scope):
        params = here(ApproveParams, id=name, scope=held_in, text=text, merge_into=merge_into, keep=keep)
        report(call(REVIEW_APPROVE, params), as_json, show_written)


@app.command()
def reject(
    item_ids: WaitingIds = None,
    everything: Annotated[bool, typer.Option("--all", help="Every memory that waits to be saved.")] = False,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Drop items for good."""
    for name, held_in in _chosen(item_ids, everything, options.scope_of(in_global, in_project)):
        report(call(REVIEW_REJECT, here(Change, id=name, scope=held_in)), as_json, _show_rejected)


def _chosen(item_ids: list[str] | None, everything: bool, scope: Scope | None) -> list[tuple[str, Scope | None]]:
    """Each id with its scope. A mistyped one among several stops them all, before anything is decided."""
    if bool(item_ids) == everything:
        raise InvalidError("Give ids, or --all by itself.", "`memd review list` shows the ids.")
    if item_ids and len(item_ids) == 1:
        return [(item_ids[0], scope)]
    items = call(REVIEW_LIST, here(Scoped, scope=scope)).items
    if not item_ids:
        if questions := sum(not _is_plain(item) for item in items):
            note(f"Guards, and questions about saved memories, are left to `memd review`: {questions}.")
        return [(item.id, item.memory.scope) for item in items if _is_plain(item)]
    if unknown := [name for name in item_ids if all(item.id != name for item in items)]:
        raise NotFoundError(f"Nothing with the id {unknown[0]!r} waits here.", "Nothing was changed.")
    return [(name, scope) for name in dict.fromkeys(item_ids)]


def _is_plain(item: ReviewItem) -> bool:
    return item.action == "save" and not item.memory.guard and not _ended(item)


def _ended(item: ReviewItem) -> list[MemoryView]:
    """The memories whose guards may end with the decision."""
    retired = [other for other in item.others if item.relations.get(other.id) == "replaces" or item.action == "resolve"]
    return [each for each in (*retired, *[item.memory] * (item.action in ("forget", "resolve"))) if each.enforced]


def _show_guard(item: ReviewItem) -> None:
    if item.memory.guard and item.action in ("save", "guard", "lift"):
        say(f"If you approve, memd will {'no longer ' if item.action == 'lift' else ''}{item.memory.guard}.", "cyan")
    for each in _ended(item):
        say(f"If {each.id} goes, memd will no longer {each.guard}.", "cyan")
    if item.preview:
        show_preview(item.preview)


def _show_rejected(item: ReviewItem) -> None:
    outcomes = {
        "resolve": "Both stay.",
        "merge": "Both stay.",
        "share": "It stays private.",
        "lift": "The guard stays.",
    }
    say(outcomes.get(item.action, f"Rejected {item.id}."))


def _show_waiting(waiting: Waiting) -> None:
    if waiting.items:
        table(
            ["ID", "SCOPE", "ACTION", "TITLE"],
            ((item.id, item.memory.scope, item.action, item.memory.title) for item in waiting.items),
        )
    else:
        note("Nothing waits for review.")
    for item in (item for item in waiting.items if item.relations or item.memory.guard):
        say(f"\n{item.id}", "bold")
        verbatim(indent(item.memory.text, "    "))
        _show_guard(item)
        for other in (other for other in item.others if other.id in item.relations):
            say(f"  {_RELATIONS[item.relations[other.id]]} {other.id}:", "cyan")
            verbatim(indent(other.text, "    "))


_CHOICES = {
    "save": ("approve", "edit", "merge", "reject"),
    "forget": ("approve", "reject"),
    "share": ("approve", "reject"),
    "guard": ("approve", "reject"),
    "lift": ("approve", "reject"),
    "resolve": ("newer", "older", "both"),
    "merge": ("newer", "older", "both"),
}


def _walk(waiting: Waiting) -> None:
    for number, item in enumerate(waiting.items, 1):
        say(f"\n{number} of {len(waiting.items)}: {item.reason}", "cyan")
        if item.content:
            say("Approving writes this into the repository:\n", "cyan")
            verbatim(item.content)
        else:
            show_memory(item.memory)
        _show_guard(item)
        _show_others(item)
        choices = [choice for choice in _CHOICES[item.action] if item.others or choice not in ("merge", "older")]
        rest = [each for each in waiting.items[number - 1 :] if each.action == "save"]
        if (choice := _choice(choices, rest if item.action == "save" else [])) == "quit":
            return
        if choice == "drop all":
            for each in rest:
                _decide_unless_gone(each, "reject")
            _walk(Waiting(items=[each for each in waiting.items[number:] if each.action != "save"]))
            return
        _decide_unless_gone(item, choice)


def _show_others(item: ReviewItem) -> None:
    for other in (other for other in item.others if other.id in item.relations):
        say(f"\n{_RELATIONS[item.relations[other.id]]} this older one:", "cyan")
        show_memory(other)
    if nearest := [other for other in item.others if other.id not in item.relations]:
        say("\nNearest:")
        show_memories(nearest)
    if item.others and item.action != "save":
        say("\nWhich is to be kept?", "cyan")


def _decide_unless_gone(item: ReviewItem, choice: str) -> None:
    try:
        _decide(item, choice)
    except NotFoundError as error:
        # Decided elsewhere in the meantime, which is no reason to end the walk.
        note(str(error))


def _decide(item: ReviewItem, choice: str) -> None:
    def approved(**changes: str) -> None:
        show_written(call(REVIEW_APPROVE, here(ApproveParams, id=item.id, scope=item.memory.scope, **changes)))

    match choice:
        case "approve" | "newer":
            approved(revision=item.memory.revision)
        case "older":
            approved(keep=item.others[0].id)
        case "merge":
            approved(merge_into=typer.prompt("Merge into", default=item.others[0].id))
        case "edit":
            with edited(item.memory.text, shlex.join(["memd", "review", "approve", item.id, "--text", "-"])) as text:
                approved(text=text)
        case "reject" | "both":
            _show_rejected(call(REVIEW_REJECT, here(Change, id=item.id, scope=item.memory.scope)))


def _choice(choices: list[str], rest: list[ReviewItem]) -> str:
    """`rest` are the memories that could be rejected at once."""
    choices = [*choices, "drop all"] if len(rest) > 1 else choices
    labels = ", ".join(f"({choice[0]}){choice[1:]}" for choice in (*choices, "skip"))
    while True:
        answer = typer.prompt(f"\n{labels} or (q)uit", default="s").strip().lower()
        choice = next((choice for choice in ("skip", *choices, "quit") if choice.startswith(answer)), None)
        if choice == "drop all":
            table(None, ((item.id, item.memory.title) for item in rest))
        if choice and (choice != "drop all" or typer.confirm(f"Reject these {len(rest)} for good?")):
            return choice
