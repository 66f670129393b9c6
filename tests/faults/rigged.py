"""`memd serve` with two levers, both files in HOME: `offset` moves its clock, and `fuse` makes it kill itself.

A kill after a random delay seldom falls between two steps that are microseconds apart. The fuse counts those steps.
"""

import os
import signal
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from memd.cli.serve import serve
from memd.core.clock import SystemClock

FUSE, OFFSET, STEPS = (Path.home() / name for name in ("fuse", "offset", "steps"))
steps = os.open(STEPS, os.O_WRONLY | os.O_CREAT | os.O_APPEND)


def count_step(event, arguments):
    changes = event in ("os.rename", "os.remove", "subprocess.Popen") or (event == "open" and arguments[2] & os.O_CREAT)
    if changes and FUSE.exists():
        os.write(steps, b".")
        if os.fstat(steps).st_size >= int(FUSE.read_text()):
            os.kill(os.getpid(), signal.SIGKILL)


def now(_):
    return datetime.now(UTC) + timedelta(days=float(OFFSET.read_text()) if OFFSET.exists() else 0)


SystemClock.now = now
sys.addaudithook(count_step)
serve()
