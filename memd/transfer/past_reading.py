"""`import.estimate` and `import.read`: a model reads the user's past conversations.

The caller asks for each request in turn, so that nothing more is spent once it is interrupted or killed.
"""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path

from memd.api import transfer as api
from memd.core.locks import Lock, Rank
from memd.learning import learner
from memd.learning.known import KNOWN_TOKENS
from memd.learning.model_rules import Question
from memd.learning.pure.model_prompts import RULES_SYSTEM
from memd.models import queue
from memd.models.queue import Job, ModelQueue
from memd.store.store import Store
from memd.text.memory_text import random_suffix
from memd.text.secrets import mask
from memd.text.tokens import count_tokens
from memd.transfer import past_rules
from memd.transfer.import_run import Run
from memd.transfer.past_turns import Batch, TurnSelection, objection
from memd.transfer.pure.records import Record
from memd.transfer.receipts import Receipts, read_receipt

# One source for all readings, so that one which is resumed from elsewhere is still a single import.
_SOURCE = "past conversations"
_USUAL_REPLY_TOKENS = 150
_TRIES = 2
_POLL_SECONDS = 0.25
_OFFER_SECONDS = 3


@dataclass(slots=True)
class _Transcript:
    """Only where it is: its words are read again when its turn comes."""

    file: str
    provider: str
    began: datetime
    turns: set[str] = field(default_factory=set)
    """The receipts' keys of those that were in the estimate."""
    requests: int = 0
    tokens: int = 0


@dataclass(slots=True)
class _Plan:
    id: str
    params: api.ImportParams
    transcripts: deque[_Transcript]
    total: int
    run: Run | None = None
    provider: str = ""
    batches: deque[Batch] = field(default_factory=deque)
    """What is left of the transcript in hand."""
    failures: int = 0
    unreadable: int = 0
    """Both for the first of those."""
    gave_up_last: bool = False
    by_rule: int = 0
    passed_over: int = 0
    stopped: str | None = None

    @property
    def done(self) -> int:
        return max(0, self.total - len(self.batches) - sum(each.requests for each in self.transcripts))

    def advance(self) -> None:
        self.batches.popleft()
        self.failures = self.unreadable = 0


class PastReading:
    def __init__(self, store: Store, receipts: Receipts, models: ModelQueue) -> None:
        self._store = store
        self._receipts = receipts
        self._models = models
        self._lock = Lock(Rank.JOB)
        self._plan: _Plan | None = None
        self._offered_until = 0.0
        self._stopped_at = ""
        models.put_first(self._job_for_a_plugin)

    def estimate(self, params: api.EstimateParams) -> api.Estimate:
        # The readers are large and seldom needed.
        from memd.transfer.importers import transcripts

        paths = [path for path in map(Path, params.paths) if transcripts.recognises(path)]
        if not paths or not queue.providers(self._store):
            return api.Estimate(id=None, shares=[], left_out={}, problem=self._no_model() if paths else None)
        given = api.ImportParams(path=str(paths[0]), cwd=params.cwd, projects=params.projects)
        # The last request of an interrupted reading may still be under way.
        with self._receipts.alone(wait=_TRIES * self._store.settings().model.timeout):
            selection = TurnSelection(Run(self._store, given.model_copy(update={"dry_run": True}), self._receipts))
            found = self._transcripts(selection, chain.from_iterable(map(transcripts.read, paths)))
        # A host that comes for its jobs may not be running, and must not hold up the others.
        found.sort(key=lambda each: (not self._models.can_call(each.provider), each.began))
        self._plan = plan = _Plan(random_suffix(), given, deque(found), sum(each.requests for each in found))
        shares = [self._share(name, found) for name in dict.fromkeys(each.provider for each in found)]
        return api.Estimate(id=plan.id if found else None, shares=shares, left_out=selection.left_out, problem=None)

    def read(self, params: api.ReadParams) -> api.Read:
        if not (plan := self._plan) or plan.id != params.id:
            lost = "memd has been restarted, or has made another estimate."
            return api.Read(state="stopped", done=0, total=0, reason=lost, id=None, by_rule=0, passed_over=0)
        with self._receipts.alone():
            if not plan.run:
                plan.run = Run(self._store, plan.params, self._receipts, _SOURCE)
                for provider in {each.provider for each in plan.transcripts}:
                    self._end_pause(provider)
            return self._step(plan, plan.run)

    def _step(self, plan: _Plan, run: Run) -> api.Read:
        with self._lock:
            provider = plan.provider if not plan.stopped and self._next(plan, run) else None
        is_called = not provider or self._models.can_call(provider)
        if provider and is_called:
            self._models.run_next(partial(self._job, plan, run))
        elif provider:
            self._offered_until = time.monotonic() + _OFFER_SECONDS
            time.sleep(_POLL_SECONDS)
        with self._lock:
            if provider and plan.batches:
                self._meet_failure(plan, run)
        if not provider and not plan.stopped:
            run.finish([], 0)
        return api.Read(
            state="stopped" if plan.stopped else "finished" if not provider else "reading" if is_called else "waiting",
            done=plan.done,
            total=plan.total,
            reason=plan.stopped or (None if is_called else provider),
            id=run.id if run.has_changed else None,
            by_rule=plan.by_rule,
            passed_over=plan.passed_over,
        )

    def _next(self, plan: _Plan, run: Run) -> Batch | None:
        """Checked anew each time, as capture or the model may have been switched off since the estimate."""
        from memd.transfer.importers import transcripts

        while plan.batches or plan.transcripts:
            if not plan.batches:
                agreed = plan.transcripts.popleft()
                batches = TurnSelection(run, only=agreed.turns).batches(transcripts.read(Path(agreed.file)))
                plan.provider, plan.batches = agreed.provider, deque(batches)
                if plan.provider not in queue.providers(self._store):
                    break
                continue
            place = (batch := plan.batches[0]).place
            if learner.provider_for(self._store, place.host) != plan.provider:
                break
            if not objection(run, place) and not self._receipts.holds(batch.receipt):
                return batch
            plan.advance()
        else:
            return None
        plan.stopped = "The model's settings have changed since the estimate."
        return None

    def _job(self, plan: _Plan, run: Run, provider: str) -> Job | None:
        with self._lock:
            if plan.stopped or not (batch := self._next(plan, run)) or provider != plan.provider:
                return None
        with self._store.roots.borrow(batch.place.location) as root:
            question = Question.about(self._store, root, batch.excerpts)
        return Job(RULES_SYSTEM, question.prompt, partial(self._take_in, plan, run, batch, question), is_import=True)

    def _job_for_a_plugin(self, provider: str) -> Job | None:
        plan, is_offered = self._plan, time.monotonic() < self._offered_until
        if plan and plan.run and is_offered and not self._models.can_call(provider):
            return self._job(plan, plan.run, provider)
        return None

    def _take_in(self, plan: _Plan, run: Run, batch: Batch, question: Question, reply: str) -> bool:
        with self._lock:
            if (found := question.read(self._store, reply)) is None:
                plan.unreadable += 1
                return False
            past_rules.take_in(run, batch, found, question.known)
            plan.gave_up_last = False
            if plan.batches and plan.batches[0] is batch:
                plan.advance()
        return True

    def _meet_failure(self, plan: _Plan, run: Run) -> None:
        """A failure of the model's stops the reading. One batch that it cannot answer must not."""
        faults = {(fault.kind, fault.path): f"{fault.message} {fault.cure}" for fault in self._store.faults.active()}
        plan.stopped = plan.stopped or faults.get(("model_setup", None))
        if not queue.health_of(self._store, plan.provider).value.not_before:
            return
        plan.failures += 1
        batch, reason = plan.batches[0], faults.get(("model", plan.provider), "The model failed.")
        if plan.failures >= _TRIES and plan.unreadable >= _TRIES and not plan.gave_up_last:
            past_rules.take_in(run, batch, None, {})
            plan.by_rule, plan.gave_up_last = plan.by_rule + 1, True
            plan.advance()
        elif plan.failures >= _TRIES and batch.receipt.key == self._stopped_at:
            plan.passed_over += 1
            plan.advance()
        elif plan.failures >= _TRIES:
            plan.stopped, self._stopped_at = reason, batch.receipt.key
            return
        self._end_pause(plan.provider)

    def _end_pause(self, provider: str) -> None:
        """The pause after a failure is for background work. Here a person is waiting."""
        with queue.health_of(self._store, provider).changing() as health:
            health.not_before = None

    def _transcripts(self, selection: TurnSelection, records: Iterator[Record]) -> list[_Transcript]:
        found: dict[str, _Transcript] = {}
        overhead = count_tokens(RULES_SYSTEM) + KNOWN_TOKENS + _USUAL_REPLY_TOKENS
        for batch in selection.batches(records):
            place, provider = batch.place, learner.provider_for(self._store, batch.place.host) or ""
            held = found.setdefault(place.file, _Transcript(place.file, provider, batch.excerpts[0].turn.at))
            held.turns |= {read_receipt(place.location.id, each.turn).key for each in batch.excerpts}
            held.requests += 1
            held.tokens += overhead + count_tokens(Question(batch.excerpts, {}).prompt)
            self._receipts.progress = (len(found), None)
        return list(found.values())

    def _share(self, provider: str, found: list[_Transcript]) -> api.Share:
        own, settings = [each for each in found if each.provider == provider], self._store.settings().model
        return api.Share(
            provider=provider,
            endpoint=mask(f"{settings.model} at {settings.url}") if provider == queue.ENDPOINT else None,
            only_while_running=not self._models.can_call(provider),
            conversations=len(own),
            turns=sum(len(each.turns) for each in own),
            requests=sum(each.requests for each in own),
            tokens=sum(each.tokens for each in own),
        )

    def _no_model(self) -> str:
        if self._store.settings().learn.mode == "off":
            return "learn.mode is off, so no model reads these transcripts."
        return (
            "With no model, memd finds few of the rules in transcripts. `memd setup` offers your agent's own, "
            "which needs no key. Then import again."
        )
