"""Learning by model: every typed turn goes to it once, in batches."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from memd.core.handover import Handover
from memd.core.learning import Progress, Yield
from memd.core.memory import Memory
from memd.core.stored import Pending
from memd.core.usage import UsageEvent
from memd.learning import learner
from memd.learning.known import Known, known_near
from memd.learning.pure import batches, findings
from memd.learning.pure.batches import Excerpt
from memd.learning.pure.findings import Finding
from memd.learning.pure.model_prompts import RULES_SYSTEM
from memd.learning.repeats import Moment, note_repeat
from memd.memories import admission, waiting
from memd.models.queue import Job
from memd.recall.personal_cues import add_cues
from memd.store.captures import Backlog, Captures, conversations_at
from memd.store.counters import count_drop
from memd.store.handovers import Handovers
from memd.store.root import Root, RootLocation
from memd.store.store import Store
from memd.store.views import is_users_rule
from memd.text.model_json import as_input, phrases, read_items
from memd.text.prompts import chat_command, is_acknowledgement
from memd.text.secrets import mask

_TRIES_BEFORE_THE_RULES = 4
_MOST_UNREADABLE = 3
_MOST_FINDINGS = 12
_WORK_KEYS = frozenset({"decided", "left"})


@dataclass(frozen=True, slots=True)
class Question:
    """One request about a batch."""

    batch: Sequence[Excerpt]
    known: dict[str, Known]
    work: Handover | None = None
    """The conversation's record, if the model is to add to it."""

    @classmethod
    def about(cls, store: Store, root: Root, batch: Sequence[Excerpt]) -> "Question":
        return cls(batch, known_near(store, root, [each.turn.prompt for each in batch]))

    @property
    def prompt(self) -> str:
        known = {number: each.shown for number, each in self.known.items()}
        work = batches.work_shown(self.work, self.batch) if self.work else None
        return as_input({"known": known, "turns": [each.shown() for each in self.batch], "work": work})

    def read(self, store: Store, reply: str) -> list[Finding] | None:
        """None if the reply makes no sense. What fails its check is counted as dropped."""
        if (items := read_items(reply, findings.KEYS | _WORK_KEYS)) is None:
            return None
        items = [item for item in items if item.keys() & findings.KEYS]
        checked = [findings.verified(item, self.batch) for item in items[:_MOST_FINDINGS]]
        for reason in checked:
            if isinstance(reason, str):
                count_drop(store.state, reason)
        return [each for each in checked if isinstance(each, Finding)]


def is_worth_asking(batch: Sequence[Excerpt]) -> bool:
    return any(
        each.fixed or not (is_acknowledgement(each.turn.prompt) or chat_command(each.turn.prompt)) for each in batch
    )


def rules_job(store: Store, provider: str, only: Set[tuple[str, str]] | None = None) -> Job | None:
    """`only` names conversations by root, which are then due. The least tried goes first, so none blocks others."""
    due: list[tuple[int, Backlog]] = []
    for each in conversations_at(store.state, "model"):
        progress = Captures(store.state, each.root_id).progress(each.name).value
        is_idle = abs(store.clock.now() - each.latest) >= batches.IDLE
        is_due = progress.is_due or is_idle or each.turns >= batches.TURNS_BEFORE_A_REQUEST
        is_wanted = is_due if only is None else (each.root_id, each.name) in only
        if is_wanted and learner.provider_for(store, progress.host) == provider:
            due.append((progress.attempts, each))
    for _, each in sorted(due, key=lambda pair: pair[0]):
        if location := store.roots.location_of(each.root_id):
            with store.roots.borrow(location) as root:
                if question := _next_question(store, root, each.name):
                    finish = partial(_take_in, store, location, each.name, question)
                    return Job(
                        RULES_SYSTEM, question.prompt, finish, partial(_count_attempt, store, location, each.name)
                    )
    return None


def _next_question(store: Store, root: Root, name: str) -> Question | None:
    turns = root.captures.turns_at(name, "model")
    before = root.captures.turn_before(name, turns[0].key) if turns else None
    for batch in batches.batches(turns, before, store.settings().model.calls_per_conversation):
        if is_worth_asking(batch):
            work = Handovers(store.state, root.location.id).get(root.captures.progress(name).value.session)
            return replace(Question.about(store, root, batch), work=work)
        _done(root, name, batch, None)
    return None


def _count_attempt(store: Store, location: RootLocation, name: str) -> None:
    with store.roots.borrow(location) as root, learner.LOCK:
        with root.captures.progress(name).changing(durable=False) as progress:
            progress.attempts += 1
        # A model that does not work must not leave memd worse off than none. The turns still wait for it.
        for turn in root.captures.turns_at(name, "model") if progress.attempts == _TRIES_BEFORE_THE_RULES else ():
            learner.by_rule(store, root, name, turn, only_requests=False, then="model")


def _take_in(store: Store, location: RootLocation, name: str, question: Question, reply: str) -> bool:
    found = question.read(store, reply)
    with store.roots.borrow(location) as root, learner.LOCK:
        if found is None:
            with root.captures.progress(name).changing(durable=False) as progress:
                progress.unreadable += 1
            # Or one batch that it cannot answer would be paid for again and again.
            if progress.unreadable >= _MOST_UNREADABLE:
                for each in question.batch:
                    learner.by_rule(store, root, name, each.turn, only_requests=False, then="done")
                _done(root, name, question.batch, None)
            return False
        progress = root.captures.progress(name).value
        # A purge or retention may have changed the conversation while the model was thinking.
        turns = {*root.captures.turns_at(name, "model")}
        for finding in (each for each in found if each.excerpt.turn in turns):
            _apply(store, root, progress, finding, question.known, learner.moment_of(root, name, finding.excerpt.turn))
        if question.work and all(each.turn in turns for each in question.batch):
            _note_work(root, question.work, reply, is_current=len(turns) == len(question.batch))
        root.captures.note_sent(name, (each.turn.key for each in question.batch), store.clock.now())
        _done(root, name, question.batch, progress.yields)
    return True


def _note_work(root: Root, asked_about: Handover, reply: str, *, is_current: bool) -> None:
    for item in [each for each in read_items(reply, findings.KEYS | _WORK_KEYS) or () if each.keys() & _WORK_KEYS][-1:]:
        notes: dict[str, Any] = {key: tuple(map(mask, phrases(item.get(key)))) for key in _WORK_KEYS}
        notes["summarised"] = asked_about.turns if is_current else 0
        Handovers(root.state, root.location.id).change(asked_about.session, partial(replace, **notes))


def _done(root: Root, name: str, batch: Sequence[Excerpt], yields: list[Yield] | None) -> None:
    with root.captures.progress(name).changing() as progress:
        root.captures.advance(name, {each.turn.key for each in batch}, "done")
        progress.yields = progress.yields if yields is None else yields
        progress.attempts = progress.unreadable = 0
        progress.is_due &= bool(root.captures.keys_at(name, "model") or root.captures.keys_at(name, "rules"))


def _apply(
    store: Store, root: Root, progress: Progress, finding: Finding, known: dict[str, Known], moment: Moment
) -> None:
    same, old = _asked_for(store, root, progress, finding) or known.get(finding.same_as), known.get(finding.replaces)
    old = old if old and old.state == "saved" and old != same else None
    if same and same.state == "rejected":
        count_drop(store.state, "rejected_before")
    elif same:
        with store.roots.borrow(same.location) as holder:
            _restated(store, holder, progress, finding, same.memory, moment)
            if old and old.location == same.location and holder.is_live(same.memory.id):
                with holder.lock:
                    waiting.ask_which(holder, same.memory, old.memory, "conflicts", store.clock.now())
    elif finding.memory.text and old and old.memory.id in root.linked:
        _against_rule_file(store, root, progress, finding, old.memory, moment)
    elif finding.memory.text:
        learner.offer(store, root, progress, _proposal(store, root, finding, old), moment)
    elif old:
        with store.roots.borrow(old.location) as holder, holder.lock:
            reason = f'You seem to have withdrawn it: "{learner.evidence_of(finding.memory)}"'
            if holder.is_live(old.memory.id):
                holder.queue.put(Pending(old.memory, reason, store.clock.now(), "forget"))
                learner.announce(holder, Yield(id=old.memory.id, scope=holder.scope, outcome="queued"))


def _against_rule_file(
    store: Store, root: Root, progress: Progress, finding: Finding, rule: Memory, moment: Moment
) -> None:
    """memd cannot replace a rule in the user's file, so the two are marked until they have settled it."""
    earlier = len(progress.yields)
    learner.offer(store, root, progress, _proposal(store, root, finding, None), moment)
    for saved in filter(None, (root.find(each.id) for each in progress.yields[earlier:])):
        with root.lock:
            waiting.ask_which(root, saved.memory, rule, "conflicts", store.clock.now())


def _asked_for(store: Store, root: Root, progress: Progress, finding: Finding) -> Known | None:
    """The memory that the same words already gave, as a request to remember."""
    quote = learner.evidence_of(finding.memory)
    for each in progress.yields:
        if each.requested and (quote in each.evidence or each.evidence in quote):
            location = root.location if each.scope == root.scope else store.roots.locate(None, "global")
            with store.roots.borrow(location) as holder:
                held = holder.find(each.id) or holder.queue.get(each.id)
                return Known(location, held.memory, "saved") if held else Known(location, finding.memory, "rejected")
    return None


def _restated(store: Store, holder: Root, progress: Progress, finding: Finding, known: Memory, moment: Moment) -> None:
    evidence = learner.evidence_of(finding.memory)
    if (stored := holder.find(known.id)) and not stored.retired:
        note_repeat(store, holder, stored, finding.memory, moment)
        if finding.sure and not is_users_rule(holder, stored):
            holder.journal.append([UsageEvent(store.clock.now(), "stated", known.id, moment.session)])
        if finding.memory.cues and not holder.journal.with_cues(stored.memory).cues:
            add_cues(store, holder, known.id, finding.memory)
        if all(each.id != known.id for each in progress.yields):
            holder.journal.append([UsageEvent(store.clock.now(), "reinforced", known.id, moment.session, evidence)])
            learner.keep_yield(
                progress, Yield(id=known.id, scope=holder.scope, outcome="reinforced", evidence=evidence)
            )
    elif (item := holder.queue.get(known.id)) and item.action == "save":
        learner.keep_yield(
            progress, _waiting_again(store, holder, item, finding, moment).model_copy(update={"evidence": evidence})
        )


def _waiting_again(store: Store, root: Root, item: Pending, finding: Finding, moment: Moment) -> Yield:
    """What waited only because memd was unsure is saved once the user says it plainly."""
    memory = item.memory
    was_unsure = memory.source == "learned" and item.reason in learner.UNSURE and not memory.supersedes
    if not (was_unsure and finding.sure and store.settings().learn.mode != "review"):
        return Yield(id=item.id, scope=root.scope, outcome="queued")
    with root.lock:
        draft = replace(memory, cues=memory.cues or finding.memory.cues)
        written = admission.admit(store, root, draft, admission.Writer(is_judged=True, session=moment.session))
        root.queue.remove(item.id)
    saved = Yield(id=written.id, scope=root.scope, outcome="saved")
    learner.announce(root, saved)
    return saved


def _proposal(store: Store, root: Root, finding: Finding, old: Known | None) -> learner.Proposal:
    proposal = learner.Proposal(finding.memory, finding.scope, by_model=True, sure=finding.sure)
    # An exception for one project leaves a global rule as it is.
    if not old or (old.location != root.location and finding.scope == "project"):
        return proposal
    with store.roots.borrow(old.location) as holder:
        if not (stored := holder.find(old.memory.id)) or stored.is_linked:
            return proposal
        is_asked_for = stored.memory.stated_confidence >= learner.ASKED_CONFIDENCE
        is_theirs = holder.protection(stored) or holder.is_shared(stored) or stored.memory.source == "imported"
    return replace(
        proposal,
        memory=replace(finding.memory, supersedes=(old.memory.id,)),
        scope=old.location.scope if root.scope == "project" else finding.scope,
        wait_because="It would replace what you wrote." if is_theirs or is_asked_for else None,
    )
