"""The wiring: one store, and the long-lived parts that services are given."""

import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

import anyio
from anyio import to_thread
from pydantic import BaseModel

from memd.api import admin
from memd.api.method import Binding, bind
from memd.clients.hook_fallback import ATTEMPTS_FILE
from memd.core.clock import SystemClock
from memd.core.errors import MemdError
from memd.core.home import Home
from memd.core.protocols import Clock
from memd.daemon import heap
from memd.daemon.background import Background
from memd.daemon.migration import migrate
from memd.daemon.routes import routes
from memd.daemon.watcher import watch
from memd.learning import capture
from memd.learning.model_cues import cues_job
from memd.learning.model_rules import rules_job
from memd.memories.judging import pairs_job
from memd.models.host_model import host_models
from memd.models.queue import ModelQueue
from memd.recall.semantic import Semantic
from memd.session.health import daemon_view
from memd.skills.model_draft import skill_job
from memd.store.store import Store

_UPKEEP_SECONDS = 15
# A request gets the interpreter back from an indexing thread after this long; the default is 5 ms.
_SWITCH_SECONDS = 0.0005


class App:
    def __init__(self, home: Home, request_stop: Callable[[], None], clock: Clock | None = None) -> None:
        clock = clock or SystemClock()
        migrate(home, clock)
        self.store = store = Store(home, clock)
        self.semantic = Semantic(store)
        # A person is waiting for a skill's draft, so it comes first.
        self.models = ModelQueue(
            store,
            [partial(source, store) for source in (skill_job, rules_job, cues_job, pairs_job)],
            host_models(store),
        )
        self.background = Background(store, self.semantic, self.models)

        def stop(_: object) -> admin.DaemonView:
            request_stop()
            return daemon_view(store)

        self.bindings = [
            *map(self._guarded, routes(store, self.semantic, self.models)),
            bind(admin.PING, lambda _: daemon_view(store), blocks=False),
            bind(admin.STOP, stop, blocks=False),
        ]

    async def run_background(self, stop: anyio.Event) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        heap.use_one_arena()
        (self.store.home.path / ATTEMPTS_FILE).unlink(missing_ok=True)
        self.background.start()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch, self.store.roots, self.store.faults, stop)
            while not stop.is_set():
                await to_thread.run_sync(self.background.tick)
                with anyio.move_on_after(_UPKEEP_SECONDS):
                    await stop.wait()

    def close(self) -> None:
        self.background.stop()
        with suppress(MemdError):
            self.store.retried(partial(capture.end_abandoned_turns, self.store, timedelta(0)))
        self.semantic.close()
        self.store.close()

    def _guarded(self, binding: Binding) -> Binding:
        def handle(params: object) -> BaseModel:
            try:
                return self.store.retried(partial(binding.handler, params))
            finally:
                self.background.after_request()

        return Binding(binding.method, handle)
