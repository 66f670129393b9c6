"""Counts the steps by which memd changes something, and kills the process at one of them.

A kill after a random delay seldom falls between two steps that are microseconds apart.
"""

import os
import signal
import sys
from contextlib import contextmanager

from memd.store.state import State


def on_each_step(is_due):
    def step():
        if is_due():
            os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, arguments):
        is_new_file = event == "open" and arguments[2] & os.O_CREAT
        if is_new_file or event in ("os.rename", "os.remove", "os.rmdir", "subprocess.Popen"):
            step()

    @contextmanager
    def transaction(state, plain=State.transaction, **options):
        is_outermost = not state._write_lock.is_held
        with plain(state, **options) as connection:
            yield connection
            if is_outermost:
                step()

    State.transaction = transaction
    sys.addaudithook(audit)
