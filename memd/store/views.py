"""Stored memories as the API shows them."""

from dataclasses import asdict
from datetime import datetime

from memd.api.fields import GuardView, MemoryView
from memd.core.guard import Guard
from memd.core.memory import Detail, Priority, State
from memd.core.stored import Pending, Stored
from memd.store.pure import lifecycle
from memd.store.pure.usage import confidence
from memd.store.root import Root


def state_of(root: Root, stored: Stored) -> State:
    if stored.retired:
        return "archived" if stored.archived else "superseded"
    usage = root.journal.usage(stored.memory.id)
    if lifecycle.is_pinned_or_handwritten(stored.memory) or stored.memory.id in root.guards.in_force():
        return "active"
    return "archived" if usage.hidden else "dormant" if usage.dormant_since else "active"


def priority_of(root: Root, stored: Stored) -> Priority:
    memory = stored.memory
    if memory.priority == "P2":
        return lifecycle.earned_priority(memory, root.journal.usage(memory.id), root.settings().forgetting)
    return "P1" if memory.priority == "P0" and not root.is_trusted(stored) else memory.priority


def is_users_rule(root: Root, stored: Stored) -> bool:
    """The user stated it, or has vouched for the repository that does."""
    memory = stored.memory
    is_stated = memory.source == "user" or (memory.source == "learned" and memory.kind != "lesson")
    is_from_rule_file = memory.origin.startswith("rules ")
    return root.is_trusted(stored) and (
        is_stated or is_from_rule_file or memory.id in root.guards.in_force() or root.journal.usage(memory.id).stated
    )


def renewed_at(root: Root, stored: Stored) -> datetime:
    return root.journal.usage(stored.memory.id).last_used or stored.changed


def time_to_live(root: Root, stored: Stored) -> lifecycle.TimeToLive:
    usage, rules = root.journal.usage(stored.memory.id), root.settings().forgetting
    return lifecycle.time_to_live(stored.memory, usage, renewed_at(root, stored), root.journal.used_days, rules)


def confidence_of(root: Root, stored: Stored) -> float:
    usage = root.journal.usage(stored.memory.id)
    earned = confidence(stored.memory, usage)
    # Only what was saved here decays: telling whether another came through git would cost each recall a process.
    if not usage.own or root.protection(stored) or not (rules := root.settings().forgetting).enabled:
        return earned
    return earned * lifecycle.decay(lifecycle.days_since(renewed_at(root, stored), root.journal.used_days), rules)


def conflicts_of(root: Root, memory_id: str) -> list[str]:
    return list(filter(root.is_live, root.queue.conflicts(memory_id)))


def guard_view(guard: Guard | None) -> GuardView | None:
    return GuardView(**asdict(guard)) if guard and not guard.problem else None


def view(root: Root, stored: Stored, detail: Detail = "full", score: float | None = None) -> MemoryView:
    memory = stored.memory
    usage = root.journal.usage(memory.id)
    accepted = root.guards.in_force().get(memory.id)
    summary, rule = memory.shown_summary, root.linked.get(memory.id)
    return MemoryView(
        id=memory.id,
        title=memory.shown_title,
        text={"title": "", "summary": summary, "full": memory.text}[detail],
        scope=root.scope,
        shared=rule.tracked if rule else root.is_shared(stored),
        state=state_of(root, stored),
        path=str(root.path_of(stored)),
        line=rule.places[0].line if rule else None,
        score=None if score is None else round(score, 4),
        summary=summary,
        kind=memory.kind,
        priority=priority_of(root, stored),
        source=memory.source,
        confidence=round(confidence_of(root, stored), 3),
        tags=list(memory.tags),
        cues=list(memory.cues),
        paths=rule.globs if rule else list(memory.paths),
        commands=list(memory.commands),
        created=memory.created,
        updated=stored.changed,
        expires=memory.expires,
        evidence=list(memory.evidence),
        origin=memory.origin,
        history=list(memory.history),
        supersedes=list(memory.supersedes),
        superseded_by=stored.superseded_by,
        conflicts=conflicts_of(root, memory.id),
        personal_cues=list(usage.cues or ()),
        stale=usage.stale or None,
        last_used=usage.last_used if usage.uses else None,
        branch=memory.branch,
        skill=memory.skill,
        guard=guard_view(accepted.terms.guard if accepted else memory.guard),
        enforced=accepted is not None,
        revision=stored.revision,
        uses=usage.uses,
        reinforced=usage.reinforced,
        repeated=usage.repeated,
        ignored=usage.ignored,
        pinned=usage.pinned,
    )


def pending_view(root: Root, item: Pending, detail: Detail = "full") -> MemoryView:
    stored = Stored(item.memory, "", "", False, item.queued)
    location = {"path": str(root.state.path), "shared": item.shared and root.folder.in_repository}
    return view(root, stored, detail).model_copy(update={"state": "pending", **location})
