"""A fork stands in for the installed command, so it has to behave like it."""

import os
import signal
import subprocess

import pytest

from tests.harness import MEMD, Forks, eventually


@pytest.mark.parametrize("args", [["config", "path"], ["--help"], ["list"], ["no-such-command"], ["remember", "-"]])
def test_a_fork_answers_as_the_installed_command_does(sandbox, args):
    env = {"HOME": sandbox, "LANG": "C.UTF-8", "MEMD_AUTOSTART": "0", "COLUMNS": "61"}

    def answer(program):
        done = subprocess.run([program, *args], env=env, cwd=sandbox, input="用 pnpm".encode(), capture_output=True)
        return done.returncode, done.stdout, done.stderr

    assert Forks.memd != MEMD
    assert answer(Forks.memd) == answer(MEMD)


def test_a_forked_daemon_takes_signals_itself(daemon):
    assert daemon.call("ping")["pid"] == daemon.process.pid != os.getpid()
    daemon.kill()
    assert daemon.process.returncode == -signal.SIGKILL


def test_a_fork_ends_with_its_stand_in(daemon):
    daemon.kill()
    with subprocess.Popen([Forks.memd, "serve"], env=daemon.env) as stand_in:
        try:
            eventually(daemon.listening)
        finally:
            stand_in.kill()
    eventually(lambda: not daemon.listening())
