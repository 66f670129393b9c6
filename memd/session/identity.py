"""Which daemon this is."""

import os

from memd import __version__
from memd.api.daemon import DaemonView
from memd.store.store import Store


def daemon_view(store: Store) -> DaemonView:
    return DaemonView(version=__version__, pid=os.getpid(), home=str(store.home.path), started=store.started)
