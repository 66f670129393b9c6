"""The start block of a conversation, and the news that keeps it true without changing it."""

from collections.abc import Sequence

from memd.core import limits
from memd.core.conversation import Conversation
from memd.recall.injection import RecallContext, digest_of, digests, entry_of, fit, key_of, record_use
from memd.recall.pure import start_text
from memd.recall.pure.packing import pack
from memd.recall.retrieval import Hit
from memd.store.selection import Selection
from memd.store.views import state_of
from memd.text.tokens import count_tokens

_MOST_PINNED = 200
_MOST_TITLES = 100


def open_conversation(context: RecallContext, conversation: Conversation, tools: Sequence[str]) -> list[Hit]:
    """Write the conversation's start block, unless it has one. Returns the memories in it."""
    if conversation.block is not None:
        standing = _pinned(context) + _preferences(context)
        return [hit for hit in standing if key_of(hit) in conversation.in_block]
    store, settings = context.store, context.store.settings()
    sentences = start_text.protocol(tools, propose_saves=settings.tools.propose_saves)
    parts = [pack(sentences, lambda chosen, _: " ".join(chosen), len(sentences), settings.start.protocol).text]

    def room() -> int:
        return limits.INJECTION_BYTES - len(start_text.start_frame([*parts, ""]).encode())

    pinned = _pinned(context)
    standing = pinned + _preferences(context)
    shown, packed = fit(store, standing, start_text.standing_notes, len(standing), settings.start.pinned, room=room())
    parts.append(packed.text)
    parts.append(_index(context, shown, min(settings.start.index, room() // 4)))
    conversation.block = start_text.start_frame([part for part in parts if part])
    conversation.in_block = digests(shown)
    conversation.pinned_at_start = digests(pinned)
    conversation.pinned = digests(pinned)
    record_use(store, shown, "shown", conversation.session)
    return shown


def news(context: RecallContext, conversation: Conversation, room: int) -> tuple[list[Hit], str]:
    """What the agent has yet to hear about the standing notes: all of them, if it missed the start block."""
    store, settings = context.store, context.store.settings()
    if not settings.start.pinned:
        return [], ""
    pinned = _pinned(context)
    changed = [hit for hit in pinned if conversation.pinned.get(key_of(hit)) != digest_of(hit)]
    current = {key_of(hit) for hit in pinned}
    # A root that is out of sight, as after a change of folder, or still being read, has withdrawn nothing.
    complete = {root.location.id for root in context.roots if not root.indexer.progress}
    gone = [key for key in conversation.pinned if key not in current and key.partition("/")[0] in complete]
    missed = _preferences(context) if conversation.block is None and conversation.host else []
    changed += [hit for hit in missed if key_of(hit) not in conversation.shown]

    each = min(settings.recall.memory_budget, max(20, min(settings.start.pinned, room // 4) // 2))
    entries = [
        entry_of(hit, each, "full", "changed" if key_of(hit) in conversation.pinned else "new") for hit in changed
    ]
    entries += [start_text.withdrawal(key.partition("/")[2]) for key in gone]
    packed = pack(entries, start_text.news_frame, len(entries), max(settings.start.pinned, each + 80), room)
    shown = [changed[position] for position in packed.chosen if position < len(changed)]
    for position in packed.chosen[len(shown) :]:
        del conversation.pinned[gone[position - len(changed)]]
    conversation.pinned |= digests([hit for hit in shown if key_of(hit) in current])
    conversation.shown |= digests(shown)
    record_use(store, shown, "shown", conversation.session)
    return shown, packed.text


def _pinned(context: RecallContext) -> list[Hit]:
    hits = _listed(context, [root.scope for root in context.roots], Selection(priority="P0"))
    for root in context.roots:
        hits += _listed(context, [root.scope], Selection(among=ids)) if (ids := root.journal.pinned()) else []
    return list({key_of(hit): hit for hit in hits if hit.root.is_trusted(hit.stored)}.values())


def _preferences(context: RecallContext) -> list[Hit]:
    hits = _listed(context, ["global"], Selection(kind="preference"))
    return [hit for hit in hits if hit.stored.memory.priority != "P0"]


def _listed(context: RecallContext, scopes: Sequence[str], selection: Selection | None) -> list[Hit]:
    """The surest first, then the newest, so that a full block does not shut out what was just saved."""
    hits = [
        Hit(root, stored)
        for root in context.roots
        if root.scope in scopes
        for stored in root.index.page(selection or root.selecting("active"), _MOST_PINNED)
        if context.suits(stored.memory) and state_of(root, stored) == "active"
    ]
    return sorted(hits, key=lambda hit: (hit.stored.memory.stated_confidence, hit.stored.changed), reverse=True)


def _index(context: RecallContext, in_block: Sequence[Hit], budget: int) -> str:
    counts: dict[str, int] = {
        root.scope: root.index.count(root.selecting("active")) - sum(hit.root is root for hit in in_block)
        for root in context.roots
    }
    if not any(counts.values()):
        return ""
    forms = [start_text.count_index(counts)]
    if sum(counts.values()) <= _MOST_TITLES:
        taken = {key_of(hit) for hit in in_block}
        others = [hit for hit in _listed(context, list(counts), None) if key_of(hit) not in taken]
        forms.insert(0, start_text.title_index([hit.stored.memory.shown_title for hit in others]) if others else "")
    return next((form for form in forms if count_tokens(form) <= budget), "")
