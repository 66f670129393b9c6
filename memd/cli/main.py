"""The `memd` command. Its imports wait inside functions, because the daemon runs in this process too."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

from memd import __version__
from memd.cli.escaping import printable
from memd.cli.serve import serve
from memd.core.errors import MemdError

if TYPE_CHECKING:
    import typer

# Those of `commands/`. The others there have subcommands.
_MODULES = (
    "check doctor evaluate exporting find hosts importing installing learning log resume retire roots setup sharing "
    "sources stats stop sync ui upkeep write"
)
_GROUPS = {
    "baseline": "gate",
    "config": "config",
    "guard": "guards",
    "model": "model",
    "review": "review",
    "skill": "skills",
}


def build_app() -> "typer.Typer":
    import typer

    from memd.cli.overview import Overview

    app = typer.Typer(
        name="memd",
        cls=Overview,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )

    @app.callback(invoke_without_command=True)
    def root(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
        """One long-term memory for all of your coding agents. `memd COMMAND --help` tells more."""
        if version:
            print(f"memd {__version__}")
            raise typer.Exit

    def commands_of(module: str) -> typer.Typer:
        commands: typer.Typer = import_module(f"memd.cli.commands.{module}").app
        return commands

    app.registered_commands += [each for module in _MODULES.split() for each in commands_of(module).registered_commands]
    app.command()(serve)
    for name, module in _GROUPS.items():
        app.add_typer(commands_of(module), name=name)
    return app


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":
        # Ids are file names, in any script, and only a new interpreter can change how those are encoded.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    try:
        if sys.argv[1:] == ["serve"]:
            serve()
        elif sys.argv[1:-1] == ["mcp", "--host"]:
            # As set-up writes it. Codex waits only a second for the tools.
            from memd.cli.mcp_bridge import serve_mcp

            serve_mcp(sys.argv[-1])
        else:
            build_app()(prog_name="memd")
    except MemdError as error:
        sys.exit(f"memd: {printable(str(error))}")
