"""The work that there is for a model: a lesson from an incident, or cues for memories that lack them."""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from memd.core import limits
from memd.core.memory import Memory
from memd.core.sentences import shorten
from memd.core.turns import Turn
from memd.learning import learner
from memd.learning.pure import model_prompts
from memd.learning.pure.incidents import lesson_by_rule
from memd.learning.pure.lessons import Evidence, Lesson, objection
from memd.recall.personal_cues import add_cues
from memd.recall.retrieval import Query, ranked
from memd.skills.pure import skill_file
from memd.store.root import RootLocation
from memd.store.store import Store
from memd.text.secrets import mask

_NEAREST = 5
_CUED_AT_ONCE = 10
_EXCERPT_CHARS = 1000
_INCIDENT_LIFE = timedelta(days=14)
_CONVERSATIONS_COMPARED = 20
_TRIES_BEFORE_THE_RULE = 4


@dataclass(frozen=True, slots=True)
class Task:
    system: str
    prompt: str
    finish: Callable[[str], bool]
    """Takes the answer, and says whether it made sense."""
    begin: Callable[[], None] = lambda: None


@dataclass(frozen=True, slots=True)
class _Item:
    location: RootLocation
    name: str
    key: str
    attempts: int
    facts: dict[str, object]
    evidence: Evidence


def next_task(store: Store, only: Set[tuple[str, str]] | None = None) -> Task | None:
    """The least tried incident, so that one which a model cannot answer holds up no other.

    A skill draft comes before, as a person is waiting for it, and cues come after.
    """
    if task := _skill_task(store):
        return task
    entries = [entry for entry in store.learning.for_model.entries() if only is None or entry in only]
    items = [item for entry in entries[:_CONVERSATIONS_COMPARED] for item in _open_items(store, *entry)]
    if item := min(items, key=lambda each: each.attempts, default=None):
        return _lesson_task(store, item)
    return _cues_task(store) if only is None and store.settings().model.write_cues else None


def _open_items(store: Store, root_id: str, name: str) -> list[_Item]:
    items, settings = [], store.settings()
    if location := store.roots.location_of(root_id):
        with store.roots.borrow(location) as root, root.captures.watermark(name).changing() as watermark:
            turns = root.captures.turns(name) if learner.uses_model(settings, watermark.host) else []
            for turn, key, facts, evidence, by_rule in _incidents(turns):
                if key in watermark.modelled:
                    continue
                capped = watermark.model_calls >= settings.model.calls_per_conversation
                too_late = store.clock.now() - turn.at > _INCIDENT_LIFE
                # A model that does not work must not leave memd worse off than none.
                if by_rule and (capped or too_late or watermark.attempts.get(key, 0) >= _TRIES_BEFORE_THE_RULE):
                    learner.offer(store, root, watermark, learner.Proposal(by_rule, "project", False))
                    watermark.modelled.append(key)
                elif capped or too_late:
                    store.learning.count_drop("conversation_cap" if capped else "no_model_in_time")
                    watermark.modelled.append(key)
                else:
                    items.append(_Item(location, name, key, watermark.attempts.get(key, 0), facts, evidence))
    if not items:
        store.learning.for_model.remove(root_id, name)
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


def _lesson_task(store: Store, item: _Item) -> Task:
    with store.roots.reading(
        str(item.location.project) if item.location.project else None, None, short_wait=True
    ) as roots:
        hits = ranked(store, roots, Query([f"{item.evidence.problem}\n{item.evidence.fix}"], _NEAREST))
        known = [hit.stored.memory for hit in hits[:_NEAREST]]

    def begin() -> None:
        with store.roots.borrow(item.location) as root, root.captures.watermark(item.name).changing() as watermark:
            watermark.attempts[item.key] = item.attempts + 1

    facts = item.facts | {"known_memories": [shorten(memory.text, _EXCERPT_CHARS) for memory in known]}
    return Task(model_prompts.LESSON_SYSTEM, model_prompts.as_input(facts), partial(_take_lesson, store, item), begin)


def _take_lesson(store: Store, item: _Item, reply: str) -> bool:
    if (given := model_prompts.read_lessons(reply)) is None:
        return False
    with store.roots.borrow(item.location) as root, root.captures.watermark(item.name).changing() as watermark:
        kept = False
        for values in given:
            lesson = _lesson(values)
            if reason := "extra_lesson" if kept else objection(lesson, item.evidence) if lesson else "missing_fields":
                store.learning.count_drop(reason)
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
                learner.offer(store, root, watermark, learner.Proposal(memory, "project", False))
                kept = True
        watermark.modelled.append(item.key)
        watermark.attempts.pop(item.key, None)
        watermark.model_calls += 1
    return True


def _lesson(values: dict[str, Any]) -> Lesson | None:
    text, quote = values.get("text"), values.get("quote")
    if not isinstance(text, str) or not isinstance(quote, str) or not text.strip():
        return None
    cues, commands, paths = (model_prompts.phrases(values.get(name)) for name in ("cues", "commands", "paths"))
    return Lesson(text.strip(), quote, cues, commands, paths, values.get("durable") is not False)


def _skill_task(store: Store) -> Task | None:
    with store.roots.all_open() as roots:
        for root in roots:
            for name, draft in root.skills.value.drafts.items():
                if draft.author == "awaiting_model":
                    texts = [
                        shorten(stored.memory.text, _EXCERPT_CHARS)
                        for stored in filter(None, map(root.find, draft.members))
                    ]
                    prompt = model_prompts.as_input({"name": name, "memories": texts})
                    return Task(skill_file.MODEL_SYSTEM, prompt, partial(_take_skill, store, root.location, name))
    return None


def _take_skill(store: Store, location: RootLocation, name: str, reply: str) -> bool:
    written = model_prompts.read_skill(reply)
    with store.roots.borrow(location) as root, root.skills.changing() as book:
        if (draft := book.drafts.get(name)) and draft.author == "awaiting_model":
            draft.author, draft.why = "template", "The model's answer was of no use, so it was made from a template."
            if written:
                draft.text, draft.author, draft.why = (
                    mask(skill_file.render(name, *written)),
                    "model",
                    "memd's model wrote it.",
                )
    return written is not None


def _cues_task(store: Store) -> Task | None:
    with store.roots.all_open() as roots:
        for root in roots:
            if memories := {str(n): stored.memory for n, stored in enumerate(root.index.uncued(_CUED_AT_ONCE), 1)}:
                texts = {n: shorten(f"{m.title}\n{m.text}".strip(), _EXCERPT_CHARS) for n, m in memories.items()}
                finish = partial(_take_cues, store, root.location, memories)
                return Task(model_prompts.CUES_SYSTEM, model_prompts.as_input(texts), finish)
    return None


def _take_cues(store: Store, location: RootLocation, memories: dict[str, Memory], reply: str) -> bool:
    if (cues := model_prompts.read_cues(reply, list(memories))) is None:
        return False
    with store.roots.borrow(location) as root:
        add_cues(store, root, {memories[number].id: given for number, given in cues.items()})
    return True
