"""The work that there is for a model: a lesson from an incident, or cues for memories that lack them."""

from collections.abc import Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from memd.core import limits
from memd.core.learning import Progress
from memd.core.memory import Memory
from memd.core.sentences import shorten
from memd.core.turns import Turn
from memd.learning import learner
from memd.learning.pure import model_prompts
from memd.learning.pure.incidents import lesson_by_rule
from memd.learning.pure.lessons import Evidence, Lesson, objection
from memd.models.queue import Job
from memd.recall.personal_cues import add_cues
from memd.recall.retrieval import Query, ranked
from memd.store.captures import conversations_at
from memd.store.counters import count_drop
from memd.store.root import Root, RootLocation
from memd.store.store import Store

_NEAREST = 5
_CUED_AT_ONCE = 10
_EXCERPT_CHARS = 1000
_INCIDENT_LIFE = timedelta(days=14)
_CONVERSATIONS_COMPARED = 20
_TRIES_BEFORE_THE_RULE = 4


@dataclass(frozen=True, slots=True)
class _Item:
    location: RootLocation
    name: str
    key: str
    attempts: int
    facts: dict[str, object]
    evidence: Evidence


def lesson_job(store: Store, provider: str, only: Set[tuple[str, str]] | None = None) -> Job | None:
    """The least tried incident, so that one which a model cannot answer holds up no other."""
    entries = [entry for entry in conversations_at(store.state, "model") if only is None or entry in only]
    items = [item for entry in entries[:_CONVERSATIONS_COMPARED] for item in _open_items(store, provider, *entry)]
    item = min(items, key=lambda each: each.attempts, default=None)
    return _lesson_task(store, item) if item else None


@contextmanager
def _progress(store: Store, location: RootLocation, name: str) -> Iterator[tuple[Root, Progress]]:
    with store.roots.borrow(location) as root, learner.LOCK:
        yield root, (progress := root.captures.progress(name).value)
        with root.captures.progress(name).changing() as stored:
            stored.yields, stored.modelled = progress.yields, progress.modelled
            stored.attempts, stored.model_calls = progress.attempts, progress.model_calls


def _open_items(store: Store, provider: str, root_id: str, name: str) -> list[_Item]:
    items: list[_Item] = []
    if not (location := store.roots.location_of(root_id)):
        return items
    with _progress(store, location, name) as (root, progress):
        if learner.provider_for(store, progress.host) != provider:
            return items
        waiting = {*root.captures.keys_at(name, "model")}
        for turn, key, facts, evidence, by_rule in _incidents(root.captures.turns(name)):
            if key in progress.modelled or turn.key not in waiting:
                continue
            capped = progress.model_calls >= store.settings().model.calls_per_conversation
            too_late = store.settled_now() - turn.at > _INCIDENT_LIFE
            # A model that does not work must not leave memd worse off than none.
            if by_rule and (capped or too_late or progress.attempts.get(key, 0) >= _TRIES_BEFORE_THE_RULE):
                learner.offer(store, root, progress, learner.Proposal(by_rule, "project", False))
                progress.modelled.append(key)
            elif capped or too_late:
                count_drop(store.state, "conversation_cap" if capped else "no_model_in_time")
                progress.modelled.append(key)
            else:
                items.append(_Item(location, name, key, progress.attempts.get(key, 0), facts, evidence))
        if not items:
            root.captures.advance(name, waiting, "done")
    return items


def _incidents(turns: list[Turn]) -> Iterator[tuple[Turn, str, dict[str, object], Evidence, Memory | None]]:
    """Each with its key, what the model is told, what it may quote, and the lesson that a rule finds in it."""
    for before, turn in zip([None, *turns], turns, strict=False):
        request = shorten(turn.prompt, _EXCERPT_CHARS)
        if turn.is_correction and before:
            answer = shorten(before.answer, _EXCERPT_CHARS)
            said: dict[str, object] = {"answer": answer, "correction": request}
            yield turn, f"{turn.key}/correction", said, Evidence(answer, request), None
        for number, incident in enumerate(turn.incidents):
            if incident.worked:
                failure: dict[str, object] = {
                    "request": request,
                    "failed_command": incident.command,
                    "error": incident.error,
                }
                facts = failure | {"then": incident.between, "worked": incident.worked}
                evidence = Evidence(
                    f"{incident.command}\n{incident.error}", "\n".join([*incident.between, incident.worked])
                )
                yield turn, f"{turn.key}/{number}", facts, evidence, lesson_by_rule(incident)


def _lesson_task(store: Store, item: _Item) -> Job:
    with store.roots.reading(
        str(item.location.project) if item.location.project else None, None, short_wait=True
    ) as roots:
        hits = ranked(store, roots, Query([f"{item.evidence.problem}\n{item.evidence.fix}"], _NEAREST))
        known = [hit.stored.memory for hit in hits[:_NEAREST]]

    def begin() -> None:
        with _progress(store, item.location, item.name) as (_, progress):
            progress.attempts[item.key] = item.attempts + 1

    facts = item.facts | {"known_memories": [shorten(memory.text, _EXCERPT_CHARS) for memory in known]}
    return Job(model_prompts.LESSON_SYSTEM, model_prompts.as_input(facts), partial(_take_lesson, store, item), begin)


def _take_lesson(store: Store, item: _Item, reply: str) -> bool:
    if (given := model_prompts.read_lessons(reply)) is None:
        return False
    with _progress(store, item.location, item.name) as (root, progress):
        kept = False
        for values in given:
            lesson = _lesson(values)
            if reason := "extra_lesson" if kept else objection(lesson, item.evidence) if lesson else "missing_fields":
                count_drop(store.state, reason)
            elif lesson:
                quote = (shorten(lesson.quote, limits.ITEM_CHARS),)
                memory = Memory(
                    "",
                    lesson.text,
                    kind="lesson",
                    cues=lesson.cues,
                    paths=lesson.paths,
                    commands=lesson.commands,
                    evidence=quote,
                )
                learner.offer(store, root, progress, learner.Proposal(memory, "project", False))
                kept = True
        progress.modelled.append(item.key)
        progress.attempts.pop(item.key, None)
        progress.model_calls += 1
    return True


def _lesson(values: dict[str, Any]) -> Lesson | None:
    text, quote = values.get("text"), values.get("quote")
    if not isinstance(text, str) or not isinstance(quote, str) or not text.strip():
        return None
    cues, commands, paths = (model_prompts.phrases(values.get(name)) for name in ("cues", "commands", "paths"))
    return Lesson(text.strip(), quote, cues, commands, paths, values.get("durable") is not False)


def cues_job(store: Store, provider: str) -> Job | None:
    if not store.settings().model.write_cues:
        return None
    with store.roots.all_open() as roots:
        for root in roots:
            if memories := {str(n): stored.memory for n, stored in enumerate(root.index.uncued(_CUED_AT_ONCE), 1)}:
                texts = {n: shorten(f"{m.title}\n{m.text}".strip(), _EXCERPT_CHARS) for n, m in memories.items()}
                finish = partial(_take_cues, store, root.location, memories)
                return Job(model_prompts.CUES_SYSTEM, model_prompts.as_input(texts), finish)
    return None


def _take_cues(store: Store, location: RootLocation, memories: dict[str, Memory], reply: str) -> bool:
    if (cues := model_prompts.read_cues(reply, list(memories))) is None:
        return False
    with store.roots.borrow(location) as root:
        add_cues(store, root, {memories[number].id: given for number, given in cues.items()})
    return True
