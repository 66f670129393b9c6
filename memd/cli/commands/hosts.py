"""Commands about what happens in conversations."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from memd.api.events import AUTO_RECALL, CAPTURE, AutoRecall, AutoRecallParams, CaptureParams, Capturing
from memd.api.memories import FEEDBACK, FeedbackParams
from memd.cli import options
from memd.cli.connection import call, here
from memd.cli.output import report, say, table
from memd.core.errors import NoProjectError
from memd.core.home import Home

app = typer.Typer()


@app.command()
def auto_recall(
    switch: Annotated[Literal["on", "off"] | None, typer.Argument(help="Leave it out to see how it stands.")] = None,
    session: Annotated[str | None, typer.Option(help="One conversation. Or type `memd off` in it.")] = None,
    everywhere: Annotated[bool, typer.Option("--everywhere", help="All projects.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Switch automatic recall on or off for this project."""
    enabled = None if switch is None else switch == "on"
    if everywhere and enabled is not None:
        from memd.store.config import set_setting

        set_setting(Home.from_environment().config, "recall.auto", enabled)
        enabled = None
    report(call(AUTO_RECALL, here(AutoRecallParams, enabled=enabled, session=session)), as_json, _show_switches)


def _show_switches(switches: AutoRecall | Capturing) -> None:
    table(None, ((place, "on" if enabled else "off") for place, enabled in switches if enabled is not None))


@app.command()
def capture(
    switch: Annotated[Literal["on", "off"] | None, typer.Argument(help="Leave it out to see how it stands.")] = None,
    folder: Annotated[Path | None, typer.Option(help="This folder and all inside it, not the project.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Switch the capture of conversations, and so learning, on or off for this project."""
    enabled = None if switch is None else switch == "on"
    if folder and enabled is not None:
        _exclude(folder.resolve(), not enabled)
        enabled = None
    params = here(CaptureParams, enabled=enabled, cwd=folder and str(folder.resolve()))
    try:
        report(call(CAPTURE, params), as_json, _show_switches)
    except NoProjectError:
        raise NoProjectError(f"{params.cwd} is not in a project.", "Add `--folder .` to switch the folder.") from None


def _exclude(folder: Path, wanted: bool) -> None:
    from memd.store.config import load_settings, set_setting

    config = Home.from_environment().config
    others = [each for each in load_settings(config, {}).capture.exclude if Path(each).expanduser().resolve() != folder]
    set_setting(config, "capture.exclude", [*others, str(folder)] if wanted else others)


@app.command()
def feedback(
    memory_id: options.MemoryId,
    verdict: Literal["useful", "wrong"],
    reason: Annotated[str | None, typer.Option(help="Why, in a few words.")] = None,
    in_global: options.InGlobal = False,
    in_project: options.InProject = False,
    as_json: options.AsJson = False,
) -> None:
    """Say that a memory helped, or that it misled."""
    scope = options.scope_of(in_global, in_project)
    memory = call(FEEDBACK, here(FeedbackParams, id=memory_id, useful=verdict == "useful", reason=reason, scope=scope))
    report(memory, as_json, lambda shown: say(f"The confidence of {shown.id} is now {shown.confidence:.2f}."))


@app.command()
def mcp(host: Annotated[str | None, typer.Option(help="The host that starts it, for `memd doctor`.")] = None) -> None:
    """Serve the agent tools over MCP on standard input and output."""
    from memd.cli.mcp_bridge import serve_mcp

    serve_mcp(host)
