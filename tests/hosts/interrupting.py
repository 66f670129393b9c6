"""Killing a host in the middle of a turn."""

import os
import signal
import subprocess
from contextlib import suppress

from tests.harness import eventually
from tests.hosts.model import Shell

TASK = "Add a token bucket to the rate limiter. Never touch the public API."
WORK = (Shell("echo 'RATE = 5' > limit.py"), Shell("python3 -c 'import limit; limit.refill()'"))


def killed_at_work(host, cwd, daemon):
    """The host takes the steps of WORK, and dies in a slow one with no chance to run a hook.

    A plugin reports in the background, so the blow waits until the daemon has heard of the failure.
    """

    def is_noted():
        return any(each["failing"] for each in daemon.call("resume", cwd=cwd)["conversations"])

    host.cwd = cwd
    script = host.model.play(host, (*WORK, Shell("sleep 20")))
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    command = host.command(TASK, resume=False)
    with subprocess.Popen(command, env=host.env, cwd=cwd, start_new_session=True, **quiet) as process:
        try:
            eventually(lambda: not script.steps and is_noted(), 120)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == -signal.SIGKILL
