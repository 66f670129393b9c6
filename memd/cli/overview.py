"""What `memd --help` shows: first the few commands that most people need, then the rest by job."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Start here": "remember guard review resume list ui doctor",
    "Find and explain": "search show recall why log stats",
    "Change memories": "edit forget restore undo purge feedback mend",
    "Share with your team": "share unshare sync check trust",
    "Rule files, import and export": "import sources unlink export backup",
    "Set up": "setup uninstall init config capture auto-recall model",
    "Upkeep, which memd mostly does by itself": "distill sweep consolidate reindex write-cues skill",
    "For scripts and measuring": "serve stop mcp journal eval baseline",
}
_SUMMARY_CHARS = 200


class Overview(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _name_values(self)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands:
            from memd.text.prompts import chat_command

            if chat_command(typed := " ".join(["memd", *args])):
                ctx.fail(f"`{typed}` is for a conversation. Send it to your agent, as a whole prompt.")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [
                        (name.ljust(width), self.commands[name].get_short_help_str(_SUMMARY_CHARS))
                        for name in names.split()
                    ]
                )


def _name_values(command: Any) -> None:
    """Typer would show a value's Python type, such as `<list[str]>`."""
    for param in command.params:
        if param.param_type_name == "argument":
            param.display_type = lambda *_, **__: ""
        elif not param.is_flag and not param.metavar:
            param.metavar = max(param.opts, key=len).lstrip("-").upper()
    for each in getattr(command, "commands", {}).values():
        _name_values(each)
