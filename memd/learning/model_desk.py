"""Hands model work out, one job at a time, to the endpoint or to a host that lends its model."""

from collections.abc import Set
from datetime import timedelta

from memd.api.learning import Given, GiveParams, Job, Taken, TakeParams
from memd.core.errors import ModelError
from memd.core.sentences import shorten
from memd.learning.learning_state import Lease
from memd.learning.model_tasks import next_task
from memd.models.deadline import within
from memd.store.store import Store
from memd.text.tokens import count_tokens

_REPLY_TOKENS = 2000
_FIRST_PAUSE = timedelta(minutes=1)
_LONGEST_PAUSE = timedelta(hours=2)
_LEASE_GRACE = timedelta(seconds=5)
_PURPOSE = "learning"
_CURE = (
    "Check the settings model.provider and model.model, and that the service is logged in. Nothing is lost meanwhile."
)


def take(store: Store, params: TakeParams) -> Taken:
    if params.models is not None:
        with store.learning.record.changing(durable=False) as record:
            record.host_models = params.models
    lends = store.settings().model.provider == "host" and params.host == "dsh"
    return Taken(job=_lease(store, None) if lends else None)


def give(store: Store, params: GiveParams) -> Given:
    if params.abandoned:
        return Given(accepted=_release(store, params.id) is not None)
    error = ModelError(f"The host's model failed: {shorten(params.error or 'no answer', 200)}", _CURE)
    return Given(accepted=_settle(store, params.id, error if params.error or params.text is None else params.text))


def ask_endpoint(store: Store, only: Set[tuple[str, str]] | None = None) -> bool:
    """Do one job, if there is one and the endpoint is the provider."""
    settings = store.settings().model
    if settings.provider != "endpoint":
        return False
    with store.learning.calling:
        if not (job := _lease(store, only)):
            return False
        model = store.make_model(settings)
        try:
            reply = within(job.seconds, "model.timeout", lambda: model.complete(job.model, job.system, job.prompt))
        except ModelError as error:
            return _settle(store, job.id, error)
        # The service's own count includes thinking, which the text does not show.
        unseen = reply.tokens - count_tokens(job.system + job.prompt + reply.text)
        store.spend.charge(store.clock.now().date(), _PURPOSE, max(0, unseen))
        return _settle(store, job.id, reply.text)


def check(store: Store) -> None:
    """Switched on with no model is a fault even before there is work, and switched off is none."""
    state, settings = store.learning, store.settings()
    if state.model_settings not in (None, settings.model) or not _is_on(store):
        with state.record.changing(durable=False) as record:
            record.failures, record.not_before = 0, None
        store.faults.report("model", None)
    state.model_settings = settings.model
    problem = None
    if _is_on(store) and settings.model.provider == "endpoint" and not (settings.model.url and settings.model.model):
        problem = ModelError("Learning by model is on, but no model is named.", "Set model.url and model.model.")
    elif _is_on(store) and settings.model.provider == "host" and "dsh" not in store.contacts.last:
        problem = ModelError(
            "Learning is to use dsh's model, but dsh has not been heard from.", "Run `memd setup dsh`, then dsh."
        )
    store.faults.report("model_setup", problem)


def _is_on(store: Store) -> bool:
    return store.settings().model.provider != "off" and store.settings().learn.mode != "off"


def _lease(store: Store, only: Set[tuple[str, str]] | None) -> Job | None:
    state, settings, now = store.learning, store.settings().model, store.clock.now()
    with state.lock:
        check(store)
        if state.lease and now > state.lease.expires:
            _settle(store, state.lease.id, ModelError("The host never answered a model request.", _CURE))
        not_before = state.record.value.not_before
        # A pause longer than the longest was set by a clock that has since jumped back.
        paused = not_before is not None and now < not_before <= now + _LONGEST_PAUSE
        if state.lease or paused or not _is_on(store) or store.faults.has("model_setup"):
            return None
        if not (task := next_task(store, only)):
            return None
        if not store.spend.charge(now.date(), _PURPOSE, count_tokens(task.system + task.prompt), settings.daily_tokens):
            return None
        task.begin()
        is_fallback = bool(settings.fallback) and state.record.value.failures % 2 == 1
        state.lease = Lease(
            store.unique(), now + timedelta(seconds=settings.timeout) + _LEASE_GRACE, is_fallback, task.finish
        )
        return Job(
            id=state.lease.id,
            system=task.system,
            prompt=task.prompt,
            max_tokens=_REPLY_TOKENS,
            seconds=settings.timeout,
            model=settings.fallback if is_fallback else settings.model,
        )


def _release(store: Store, job_id: str) -> Lease | None:
    with store.learning.lock:
        if (lease := store.learning.lease) and lease.id == job_id:
            store.learning.lease = None
            return lease
        return None


def _settle(store: Store, job_id: str, outcome: str | ModelError) -> bool:
    state, now = store.learning, store.clock.now()
    with state.lock:
        if not (lease := _release(store, job_id)):
            return False
        if isinstance(outcome, str):
            store.spend.charge(now.date(), _PURPOSE, count_tokens(outcome))
            if not lease.finish(outcome):
                state.count_drop("unreadable_reply")
                outcome = ModelError(
                    f"The model's answer is not the JSON that was asked for: {shorten(outcome, 120)!r}", _CURE
                )
        with state.record.changing() as record:
            if isinstance(outcome, str):
                record.failures, record.not_before = 0, None
                store.faults.report("model", None)
                store.faults.worked("model")
                return True
            record.failures += 1
            if lease.is_fallback or not store.settings().model.fallback:
                record.not_before = now + min(_FIRST_PAUSE * 2 ** min(record.failures - 1, 10), _LONGEST_PAUSE)
                store.faults.report("model", outcome)
        return True
