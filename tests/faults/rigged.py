"""`memd serve` with two levers, both files in HOME: `offset` moves its clock, and `fuse` makes it kill itself."""

import os
import runpy
from datetime import UTC, datetime, timedelta
from pathlib import Path

from memd.cli.serve import serve
from memd.core.clock import SystemClock

FUSE, OFFSET, STEPS = (Path.home() / name for name in ("fuse", "offset", "steps"))
steps = os.open(STEPS, os.O_WRONLY | os.O_CREAT | os.O_APPEND)


def is_due():
    return FUSE.exists() and os.write(steps, b".") and os.fstat(steps).st_size >= int(FUSE.read_text())


def now(_):
    return datetime.now(UTC) + timedelta(days=float(OFFSET.read_text()) if OFFSET.exists() else 0)


SystemClock.now = now
runpy.run_path(str(Path(__file__).with_name("fuse.py")))["on_each_step"](is_due)
serve()
