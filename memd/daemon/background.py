"""The daemon's work between requests. Each kind has its own thread, so that a slow model holds up nothing else."""

import threading
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

from memd.core.errors import FormatError, MemdError
from memd.daemon import heap
from memd.daemon.worker import Worker
from memd.forgetting import retention, sweep
from memd.learning import capture, learner
from memd.learning.model_cues import cues_job
from memd.learning.model_rules import rules_job
from memd.memories import tidying
from memd.memories.judging import pairs_job
from memd.models.host_model import host_models
from memd.models.queue import ModelQueue
from memd.recall.semantic import Semantic
from memd.session import health
from memd.session.catching_up import catch_up
from memd.skills.model_draft import skill_job
from memd.stale import staleness
from memd.store.files import remove_leftovers
from memd.store.root import Root
from memd.store.store import Store
from memd.sync import versioning

# The scheduler looks at every open root, so with no request it runs only at every fourth tick.
_RESTING_TICKS = 4


class Background:
    def __init__(self, store: Store, semantic: Semantic) -> None:
        # A person is waiting for a skill's draft, so it comes first.
        sources = (skill_job, rules_job, cues_job, pairs_job)
        self.models = ModelQueue(store, [partial(source, store) for source in sources], host_models(store))
        self._store = store
        self._semantic = semantic
        self._tidied: date | None = None
        self._swept: set[str] = set()
        self._embedding = self._worker("embedding", self._embed)
        self._learning = self._worker("learning", self.learn, store.captured)
        self._asking = self._worker("asking", self.models.run_next)
        self._scheduler = self._worker("scheduler", self.tidy)
        self._workers = [self._embedding, self._learning, self._asking, self._scheduler]
        self._quiet_ticks = 0

    def start(self) -> None:
        for worker in self._workers:
            worker.start()

    def stop(self) -> None:
        for worker in self._workers:
            worker.stop()

    def tick(self) -> None:
        self._store.roots.release_unused()
        with self._store.roots.all_open() as roots:
            for root in roots:
                root.indexer.tick(len(roots))
                root.index.database.drop_cache()
        heap.release_freed_memory()
        self._quiet_ticks += 1
        resting = self._quiet_ticks > 1 and self._quiet_ticks % _RESTING_TICKS
        for worker in self._workers:
            if worker is not self._scheduler or not resting:
                worker.wake()

    def after_request(self) -> None:
        self._quiet_ticks = 0
        if self._store.settings().semantic.provider != "off":
            self._embedding.wake()

    def tidy(self) -> bool:
        """Each day's work is done at the first chance on that day, so sleep and restarts only delay it."""
        store, today = self._store, self._store.clock.now().date()
        if self._tidied != today:
            retention.expire(store)
            self._semantic.expire(store.settled_now() - timedelta(days=store.settings().forgetting.vector_days))
            store.state.back_up()
            self._tidied, self._swept = today, set()
        with store.roots.all_open() as roots:
            for root in roots:
                if root.indexer.is_busy or root.is_away:
                    continue
                try:
                    root.parts.check()
                    self._tidy_root(root)
                    store.faults.report("scheduler", None, str(root.folder.path))
                except FormatError:
                    continue  # The root's own fault says so.
                except MemdError as error:
                    store.faults.report("scheduler", error, str(root.folder.path))
        store.roots.recheck_git()
        health.write_status(store, self._semantic)
        return False

    def _tidy_root(self, root: Root) -> None:
        staleness.check(self._store, root)
        if root.location.id not in self._swept:
            for part in root.parts.by_prefix.values():
                remove_leftovers(part.path)
            sweep.sweep_root(self._store, root)
            # Someone's first day with a store is no time to question it.
            if len(root.journal.used_days) > 1:
                tidying.compare_new(self._store, root)
            self._swept.add(root.location.id)
        versioning.tend(self._store, root)

    def _embed(self) -> bool:
        if self._store.settings().semantic.provider == "off":
            return False
        roots = self._store.roots
        # The global root is opened so that the model is warm before the first prompt.
        with roots.borrow(roots.locate(None, "global"), wait=0), roots.all_open() as opened:
            return sum(self._semantic.fill(root) for root in opened) > 0

    def learn(self) -> bool:
        catch_up(self._store)
        capture.end_abandoned_turns(self._store)
        learner.learn_backlog(self._store)
        self._asking.wake()
        return False

    def _worker(self, name: str, step: Callable[[], bool], wanted: threading.Event | None = None) -> Worker:
        return Worker(name, partial(self._store.retried, step), self._store.faults, wanted or threading.Event())
