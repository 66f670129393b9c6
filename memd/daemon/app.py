"""The wiring: which clock, git, models and store the services get."""

import os
import secrets
import sys
from collections.abc import Callable
from datetime import timedelta

import anyio
from anyio import to_thread

from memd import __version__
from memd.api import admin
from memd.api.method import Binding, Method, P, R, bind
from memd.clients.hook_fallback import ATTEMPTS_FILE
from memd.core.clock import SystemClock
from memd.core.home import Home
from memd.core.protocols import Clock, Embedder
from memd.core.settings import SemanticSettings
from memd.daemon import heap
from memd.daemon.background import Background
from memd.daemon.live_settings import LiveSettings
from memd.daemon.routes import ROUTES
from memd.daemon.watcher import watch
from memd.learning import capture
from memd.learning.learning_state import LearningState
from memd.models.local_model import LocalModel
from memd.models.openai_api import EndpointEmbedder, EndpointModel
from memd.recall.semantic import Semantic
from memd.stale.git_history import GitHistory
from memd.store.contacts import Contacts
from memd.store.conversations import Conversations
from memd.store.database import DamagedError
from memd.store.faults import Faults
from memd.store.git import SystemGit
from memd.store.git_checkout import GitCheckout
from memd.store.roots import Roots
from memd.store.spend import Spend
from memd.store.store import Store
from memd.store.version import check_format, stamp_format
from memd.transfer.receipts import Receipts

_UPKEEP_SECONDS = 15
# For a batch in the background. A query has its own, shorter deadline.
_ENDPOINT_SECONDS = 30
# A request gets the interpreter back from an indexing thread after this long; the default is 5 ms.
_SWITCH_SECONDS = 0.0005


class App:
    def __init__(self, home: Home, request_stop: Callable[[], None], clock: Clock | None = None) -> None:
        self._home = home
        clock = clock or SystemClock()
        check_format(home.state)
        faults, git = Faults(clock, home.state / "faults.json"), SystemGit()
        self.settings = LiveSettings(home.config, faults)
        stamp_format(home.state, private=True)
        roots = Roots(home, self.settings, git, clock, faults)
        daemon = admin.DaemonView(version=__version__, pid=os.getpid(), home=str(home.path), started=clock.now())
        conversations = Conversations(home.state / "conversations", faults)
        spend = Spend(home.state / "spend.json")
        semantic = Semantic(home.index, self.settings, _embedder, clock, faults, spend)
        self.store = Store(
            roots,
            self.settings,
            clock,
            git,
            GitHistory(),
            GitCheckout,
            faults,
            conversations,
            Contacts(home),
            semantic,
            spend,
            Receipts(home.state / "imports"),
            LearningState(home, faults),
            EndpointModel,
            daemon,
            _unique,
        )
        self.background = Background(self.store)

        def stop(*_: object) -> admin.DaemonView:
            request_stop()
            return daemon

        self.bindings = [*(self._bind(method, service) for method, service in ROUTES), bind(admin.STOP, stop)]

    async def run_background(self, stop: anyio.Event) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        heap.use_one_arena()
        (self._home.path / ATTEMPTS_FILE).unlink(missing_ok=True)
        self.background.start()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch, self.store.roots, self.store.faults, stop)
            while not stop.is_set():
                await to_thread.run_sync(self.background.tick)
                with anyio.move_on_after(_UPKEEP_SECONDS):
                    await stop.wait()

    def close(self) -> None:
        self.background.stop()
        capture.end_abandoned_turns(self.store, timedelta(0))
        self.store.semantic.close()
        self.store.roots.close()

    def _bind(self, method: Method[P, R], service: Callable[[Store, P], R]) -> Binding:
        def handle(params: P) -> R:
            # Each of a request's two roots may turn out to need a new index.
            for _ in range(2):
                try:
                    return service(self.store, params)
                except DamagedError as damage:
                    self.store.roots.rebuild(damage.path)
                finally:
                    self.background.after_request()
            return service(self.store, params)

        return bind(method, handle)


def _embedder(settings: SemanticSettings) -> Embedder:
    if settings.provider == "local":
        return LocalModel(settings.local_model)
    return EndpointEmbedder(settings, _ENDPOINT_SECONDS)


def _unique() -> str:
    return "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(6))
