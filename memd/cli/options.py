"""Arguments and options that several commands share."""

import re
import sys
from datetime import UTC, datetime, timedelta
from typing import Annotated, get_args

import typer

from memd.api.fields import through_the_day
from memd.api.memories import LIST, ListParams
from memd.cli.connection import call, here
from memd.core import limits
from memd.core.errors import InvalidError, LimitError, MemdError
from memd.core.memory import Kind, Priority, Scope


def complete_id(incomplete: str) -> list[str]:
    try:
        params = here(ListParams, state="all", detail="title", limit=limits.RESULTS)
        memories = call(LIST, params, timeout=2, autostart=False).memories
    except MemdError:
        return []
    # Shells paste or evaluate a completion unquoted, and a cloned repository chooses its file names.
    ids = (memory.id for memory in memories if all(letter.isalnum() or letter in "-_." for letter in memory.id))
    return [id_ for id_ in ids if id_.startswith(incomplete)]


def _moment(text: str) -> datetime:
    if days := re.fullmatch(r"(\d{1,5})d", text):
        return datetime.now(UTC).replace(microsecond=0) + timedelta(days=int(days[1]))
    try:
        return datetime.fromisoformat(str(through_the_day(text)))
    except ValueError:
        raise typer.BadParameter("write it as 2030-01-31, 2030-01-31T18:00+08:00 or 30d.") from None


AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
InGlobal = Annotated[bool, typer.Option("--global", "-g", help="Only your global memories.")]
InProject = Annotated[bool, typer.Option("--project", help="Only this project's memories.")]
MemoryId = Annotated[str, typer.Argument(metavar="ID", help="The memory's id.", autocompletion=complete_id)]

Title = Annotated[str | None, typer.Option(help="A few words. The first sentence by default.")]
Summary = Annotated[str | None, typer.Option(help="One sentence. The first by default.")]
KindOption = Annotated[
    Kind | None,
    typer.Option("--kind", case_sensitive=False, metavar="KIND", help=f"One of: {', '.join(get_args(Kind))}."),
]
PriorityOption = Annotated[
    Priority | None,
    typer.Option("--priority", "-p", case_sensitive=False, help="P0 is in every conversation, P2 fades fast."),
]
Confidence = Annotated[float | None, typer.Option(help="From 0 to 1.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", "-t", help="A topic. Repeat it, or use commas.")]
Cues = Annotated[list[str] | None, typer.Option("--cue", "-c", help="A request in which this matters. Repeatable.")]
Paths = Annotated[list[str] | None, typer.Option("--path", help="A file or glob that it applies to. Repeatable.")]
Commands = Annotated[list[str] | None, typer.Option("--command", help="A command that it applies to. Repeatable.")]
Ask = Annotated[bool, typer.Option("--ask", help="Make the guard ask you, instead of denying.")]
Evidence = Annotated[list[str] | None, typer.Option(help="An observation that supports it. Repeatable.")]
Expires = Annotated[
    datetime | None,
    typer.Option(parser=_moment, metavar="DATE", help="When it stops being true, as 2030-01-31 or 30d."),
]
Branch = Annotated[str | None, typer.Option(help="Recall it only on this git branch.")]


def scope_of(in_global: bool, in_project: bool) -> Scope | None:
    if in_global and in_project:
        raise InvalidError("--global and --project exclude each other.", "Give neither to use both roots.")
    return "global" if in_global else "project" if in_project else None


def split_tags(tags: list[str] | None) -> list[str] | None:
    if tags is None:
        return None
    return [tag.strip() for given in tags for tag in given.replace("，", ",").split(",") if tag.strip()]


def text_of(words: list[str] | None) -> str:
    """The words, or standard input when there are none or the only one is `-`."""
    if words and words != ["-"]:
        text = " ".join(words)
    elif not words and sys.stdin.isatty():
        text = ""
    else:
        try:
            with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as stdin:
                text = stdin.read(limits.TEXT_CHARS + 1)
        except UnicodeDecodeError:
            raise InvalidError("The input is not UTF-8 text.", "Convert it first, with `iconv -t UTF-8`.") from None
    if len(text) > limits.TEXT_CHARS:
        raise LimitError(f"The text has more than {limits.TEXT_CHARS:,} characters.", "Shorten or split it.")
    if not text.strip():
        raise InvalidError("There is no text.", "Give it as words after the command, or pipe it in.")
    return text.strip("\n")


def hand_down(context: typer.Context) -> None:
    """Lets a group's options count for its subcommand: `memd review --json list`."""
    context.default_map = {str(context.invoked_subcommand): context.params}
