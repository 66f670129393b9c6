"""Unpacks the home of format 1 into FOLDER/1, FOLDER/2 and so on, and kills its migration at that step."""

import os
import sys
from itertools import count
from pathlib import Path

from memd.core.clock import SystemClock
from memd.core.home import Home
from memd.daemon.migration import migrate
from tests.compatibility import sample_home
from tests.faults.fuse import on_each_step

files = sample_home.load("home-1.json")["files"]
for last in count(1):
    sample_home.unpack(files, folder := Path(sys.argv[1], str(last)))
    if not (child := os.fork()):
        on_each_step(lambda steps=count(1), last=last: next(steps) == last)  # noqa: B008
        migrate(Home(folder / ".memd", folder / "sock"), SystemClock())
        os._exit(0)
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        break
