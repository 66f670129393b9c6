"""The command that opens the panel."""

import signal
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from memd.api.daemon import PING
from memd.api.fields import Located, NoParams
from memd.cli.connection import call, here
from memd.cli.output import note
from memd.core.errors import MemdError

app = typer.Typer()


@app.command()
def ui(
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the link.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65_535, help="The port on 127.0.0.1. 0 takes a free one.")] = 0,
) -> None:
    """Open the panel in a browser. It runs until Ctrl-C."""
    from memd.panel.server import Panel

    try:
        panel = Panel(port, here(Located).cwd)
    except OSError as error:
        raise MemdError(f"Cannot listen on port {port}: {error.strerror}.", "Choose another --port, or none.") from None
    try:
        call(PING, NoParams())
    except MemdError as error:
        note(str(error))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), panel, tempfile.TemporaryDirectory(prefix="memd-ui-") as private:
        print(panel.link, flush=True)
        note("The panel runs until you press Ctrl-C. Whoever has the link can read and change your memories.")
        if not no_open:
            _open_in_browser(panel.link, Path(private))
        panel.serve_forever()


def _open_in_browser(link: str, private: Path) -> None:
    """Other users can read a browser's command line, so it gets the name of a file that only we can read."""
    import webbrowser

    page = private / "open.html"
    page.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={link}"><a href="{link}">memd</a>')
    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
