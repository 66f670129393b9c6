"""What a model finds in past conversations. Old words may no longer hold, so all of it waits, and is counted."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from memd.api.fields import NoParams
from memd.api.transfer import PastRule, PastRules
from memd.core.errors import FormatError, InvalidError, RefusedError
from memd.core.memory import Memory
from memd.core.stored import Pending
from memd.learning import learner
from memd.learning.known import Known
from memd.learning.pure.findings import Finding
from memd.memories import admission, neighbours
from memd.memories.pure import appraisal
from memd.store.counters import count_drop
from memd.store.root import Root, RootLocation
from memd.store.store import Store
from memd.store.views import pending_view, view
from memd.text.memory_text import fingerprint, readable_id
from memd.transfer.import_run import Run
from memd.transfer.past_turns import Batch, Place
from memd.transfer.receipts import Receipt, Receipts, hashed, read_receipt

FOUND = "It was found in a past conversation."


def take_in(run: Run, batch: Batch, found: Sequence[Finding] | None, known: Mapping[str, Known]) -> None:
    """`found` is None where the model's replies made no sense. Doing it twice changes nothing."""
    findings = [*(found or ()), *_by_rule(batch, found)]
    with learner.LOCK:
        for finding in sorted(findings, key=lambda each: each.excerpt.turn.at):
            try:
                _take(run, batch.place, finding, known.get(finding.same_as), known.get(finding.replaces))
            except (InvalidError, RefusedError, FormatError):
                count_drop(run.store.state, "refused")
        with run.store.state.transaction():
            for each in batch.excerpts:
                run.keep(batch.place.location, read_receipt(batch.place.location.id, each.turn))


def _by_rule(batch: Batch, found: Sequence[Finding] | None) -> Iterator[Finding]:
    """A request to remember is not lost because the model passed over it."""
    quotes = [learner.evidence_of(each.memory) for each in found or ()]
    for excerpt in batch.excerpts:
        for proposal in learner.proposals(excerpt.turn):
            words = learner.evidence_of(proposal.memory)
            if found is None or (proposal.asked_for and not any(each in words or words in each for each in quotes)):
                yield Finding(excerpt, proposal.memory, proposal.scope, False, "", "")


def _take(run: Run, place: Place, finding: Finding, same: Known | None, old: Known | None) -> None:
    store, said = run.store, finding.excerpt.turn.at
    # An exception for one project leaves a global rule as it is.
    is_exception = old and old.location != place.location and finding.scope == "project" and finding.memory.text
    old = None if not old or old == same or old.state == "rejected" or is_exception else old
    if old and said < _last_said(run, old):
        return count_drop(store.state, "changed_since")
    draft = _draft(store, place, finding) if finding.memory.text else None
    same = same if same and _is_there(store, same) else None
    same = same or (_in_the_same_words(store, place, draft, old) if draft else None)
    if same and same.state == "rejected":
        return count_drop(store.state, "rejected_before")
    replaced = _give_way(run, old, finding, is_replaced=bool(draft and not same)) if old else ()
    if same:
        _count(run, same.location, same.memory.id, finding)
    elif draft:
        own = place.location if finding.scope == "project" else store.roots.locate(None, "global")
        location = old.location if old else own
        receipt = Receipt(location.id, "memory", hashed(draft.id))
        # It was purged since, unless the user changed their mind and back again.
        if old or run.brought(receipt) or not run.was_imported(receipt):
            with store.roots.borrow(location) as root, root.lock:
                run.keep(location, receipt)
                root.queue.put(Pending(replace(draft, supersedes=replaced), FOUND, store.clock.now(), expires=False))
            _count(run, location, draft.id, finding)
    return None


def _is_there(store: Store, known: Known) -> bool:
    """An earlier finding of the same reply may have dropped it."""
    with store.roots.borrow(known.location) as root:
        return known.state != "waiting" or bool(root.queue.get(known.memory.id) or root.find(known.memory.id))


def _draft(store: Store, place: Place, finding: Finding) -> Memory:
    created = finding.excerpt.turn.at.replace(microsecond=0)
    draft = replace(finding.memory, source="learned", created=created, origin=f"{place.host} transcript")
    draft = admission.screened_memory(store, draft)
    return replace(
        draft,
        id=readable_id(draft.shown_title, hashed(f"{fingerprint(draft)} {created}")[:6]),
        confidence=draft.confidence or appraisal.confidence(draft),
    )


def _in_the_same_words(store: Store, place: Place, draft: Memory, old: Known | None) -> Known | None:
    """The model is shown only the nearest memories, and may overlook one of those."""
    for location in (place.location, store.roots.locate(None, "global")):
        with store.roots.borrow(location) as root:
            restated = (each.stored for each in neighbours.nearest(root, draft) if each.relation == "restates")
            alike = [
                Known(location, stored.memory, "saved")
                for stored in filter(None, [neighbours.exact_duplicate(root, draft), *restated])
            ]
            alike += [
                Known(location, item.memory, "waiting")
                for item in root.queue.unsaved()
                if neighbours.says_the_same_text(item.memory.text, draft.text)
            ]
            alike += [Known(location, Memory("", ""), "rejected")] if learner.was_rejected(root, draft) else []
        if same := next((each for each in alike if not old or each.memory.id != old.memory.id), None):
            return same
    return None


def _give_way(run: Run, old: Known, finding: Finding, *, is_replaced: bool) -> tuple[str, ...]:
    """The user changed their mind about `old`. Returns the saved memories that the new rule would replace."""
    with run.store.roots.borrow(old.location) as root, root.lock:
        if (item := root.queue.get(old.memory.id)) and item.action == "save":
            if item.memory.source == "learned":
                root.queue.remove(item.id)
                count_drop(run.store.state, "changed_since")
            return item.memory.supersedes
        if not root.is_live(old.memory.id):
            return ()
        if not is_replaced and not item:
            reason = f'You seem to have withdrawn it: "{learner.evidence_of(finding.memory)}"'
            run.keep(old.location, Receipt(old.location.id, "question", hashed(old.memory.id)))
            root.queue.put(Pending(old.memory, reason, run.store.clock.now(), "forget"))
        return (old.memory.id,)


def _count(run: Run, location: RootLocation, memory_id: str, finding: Finding) -> None:
    turn = finding.excerpt.turn
    key = f"{hashed(memory_id)} {read_receipt(location.id, turn).key}"
    run.keep(location, Receipt(location.id, "said", key, turn.at.isoformat()))
    with run.store.roots.borrow(location) as root, root.lock:
        if (item := root.queue.get(memory_id)) and item.action == "save" and item.expires:
            root.queue.put(replace(item, expires=False))


def _last_said(run: Run, known: Known) -> datetime:
    moments = _moments(run.receipts).get(known.location.id, {}).get(hashed(known.memory.id), [])
    with run.store.roots.borrow(known.location) as root:
        stored, item = root.find(known.memory.id), root.queue.get(known.memory.id)
    own = stored.changed if stored else known.memory.created or (item.queued if item else run.store.clock.now())
    return max([own, *moments])


def _moments(receipts: Receipts) -> dict[str, dict[str, list[datetime]]]:
    """When each rule was said, by root and hashed id."""
    moments: dict[str, dict[str, list[datetime]]] = defaultdict(lambda: defaultdict(list))
    for receipt in receipts.of_kind("said"):
        moments[receipt.root][receipt.key.partition(" ")[0]].append(datetime.fromisoformat(receipt.revision))
    return moments


def list_rules(store: Store, receipts: Receipts, _: NoParams) -> PastRules:
    rules: list[PastRule] = []
    for root_id, moments in _moments(receipts).items():
        if location := store.roots.location_of(root_id):
            # A root that cannot be read has a fault of its own.
            with suppress(FormatError), store.roots.borrow(location) as root:
                rules += _rules_in(root, moments)
    return PastRules(rules=sorted(rules, key=lambda rule: (rule.times, rule.last), reverse=True))


def _rules_in(root: Root, moments: Mapping[str, list[datetime]]) -> Iterator[PastRule]:
    views = [pending_view(root, item) for item in root.queue.unsaved() if hashed(item.id) in moments]
    views += [view(root, each) for each in root.index.walk() if hashed(each.memory.id) in moments and not each.retired]
    for memory in views:
        replaced = filter(None, map(root.find, memory.supersedes)) if memory.state == "pending" else ()
        yield PastRule(
            memory=memory,
            project=str(root.location.project) if root.location.project else None,
            times=len(moments[hashed(memory.id)]),
            last=max(moments[hashed(memory.id)]),
            replaces=[old.memory.text for old in replaced],
        )
