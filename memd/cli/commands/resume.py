"""The command that shows where earlier work stopped."""

import sys
import unicodedata
from datetime import datetime
from typing import Annotated

import typer

from memd.api.resume import RESUME, Resumed, ResumeParams
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import note, report, say, stdout, table
from memd.cli.views import local_time
from memd.core.errors import NotFoundError
from memd.core.sentences import shorten

app = typer.Typer()

_ID_CHARS = 13
_REQUEST_CHARS = 80
Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="By its last activity.")]


@app.command()
def resume(
    conversation: Annotated[str | None, typer.Argument(help="Its id, or the start of that.")] = None,
    listed: Annotated[bool, typer.Option("--list", help="Only list the latest conversations.")] = False,
    host: Annotated[str | None, typer.Option(help="Only those in this agent.")] = None,
    file: Annotated[str | None, typer.Option(help="Only those that changed this file.")] = None,
    since: Day = None,
    until: Day = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many to list.")] = 10,
    as_json: options.AsJson = False,
) -> None:
    """Show where you left off, in any agent."""
    days = {"since": since and since.date(), "until": until and until.date()}
    found = call(RESUME, here(ResumeParams, conversation=conversation, host=host, file=file, limit=limit, **days))
    if conversation and not found.chosen:
        raise NotFoundError(f"There is no conversation {conversation!r} here.", "`memd resume --list` shows them.")
    has_choice = len(found.conversations) > 1 and found.chosen != conversation
    if has_choice and not (listed or as_json) and sys.stdin.isatty() and stdout.is_terminal:
        found, has_choice = call(RESUME, here(ResumeParams, conversation=_chosen(found))), False
    report(found, as_json, _show_list if listed else _show_record)
    if has_choice and not (listed or as_json):
        note("There are others: memd resume --list")


def _chosen(found: Resumed) -> str:
    _show_list(found)
    sessions = {str(number): each.session for number, each in enumerate(found.conversations, 1)}
    likeliest = next((number for number, session in sessions.items() if session == found.chosen), "1")
    while (number := unicodedata.normalize("NFKC", typer.prompt("\nWhich", default=likeliest)).strip()) not in sessions:
        note(f"Type a number from 1 to {len(sessions)}.")
    return sessions[number]


def _show_list(found: Resumed) -> None:
    if not found.conversations:
        return _show_record(found)
    rows = (
        (
            number,
            each.session[:_ID_CHARS],
            local_time(each.ended),
            each.host,
            each.branch,
            shorten(each.request, _REQUEST_CHARS),
        )
        for number, each in enumerate(found.conversations, 1)
    )
    return table(["#", "ID", "LAST ACTIVE", "HOST", "BRANCH", "ASKED"], rows)


def _show_record(found: Resumed) -> None:
    for line in found.record:
        say(line)
    if not found.record:
        note("memd has no such conversation here.")
