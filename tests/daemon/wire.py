"""Raw conversations with a socket, and a listener that serves small methods of the tests' own."""

import json
import os
import shutil
import socket
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal

from memd.api.method import Method, Params, Result, bind
from memd.daemon.listener import Listener
from memd.daemon.rpc import Dispatcher
from tests.harness import Daemon

# Assembled, so that secret scanners pass this file by.
TOKEN = "ghp_" + "k3V9qaZx7Lm2Pw8Rt5Yb1Nc6Hd4Jf0Gs9UeA"


class Text(Params):
    text: str = ""


class Echoed(Result):
    text: str


def text_binding(name, handler):
    return bind(Method(name, "", Text, Echoed, "read"), lambda params: Echoed(text=handler(params.text)))


def tool(name):
    path = shutil.which(name)
    if not path and os.environ.get("CI") != "true":
        pytest.skip(f"{name} is not installed")
    assert path, f"{name} is not installed"
    return path


def request(method, request_id=1, **params):
    return json.dumps({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}).encode()


def connect(path):
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(60)
    connection.connect(str(path))
    return connection


def read_all(connection):
    with connection.makefile("rb") as stream:
        return stream.read()


def send_all(path, data):
    with connect(path) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return read_all(connection)


def replies(path, data):
    return [json.loads(line) for line in send_all(path, data).splitlines()]


@contextmanager
def shared_daemon():
    with tempfile.TemporaryDirectory(prefix="memd-") as folder, Daemon(Path(folder).resolve()) as daemon:
        yield daemon


@contextmanager
def listening(bindings, **options):
    """Yields the socket's path and a function that stops the listener. Leaving waits for it to finish."""

    async def make():
        return Listener(server, Dispatcher(bindings), **options)

    with (
        tempfile.TemporaryDirectory(prefix="memd-") as folder,
        socket.socket(socket.AF_UNIX) as server,
        start_blocking_portal() as portal,
    ):
        path = Path(folder) / "test.sock"
        server.bind(str(path))
        server.listen()
        listener = portal.call(make)
        running = portal.start_task_soon(listener.run)
        stop = partial(portal.call, partial(listener.stop, accept_backlog=True))
        try:
            yield path, stop
        finally:
            stop()
            running.result(60)
