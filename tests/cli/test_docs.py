from pathlib import Path

import typer

from memd.cli.main import build_app
from memd.store.settings_reference import render

PROJECT = Path(__file__).parents[2]


def test_the_settings_page_is_current():
    assert (PROJECT / "docs/settings.md").read_text() == render(), "run `make docs`"
    assert [row for row in render().splitlines() if row.endswith("|  |")] == []


def commands(group, prefix="memd"):
    for name, command in ((name, each) for name, each in getattr(group, "commands", {}).items() if not each.hidden):
        yield f"{prefix} {name}"
        yield from commands(command, f"{prefix} {name}")


def test_every_command_is_documented():
    page = (PROJECT / "docs/cli.md").read_text()
    names = list(commands(typer.main.get_command(build_app())))
    assert "memd review approve" in names
    assert [name for name in names if f"`{name}" not in page] == []
