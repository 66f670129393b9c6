"""Commands of the review queue."""

import shlex
import sys
from typing import Annotated

import typer

from memd.api.fields import ById, Scoped
from memd.api.review import REVIEW_APPROVE, REVIEW_LIST, REVIEW_REJECT, ApproveParams, ReviewItem, Waiting
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.editor import edited
from memd.cli.output import note, report, say, stdout, table, verbatim
from memd.cli.views import show_memories, show_memory, show_written
from memd.core.errors import InvalidError, NotFoundError

app = typer.Typer()

WaitingId = Annotated[str, typer.Argument(metavar="ID", help="An id from `memd review list`.")]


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
    item_id: Annotated[str | None, typer.Argument(metavar="ID", help="An id from `memd review list`.")] = None,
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
    if (item_id is None) != everything or (everything and (text or merge_into or keep)):
        raise InvalidError("Give an id, or --all by itself.", "`memd review list` shows the ids.")
    for item in call(REVIEW_LIST, here(Scoped, scope=scope)).items if everything else ():
        if item.action == "save":
            report(
                call(REVIEW_APPROVE, here(ApproveParams, id=item.id, scope=item.memory.scope)), as_json, show_written
            )
    if everything:
        return
    params = here(ApproveParams, id=item_id, scope=scope, text=text, merge_into=merge_into, keep=keep)
    report(call(REVIEW_APPROVE, params), as_json, show_written)


@app.command()
def reject(
    item_id: WaitingId,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Drop an item for good."""
    params = here(ById, id=item_id, scope=options.scope_of(in_global, in_project))
    report(call(REVIEW_REJECT, params), as_json, _show_rejected)


def _show_rejected(item: ReviewItem) -> None:
    outcomes = {"resolve": "Both stay.", "merge": "Both stay.", "share": "It stays private."}
    say(outcomes.get(item.action, f"Rejected {item.id}."))


def _show_waiting(waiting: Waiting) -> None:
    if waiting.items:
        table(
            ["ID", "SCOPE", "ACTION", "TITLE"],
            ((item.id, item.memory.scope, item.action, item.memory.title) for item in waiting.items),
        )
    else:
        note("Nothing waits for review.")


_CHOICES = {
    "save": ("approve", "edit", "merge", "reject"),
    "forget": ("approve", "reject"),
    "share": ("approve", "reject"),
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
        if item.action == "save" and item.others:
            say("\nNearest:")
            show_memories(item.others)
        elif item.others:
            say("\nThe older one:", "cyan")
            show_memory(item.others[0])
            say("\nWhich is to be kept?", "cyan")
        choices = [choice for choice in _CHOICES[item.action] if item.others or choice not in ("merge", "older")]
        if (choice := _choice(choices)) == "quit":
            return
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
            _show_rejected(call(REVIEW_REJECT, here(ById, id=item.id, scope=item.memory.scope)))


def _choice(choices: list[str]) -> str:
    labels = ", ".join(f"({choice[0]}){choice[1:]}" for choice in (*choices, "skip"))
    while True:
        answer = typer.prompt(f"\n{labels} or (q)uit", default="s").strip().lower()
        for choice in ("skip", *choices, "quit"):
            if choice.startswith(answer):
                return choice
