import gc
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from memd.hosts.table import HOSTS
from tests.embedded import Embedded
from tests.harness import MEMD, Daemon, Forks, make_repo

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
# `make fuzz` picks this one, with a new seed each time. A failure prints how to repeat it.
settings.register_profile("long", max_examples=1000, deadline=None, database=None, print_blob=True, derandomize=False)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=6, help="how often the crash tests kill a daemon")


def pytest_configure():
    # A shell starts a background job with SIGINT ignored, and the commands that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    # Or every full collection in a test would walk all the modules and test items.
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def _no_host_on_path():
    """Set-up would record it, and the daemon run it. A folder that holds one gives way to links to all else in it."""
    programs = {host.program for host in HOSTS}
    with tempfile.TemporaryDirectory(prefix="memd-") as links, pytest.MonkeyPatch.context() as patch:
        Path(links).chmod(0o755)  # The tests of installing run as another user.
        folders = [Path(folder).absolute() for folder in os.get_exec_path()]
        for number, folder in enumerate(folders):
            if any(shutil.which(program, path=folder) for program in programs):
                folders[number] = Path(links, str(number))
                folders[number].mkdir()
                for file in (file for file in folder.iterdir() if file.name not in programs):
                    (folders[number] / file.name).symlink_to(file)
        patch.setenv("PATH", os.pathsep.join(map(str, folders)))
        for host in HOSTS:
            patch.delenv(host.home_variable, raising=False)
        yield


@pytest.fixture(autouse=True, scope="session")
def _fork_server():
    with Forks.serving():
        yield


@pytest.fixture
def unforked(monkeypatch):
    """Every daemon and command is the installed program, started anew."""
    monkeypatch.setattr(Forks, "address", None)
    monkeypatch.setattr(Forks, "memd", MEMD)


@pytest.fixture
def scratch():
    """Where sandboxes are made: in memory, where fsync is free, if programs may run there. None means the disk."""
    memory = "/dev/shm"
    usable = sys.platform == "linux" and os.access(memory, os.W_OK) and not os.statvfs(memory).f_flag & os.ST_NOEXEC
    return memory if usable else None


@pytest.fixture
def sandbox(monkeypatch, scratch):
    """A throwaway HOME. It is short, because a socket's path may have only about 100 bytes."""
    folder = Path(tempfile.mkdtemp(prefix="memd-", dir=scratch)).resolve()
    for name in [name for name in os.environ if name.startswith(("MEMD_", "GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("MEMD_AUTOSTART", "0")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def _never_a_real_home(sandbox):
    pass


@pytest.fixture
def daemon(sandbox):
    """A running `memd serve` process."""
    with Daemon(sandbox) as running:
        yield running


@pytest.fixture
def memd(sandbox):
    """The services in this process, on a manual clock."""
    with Embedded(sandbox) as embedded:
        yield embedded


@pytest.fixture
def repo(sandbox):
    return make_repo(sandbox / "shop")


@pytest.fixture
def turn(memd, repo):
    """Plays one turn. A step is a command with its exit status and output, or a path that is edited."""

    def play(prompt, *steps, answer="Done.", **fields):
        common = {"session": "s", "cwd": repo} | fields
        injected = memd.call("event", type="prompt", text=prompt, **common)["context"]
        for step in steps:
            given = {"tool": "edit", "path": step} if isinstance(step, str) else {"tool": "shell"}
            given |= {} if isinstance(step, str) else dict(zip(("command", "exit_code", "output"), step, strict=False))
            memd.call("event", type="tool", **given, **common | {"id": None})
        memd.call("event", type="turn_end", text=answer, **common)
        return injected

    return play
