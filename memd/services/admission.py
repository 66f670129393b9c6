"""The one path by which a memory enters a root, whoever wrote it."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any, Literal

from memd.api.fields import MemoryKeys
from memd.api.memories import WriteParams, Written
from memd.core import limits
from memd.core.errors import InvalidError, NotFoundError, RefusedError
from memd.core.memory import Memory
from memd.core.sentences import shorten
from memd.core.stored import Pending, Stored
from memd.core.usage import Entry
from memd.policy import admission, appraisal
from memd.policy.prompts import own_words
from memd.services import neighbours, waiting
from memd.services.context import Context
from memd.services.neighbours import Neighbour
from memd.services.retrieval import current_version
from memd.services.views import view
from memd.store.root import Root

Outcome = Literal["created", "reinforced", "superseded", "queued"]

_NEIGHBOURS_NAMED = 3
_HISTORY_KEPT = 20


@dataclass(frozen=True, slots=True)
class Writer:
    """On what terms a draft is offered."""

    wait_because: str | None = None
    is_person: bool = False
    """A person wrote or approved it, and so consents to its changing a protected memory."""
    session: str = ""
    echoes: Set[str] = frozenset()
    """The keys of the memories that the writer was shown. Saying one back is no fresh statement."""


def write(context: Context, params: WriteParams, agent: Writer | None = None) -> Written:
    given = {name: value for name, value in given_keys(params).items() if value is not None}
    values, masked = screened(context, {"text": own_words(params.text, notices=False), "source": "agent"} | given)
    draft = Memory(id="", supersedes=(params.supersedes,) if params.supersedes else (), **values)
    draft = replace(draft, priority=params.priority or appraisal.priority(draft))
    if params.confidence is None:
        draft = replace(draft, confidence=appraisal.confidence(draft))
    place = context.roots.place(params.cwd, params.scope or ("project" if params.cwd else "global"))
    with context.roots.borrow(place) as root:
        wait = _reason_to_wait(context, root, draft, by_agent=agent is not None)
        if agent and wait and neighbours.was_rejected(root, draft):
            raise RefusedError("The user has turned this memory down before.", "They can save it with `memd remember`.")
        written = admit(
            context, root, draft, replace(agent or Writer(is_person=draft.source == "user"), wait_because=wait)
        )
    return written.model_copy(update={"masked": masked})


def given_keys(params: MemoryKeys) -> dict[str, Any]:
    """The front-matter keys that the caller set, as a Memory holds them."""
    given = {name: getattr(params, name) for name in MemoryKeys.model_fields if name in params.model_fields_set}
    return {
        name: tuple(dict.fromkeys(filter(None, value))) if isinstance(value, list) else value
        for name, value in given.items()
    }


def screened(context: Context, values: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The values with their secrets masked, and the kinds of those. Raises if they must not be saved."""
    kinds = admission.secret_kinds(values)
    if kinds and context.settings().privacy.on_secret == "refuse":
        raise RefusedError(f"The memory holds a secret ({', '.join(kinds)}).", "Say where it is kept instead.")
    clean = {name: admission.masked_value(value) for name, value in values.items()}
    if "text" in clean:
        clean["text"] = (clean["text"] or "").replace("\r\n", "\n").replace("\r", "\n").strip()
        if "\0" in clean["text"]:
            raise InvalidError("The text holds a NUL character, so it is binary or UTF-16.", "Give plain UTF-8 text.")
        if not admission.has_content(clean["text"]):
            but = " but a secret." if kinds else " that could be recalled."
            raise InvalidError(f"The memory says nothing{but}", "State a rule or a fact in a sentence.")
    return clean, kinds


def screened_memory(context: Context, draft: Memory) -> Memory:
    values = {
        field.name: getattr(draft, field.name) for field in fields(draft) if field.name not in ("id", "supersedes")
    }
    return replace(draft, **screened(context, values)[0])


def admit(context: Context, root: Root, draft: Memory, writer: Writer) -> Written:
    """Save a screened draft, merge it or queue it. A draft with no id is given one."""
    now = context.clock.now().replace(microsecond=0)
    with root.lock:
        root.folder.check()
        draft = replace(draft, created=draft.created or now, supersedes=_replaced(root, draft))
        if not draft.id:
            draft = replace(draft, id=admission.readable_id(draft.shown_title, context.unique()))
        near = neighbours.nearest(root, draft)
        twin = neighbours.exact_twin(root, draft) or _restated(root, near, draft)
        near = [each for each in near if not twin or each.stored.memory.id != twin.memory.id]
        similar = [view(root, each.stored, score=each.similarity) for each in near[:_NEIGHBOURS_NAMED]]

        def answer(memory_id: str, path: object, outcome: Outcome) -> Written:
            return Written(id=memory_id, path=str(path), scope=root.scope, outcome=outcome, similar=similar, masked=[])

        if writer.wait_because and (draft.supersedes or not twin or draft.priority == "P0" != twin.memory.priority):
            item = waiting.enqueue(context, root, Pending(draft, writer.wait_because, now), writer.session)
            return answer(item.id, root.queue.path(item.id), "queued")
        if twin:
            _reinforce(root, twin, draft, writer, now)
            memory_id, path = twin.memory.id, root.folder.path / twin.file
        else:
            _make_own(context, root)
            # First, as an entry with no file is harmless, and a file with no entry looks like someone else's.
            root.journal.append([Entry(now, "created", draft.id, writer.session, draft.source)])
            memory_id, path = draft.id, root.add(draft)
            for each in near:
                if each.relation != "distinct" and each.stored.memory.id not in draft.supersedes:
                    waiting.ask_which(root, draft, each.stored.memory, each.relation, now)
        root.journal.append([Entry(now, "superseded", old, note=memory_id) for old in draft.supersedes])
        return answer(memory_id, path, "superseded" if draft.supersedes else "reinforced" if twin else "created")


def admit_as_it_is(context: Context, root: Root, file: str, data: bytes) -> None:
    """For an import's screened records. An import only proposes merges, and does that afterwards for all of them."""
    _make_own(context, root)
    root.add_file(file, data)


def _reason_to_wait(context: Context, root: Root, draft: Memory, *, by_agent: bool) -> str | None:
    if by_agent and draft.priority == "P0":
        return "An agent asked for P0, which is in every conversation."
    replaced = filter(None, map(root.find, _replaced(root, draft))) if by_agent else ()
    if any(root.protection(old) for old in replaced):
        return "An agent asked to replace a protected memory."
    if context.settings().learn.mode == "review" and draft.source != "user":
        return "Review mode is on."
    return None


def _make_own(context: Context, root: Root) -> None:
    if root.folder.in_repository and not root.folder.status(""):
        context.roots.registry.update(root.place.id, trusted=True)


def _replaced(root: Root, draft: Memory) -> tuple[str, ...]:
    """Replacing what was replaced already also retires its successor, or two rival rules would stand."""
    ids = []
    for old_id in draft.supersedes:
        if not (old := root.find(old_id)):
            cure = "A memory can replace only one in its own root; check the id and the scope."
            raise NotFoundError(f"There is no {root.scope} memory {old_id!r} to supersede.", cure)
        ids.append(old.memory.id)
        current = current_version(root, old)
        if current and (current is old or admission.fingerprint(current.memory) != admission.fingerprint(draft)):
            ids.append(current.memory.id)
    return tuple(dict.fromkeys(ids))


def _restated(root: Root, near: list[Neighbour], draft: Memory) -> Stored | None:
    restated = (each.stored for each in near if each.relation == "restates" and not draft.supersedes)
    return next((stored for stored in restated if root.find(stored.memory.id) == stored), None)


def _reinforce(root: Root, twin: Stored, draft: Memory, writer: Writer, now: datetime) -> None:
    kept = twin.memory
    echo = f"{root.place.id}/{kept.id}" in writer.echoes
    wording = "" if admission.fingerprint(kept) == admission.fingerprint(draft) else draft.text
    changes = admission.additions(kept, draft)
    if wording and not echo and not any(wording[:100] in line for line in kept.history):
        line = shorten(f"{now:%Y-%m-%d} restated: {' '.join(wording.split())}", limits.ITEM_CHARS)
        changes["history"] = (*kept.history, line)[-_HISTORY_KEPT:]
    if writer.wait_because or (not writer.is_person and root.protection(twin)):
        changes = {name: value for name, value in changes.items() if name == "supersedes"}
    if changes:
        root.edit(twin, changes)
    if not echo:
        root.journal.append([Entry(now, "reinforced", kept.id, writer.session, shorten(wording, limits.ITEM_CHARS))])
