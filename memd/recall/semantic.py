"""Semantic recall: embeds memories in the background and queries within a deadline. Any failure is a fault, and
leaves recall lexical."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from memd.core.deferred import np
from memd.core.errors import MemdError, ModelError
from memd.core.locks import expect_no_lock
from memd.core.protocols import Embedder
from memd.core.settings import SemanticSettings
from memd.models.deadline import within
from memd.recall.retrieval import Cosines
from memd.store import counters
from memd.store.database import DamagedError
from memd.store.root import Root
from memd.store.store import Store
from memd.store.vectors import BinaryIndex, VectorCache, indexed_content, vector_files
from memd.text import meaning
from memd.text.meaning import Vector
from memd.text.private_text import without_private
from memd.text.secrets import mask
from memd.text.tokens import count_tokens

_CENTRE = "centre"
_PURPOSE = "embeddings"
# For a batch in the background. A query has its own, shorter deadline.
_ENDPOINT_SECONDS = 30
_ROWS_READ = 250
_TEXTS_IN_A_CALL = 32
_BINARY_CANDIDATES = 200
# After a failure, prompts do not each wait for the same timeout.
_PAUSE = timedelta(seconds=30)


@dataclass
class _Model:
    settings: SemanticSettings
    embedder: Embedder
    cache: VectorCache
    centre: "Vector | None" = None
    failed: datetime | None = None
    turn: threading.Semaphore = field(default_factory=threading.Semaphore)
    """Those who fill take turns, or they would pay for the same texts twice. No query waits for it."""


class Semantic:
    def __init__(self, store: Store) -> None:
        self._folder = store.home.index
        self._settings = store.settings
        self._clock = store.clock
        self._faults = store.faults
        self._state = store.state
        self._lock = threading.Lock()
        self._model: _Model | None = None

    def embed_query(self, parts: Sequence[str]) -> Cosines | None:
        """None when it is off, not warmed up yet, or failing."""
        with self._guarded():
            model = self._current()
            if model and model.centre is not None and not self._is_paused(model) and parts[0].strip():
                texts = [mask(without_private(part))[: meaning.TEXT_CHARS] for part in parts]
                vector = meaning.query_vector(self._embed(model, texts, model.settings.timeout), model.centre)
                return partial(self._cosines, vector)
        return None

    def _cosines(self, query: Vector, root: Root, rows: Sequence[int]) -> dict[int, float]:
        """For these rows and for the nearest others. A row with no vector yet is absent."""
        with self._guarded():
            if model := self._model:
                near = (
                    root.binary_index.nearest(query, _BINARY_CANDIDATES)
                    if root.binary_index.source == _source(model, root)
                    else []
                )
                keys = root.index.content_keys([*rows, *near])
                vectors = model.cache.get(keys.values())
                return {row: float(vectors[key] @ query) for row, key in keys.items() if key in vectors}
        return {}

    def fill(self, root: Root, *, insist: bool = False) -> bool:
        """Embed one batch of what the root lacks. True if there may be more. `insist` ignores a pause."""
        with self._guarded():
            if (model := self._current()) and (insist or not self._is_paused(model)):
                with model.turn:
                    return self._fill(model, root)
        return False

    def unembedded(self, root: Root) -> int | None:
        """None when semantic recall is off."""
        with self._guarded():
            if model := self._current():
                return root.index.count_after(
                    root.binary_index.last_row if root.binary_index.source == _source(model, root) else 0
                )
        return None

    def expire(self, before: datetime) -> None:
        """Drop the vectors of texts that no index holds any more, and the files of models no longer used."""
        with self._guarded():
            model = self._current()
            for path in vector_files(self._folder):
                if model and path == model.cache.database.path:
                    if model.turn.acquire(blocking=False):
                        try:
                            model.cache.keep_only({_CENTRE, *indexed_content(self._folder)})
                        finally:
                            model.turn.release()
                    path.touch()
                elif path.stat().st_mtime < before.timestamp():
                    for file in path.parent.glob(f"{path.name}*"):
                        file.unlink()

    def close(self) -> None:
        if self._model:
            self._model.cache.database.close()

    def _fill(self, model: _Model, root: Root) -> bool:
        if model.centre is None or model.failed:
            self._warm_up(model)
        assert model.centre is not None
        if root.binary_index.source != _source(model, root):
            root.binary_index = BinaryIndex(_source(model, root))
        binary_index = root.binary_index
        keys = root.index.content_keys_after(binary_index.last_row, _ROWS_READ)
        vectors = model.cache.get(keys.values())
        missing = [row for row, key in keys.items() if key not in vectors][:_TEXTS_IN_A_CALL]
        wanted: dict[str, list[str]] = {}
        stored = root.index.at(missing)
        for row in stored:
            if sum(map(len, wanted.values())) < _TEXTS_IN_A_CALL:
                wanted[keys[row]] = meaning.memory_texts(root.journal.with_cues(stored[row].memory))
        if wanted:
            embedded = self._embed(model, [text for texts in wanted.values() for text in texts], None)
            groups = np.split(embedded, np.cumsum([len(texts) for texts in wanted.values()])[:-1])
            fresh = {key: meaning.memory_vector(group, model.centre) for key, group in zip(wanted, groups, strict=True)}
            model.cache.put(fresh)
            vectors |= fresh
        gap = min((row for row, key in keys.items() if key not in vectors), default=None)
        if done := [row for row in keys if gap is None or row < gap]:
            binary_index.extend(done, [vectors[keys[row]] for row in done])
        return bool(keys)

    def _warm_up(self, model: _Model) -> None:
        """One real call loads a local model and shows that a service works, before any prompt waits for either."""
        probe = self._embed(model, meaning.GENERIC_PROMPTS[:1], None, warming=True)
        centre = model.cache.get([_CENTRE]).get(_CENTRE)
        if centre is None or centre.shape != probe[0].shape:
            model.cache.database.reset()
            centre = meaning.unit(self._embed(model, meaning.GENERIC_PROMPTS, None, warming=True)).mean(axis=0)
            model.cache.put({_CENTRE: centre})
        model.centre = centre

    def _embed(self, model: _Model, texts: Sequence[str], seconds: float | None, *, warming: bool = False) -> Vector:
        expect_no_lock()
        today, cap = self._clock.now().date(), model.settings.daily_tokens
        tokens = sum(map(count_tokens, texts)) if model.settings.provider == "endpoint" else 0
        if tokens and counters.spent(self._state, today).get(_PURPOSE, 0) + tokens > cap:
            raise ModelError(
                f"Today's {cap:,} tokens for embeddings are spent.", "Wait, or raise semantic.daily_tokens."
            )
        vectors = (
            model.embedder.embed(texts)
            if seconds is None
            else within(seconds, "semantic.timeout", lambda: model.embedder.embed(texts))
        )
        if tokens:
            counters.charge(self._state, today, _PURPOSE, tokens)
        if not warming and model.centre is not None and vectors[0].shape != model.centre.shape:
            raise ModelError("The service's vectors changed their size.", "memd embeds everything again by itself.")
        model.failed = None
        self._faults.worked("semantic")
        self._faults.report("semantic", None)
        return vectors

    def _current(self) -> _Model | None:
        settings = self._settings().semantic
        with self._lock:
            if self._model and self._model.settings != settings:
                self._model.cache.database.close()
                self._model = None
            if settings.provider == "off":
                self._faults.report("semantic", None)
            elif not self._model:
                from memd.models.local_model import LocalModel
                from memd.models.openai_api import EndpointEmbedder

                embedder = (
                    LocalModel(settings.local_model)
                    if settings.provider == "local"
                    else EndpointEmbedder(settings, _ENDPOINT_SECONDS)
                )
                self._model = _Model(settings, embedder, VectorCache.of_model(self._folder, embedder.name))
            return self._model

    def _is_paused(self, model: _Model) -> bool:
        return model.failed is not None and abs(self._clock.now() - model.failed) < _PAUSE

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        model = self._model
        try:
            yield
        except DamagedError as damage:
            if damage.path.parent != self._folder / "vectors":
                raise
            if model is self._model and model:
                model.cache.database.reset()
                model.centre = None
        except (MemdError, ValueError) as error:
            self._faults.report("semantic", error)
            if self._model:
                self._model.failed = self._clock.now()


def _source(model: _Model, root: Root) -> object:
    return model.embedder.name, model.cache.database.generation, root.index.database.generation
