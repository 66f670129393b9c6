"""From ranked memories to the text that is injected."""

import math
from collections.abc import Sequence
from functools import cache

from memd.core.digests import hex_digest
from memd.core.memory import Detail
from memd.core.usage import UsageEvent
from memd.recall.pure.packing import Pack, pack, reserved_first
from memd.recall.retrieval import Hit
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import conflicts_of, is_users_rule
from memd.text import frames
from memd.text.frames import Note
from memd.text.memory_text import is_constraint
from memd.text.relative_dates import is_unanchored
from memd.text.secrets import mask
from memd.text.tokens import cut

# What the frame and an entry's label take from a small budget.
_FRAME_TOKENS = 70


def key_of(hit: Hit) -> str:
    return f"{hit.root.location.id}/{hit.stored.memory.id}"


def digest_of(hit: Hit) -> str:
    """Changes with what the agent would read, and with nothing else in the file."""
    return hex_digest(frames.wording(hit.stored.memory, "full"), 6)


def digests(hits: Sequence[Hit]) -> dict[str, str]:
    return {key_of(hit): digest_of(hit) for hit in hits}


def note_of(hit: Hit, tokens: int, detail: Detail = "full", *labels: str, brief: bool = False) -> Note:
    """A `brief` one has no id unless it was cut, and names its scope only if that is global."""
    root, memory = hit.root, hit.stored.memory
    text = cut(whole := frames.wording(memory, detail), tokens)
    dated = memory.updated or memory.created
    # A file's own time may only be that of the checkout, so it is the last resort.
    if is_unanchored(memory.text) or (dated and memory.kind in ("fact", "decision") and not is_constraint(memory)):
        labels = (*labels, f"as of {hit.stored.changed.astimezone().date()}")
    doubts = [f"may conflict with {name}" for name in conflicts_of(root, memory.id)]
    if stale := root.journal.usage(memory.id).stale:
        doubts.append(f"may be out of date: {stale}")
    if brief and text == whole and not doubts:
        marks = ", ".join([*labels, *(["global"] if root.scope == "global" else [])])
        line = frames.inert(f"- {text} [{marks}]" if marks else f"- {text}")
    else:
        line = frames.entry(memory.id, [*labels, root.scope, *doubts], text)
    return Note(line, is_users_rule(root, hit.stored))


def fit(
    store: Store, hits: Sequence[Hit], heading: str, limit: int, budget: int, detail: Detail, room: int
) -> tuple[list[Hit], Pack]:
    settings = store.settings().recall
    # A token is at most four bytes.
    each = max(10, min(settings.memory_budget, min(budget, room // 4) - _FRAME_TOKENS))
    # Most are never worded, as the first few fill the places.
    note_at = cache(lambda at: note_of(hits[at], each, detail))

    def frame(chosen: list[int], omitted: int) -> str:
        return frames.notes_frame(heading, [*map(note_at, chosen)], omitted)

    shares = {"global": settings.reserve_global, "project": settings.reserve_project}
    order = reserved_first(lambda at: note_at(at).line, [hit.root.scope for hit in hits], shares, limit, budget)
    if settings.cap_project < 1:
        own = [at for at in order if hits[at].root.scope == "project"]
        places, tokens = math.ceil(settings.cap_project * limit), int(settings.cap_project * budget)
        within = pack(own, lambda chosen, _: "\n".join(note_at(at).line for at in chosen), places, tokens).chosen
        order = [at for at in order if at not in own or own.index(at) in within]
    packed = pack(order, frame, limit, budget, room)
    return [hits[order[position]] for position in packed.chosen], packed


def record_use(store: Store, hits: Sequence[Hit], how: str, session: str) -> None:
    now = store.clock.now()
    for root in {hit.root for hit in hits}:
        root.journal.note(
            [UsageEvent(now, how, hit.stored.memory.id, mask(session)) for hit in hits if hit.root is root]
        )


def record_prompt(store: Store, roots: Sequence[Root], session: str, tokens: int) -> None:
    """The prompt is counted in its first root, and makes today a day of use for all."""
    now = store.clock.now()
    store.faults.worked("recall")
    for root in roots:
        if root is roots[0]:
            root.journal.note([UsageEvent(now, "prompt", "", session, str(tokens))])
        elif now.date() not in root.journal.used_days:
            root.journal.note([UsageEvent(now, "day", "")])
