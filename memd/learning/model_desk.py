"""Hands model work out, one job at a time, to the endpoint or to a host that lends its model."""

from collections.abc import Set
from datetime import timedelta

from memd.api.learning import Given, GiveParams, Job, Taken, TakeParams
from memd.core.errors import ModelError
from memd.core.sentences import shorten
from memd.learning.learning_state import Lease
from memd.learning.model_tasks import next_task
from memd.models.deadline import within
from memd.store.context import Context
from memd.text.tokens import count_tokens

_REPLY_TOKENS = 2000
_FIRST_PAUSE = timedelta(minutes=1)
_LONGEST_PAUSE = timedelta(hours=2)
_LEASE_GRACE = timedelta(seconds=5)
_PURPOSE = "learning"
_CURE = (
    "Check the settings model.provider and model.model, and that the service is logged in. Nothing is lost meanwhile."
)


def take(context: Context, params: TakeParams) -> Taken:
    if params.models is not None:
        with context.learning.record.changing(durable=False) as record:
            record.host_models = params.models
    lends = context.settings().model.provider == "host" and params.host == "dsh"
    return Taken(job=_lease(context, None) if lends else None)


def give(context: Context, params: GiveParams) -> Given:
    if params.abandoned:
        return Given(accepted=_release(context, params.id) is not None)
    error = ModelError(f"The host's model failed: {shorten(params.error or 'no answer', 200)}", _CURE)
    return Given(accepted=_settle(context, params.id, error if params.error or params.text is None else params.text))


def ask_endpoint(context: Context, only: Set[tuple[str, str]] | None = None) -> bool:
    """Do one job, if there is one and the endpoint is the provider."""
    settings = context.settings().model
    if settings.provider != "endpoint":
        return False
    with context.learning.calling:
        if not (job := _lease(context, only)):
            return False
        model = context.make_model(settings)
        try:
            reply = within(job.seconds, "model.timeout", lambda: model.complete(job.model, job.system, job.prompt))
        except ModelError as error:
            return _settle(context, job.id, error)
        # The service's own count includes thinking, which the text does not show.
        unseen = reply.tokens - count_tokens(job.system + job.prompt + reply.text)
        context.spend.charge(context.clock.now().date(), _PURPOSE, max(0, unseen))
        return _settle(context, job.id, reply.text)


def check(context: Context) -> None:
    """Switched on with no model is a fault even before there is work, and switched off is none."""
    state, settings = context.learning, context.settings()
    if state.model_settings not in (None, settings.model) or not _is_on(context):
        with state.record.changing(durable=False) as record:
            record.failures, record.not_before = 0, None
        context.faults.report("model", None)
    state.model_settings = settings.model
    problem = None
    if _is_on(context) and settings.model.provider == "endpoint" and not (settings.model.url and settings.model.model):
        problem = ModelError("Learning by model is on, but no model is named.", "Set model.url and model.model.")
    elif _is_on(context) and settings.model.provider == "host" and "dsh" not in context.contacts.last:
        problem = ModelError(
            "Learning is to use dsh's model, but dsh has not been heard from.", "Run `memd setup dsh`, then dsh."
        )
    context.faults.report("model_setup", problem)


def _is_on(context: Context) -> bool:
    return context.settings().model.provider != "off" and context.settings().learn.mode != "off"


def _lease(context: Context, only: Set[tuple[str, str]] | None) -> Job | None:
    state, settings, now = context.learning, context.settings().model, context.clock.now()
    with state.lock:
        check(context)
        if state.lease and now > state.lease.expires:
            _settle(context, state.lease.id, ModelError("The host never answered a model request.", _CURE))
        not_before = state.record.value.not_before
        # A pause longer than the longest was set by a clock that has since jumped back.
        paused = not_before is not None and now < not_before <= now + _LONGEST_PAUSE
        if state.lease or paused or not _is_on(context) or context.faults.has("model_setup"):
            return None
        if not (task := next_task(context, only)):
            return None
        if not context.spend.charge(
            now.date(), _PURPOSE, count_tokens(task.system + task.prompt), settings.daily_tokens
        ):
            return None
        task.begin()
        is_fallback = bool(settings.fallback) and state.record.value.failures % 2 == 1
        state.lease = Lease(
            context.unique(), now + timedelta(seconds=settings.timeout) + _LEASE_GRACE, is_fallback, task.finish
        )
        return Job(
            id=state.lease.id,
            system=task.system,
            prompt=task.prompt,
            max_tokens=_REPLY_TOKENS,
            seconds=settings.timeout,
            model=settings.fallback if is_fallback else settings.model,
        )


def _release(context: Context, job_id: str) -> Lease | None:
    with context.learning.lock:
        if (lease := context.learning.lease) and lease.id == job_id:
            context.learning.lease = None
            return lease
        return None


def _settle(context: Context, job_id: str, outcome: str | ModelError) -> bool:
    state, now = context.learning, context.clock.now()
    with state.lock:
        if not (lease := _release(context, job_id)):
            return False
        if isinstance(outcome, str):
            context.spend.charge(now.date(), _PURPOSE, count_tokens(outcome))
            if not lease.finish(outcome):
                state.count_drop("unreadable_reply")
                outcome = ModelError(
                    f"The model's answer is not the JSON that was asked for: {shorten(outcome, 120)!r}", _CURE
                )
        with state.record.changing() as record:
            if isinstance(outcome, str):
                record.failures, record.not_before = 0, None
                context.faults.report("model", None)
                context.faults.worked("model")
                return True
            record.failures += 1
            if lease.is_fallback or not context.settings().model.fallback:
                record.not_before = now + min(_FIRST_PAUSE * 2 ** min(record.failures - 1, 10), _LONGEST_PAUSE)
                context.faults.report("model", outcome)
        return True
