"""Semantic recall: embeds memories in the background and queries within a deadline. Any failure is a fault, and
leaves recall lexical."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from memd.core.errors import MemdError, ModelError
from memd.core.memory import Memory
from memd.core.protocols import Clock, Embedder
from memd.core.settings import SemanticSettings, Settings
from memd.models.deadline import within
from memd.store.database import DamagedError
from memd.store.faults import Faults
from memd.store.root import Root
from memd.store.spend import Spend
from memd.store.vectors import BinaryIndex, VectorCache, indexed_content, vector_files
from memd.text import meaning
from memd.text.meaning import Vector
from memd.text.private_text import without_private
from memd.text.secrets import mask
from memd.text.tokens import count_tokens

_CENTRE = "centre"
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
    centre: Vector | None = None
    failed: datetime | None = None
    filling: threading.Lock = field(default_factory=threading.Lock)


class Semantic:
    def __init__(
        self,
        folder: Path,
        settings: Callable[[], Settings],
        make_embedder: Callable[[SemanticSettings], Embedder],
        clock: Clock,
        faults: Faults,
        spend: Spend,
    ) -> None:
        self._folder = folder
        self._settings = settings
        self._make_embedder = make_embedder
        self._clock = clock
        self._faults = faults
        self._spend = spend
        self._lock = threading.Lock()
        self._model: _Model | None = None

    def query_vector(self, parts: Sequence[str]) -> Vector | None:
        """None when it is off, not warmed up yet, or failing."""
        with self._guarded():
            model = self._current()
            if model and model.centre is not None and not self._is_paused(model) and parts[0].strip():
                texts = [mask(without_private(part))[: meaning.TEXT_CHARS] for part in parts]
                return meaning.query_vector(self._embed(model, texts, model.settings.timeout), model.centre)
        return None

    def cosines(self, root: Root, query: Vector, rows: Sequence[int]) -> dict[int, float]:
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
                with model.filling:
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

    def erase(self, memory: Memory) -> None:
        for path in vector_files(self._folder):
            with closing((cache := VectorCache(path)).database), suppress(DamagedError):
                cache.erase(meaning.content_key(meaning.memory_texts(memory)))

    def expire(self, before: datetime) -> None:
        """Drop the vectors of texts that no index holds any more, and the files of models no longer used."""
        with self._guarded():
            model = self._current()
            for path in vector_files(self._folder):
                if model and path == model.cache.database.path:
                    with model.filling:
                        model.cache.keep_only({_CENTRE, *indexed_content(self._folder)})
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
            binary_index.extend(done, [vectors[keys[row]] for row in done], done[-1])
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
        if model.settings.provider == "endpoint":
            cap, tokens = model.settings.daily_tokens, sum(map(count_tokens, texts))
            if not self._spend.charge(self._clock.now().date(), "embeddings", tokens, cap):
                raise ModelError(
                    f"Today's {cap:,} tokens for embeddings are spent.", "Wait, or raise semantic.daily_tokens."
                )
        vectors = (
            model.embedder.embed(texts)
            if seconds is None
            else within(seconds, "semantic.timeout", lambda: model.embedder.embed(texts))
        )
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
                embedder = self._make_embedder(settings)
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
            if damage.path.parent == self._folder:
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
