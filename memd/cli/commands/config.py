"""Commands that show and change settings. They need no daemon: a running one sees the file change."""

import json
import os
from typing import Annotated

import typer

from memd.cli import options
from memd.cli.output import note, report_value, table, verbatim
from memd.core.errors import SettingsError
from memd.core.home import Home

app = typer.Typer()


def _complete_key(incomplete: str) -> list[str]:
    from memd.store import config

    return [key for key in config.KEYS if key.startswith(incomplete)]


Key = Annotated[str, typer.Argument(help="Such as recall.limit.", autocompletion=_complete_key)]


@app.callback(invoke_without_command=True)
def list_settings(context: typer.Context, as_json: options.AsJson = False) -> None:
    """Show or change settings."""
    from memd.store import config

    if context.invoked_subcommand:
        options.hand_down(context)
        return
    file = Home.from_environment().config
    settings = config.load_settings(file, os.environ)
    rows = [(key, config.value_of(settings, key), origin) for key, origin in config.origins(file, os.environ).items()]
    if as_json:
        described = {key: {"value": value, "origin": origin} for key, value, origin in rows}
        verbatim(json.dumps(described, ensure_ascii=False, indent=2))
    else:
        table(["KEY", "ORIGIN", "VALUE"], ((key, origin, _worded(value)) for key, value, origin in rows))


@app.command()
def get(key: Key, as_json: options.AsJson = False) -> None:
    """Print the value in force."""
    from memd.store import config

    value = config.value_of(config.load_settings(Home.from_environment().config, os.environ), key)
    report_value(value, as_json, _worded(value))


@app.command("set", context_settings={"ignore_unknown_options": True})
def set_value(
    key: Key,
    value: Annotated[str, typer.Argument(help="A list is written as a,b or as in TOML.")],
    as_json: options.AsJson = False,
) -> None:
    """Write a value to config.toml."""
    from memd.store import config

    config.set_setting(Home.from_environment().config, key, value)
    _report_change("Set", key, as_json)


@app.command()
def unset(key: Key, as_json: options.AsJson = False) -> None:
    """Remove a key from config.toml."""
    from memd.store import config

    config.unset_setting(Home.from_environment().config, key)
    _report_change("Unset", key, as_json)


@app.command()
def path(as_json: options.AsJson = False) -> None:
    """Print where config.toml is."""
    file = str(Home.from_environment().config)
    report_value(file, as_json, file)


def _report_change(verb: str, key: str, as_json: bool) -> None:
    from memd.store import config

    file = Home.from_environment().config
    report_value({"key": key, "path": str(file)}, as_json, f"{verb} {key} in {file}.")
    if os.environ.get(variable := config.variable_of(key)):
        note(f"{variable} is set, and wins over the file.")
    try:
        config.load_settings(file, os.environ)
    except SettingsError as error:
        note(f"Still wrong: {error}")


def _worded(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
