"""Real daemons and repositories for tests."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.forking import fork

MEMD = str(Path(sys.executable).with_name("memd"))


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]
        self.data = error.get("data")


def eventually(check, seconds=30):
    """The first true value of `check`. The deadline only ends a test that has failed."""
    deadline, pause = time.monotonic() + seconds, 0.002
    while not (value := check()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(pause := min(pause * 1.5, 0.02))
    return value


def git(folder, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
    return subprocess.run(["git", *identity, *args], cwd=folder, check=True, capture_output=True, text=True).stdout


def make_repo(folder, memories=None):
    """A git repository with these memory files, given as id to content."""
    folder.mkdir(parents=True)
    git(folder, "init", "-q")
    for stem, content in (memories or {}).items():
        put_memory(folder, stem, content)
    return folder


def put_memory(repo, stem, content):
    path = repo / ".memd" / "memories" / f"{stem}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


class Forks:
    """The fork server of this process. It runs only under pytest, so benchmarks measure the installed command."""

    address = None
    memd = MEMD
    """A program to run in place of MEMD, where the way it starts is not what is tested."""

    @classmethod
    @contextmanager
    def serving(cls):
        tests = Path(__file__).parent
        with tempfile.TemporaryDirectory(prefix="memd-") as folder:
            address, stand_in = f"{folder}/forks.sock", Path(folder, "memd")
            stand_in.write_text(
                f"#!{sys.executable} -IS\nimport sys\nsys.path.append({str(tests)!r})\n"
                f"import forking\nforking.stand_in({address!r}, {MEMD!r})\n"
            )
            stand_in.chmod(0o700)
            with socket.create_server(address, family=socket.AF_UNIX) as listener:
                server = subprocess.Popen(
                    [sys.executable, "-P", tests / "fork_server.py", str(listener.fileno())],
                    # A process must have one thread when it forks, and numpy would start more.
                    env={"HOME": folder, "LANG": "C.UTF-8", "OPENBLAS_NUM_THREADS": "1"},
                    cwd=folder,
                    stdin=subprocess.PIPE,
                    pass_fds=[listener.fileno()],
                    start_new_session=True,
                )
            with server:
                cls.address, cls.memd = address, str(stand_in)
                try:
                    yield
                finally:
                    cls.address, cls.memd = None, MEMD


class Forked:
    """A process from the fork server, with the methods of Popen that control one."""

    def __init__(self, args, env, output):
        self.args, self.returncode = args, None
        env = {name: os.fspath(value) for name, value in env.items()}
        with Path(os.devnull).open() as nothing:
            streams = [nothing.fileno(), output.fileno(), output.fileno()]
            with fork(Forks.address, args, env, "/", streams) as connection:
                replies = connection.makefile()
        self.pid = int(replies.readline())
        self._waiter = threading.Thread(target=self._await_exit, args=[replies], daemon=True)
        self._waiter.start()

    def _await_exit(self, replies):
        with replies:
            self.returncode = int(replies.readline())

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._waiter.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


class Daemon:
    """One `memd serve` process whose HOME is `folder`. It is a fork, unless a `command` is given."""

    script = MEMD

    def __init__(self, folder, command=None, **env):
        self.command = command
        self.folder = folder
        self.home = folder / ".memd"
        self.socket = self.home / "memd.sock"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8", "MEMD_AUTOSTART": "0"} | env

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        output = self.folder / "serve.out"
        # A child that a killed daemon was just spawning can hold its socket open a moment longer.
        eventually(lambda: not self.listening())
        with output.open("ab") as out:
            if self.command or not Forks.address:
                command = self.command or (sys.executable, "-P", self.script, "serve")
                self.process = subprocess.Popen(command, env=self.env, cwd="/", stdout=out, stderr=out)
            else:
                self.process = Forked([self.script, "serve"], self.env, out)
        eventually(lambda: self.listening() or self.process.poll() is not None, seconds=60)
        assert self.process.poll() is None, output.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def listening(self):
        with socket.socket(socket.AF_UNIX) as connection:
            return connection.connect_ex(str(self.socket)) == 0

    def connect(self):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(60)
        connection.connect(str(self.socket))
        return connection

    def call(self, method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        with self.connect() as connection, connection.makefile("rb") as replies:
            connection.sendall(json.dumps(request, default=str).encode() + b"\n")
            reply = json.loads(replies.readline())
        if "error" in reply:
            raise RpcError(reply["error"])
        return reply["result"]

    def cli(self, *args, cwd=None, stdin="", **env):
        return subprocess.run(
            [Forks.memd, *map(str, args)],
            env=self.env | env,
            cwd=cwd or self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
        )
