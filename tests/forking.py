"""Starts memd in milliseconds, by forking a server that has made its imports (fork_server.py).

A fork is a real process with its own environment, folder, streams and exit status. It differs from the installed
command in having no controlling terminal, the server's hash seed, and most modules loaded. Tests about such things, or
about starting and stopping, use the fixture `unforked`.

This file imports little, since every command that goes through `stand_in` pays for it.
"""

import marshal
import os
import socket
import sys


def fork(address, argv, env, cwd, streams):
    """Runs the Python script `argv[0]`.

    Returns the connection on which the server writes a line with the pid, and then one with the exit status.
    Closing it kills the process.
    """
    os.umask(umask := os.umask(0o077))
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    socket.send_fds(connection, [b"."], streams)
    connection.sendall(marshal.dumps((argv, env, cwd, umask)))
    return connection


def stand_in(address, script):
    connection = fork(address, [script, *sys.argv[1:]], dict(os.environ), os.getcwd(), [0, 1, 2])  # noqa: PTH109
    with connection, connection.makefile() as replies:
        _, status = int(replies.readline()), int(replies.readline())
    sys.exit(status if status >= 0 else 128 - status)
