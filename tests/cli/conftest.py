import fcntl
import os
import pty
import select
import shutil
import struct
import subprocess
import termios

import pytest

from tests.harness import Forks


@pytest.fixture
def cli(daemon, repo):
    """Runs a command in the repository, checks its exit status, and returns the finished process."""

    def run(*args, status=0, cwd=repo, **keywords):
        done = daemon.cli(*args, cwd=cwd, **keywords)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def run(sandbox):
    """Runs a command with no daemon, and with a PATH that holds only git. Returns all that it printed."""
    (sandbox / "bin").mkdir()
    (sandbox / "bin/git").symlink_to(shutil.which("git"))

    def memd(*args, status=0, typed="", cwd=sandbox, **env):
        env = {"HOME": sandbox, "PATH": sandbox / "bin", "LANG": "C.UTF-8"} | env
        done = subprocess.run(
            [Forks.memd, *args], env=env, cwd=cwd, input=typed, capture_output=True, text=True, timeout=60
        )
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stdout + done.stderr
        return done.stdout + done.stderr

    return memd


@pytest.fixture
def on_terminal(daemon, repo):
    """Runs a command on a terminal of 80 columns, and returns what it showed."""

    def run(*args, typed=""):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        env = daemon.env | {"TERM": "xterm"}
        shown = b""
        with subprocess.Popen(
            [Forks.memd, *args], env=env, cwd=repo, stdin=theirs, stdout=theirs, stderr=theirs
        ) as process:
            os.close(theirs)
            os.write(ours, typed.encode())
            try:
                while select.select([ours], [], [], 60)[0] and (chunk := os.read(ours, 65536)):
                    shown += chunk
            except OSError:  # Linux's way to say that the other end has closed.
                pass
            process.kill()
        os.close(ours)
        return shown.decode().replace("\r\n", "\n")

    return run
