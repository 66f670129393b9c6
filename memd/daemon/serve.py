"""The daemon's life, from taking the lock to the last answer."""

import os
import signal
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import anyio
import structlog

import memd
from memd.core.errors import MemdError
from memd.core.home import Home
from memd.core.settings import LogSettings
from memd.daemon import logs
from memd.daemon.app import App
from memd.daemon.instance import Endpoint, hold_home, open_endpoint, raise_descriptor_limit
from memd.daemon.listener import Listener
from memd.daemon.rpc import Dispatcher

log = structlog.get_logger(__name__)

_CHECK_SECONDS = 1.0


def serve(home: Home) -> None:
    """Run until SIGTERM, SIGINT or `stop`. Raises MemdError if the daemon cannot start or carry on."""
    raise_descriptor_limit()
    # jsonrpcserver calls asyncio itself.
    anyio.run(_Daemon(home).run, backend="asyncio")


def _installation() -> tuple[int, int] | None:
    with suppress(OSError):
        status = Path(memd.__file__).stat()
        return status.st_ino, status.st_mtime_ns
    return None


class _Daemon:
    _endpoint: Endpoint
    _listener: Listener

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stopping = anyio.Event()
        self._failed = False
        self._installed = _installation()

    async def run(self) -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals, hold_home(self._home):
            # The settings are not known yet, and reading them may itself need the log.
            logs.configure(self._home.log, LogSettings(max_bytes=2**62))
            try:
                with closing(App(self._home, partial(self._stop, "request"))) as app:
                    logs.configure(self._home.log, app.store.settings().log)
                    await self._serve(app, signals)
            except MemdError as error:
                log.error("cannot serve", reason=str(error))
                raise
            log.info("stopped")

    async def _serve(self, app: App, signals: AsyncIterator[signal.Signals]) -> None:
        dispatcher = Dispatcher(app.first_bindings, app.other_bindings)
        with open_endpoint(self._home.socket) as self._endpoint:
            self._listener = Listener(self._endpoint.listening, dispatcher)
            log.info(
                "started", version=memd.__version__, pid=os.getpid(), socket=self._endpoint.listening.getsockname()
            )
            async with anyio.create_task_group() as watchers:
                watchers.start_soon(self._stop_on_signal, signals)
                watchers.start_soon(self._stop_when_displaced)
                async with anyio.create_task_group() as work:
                    work.start_soon(self._run_background, app)
                    work.start_soon(self._listener.run)
                watchers.cancel_scope.cancel()
        if self._failed:
            raise MemdError("memd stopped because its background work failed.", f"The cause is in {self._home.log}.")

    def _stop(self, reason: str) -> None:
        """All at once, so that whoever has the answer to `stop` can no longer reach this daemon."""
        if not self._stopping.is_set():
            log.info("stopping", reason=reason)
            self._stopping.set()
            self._endpoint.withdraw()
            self._listener.stop(accept_backlog=self._endpoint.bound is not None)

    async def _stop_on_signal(self, signals: AsyncIterator[signal.Signals]) -> None:
        async for received in signals:
            self._stop(received.name)

    async def _stop_when_displaced(self) -> None:
        while not self._stopping.is_set():
            await anyio.sleep(_CHECK_SECONDS)
            # It would hold the lock for ever, and serve nobody.
            if self._endpoint.bound and not self._endpoint.file_is_ours():
                self._stop("the socket was removed")
            # Some modules load late, and would be the new version's. The next client starts that version whole.
            if _installation() != self._installed:
                self._stop("memd was upgraded or removed")

    async def _run_background(self, app: App) -> None:
        try:
            await app.run_background(self._stopping)
        except Exception:
            log.exception("background work failed")
            self._failed = True
            self._stop("failure")
