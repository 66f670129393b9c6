"""Commands that turn memories into skills."""

import shlex
import sys
from typing import Annotated

import typer

from memd.api import skills
from memd.api.fields import Located
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.editor import edited
from memd.cli.output import note, report, say, stderr, verbatim
from memd.core.errors import NotFoundError, RefusedError
from memd.core.home import Home
from memd.hosts import moved_homes
from memd.hosts.table import NAMES

app = typer.Typer()

Name = Annotated[str, typer.Argument(metavar="ID", help="An id from `memd skill`.")]


@app.callback(invoke_without_command=True)
def skill(context: typer.Context, as_json: options.AsJson = False) -> None:
    """List skill suggestions, drafts and installed skills."""
    if context.invoked_subcommand:
        options.hand_down(context)
    else:
        report(call(skills.SKILLS_LIST, here(Located)), as_json, _show_skills)


def _show_skills(found: skills.Skills) -> None:
    for suggested in found.suggestions:
        say(f"Suggested: {suggested.id} ({suggested.scope})", "bold")
        for member in suggested.members:
            say(f"  - {member.title}")
        say(f"  For: {'; '.join(suggested.when)}\n  {suggested.gain}")
        say(f"  Yes: memd skill draft {suggested.id}    No: memd skill decline {suggested.id}\n", "dim")
    for each in found.drafts:
        say(f"Draft: {each.id} ({each.scope})", "bold")
        say(f"  {each.why}\n  Read and install it: memd skill accept {each.id}\n")
    for done in found.installed:
        say(f"Installed: {done.name}", "bold")
        say("\n".join(f"  {path}" for path in done.paths))
        if done.outdated:
            say(
                f"  It may be out of date: these memories changed or went: {', '.join(done.outdated)}",
                "yellow",
            )
            say(f"  To revise it: memd skill draft {done.name}", "dim")
    if not (found.suggestions or found.drafts or found.installed):
        note("Nothing yet. A skill is suggested once related memories have each been used in several conversations.")


@app.command()
def draft(name: Name, as_json: options.AsJson = False) -> None:
    """Draft a skill from a suggestion or one memory, or revise an installed one."""
    with stderr.status("Drafting"):
        drafted = call(skills.SKILLS_DRAFT, here(skills.DraftParams, id=name), timeout=None)
    report(drafted, as_json, _show_draft)


def _show_draft(drafted: skills.Draft) -> None:
    verbatim(drafted.text)
    replaces = [f"It would replace {', '.join(drafted.replaces)}."] if drafted.replaces else []
    note(" ".join([drafted.why, *replaces, *drafted.problems, f"Its id is {drafted.id}."]))


@app.command()
def edit(
    name: Name,
    text: Annotated[str | None, typer.Option(help="The whole SKILL.md; - reads standard input.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Edit a draft in your editor."""
    held = _existing(name)

    def revise(changed: str) -> None:
        params = here(skills.ReviseParams, id=name, text=changed, revision=held.revision)
        report(call(skills.SKILLS_REVISE, params), as_json, lambda shown: say(" ".join(["Saved.", *shown.problems])))

    if text is not None:
        revise(options.text_of([text]))
    else:
        with edited(held.text, shlex.join(["memd", "skill", "edit", name, "--text", "-"])) as changed:
            revise(changed)


@app.command()
def accept(
    name: Name,
    hosts: Annotated[
        list[str] | None, typer.Option("--host", help=f"One of {', '.join(NAMES)}. All by default.")
    ] = None,
    for_user: Annotated[bool | None, typer.Option("--user/--project", help="Where to install it.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="You have read it already.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Read a draft, and install it where your agents find it."""
    held = _existing(name)
    target = None if for_user is None else "user" if for_user else "project"
    params = here(skills.AcceptParams, id=name, revision=held.revision, hosts=hosts or None, target=target)
    if not yes:
        _show_draft(held)
        if not sys.stdin.isatty():
            raise RefusedError("Nothing was installed, as nobody can be asked.", "Read it, then add --yes.")
        typer.confirm("Install it?", abort=True)
    moved_homes.tell_daemon(Home.from_environment())
    report(call(skills.SKILLS_ACCEPT, params), as_json, lambda done: say("\n".join(["Installed:", *done.paths])))


@app.command()
def decline(name: Name, as_json: options.AsJson = False) -> None:
    """Drop a suggestion or a draft, until its group of memories grows."""
    report(
        call(skills.SKILLS_DECLINE, here(skills.DeclineParams, id=name)), as_json, lambda _: say(f"Declined {name}.")
    )


def _existing(name: str) -> skills.Draft:
    for each in call(skills.SKILLS_LIST, here(Located)).drafts:
        if each.id == name:
            return each
    raise NotFoundError(f"There is no draft {name!r}.", "`memd skill draft ID` writes one for a suggestion.")
