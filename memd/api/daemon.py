"""Methods about the daemon itself."""

from datetime import datetime

from memd.api.fields import NoParams
from memd.api.method import Method, Result


class DaemonView(Result):
    version: str
    pid: int
    home: str
    started: datetime


PING = Method("ping", "Which daemon answers.", NoParams, DaemonView, "read")
STOP = Method("stop", "Finish the work in hand and exit.", NoParams, DaemonView, "write")
