import configparser
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import memd
from memd.hosts.setup import systemd
from memd.hosts.setup.installation import Installation
from tests.daemon.wire import tool
from tests.harness import MEMD, Daemon, eventually

UNITS = Path(memd.__file__).with_name("systemd")


@pytest.fixture
def installed(sandbox):
    program = sandbox / ".local" / "bin" / "memd"
    program.parent.mkdir(parents=True)
    program.symlink_to(MEMD)
    return Daemon(sandbox, XDG_RUNTIME_DIR=str(sandbox))


def setting(unit, section, key, home):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(UNITS / unit)
    return parser[section][key].replace("%h", str(home))


def test_systemd_accepts_the_units(installed):
    command = [tool("systemd-analyze"), "--user", "--recursive-errors=yes", "verify"]
    done = subprocess.run([*command, *UNITS.glob("memd.*")], env=installed.env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("folder", ["my 100% 记忆", "o'brien", 'a "b" \\c', "$HOME=x"])
def test_systemd_accepts_the_written_units_wherever_python_is(installed, sandbox, folder):
    python = sandbox / folder / "python"
    python.parent.mkdir()
    python.write_text('#!/bin/sh\necho "$@"\n')
    python.chmod(0o755)
    units = systemd.part(replace(Installation.current(), python=str(python))).files
    for unit in units:
        (sandbox / unit.path.name).write_text(text := unit.add("", {}))
    command = [tool("systemd-analyze"), "--user", "--recursive-errors=yes", "verify", *sandbox.glob("memd.*")]
    done = subprocess.run(command, env=installed.env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert units[1].programs(text) == [str(python)]
    start = shlex.split(units[1].shown(text)[-1].removeprefix("ExecStart=").removeprefix(":").replace("%%", "%"))
    assert subprocess.check_output(start, text=True) == "-P -m memd serve\n"


def test_a_connection_activates_the_daemon_which_leaves_the_socket_to_systemd(installed, sandbox):
    listen = setting("memd.socket", "Socket", "ListenStream", sandbox)
    start = shlex.split(setting("memd.service", "Service", "ExecStart", sandbox))
    installed.home.mkdir()
    with subprocess.Popen([tool("systemd-socket-activate"), "-l", listen, *start], env=installed.env) as process:
        try:
            eventually(installed.listening)
            assert installed.call("ping")["pid"] == process.pid
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert installed.socket.is_socket()
