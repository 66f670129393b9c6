"""The command that stops the daemon."""

import os
import time
from pathlib import Path

import typer

from memd.api.daemon import STOP
from memd.api.fields import NoParams
from memd.cli import options
from memd.cli.connection import call, daemon_runs
from memd.cli.output import report_value
from memd.core.errors import MemdError
from memd.core.home import Home

app = typer.Typer()

_EXIT_SECONDS = 60


@app.command()
def stop(as_json: options.AsJson = False) -> None:
    """Stop the daemon, and wait until it is gone."""
    pid = None
    if daemon_runs(Home.from_environment()):
        pid = call(STOP, NoParams(), autostart=False).pid
        _await_exit(pid)
    text = "memd is not running." if pid is None else f"Stopped memd (pid {pid})."
    report_value({"stopped": pid is not None, "pid": pid}, as_json, text)


def _await_exit(pid: int) -> None:
    deadline = time.monotonic() + _EXIT_SECONDS
    while _is_running(pid):
        if time.monotonic() > deadline:
            raise MemdError(f"memd is still at work after {_EXIT_SECONDS} s.", f"Wait, or run `kill -9 {pid}`.")
        time.sleep(0.02)


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
        # A process that has ended keeps its pid until its parent collects it. Only Linux says so here.
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except ProcessLookupError:
        return False
    except FileNotFoundError:
        return True
