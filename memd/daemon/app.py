"""The wiring: one store, and the long-lived parts that services are given.

A cold daemon has a prompt waiting for it, so what that does not need is imported later.
"""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import anyio
from anyio import to_thread
from pydantic import BaseModel

from memd.api.daemon import PING, STOP, DaemonView
from memd.api.events import EVENT, HOOK
from memd.api.memories import RECALL, SEARCH
from memd.api.method import Binding, bind
from memd.core.clock import SystemClock
from memd.core.errors import MemdError
from memd.core.home import Home
from memd.core.protocols import Clock
from memd.daemon import heap
from memd.daemon.migration import migrate
from memd.hosts import moved_homes
from memd.learning import capture
from memd.recall import asking, prompts
from memd.recall.semantic import Semantic
from memd.session import events, hooks
from memd.session.identity import daemon_view
from memd.store.roots import locating_once
from memd.store.store import Store

if TYPE_CHECKING:
    from memd.daemon.background import Background

# Shims count their starts in it: see clients/hook_fallback.py.
_ATTEMPTS_FILE = "start-attempts"
_UPKEEP_SECONDS = 15
# The first answer has the interpreter to itself for this long.
_HEAD_START_SECONDS = 0.3
# Or the first prompt and the first tool call would wait for them.
_SOON_NEEDED = ("numpy", "memd.session.notices", "memd.guards.checking", "memd.metrics.recording")
# A request gets the interpreter back from an indexing thread after this long; the default is 5 ms.
_SWITCH_SECONDS = 0.0005


class App:
    def __init__(self, home: Home, request_stop: Callable[[], None], clock: Clock | None = None) -> None:
        clock = clock or SystemClock()
        migrate(home, clock)
        moved_homes.adopt(home)
        self.store = store = Store(home, clock)
        store.roots.follow_links = lambda *given: import_module("memd.sources.following").follow(*given)
        self.semantic = semantic = Semantic(store)
        self._background: Background | None = None
        self._others: list[Binding] = []
        self._loading = threading.RLock()

        def stop(_: object) -> DaemonView:
            request_stop()
            return daemon_view(store)

        self.first_bindings = [
            self._guarded(bind(EVENT, locating_once()(partial(events.event, store, semantic)), takes_turns=True)),
            self._guarded(bind(HOOK, locating_once()(partial(hooks.hook, store, semantic)), takes_turns=True)),
            self._guarded(bind(RECALL, locating_once()(partial(asking.recall, store, semantic)), takes_turns=True)),
            self._guarded(bind(SEARCH, partial(prompts.search, store, semantic))),
            bind(PING, lambda _: daemon_view(store), blocks=False),
            bind(STOP, stop, blocks=False),
        ]

    def other_bindings(self) -> list[Binding]:
        from memd.daemon.routes import routes

        with self._loading:
            if not self._others:
                self._others = [*map(self._guarded, routes(self.store, self.semantic, self.background.models))]
            return self._others

    @property
    def background(self) -> "Background":
        from memd.daemon.background import Background

        with self._loading:
            self._background = self._background or Background(self.store, self.semantic)
            return self._background

    async def run_background(self, stop: anyio.Event) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        heap.use_one_arena()
        (self.store.home.path / _ATTEMPTS_FILE).unlink(missing_ok=True)
        with anyio.move_on_after(_HEAD_START_SECONDS):
            await stop.wait()
            return
        from memd.daemon.watcher import watch

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch, self.store.roots, self.store.faults, stop)
            for module in _SOON_NEEDED:
                await to_thread.run_sync(import_module, module)
            await to_thread.run_sync(lambda: self.background.start())
            heap.settle()
            while not stop.is_set():
                await to_thread.run_sync(self.background.tick)
                with anyio.move_on_after(_UPKEEP_SECONDS):
                    await stop.wait()

    def close(self) -> None:
        if self._background:
            self._background.stop()
        with suppress(MemdError):
            self.store.retried(partial(capture.end_abandoned_turns, self.store, timedelta(0)))
        self.semantic.close()
        self.store.close()

    def _guarded(self, binding: Binding) -> Binding:
        def handle(params: object) -> BaseModel:
            try:
                return self.store.retried(partial(binding.handler, params))
            finally:
                if self._background:
                    self._background.after_request()

        return replace(binding, handler=handle)
