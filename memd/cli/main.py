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

# Each section of the help, with its modules in `commands/`.
_SECTIONS = {
    "Memories": ["write", "find", "log", "resume", "sharing", "retire"],
    "Learning and forgetting": ["learning", "upkeep"],
    "In and out": ["importing", "sources", "exporting", "sync", "check"],
    "Projects and hosts": ["setup", "installing", "roots", "hosts"],
    "The daemon and its health": ["doctor", "stats", "ui", "evaluate", "stop"],
}


def build_app() -> "typer.Typer":
    import typer

    app = typer.Typer(
        name="memd",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback(invoke_without_command=True)
    def root(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
        """One long-term memory for all of your coding agents."""
        if version:
            print(f"memd {__version__}")
            raise typer.Exit

    def commands_of(module: str) -> typer.Typer:
        commands: typer.Typer = import_module(f"memd.cli.commands.{module}").app
        return commands

    for section, modules in _SECTIONS.items():
        for command in (command for module in modules for command in commands_of(module).registered_commands):
            command.rich_help_panel = section
            app.registered_commands.append(command)
    app.command(rich_help_panel="The daemon and its health")(serve)
    app.add_typer(commands_of("guards"), name="guard", rich_help_panel="Learning and forgetting")
    app.add_typer(commands_of("review"), name="review", rich_help_panel="Learning and forgetting")
    app.add_typer(commands_of("skills"), name="skill", rich_help_panel="Learning and forgetting")
    app.add_typer(commands_of("gate"), name="baseline", rich_help_panel="The daemon and its health")
    app.add_typer(commands_of("config"), name="config", rich_help_panel="Settings")
    app.add_typer(commands_of("model"), name="model", rich_help_panel="Settings")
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
