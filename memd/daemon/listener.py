"""Accepts connections, turns strangers away, and tells the two framings apart."""

import os
import re
import socket
from contextlib import suppress
from http import HTTPStatus
from importlib import import_module
from types import ModuleType

import anyio
import structlog
from anyio.abc import TaskGroup, UNIXSocketStream

from memd.clients.memd_client import peer_uid
from memd.core import limits
from memd.core.errors import LimitError, MemdError, RefusedError
from memd.daemon import lines
from memd.daemon.connection import GRACE_SECONDS, Connection, UnfinishedError
from memd.daemon.rpc import Dispatcher

log = structlog.get_logger(__name__)

# No JSON value begins with two capitals, and every HTTP method does.
_HTTP = re.compile(rb"[A-Z]{2}")
_ACCEPT_RETRY_SECONDS = 0.2


class Listener:
    """Nothing here is ever cancelled mid-request: jsonrpcserver would abandon the handler's thread."""

    def __init__(
        self, listening: socket.socket, dispatcher: Dispatcher, message_seconds: float = limits.MESSAGE_SECONDS
    ) -> None:
        listening.setblocking(False)
        self._listening = listening
        self._dispatcher = dispatcher
        self._message_seconds = message_seconds
        self._connections: set[Connection] = set()
        self._accepting = anyio.CancelScope()
        self._accept_backlog = False

    async def run(self) -> None:
        """Returns after `stop`, once every request that has arrived is answered."""
        async with anyio.create_task_group() as conversations:
            with self._accepting:
                while True:
                    await anyio.wait_readable(self._listening)
                    if not self._accept(conversations):
                        await anyio.sleep(_ACCEPT_RETRY_SECONDS)
            while self._accept_backlog and self._accept(conversations):
                pass

    def stop(self, *, accept_backlog: bool) -> None:
        """`accept_backlog` also serves those who wait to be accepted, for when no later daemon will."""
        self._accept_backlog = accept_backlog
        self._accepting.cancel()
        for connection in self._connections:
            connection.wind_down()

    def _accept(self, conversations: TaskGroup) -> bool:
        try:
            raw, _ = self._listening.accept()
        except BlockingIOError:
            return False
        except OSError as error:
            log.warning("cannot accept a connection", reason=str(error))
            return False
        conversations.start_soon(self._serve, raw)
        return True

    async def _serve(self, raw: socket.socket) -> None:
        try:
            with raw:
                async with await UNIXSocketStream.from_socket(raw) as stream:
                    await self._admit(Connection(raw, stream, self._message_seconds), peer_uid(raw))
        except (anyio.BrokenResourceError, OSError):
            log.debug("client left early")
        except Exception:
            log.exception("connection failed")

    async def _admit(self, connection: Connection, uid: int) -> None:
        if uid != os.geteuid():
            log.warning("refused another user", uid=uid)
            stranger = RefusedError("This memd belongs to another user.", "Use a MEMD_HOME of your own.")
            await _refuse(connection, HTTPStatus.FORBIDDEN, stranger)
        elif len(self._connections) >= limits.CONNECTIONS:
            log.warning("too many connections")
            crowded = LimitError(f"memd serves {limits.CONNECTIONS} connections at once.", "Close idle ones.")
            await _refuse(connection, HTTPStatus.SERVICE_UNAVAILABLE, crowded)
        else:
            self._connections.add(connection)
            if self._accepting.cancel_called:
                connection.wind_down()
            try:
                received = await _opening(connection)
                converse = _http().converse if _HTTP.match(received) else lines.converse
                await converse(connection, received, self._dispatcher)
            except UnfinishedError as error:
                await lines.refuse(connection, error)
            finally:
                self._connections.remove(connection)


def _http() -> ModuleType:
    """Few clients speak HTTP, so h11 is not loaded before one does."""
    return import_module("memd.daemon.http")


async def _opening(connection: Connection) -> bytes:
    """Enough of the first message to tell its framing."""
    received = await connection.receive(mid_message=False)
    if len(received) == 1 and received.isupper():
        received += await connection.receive(mid_message=True)
    return received


async def _refuse(connection: Connection, status: HTTPStatus, error: MemdError) -> None:
    received = b""
    with anyio.move_on_after(GRACE_SECONDS), suppress(UnfinishedError):
        received = await _opening(connection)
    if _HTTP.match(received):
        await _http().refuse(connection, status, error)
    else:
        await lines.refuse(connection, error)
