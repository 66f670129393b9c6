import json
import os
import signal
import stat
import subprocess
import sys

import pytest

from memd.clients.memd_client import Client, DaemonUnavailable
from tests.daemon.wire import TOKEN, read_all, request, tool
from tests.harness import Daemon, eventually

pytestmark = pytest.mark.usefixtures("unforked")

NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def refusal(daemon, **env):
    done = daemon.cli("serve", **env)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return " ".join(done.stderr.split())


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, "stop"])
def test_work_in_hand_is_answered_before_a_clean_exit(daemon, ending):
    with daemon.connect() as busy, daemon.connect() as idle:
        busy.sendall(b"".join(request("write", n, text=f"Service {n} has port {8000 + n}.") + b"\n" for n in range(20)))
        if ending == "stop":
            daemon.call("stop")
            assert not daemon.socket.exists()
        else:
            daemon.process.send_signal(ending)
        written = [json.loads(line)["result"] for line in read_all(busy).splitlines()]
        assert daemon.process.wait(60) == 0
        assert read_all(idle) == b""
    assert len(written) == 20
    assert {str(path) for path in daemon.home.glob("global/memories/*.md")} == {item["path"] for item in written}
    assert not daemon.socket.exists()


def test_a_client_that_never_reads_cannot_block_shutdown(daemon):
    with daemon.connect() as deaf:
        deaf.sendall((request("rpc.discover") + b"\n") * 200)
        deaf.recv(1)
        daemon.process.terminate()
        assert daemon.process.wait(60) == 0


def test_a_running_daemon_is_never_displaced(daemon, sandbox):
    assert f"already running for {daemon.home} (pid {daemon.process.pid})" in refusal(daemon)
    other_home = {"MEMD_HOME": str(sandbox / "other"), "MEMD_SOCKET": str(daemon.socket)}
    assert "Another program listens" in refusal(daemon, **other_home)
    assert daemon.call("ping")["pid"] == daemon.process.pid


def test_a_file_in_the_sockets_place_is_kept(sandbox):
    notes = sandbox / "notes.txt"
    notes.write_text("mine")
    assert "not a socket" in refusal(Daemon(sandbox), MEMD_SOCKET=str(notes))
    assert notes.read_text() == "mine"


def test_a_long_socket_path_is_explained(sandbox):
    assert "Set MEMD_SOCKET to a shorter path" in refusal(Daemon(sandbox), MEMD_HOME=str(sandbox / ("x" * 110)))


def test_a_daemon_whose_socket_was_replaced_leaves_without_touching_it(daemon):
    daemon.socket.unlink()
    daemon.socket.write_text("mine")
    assert daemon.process.wait(60) == 0
    assert daemon.socket.read_text() == "mine"


def test_a_reused_pid_does_not_look_like_a_daemon(daemon):
    daemon.kill()
    (daemon.home / "memd.lock").write_text(f"{os.getpid()}\n")
    daemon.start()
    assert daemon.call("ping")["pid"] == int((daemon.home / "memd.lock").read_text()) == daemon.process.pid


def test_the_home_the_socket_and_the_log_are_private(sandbox):
    (sandbox / ".memd").mkdir(mode=0o755)
    with Daemon(sandbox) as daemon:
        daemon.call("ping")
        log = daemon.home / "logs" / "memd.log"
        assert [mode(daemon.home), mode(daemon.socket), mode(log)] == [0o700, 0o600, 0o600]
        assert "started" in [json.loads(line)["event"] for line in log.read_text().splitlines()]


@as_root
def test_another_user_is_refused_even_through_open_permissions(daemon, sandbox):
    daemon.call("write", text="The launch is in March.")
    for path in (sandbox, daemon.home, daemon.socket):
        path.chmod(0o777)
    for command in (
        [tool("socat"), "-t", "30", "-", f"UNIX-CONNECT:{daemon.socket}"],
        [tool("curl"), "-sS", "--unix-socket", daemon.socket, "-d", "@-", "http://localhost/"],
    ):
        answer = subprocess.check_output(command, input=request("list"), user=NOBODY, cwd="/", env=daemon.env)
        assert json.loads(answer)["error"]["code"] == -32003
        assert b"March" not in answer


@as_root
def test_the_client_tells_nothing_to_another_users_server(sandbox):
    sandbox.chmod(0o777)
    path = sandbox / "theirs.sock"
    command = [tool("socat"), "-d", "-d", "-u", f"UNIX-LISTEN:{path}", "-"]
    with subprocess.Popen(command, user=NOBODY, cwd="/", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as theirs:
        try:
            assert any(b"listening" in line for line in theirs.stderr)
            with pytest.raises(DaemonUnavailable, match=f"uid {NOBODY}"):
                Client(str(path)).call("write", text="The launch is in March.")
            eventually(lambda: theirs.poll() is not None)
            assert theirs.stdout.read() == b""
        finally:
            theirs.kill()


LOGGING = """
import logging, pathlib, sys, structlog
from memd.core.settings import LogSettings
from memd.daemon import logs

logs.configure(pathlib.Path(sys.argv[1]), LogSettings(max_bytes=1000, keep=2))
for _ in range(20):
    structlog.get_logger().debug("too fine")
    structlog.get_logger().info("ours", nested={"key": [sys.argv[2]]})
    try:
        raise ValueError(sys.argv[2])
    except ValueError:
        logging.getLogger("library").exception("theirs %s", sys.argv[2])
"""


def test_logs_are_json_rotated_private_and_masked(sandbox):
    subprocess.run([sys.executable, "-c", LOGGING, sandbox / "logs" / "memd.log", TOKEN], check=True)
    files = sorted((sandbox / "logs").iterdir())
    assert {path.name: mode(path) for path in files} == dict.fromkeys(["memd.log", "memd.log.1", "memd.log.2"], 0o600)
    text = "".join(path.read_text() for path in files)
    assert {json.loads(line)["event"].split()[0] for line in text.splitlines()} == {"ours", "theirs"}
    assert "ValueError" in text
    assert TOKEN not in text
