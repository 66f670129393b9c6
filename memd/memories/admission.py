"""The one path by which a memory enters a root, whoever wrote it."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, fields, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from memd.api.fields import MemoryKeys
from memd.api.memories import WriteParams, Written
from memd.core import limits
from memd.core.errors import InvalidError, NotFoundError, RefusedError
from memd.core.guard import Guard
from memd.core.memory import Memory
from memd.core.sentences import shorten
from memd.core.spaces import with_lf
from memd.core.stored import Pending, Stored
from memd.core.usage import UsageEvent
from memd.guards import consent
from memd.memories import judging, neighbours, parts, waiting
from memd.memories.neighbours import Neighbour
from memd.memories.pure import appraisal
from memd.recall.personal_cues import add_cues
from memd.recall.retrieval import current_version
from memd.store import git
from memd.store.pure import memory_file
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import guard_view, view
from memd.text import memory_text
from memd.text.guard_patterns import checked
from memd.text.private_text import without_private
from memd.text.prompts import own_words
from memd.text.relative_dates import anchored

WriteOutcome = Literal["created", "reinforced", "superseded", "queued"]

_NEIGHBOURS_NAMED = 3
_HISTORY_KEPT = 20


@dataclass(frozen=True, slots=True)
class Writer:
    """On what terms a draft is offered."""

    wait_because: str | None = None
    is_person: bool = False
    """A person wrote or approved it, and so consents to its changing a protected memory."""
    asked_for: bool = False
    """The user asked to have it remembered, so it waits for as long as it must."""
    shared: bool = False
    """It goes into the repository. Only a person's own choice, or their setting, says so."""
    sets_guards: bool = False
    """Its guard acts at once, and those of the memories that it replaces end."""
    is_judged: bool = False
    """A model has compared it with what the root holds."""
    session: str = ""
    echoes: Set[str] = frozenset()
    """The keys of the memories that the writer was shown. Saying one back is no fresh statement."""


def write(store: Store, params: WriteParams, agent: Writer | None = None) -> Written:
    given = {name: value for name, value in given_keys(params).items() if value is not None}
    values, masked = screened(store, {"text": own_words(params.text, notices=False), "source": "agent"} | given)
    draft = Memory(id="", supersedes=(params.supersedes,) if params.supersedes else (), **values)
    draft = replace(draft, priority=params.priority or appraisal.priority(draft))
    if params.confidence is None:
        draft = replace(draft, confidence=appraisal.confidence(draft))
    location = store.roots.locate(params.cwd, params.scope or ("project" if params.cwd else "global"))
    if params.cwd and location.project and params.branch is None and appraisal.names_this_branch(draft.text):
        draft = replace(draft, branch=git.branch(Path(params.cwd)))
    with store.roots.borrow(location) as root:
        wait = _reason_to_wait(store, root, draft, by_agent=agent is not None)
        if agent and wait and neighbours.was_rejected(root, draft):
            raise RefusedError("The user has turned this memory down before.", "They can save it with `memd remember`.")
        writer = agent or Writer(is_person=draft.source == "user", shared=params.shared, sets_guards=True)
        # What an agent quotes is from the conversation, and stays out of the repository.
        quotes = draft.evidence if agent and agent.shared and root.folder.in_repository else ()
        written = admit(
            store, root, replace(draft, evidence=()) if quotes else draft, replace(writer, wait_because=wait)
        )
        root.journal.append([UsageEvent(store.clock.now(), "quoted", written.id, note=quote) for quote in quotes])
    return written.model_copy(update={"masked": masked})


def given_keys(params: MemoryKeys) -> dict[str, Any]:
    """The front-matter keys that the caller set, as a Memory holds them."""
    given = {name: getattr(params, name) for name in MemoryKeys.model_fields if name in params.model_fields_set}
    given |= {"guard": checked(params.guard.as_guard())} if params.guard else {}
    return {
        name: tuple(dict.fromkeys(filter(None, value))) if isinstance(value, list) else value
        for name, value in given.items()
    }


def screened(store: Store, values: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The values without private text and secrets, and the kinds of those. Raises if they must not be saved."""
    public = {name: _public(value) for name, value in values.items()}
    kinds = memory_text.secret_kinds(public)
    if kinds and store.settings().privacy.on_secret == "refuse":
        raise RefusedError(f"The memory holds a secret ({', '.join(kinds)}).", "Say where it is kept instead.")
    clean = {name: memory_text.masked_value(value) for name, value in public.items()}
    kinds += ["private"] if public != values else []
    if "text" in clean:
        clean["text"] = with_lf(clean["text"] or "").strip()
        if "\0" in clean["text"]:
            raise InvalidError("The text holds a NUL character, so it is binary or UTF-16.", "Give plain UTF-8 text.")
        if not memory_text.has_content(clean["text"]):
            but = " but a secret." if kinds else " that could be recalled."
            raise InvalidError(f"The memory says nothing{but}", "State a rule or a fact in a sentence.")
    return clean, kinds


def _public(value: object) -> object:
    if isinstance(value, tuple):
        return tuple(filter(None, map(without_private, value)))
    return without_private(value) if isinstance(value, str) else value


def screened_memory(store: Store, draft: Memory) -> Memory:
    values = {
        field.name: getattr(draft, field.name) for field in fields(draft) if field.name not in ("id", "supersedes")
    }
    return replace(draft, **screened(store, values)[0])


def admit(store: Store, root: Root, draft: Memory, writer: Writer) -> Written:
    """Save a screened draft, merge it or queue it. A draft with no id is given one."""
    now = store.clock.now().replace(microsecond=0)
    with root.lock:
        shared = writer.shared and root.folder.in_repository
        root.parts.locate(root.parts.prefix(shared=shared))[0].check()
        draft = replace(draft, created=draft.created or now, supersedes=_replaced(root, draft))
        if draft.created and draft.source != "imported":
            draft = replace(draft, text=anchored(draft.text, draft.created.astimezone().date()))
        if not draft.id:
            draft = replace(draft, id=memory_text.readable_id(draft.shown_title, memory_text.random_suffix()))
        near = neighbours.nearest(root, draft)
        duplicate = neighbours.exact_duplicate(root, draft) or _restated(root, near, draft)
        if duplicate and draft.guard and not _can_take_guard(root, duplicate, draft, writer):
            duplicate = None
        if duplicate and duplicate.is_linked and draft.priority == "P0":
            duplicate = None  # A rule file has no place for it.
        if duplicate and draft.supersedes and (duplicate.is_linked or (root.is_shared(duplicate) and not shared)):
            duplicate = None  # Noting the replacement in the twin would change the team's file.
        near = [each for each in near if not duplicate or each.stored.memory.id != duplicate.memory.id]
        similar = [view(root, each.stored, score=each.similarity) for each in near[:_NEIGHBOURS_NAMED]]

        def answer(memory_id: str, path: Path, outcome: WriteOutcome) -> Written:
            where: dict[str, Any] = {"path": str(path), "scope": root.scope, "shared": shared}
            return Written(id=memory_id, outcome=outcome, similar=similar, masked=[], **where)

        if writer.wait_because and (draft.supersedes or not duplicate or _pins(draft, duplicate)):
            memory_file.render(draft)  # Raises now what approving would.
            pending = Pending(draft, writer.wait_because, now, shared=shared, expires=not writer.asked_for)
            item = waiting.enqueue(store, root, pending, writer.session)
            return answer(item.id, root.state.path, "queued")
        private = parts.private_among(root, draft.supersedes) if shared else []
        named = replace(draft, supersedes=tuple(old for old in draft.supersedes if old not in private))
        if duplicate:
            duplicate = _reinforce(store, root, duplicate, named, writer, now)
            memory_id, path, shared = duplicate.memory.id, root.path_of(duplicate), root.is_shared(duplicate)
        else:
            if shared:
                parts.make_own(store, root)
            # First, as an entry with no file is harmless, and a file with no entry looks like someone else's.
            root.journal.note([UsageEvent(now, "created", draft.id, writer.session, draft.source)], durable=True)
            memory_id, path = draft.id, root.add(named, shared=shared)
            for each in near:
                if (
                    each.relation != "distinct"
                    and not writer.is_judged
                    and each.stored.memory.id not in draft.supersedes
                ):
                    waiting.ask_which(root, draft, each.stored.memory, each.relation, now)
            if near and not writer.is_judged:
                judging.request(store, root, [draft.id])
        for old in private:
            root.archive(old)
        offered = _settle_guards(store, root, memory_id, draft, writer, is_new=not duplicate)
        root.journal.note([UsageEvent(now, "superseded", old, note=memory_id) for old in draft.supersedes])
        done = answer(memory_id, path, "superseded" if draft.supersedes else "reinforced" if duplicate else "created")
        return done.model_copy(update={"offered": guard_view(offered)})


def admit_as_it_is(store: Store, root: Root, file: str, data: bytes, *, shared: bool) -> None:
    """For an import's screened records. An import only proposes merges, and does that afterwards for all of them."""
    if shared:
        parts.make_own(store, root)
    root.add_file(file, data, shared=shared)


def set_guard(root: Root, stored: Stored, guard: Guard, *, in_file: bool = True) -> None:
    """As a person's own doing. A rule file has no place for one, so there it is theirs alone."""
    memory = stored.memory
    if in_file and not stored.is_linked and memory.guard != guard:
        root.edit(stored, {"guard": guard})
        memory = replace(memory, guard=guard)
    root.guards.accept(memory, guard)


def _can_take_guard(root: Root, duplicate: Stored, draft: Memory, writer: Writer) -> bool:
    """Putting another guard in the place of one would lift that unnoticed."""
    kept, accepted = duplicate.memory, root.guards.in_force().get(duplicate.memory.id)
    held = {kept.guard, accepted.terms.guard if accepted else None} - {None}
    is_same = held <= {draft.guard} and (kept.branch, kept.expires) == (draft.branch, draft.expires)
    return is_same and (writer.sets_guards or accepted is not None)


def _settle_guards(
    store: Store, root: Root, memory_id: str, draft: Memory, writer: Writer, *, is_new: bool
) -> Guard | None:
    """Returns the one that was offered, if any."""
    for old in draft.supersedes if writer.sets_guards else ():
        root.guards.set_retired(old, retired=True)
    may_guard = draft.guard or draft.source == "user" or (is_new and draft.source == "learned")
    if may_guard and (stored := root.find(memory_id)):
        if draft.guard and writer.sets_guards:
            set_guard(root, stored, draft.guard, in_file=writer.shared or not root.is_shared(stored))
        elif not draft.guard and draft.kind != "lesson":
            return consent.offer(store, root, stored)
    return None


def _pins(draft: Memory, duplicate: Stored) -> bool:
    return draft.priority == "P0" and duplicate.memory.priority != "P0"


def _reason_to_wait(store: Store, root: Root, draft: Memory, *, by_agent: bool) -> str | None:
    if by_agent and draft.priority == "P0":
        return "An agent asked for P0, which is in every conversation."
    if by_agent and draft.guard:
        return "An agent proposed a guard, which would stop tool calls."
    replaced = filter(None, map(root.find, _replaced(root, draft))) if by_agent else ()
    if any(root.protection(old) for old in replaced):
        return "An agent asked to replace a protected memory."
    if store.settings().learn.mode == "review" and draft.source != "user":
        return "Review mode is on."
    return None


def _replaced(root: Root, draft: Memory) -> tuple[str, ...]:
    """Replacing what was replaced already also retires its successor, or two rival rules would stand."""
    ids = []
    for old_id in draft.supersedes:
        if not (old := root.find(old_id)):
            cure = "A memory can replace only one in its own root; check the id and the scope."
            raise NotFoundError(f"There is no {root.scope} memory {old_id!r} to supersede.", cure)
        root.require_own(old)
        ids.append(old.memory.id)
        current = current_version(root, old)
        if current and (current is old or memory_text.fingerprint(current.memory) != memory_text.fingerprint(draft)):
            ids.append(current.memory.id)
    return tuple(dict.fromkeys(ids))


def _restated(root: Root, near: list[Neighbour], draft: Memory) -> Stored | None:
    restated = (each.stored for each in near if each.relation == "restates" and not draft.supersedes)
    return next((stored for stored in restated if root.find(stored.memory.id) == stored), None)


def _reinforce(store: Store, root: Root, duplicate: Stored, draft: Memory, writer: Writer, now: datetime) -> Stored:
    is_private = root.folder.in_repository and not root.is_shared(duplicate) and not duplicate.is_linked
    if writer.shared and is_private and not writer.wait_because:
        parts.make_shared(store, root, duplicate)
        duplicate = root.find(duplicate.memory.id) or duplicate
    kept = duplicate.memory
    echo = f"{root.location.id}/{kept.id}" in writer.echoes
    wording = "" if memory_text.fingerprint(kept) == memory_text.fingerprint(draft) else draft.text
    changes = memory_text.additions(kept, draft)
    if wording and not echo and not any(wording[:100] in line for line in kept.history):
        line = shorten(f"{now:%Y-%m-%d} restated: {' '.join(wording.split())}", limits.ITEM_CHARS)
        changes["history"] = (*kept.history, line)[-_HISTORY_KEPT:]
    if duplicate.is_linked or (root.is_shared(duplicate) and not writer.shared):
        # What a conversation adds to the team's memory stays with this person.
        changes = {}
        if draft.cues and not writer.wait_because:
            add_cues(store, root, kept.id, draft)
    elif writer.wait_because or (not writer.is_person and root.protection(duplicate)):
        changes = {name: value for name, value in changes.items() if name == "supersedes"}
    if changes:
        root.edit(duplicate, changes)
    if not echo:
        root.journal.note([UsageEvent(now, "reinforced", kept.id, writer.session, shorten(wording, limits.ITEM_CHARS))])
    return duplicate
