import re
from pathlib import Path

import typer
from typer.testing import CliRunner

from memd.cli.main import build_app
from memd.cli.overview import SECTIONS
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


def test_the_help_lists_each_command_once_and_shows_no_python_types():
    app = build_app()
    group = typer.main.get_command(app)
    listed = " ".join(SECTIONS.values()).split()
    assert sorted(listed) == sorted(name for name, each in group.commands.items() if not each.hidden)
    for name in ("memd", *commands(group)):
        shown = CliRunner().invoke(app, [*name.split()[1:], "--help"])
        assert (shown.exit_code, re.findall(r"<(?:bool|str|int|float|list\[).*", shown.output)) == (0, []), name
