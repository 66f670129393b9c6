"""The command that fetches the local embedding model."""

import os
from typing import Annotated, Literal

import typer

from memd.cli.output import note, say
from memd.core.home import Home

app = typer.Typer(help="The local model for semantic recall.", no_args_is_help=True)


@app.command()
def pull(
    name: Annotated[
        Literal["multilingual", "english"] | None, typer.Argument(help="semantic.local_model by default.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Fetch it again.")] = False,
) -> None:
    """Fetch the model from Hugging Face into your cache folder."""
    from memd.models import download
    from memd.store.config import load_settings

    settings = load_settings(Home.from_environment().config, os.environ).semantic
    name = name or settings.local_model
    folder = download.pull(name, force=force, converting=lambda: note("Converting it to ONNX…"))
    say(f"The {name} model is in {folder}.")
    if settings.local_model != name:
        say(f"To choose it: memd config set semantic.local_model {name}")
    if settings.provider != "local":
        say("To use it: memd config set semantic.provider local")
