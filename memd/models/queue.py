"""Hands jobs to models, one at a time for each provider: the endpoint, or a host whose own model may be asked."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from memd.api import learning as api
from memd.core.digests import hex_digest
from memd.core.errors import ModelError
from memd.core.learning import ModelHealth
from memd.core.locks import expect_no_lock
from memd.core.protocols import Completion, Model
from memd.core.sentences import shorten
from memd.core.settings import ModelSettings
from memd.hosts.setup.record import read_record
from memd.hosts.table import HOSTS, lenders
from memd.models.openai_api import BusyError, EndpointModel
from memd.store import counters
from memd.store.records import Document
from memd.store.root import Root
from memd.store.store import Store
from memd.text.memory_text import random_suffix
from memd.text.tokens import count_tokens

ENDPOINT = "endpoint"
_REPLY_TOKENS = 4000
_FIRST_PAUSE = timedelta(minutes=1)
_LONGEST_PAUSE = timedelta(hours=2)
_LEASE_GRACE = timedelta(seconds=5)
_PURPOSE = "learning"
_CURE = "Check the settings model.provider and model.model, and that the service is logged in."


@dataclass(frozen=True, slots=True)
class Job:
    system: str
    prompt: str
    finish: Callable[[str], bool]
    """Takes the answer, and says whether it made sense."""
    begin: Callable[[], None] = lambda: None
    is_import: bool = False
    """The user has agreed to its cost, so the daily cap neither stops it nor counts it."""


JobSource = Callable[[str], Job | None]
"""The next job that this provider may see."""


@dataclass(frozen=True, slots=True)
class _Lease:
    id: str
    job: Job
    expires: datetime
    model: str
    is_last_resort: bool
    is_fallback: bool


def providers(store: Store) -> list[str]:
    settings = store.settings()
    if settings.learn.mode == "off":
        return []
    return [ENDPOINT] if settings.model.provider == "endpoint" else lenders(settings.model)


def may_read(provider: str, root: Root) -> bool:
    """A project's memories go to no host that its user has not worked with there."""
    return provider == ENDPOINT or root.scope == "global" or provider in root.decisions.value.hosts


def health_of(store: Store, provider: str) -> Document[ModelHealth]:
    return Document(store.state, "model", ModelHealth, key=provider)


def check(store: Store) -> None:
    """Switched on with no model is a fault even before there is work, and switched off is none."""
    settings, enabled = store.settings().model, providers(store)
    for fault in store.faults.active():
        if fault.kind == "model" and fault.path not in [name for name in enabled if _failures(store, name)]:
            store.faults.report("model", None, fault.path)
    problem, able = None, [host.name for host in HOSTS if host.lends_model or host.asker]
    if enabled == [ENDPOINT] and not (settings.url and settings.model):
        problem = ModelError("Learning by model is on, but no model is named.", "Set model.url and model.model.")
    elif settings.provider == "host" and (unknown := [name for name in enabled if name not in able]):
        cure = f"Correct model.hosts, which takes {', '.join(able)}."
        problem = ModelError(f"memd cannot ask the model of {shorten(unknown[0], 64)!r}.", cure)
    elif (
        enabled not in ([], [ENDPOINT]) and settings.hosts is None and not counters.contacts(store.state).among(enabled)
    ):
        problem = ModelError(
            f"Learning is to use the model of {' or '.join(enabled)}, which has not been heard from.",
            "Run `memd setup`, which offers the model of each host, then start yours.",
        )
    store.faults.report("model_setup", problem)


class ModelQueue:
    def __init__(self, store: Store, sources: Sequence[JobSource], host_models: Mapping[str, Model]) -> None:
        """`sources` are asked in order. A host that is not in `host_models` comes for its jobs itself."""
        self._store = store
        self._sources = sources
        self._host_models = host_models
        self._busy: dict[str, _Lease | None] = {}
        """By provider. None while its job is being chosen or taken in."""
        self._freed = threading.Condition()

    def run_next(self, *sources: JobSource) -> bool:
        """Do one job with each provider that the daemon can call. Named `sources` wait for a job under way."""
        ran = False
        for provider in providers(self._store):
            model = (
                EndpointModel(self._store.settings().model) if provider == ENDPOINT else self._host_models.get(provider)
            )
            if model and (lease := self._lease(provider, sources or self._sources, wait=bool(sources))):
                model = _fallback(self._store.settings().model, lease) or model
                self._complete(provider, lease.id, partial(self._ask, model, self._told(lease)))
                ran = True
        return ran

    def can_call(self, provider: str) -> bool:
        """Otherwise it comes for its jobs itself, while it runs."""
        return provider == ENDPOINT or provider in self._host_models

    def put_first(self, source: JobSource) -> None:
        self._sources = [source, *self._sources]

    def take(self, params: api.TakeParams) -> api.Taken:
        if params.models is not None:
            with health_of(self._store, "").changing(durable=False) as health:
                health.host_models = params.models
        may_take = params.host in providers(self._store) and params.host not in (ENDPOINT, *self._host_models)
        lease = self._lease(params.host, self._sources, wait=False) if may_take else None
        return api.Taken(job=self._told(lease) if lease else None)

    def give(self, params: api.GiveParams) -> api.Given:
        def answer() -> Completion | None:
            if not params.abandoned and (params.error or params.text is None):
                raise ModelError(f"The host's model failed: {shorten(params.error or 'no answer', 200)}", _CURE)
            return None if params.abandoned else Completion(params.text or "", 0)

        holders = [name for name, lease in self._busy.copy().items() if lease and lease.id == params.id]
        return api.Given(accepted=any(self._complete(provider, params.id, answer) for provider in holders))

    def _told(self, lease: _Lease) -> api.Job:
        settings = self._store.settings().model
        return api.Job(
            id=lease.id,
            system=lease.job.system,
            prompt=lease.job.prompt,
            max_tokens=_REPLY_TOKENS,
            seconds=settings.timeout,
            model=lease.model,
        )

    def _ask(self, model: Model, job: api.Job) -> Completion:
        expect_no_lock()
        return model.complete(job.model, job.system, job.prompt)

    def _lease(self, provider: str, sources: Sequence[JobSource], *, wait: bool) -> _Lease | None:
        store, settings, now = self._store, self._store.settings().model, self._store.clock.now()
        if (overdue := self._busy.get(provider)) and now > overdue.expires:
            self._complete(provider, overdue.id, _never_answered)
        with self._freed:
            patience = settings.timeout + _LEASE_GRACE.total_seconds() if wait else 0
            if not self._freed.wait_for(lambda: provider not in self._busy, patience):
                return None
            self._busy[provider] = None
        lease: _Lease | None = None
        try:
            check(store)
            if not self._is_paused(provider) and not store.faults.has("model_setup"):
                job = next(filter(None, (source(provider) for source in sources)), None)
                spent = counters.spent(store.state, now.date()).get(_PURPOSE, 0)
                if job and (job.is_import or spent + count_tokens(job.system + job.prompt) <= settings.daily_tokens):
                    job.begin()
                    names = self._names(provider)
                    at = _failures(store, provider) % len(names)
                    expires = now + timedelta(seconds=settings.timeout) + _LEASE_GRACE
                    lease = self._busy[provider] = _Lease(
                        random_suffix(), job, expires, names[at], at == len(names) - 1, at > 0
                    )
            return lease
        finally:
            if not lease:
                self._free(provider)

    def _names(self, provider: str) -> list[str]:
        """The models to try in turn. `model.model` and `model.fallback` would mean nothing to a host's command line."""
        settings = self._store.settings().model
        named = settings.host_models.get(provider, "")
        first = named if provider in self._host_models else named or settings.model
        has_fallback = self.can_call(provider) if settings.fallback_url else provider not in self._host_models
        return [first, settings.fallback] if settings.fallback and has_fallback else [first]

    def _is_paused(self, provider: str) -> bool:
        now, not_before = self._store.clock.now(), health_of(self._store, provider).value.not_before
        # A pause longer than the longest was set by a clock that has since jumped back.
        return bool(_failures(self._store, provider) and not_before and now < not_before <= now + _LONGEST_PAUSE)

    def _complete(self, provider: str, lease_id: str, answer: Callable[[], Completion | None]) -> bool:
        """False if the lease has run out. No answer means that the job is kept for later, which is no failure."""
        with self._freed:
            if not (lease := self._busy.get(provider)) or lease.id != lease_id:
                return False
            self._busy[provider] = None
        try:
            if reply := answer():
                self._take_in(provider, lease.job, reply)
        except ModelError as error:
            self._fail(provider, lease, error)
        finally:
            self._free(provider)
        return True

    def _take_in(self, provider: str, job: Job, reply: Completion) -> None:
        store = self._store
        # The service's own count includes thinking, which the text does not show.
        tokens = max(reply.tokens, count_tokens(job.system + job.prompt + reply.text))
        counters.charge(store.state, store.clock.now().date(), "import" if job.is_import else _PURPOSE, tokens)
        setting = "model.host_models" if provider in self._host_models else "model.model"
        cure = f"If this lasts, name a more capable one in {setting}."
        if reply.is_cut:
            counters.count_drop(store.state, "unreadable_reply")
            raise ModelError("The model's answer was cut off.", f"Check its limits on context and output. {cure}")
        if not job.finish(reply.text):
            counters.count_drop(store.state, "unreadable_reply")
            said = (
                f"is not the JSON that was asked for: {shorten(reply.text, 120)!r}"
                if reply.text.strip()
                else "is empty."
            )
            raise ModelError(f"The model's answer {said}", cure)
        with health_of(store, provider).changing() as health:
            health.failures, health.not_before, health.last_success = 0, None, store.clock.now()
        store.faults.report("model", None, provider)
        store.faults.worked("model")

    def _fail(self, provider: str, lease: _Lease, error: ModelError) -> None:
        store, failures = self._store, _failures(self._store, provider) + 1
        asked_for = timedelta(seconds=error.seconds if isinstance(error, BusyError) else 0)
        pause = min(max(_FIRST_PAUSE * 2 ** min(failures - 1, 10), asked_for), _LONGEST_PAUSE)
        with health_of(store, provider).changing() as health:
            health.failures, health.settings = failures, _digest(store)
            health.not_before = store.clock.now() + pause if lease.is_last_resort else None
        if lease.is_last_resort:
            cure = f"{error.cure} The work waits, and nothing is lost."
            message = f"The fallback failed too. {error.message}" if lease.is_fallback else error.message
            store.faults.report("model", ModelError(message, cure), provider)

    def _free(self, provider: str) -> None:
        with self._freed:
            del self._busy[provider]
            self._freed.notify_all()


def _fallback(settings: ModelSettings, lease: _Lease) -> Model | None:
    """The other endpoint, if this try is for that."""
    own = {key: getattr(settings, f"fallback_{key}") for key in ("url", "api_key_env", "api_key_file")}
    return EndpointModel(settings.model_copy(update=own)) if lease.is_fallback and settings.fallback_url else None


def last_successes(store: Store) -> dict[str, datetime]:
    """By provider."""
    return {name: at for name in providers(store) if (at := health_of(store, name).value.last_success)}


def _never_answered() -> Completion:
    raise ModelError("The host never answered a model request.", _CURE)


def _failures(store: Store, provider: str) -> int:
    """Changing the model's settings, or setting a host up anew, gives it a fresh start."""
    health = health_of(store, provider).value
    return health.failures if health.failures and health.settings == _digest(store) else 0


def _digest(store: Store) -> str:
    given = store.settings().model.model_dump_json() + read_record(store.home).model_dump_json(include={"programs"})
    return hex_digest(given, 8)
