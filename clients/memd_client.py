"""A client for memd. It needs only the standard library, so this file can be copied on its own.

with Client() as memd:
    memd.call("write", text="Use pnpm.", cwd="/home/me/shop")
"""

from __future__ import annotations

import errno
import fcntl
import importlib.util
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

__all__ = ["Client", "DaemonUnavailable", "RpcError", "peer_uid"]

START_SECONDS = 20.0
_POLL_SECONDS = 0.02
_SANDBOXED = (
    "A sandbox keeps this command from memd's socket. An agent should use its memd tools instead, "
    "or ask the user to run the command in their own terminal."
)
_SEND_ATTEMPTS = 3


class RpcError(Exception):
    """The daemon answered with an error."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data


class DaemonUnavailable(Exception):
    """No answer came. The message names the cause and the cure."""


def peer_uid(connection: socket.socket) -> int:
    """The user at the other end of a Unix socket, as the kernel states it."""
    if sys.platform == "linux":
        ucred = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        return int(struct.unpack("iII", ucred)[1])
    # macOS: SOL_LOCAL is 0, and struct xucred begins with a version and the uid.
    xucred = connection.getsockopt(0, socket.LOCAL_PEERCRED, 76)
    return int(struct.unpack_from("II", xucred)[1])


class Client:
    """One connection, opened by the first call. Threads that share it take turns.

    `timeout` is the longest wait for the daemon in seconds, or None for no limit.
    `autostart` starts an absent daemon; it is on unless MEMD_AUTOSTART is 0.
    """

    def __init__(
        self, socket_path: str | None = None, *, timeout: float | None = 30, autostart: bool | None = None
    ) -> None:
        self._home = Path(os.environ.get("MEMD_HOME") or "~/.memd").expanduser().absolute()
        chosen = socket_path or os.environ.get("MEMD_SOCKET") or self._home / "memd.sock"
        self.socket_path = str(Path(chosen).expanduser().absolute())
        self._timeout = timeout
        self._autostart = os.environ.get("MEMD_AUTOSTART") != "0" if autostart is None else autostart
        self._connection: socket.socket | None = None
        self._turn = threading.Lock()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def call(self, method: str, /, **params: Any) -> Any:
        """The method's result. A request that may have been carried out is never sent twice."""
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, ensure_ascii=False)
        with self._turn:
            try:
                # A lone surrogate becomes its JSON escape, and the daemon says what is wrong with it.
                reply = json.loads(_read_line(self._send(request.encode(errors="backslashreplace") + b"\n")))
            except BaseException as error:
                # A late answer must not be taken for that of the next call.
                self.close()
                if isinstance(error, (OSError, ValueError)):
                    cause = f"no answer in {self._timeout} s" if isinstance(error, TimeoutError) else error
                    raise DaemonUnavailable(
                        f"memd did not answer `{method}` ({cause}), and may or may not have carried it out. "
                        f"Check before you repeat it; the log is in {self._home / 'logs'}."
                    ) from error
                raise
            if reply["id"] is None:
                # The daemon refused the message or the connection itself, and may be about to hang up.
                self.close()
        if "error" in reply:
            raise RpcError(reply["error"]["code"], reply["error"]["message"], reply["error"].get("data"))
        return reply["result"]

    def _send(self, request: bytes) -> socket.socket:
        for _ in range(_SEND_ATTEMPTS):
            connection = self._connection = self._connection or self._connect() or self._start()
            try:
                sent = connection.send(request)
            except ConnectionError:
                # That daemon has gone without taking a byte of this request.
                self.close()
                continue
            # A daemon that refuses a request may hang up early. Its reason is still there to be read.
            if sent < len(request):
                with suppress(ConnectionError):
                    connection.sendall(request[sent:])
            return connection
        raise DaemonUnavailable(f"memd keeps hanging up at {self.socket_path}. See the log in {self._home / 'logs'}.")

    def _connect(self) -> socket.socket | None:
        """None if nothing listens."""
        try:
            connection = socket.socket(socket.AF_UNIX)
        except PermissionError as error:
            raise DaemonUnavailable(_SANDBOXED) from error
        connection.settimeout(self._timeout)
        try:
            connection.connect(self.socket_path)
            owner = peer_uid(connection)
        except OSError as error:
            connection.close()
            if isinstance(error, (FileNotFoundError, ConnectionRefusedError)):
                return None
            if error.errno == errno.EPERM:  # A file's permissions give EACCES.
                raise DaemonUnavailable(_SANDBOXED) from error
            raise DaemonUnavailable(
                f"Cannot connect to {self.socket_path}: {error.strerror or error}. "
                "Set MEMD_SOCKET to a short path in a folder of your own."
            ) from error
        if owner != os.geteuid():
            connection.close()
            raise DaemonUnavailable(
                f"{self.socket_path} is served by another user (uid {owner}). "
                "Point MEMD_HOME and MEMD_SOCKET at a folder of your own."
            )
        return connection

    def _start(self) -> socket.socket:
        if not self._autostart:
            raise DaemonUnavailable(f"memd is not running at {self.socket_path}. Start it with `memd serve`.")
        seconds = min(START_SECONDS, self._timeout or START_SECONDS)
        try:
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            connection = self._await_daemon(time.monotonic() + seconds)
        except OSError as error:
            raise DaemonUnavailable(f"memd could not start: {error}. Check MEMD_HOME and the installation.") from error
        if not connection:
            raise DaemonUnavailable(
                f"The memd of {self._home} did not listen at {self.socket_path} within {seconds:g} s. "
                "It may be starting, stopping or using another MEMD_SOCKET: run `memd serve` to see."
            )
        return connection

    def _await_daemon(self, deadline: float) -> socket.socket | None:
        child = None
        # The daemon outlives us, so it writes to a file: a pipe would break, or hold up whoever reads it.
        with _opened(self._home) as home, tempfile.TemporaryFile() as output:
            while time.monotonic() < deadline:
                # Racing clients take turns on the home folder, so that only one of them starts a process.
                our_turn = _try_lock(home)
                if connection := self._connect():
                    return connection
                if our_turn and not self._daemon_holds_lock():
                    if child is None:
                        child = self._spawn(output.fileno())
                    elif child.returncode is not None:
                        output.seek(0)
                        said = output.read().decode(errors="replace").strip()[-2000:]
                        reason = said or f"It ended with status {child.returncode}. Run `memd serve` to see why."
                        raise DaemonUnavailable(f"memd could not start. {reason}")
                time.sleep(_POLL_SECONDS)
        return None

    def _daemon_holds_lock(self) -> bool:
        with suppress(FileNotFoundError), _opened(self._home / "memd.lock") as lock:
            return not _try_lock(lock)
        return False

    def _spawn(self, output: int) -> subprocess.Popen[bytes]:
        child = subprocess.Popen(
            [*_memd_command(), "serve"],
            env={**os.environ, "MEMD_HOME": str(self._home), "MEMD_SOCKET": self.socket_path},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        # Reaps the daemon if it ends before we do.
        threading.Thread(target=child.wait, daemon=True).start()
        return child


def _memd_command() -> list[str]:
    spec = importlib.util.find_spec("memd")
    # An unrelated package has the same name.
    if spec and spec.origin and Path(spec.origin).with_name("daemon").is_dir():
        return [sys.executable, "-P", "-m", "memd"]
    if program := shutil.which("memd"):
        return [str(Path(program).absolute())]
    raise DaemonUnavailable("memd is not running, and there is no `memd` on PATH. Install it, or add it to PATH.")


def _read_line(connection: socket.socket) -> bytearray:
    line = bytearray()
    while not line.endswith(b"\n"):
        chunk = connection.recv(65536)
        if not chunk:
            raise ConnectionError("the connection closed")
        line += chunk
    return line


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
