"""Imports memd once, and forks a process for each request on a listening socket. See forking.py."""

import atexit
import gc
import importlib
import io
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import time
from contextlib import suppress

# Nothing that looks at the environment or the terminal as it is imported, as the commands and Typer's help do.
PRELOADED = (
    "memd.cli.main",
    "memd.daemon.serve",
    "memd.daemon.routes",
    "memd.daemon.background",
    "memd.daemon.watcher",
    "typer",
    "rich.console",
    "rich.table",
    "rich.progress",
    "tomlkit",
    "numpy",
)
EXIT = {}


def preload():
    from memd.api.table import METHODS

    for name in PRELOADED:
        importlib.import_module(name)
    for method in METHODS:
        method.params.model_rebuild()
        method.result.model_rebuild()
    # Or each fork's collector would touch, and so copy, every page.
    gc.freeze()


def accept(listener):
    """Returns in a new process for each connection. The server itself ends with its standard input."""
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        if not os.fork():
            listener.close()
            return connection
        connection.close()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    os._exit(0)


def supervise(pid, connection):
    """Reports the process's pid and its exit status, and kills it if nobody waits for it any more."""
    woken, wake = socket.socketpair()
    wake.setblocking(False)
    signal.set_wakeup_fd(wake.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    with suppress(OSError):
        connection.sendall(b"%d\n" % pid)
    while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
        if connection in select.select([connection, woken], [], [])[0]:
            os.kill(pid, signal.SIGKILL)
        woken.recv(1)
    with suppress(OSError):
        connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(ended[1]))
    os._exit(0)


def read_at_start_up(env):
    """The variables that only a new interpreter obeys."""
    return {name: value for name, value in env.items() if name.startswith(("PYTHON", "LANG", "LC_"))}


def run(argv, env, cwd, umask):
    os.chdir(cwd)
    os.umask(umask)
    if read_at_start_up(env) != read_at_start_up(os.environ):
        os.execve(sys.executable, [sys.executable, "-P", *argv], env)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.argv = argv
    sys.stdin = sys.__stdin__ = reopened(sys.stdin)
    sys.stdout = sys.__stdout__ = reopened(sys.stdout)
    sys.stderr = sys.__stderr__ = reopened(sys.stderr)
    try:
        runpy.run_path(argv[0], run_name="__main__")
        sys.exit()
    except SystemExit as ending:
        EXIT["status"] = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
        raise


def exit_without_teardown():
    """Freeing the modules would copy all of the server's memory, and take as long as a command does."""
    if EXIT:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(EXIT["status"])


def reopened(stream):
    """A stream remembers whether its file was a terminal, and whether it could seek."""
    number = stream.fileno()
    binary = open(number, stream.mode + "b", closefd=False)  # noqa: SIM115
    return io.TextIOWrapper(binary, stream.encoding, stream.errors, "\n", number == 2 or binary.isatty())


def main():
    # Registered first, so that it runs after the other exit handlers.
    atexit.register(exit_without_teardown)
    preload()
    with accept(socket.socket(fileno=int(sys.argv[1]))) as connection:
        streams = socket.recv_fds(connection, 1, 3)[1]
        with connection.makefile("rb") as file:
            request = marshal.load(file)
        pid = os.fork()
        for number, stream in enumerate(streams):
            if not pid:
                os.dup2(stream, number)
            os.close(stream)
        if pid:
            supervise(pid, connection)
    run(*request)


if __name__ == "__main__":
    main()
