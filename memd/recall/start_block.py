"""The start block of a conversation, and the news that keeps it true without changing it."""

from collections.abc import Sequence
from dataclasses import replace

from memd.core import limits
from memd.core.conversation import Conversation
from memd.recall.context import RecallContext
from memd.recall.injection import digest_of, digests, key_of, note_of
from memd.recall.pure import start_text
from memd.recall.pure.packing import pack
from memd.recall.retrieval import Hit
from memd.store.root import Root
from memd.store.selection import Selection
from memd.store.store import Store
from memd.store.views import is_users_rule, state_of
from memd.text.frames import Note
from memd.text.tokens import count_tokens

# For each reason to be in the block, so that its time does not grow with the store.
_MOST_CANDIDATES = 100
_MOST_TITLES = 100
# For the frame, the headings, the count of the rest, and the line about the latest work.
_SPARE_BYTES = 700
_TITLES_FRAME_TOKENS = 25


def open_conversation(
    context: RecallContext,
    conversation: Conversation,
    tools: Sequence[str],
    latest_work: str = "",
    room: int = limits.INJECTION_BYTES,
) -> list[Hit]:
    """Write the conversation's start block, unless it has one. Returns the memories in it."""
    if conversation.block is not None:
        return _live(context, conversation.in_block)
    settings = context.store.settings()
    sentences = start_text.protocol(tools, propose_saves=settings.tools.propose_saves)
    protocol = pack(sentences, lambda chosen, _: " ".join(chosen), len(sentences), settings.start.protocol).text
    pinned = _pinned(context)
    given, titles = _choose(context, pinned, len(protocol.encode()) + limits.INJECTION_BYTES - room)
    conversation.block = start_text.start_frame(
        [part for part in (protocol, start_text.notes_part([note for _, note in given]), titles, latest_work) if part]
    )
    hits = [hit for hit, _ in given]
    conversation.in_block = digests(hits)
    conversation.at_start = digests([*pinned, *hits])
    conversation.heard = dict(conversation.at_start)
    return hits


def rules_with_room(store: Store, root: Root) -> set[str]:
    """The user's rules that the block holds. An agent that obeys one leaves no trace, so these never fade."""
    context = RecallContext(store, [root], str(root.location.project) if root.location.project else None)
    given, _ = _choose(context, _pinned(context), 4 * store.settings().start.protocol)
    return {
        hit.stored.memory.id
        for hit, _ in given
        if is_users_rule(root, hit.stored) and hit.stored.memory.priority != "P2"
    }


def news(context: RecallContext, conversation: Conversation, room: int) -> tuple[list[Hit], str]:
    """What has been pinned since the block was written, and what in it has changed or gone."""
    settings = context.store.settings()
    if not settings.start.pinned and not conversation.heard:
        return [], ""
    pinned = _pinned(context) if settings.start.pinned else []
    missed = _preferences(context) if conversation.block is None and conversation.host and settings.start.pinned else []
    current = {key_of(hit): hit for hit in (*pinned, *missed, *_live(context, conversation.heard))}
    changed = [hit for key, hit in current.items() if conversation.heard.get(key) != digest_of(hit)]
    # A root that is out of sight, as after a change of folder, or still being read, has withdrawn nothing.
    complete = {root.location.id: root for root in context.roots if not root.indexer.progress}
    gone = [key for key in conversation.heard if key not in current and key.partition("/")[0] in complete]

    each = min(settings.recall.memory_budget, max(20, min(settings.start.pinned, room // 4) // 2))
    notes = [note_of(hit, each, "full", "changed" if key_of(hit) in conversation.heard else "new") for hit in changed]
    notes += [start_text.withdrawal(_title(complete[key.partition("/")[0]], key.partition("/")[2])) for key in gone]
    packed = pack(notes, start_text.news_frame, len(notes), max(settings.start.pinned, each + 100), room)
    shown = [changed[position] for position in packed.chosen if position < len(changed)]
    for position in packed.chosen[len(shown) :]:
        del conversation.heard[gone[position - len(changed)]]
    conversation.heard |= digests(shown)
    conversation.shown |= digests(shown)
    return shown, packed.text


def _choose(context: RecallContext, pinned: Sequence[Hit], bytes_used: int) -> tuple[list[tuple[Hit, Note]], str]:
    """The memories that are given whole, and the part that names the rest."""
    settings, room = context.store.settings(), limits.INJECTION_BYTES - _SPARE_BYTES - bytes_used
    given: dict[str, tuple[Hit, Note]] = {}
    first = [*pinned, *_preferences(context)] if settings.start.pinned else []
    others = _others(context) if settings.start.index else []
    for hits, tokens in ((first, settings.start.pinned), ([*first, *others], settings.start.index)):
        for hit in hits:
            if tokens <= _TITLES_FRAME_TOKENS or key_of(hit) in given:
                continue
            note = note_of(hit, min(settings.recall.memory_budget, max(20, tokens)), brief=True)
            size, cost = len(note.line.encode()) + 1, count_tokens(note.line)
            if cost <= tokens and size <= room and not context.overriding(hit):
                given[key_of(hit)] = (hit, note)
                tokens, room = tokens - cost, room - size
    if not settings.start.index:
        return list(given.values()), ""
    rest = sum(root.index.count(_active(context, root)) for root in context.roots) - len(given)
    titles = (
        [hit.stored.memory.shown_title for hit in others if key_of(hit) not in given and not context.overriding(hit)]
        if rest <= _MOST_TITLES
        else []
    )
    packed = pack(
        titles, lambda chosen, _: start_text.titles_part(chosen, rest - len(chosen)), len(titles), tokens, room
    )
    return list(given.values()), packed.text or start_text.titles_part([], rest if len(others) > len(given) else 0)


def _pinned(context: RecallContext) -> list[Hit]:
    selections = [
        (root, each)
        for root in context.roots
        for each in (Selection(priority="P0"), Selection(among=root.journal.pinned()))
    ]
    return _listed(context, selections)


def _preferences(context: RecallContext) -> list[Hit]:
    return _listed(context, [(root, Selection(kind="preference")) for root in context.roots if root.scope == "global"])


def _active(context: RecallContext, root: Root) -> Selection:
    """But for the linked rules that the host has, or that come at another time."""
    active = root.selecting("active")
    others = (name for name, rule in root.linked.items() if rule.applies != "always" or name in context.loaded)
    return replace(active, without=active.without.union(others))


def _others(context: RecallContext) -> list[Hit]:
    selections = []
    for root in context.roots:
        active = _active(context, root)
        selections.append((root, active))
        if root.index.totals()[0] > _MOST_CANDIDATES:
            narrower = (
                replace(active, kind="constraint"),
                replace(active, kind="preference"),
                replace(active, uncued=True),
            )
            selections += [(root, each) for each in (*narrower, replace(active, among=root.journal.valued()))]

    def rank(hit: Hit) -> tuple[float, ...]:
        usage = hit.root.journal.usage(hit.stored.memory.id)
        return start_text.rank(hit.stored.memory, usage, has_cues=bool(hit.stored.memory.cues or usage.cues))

    hits = _listed(context, selections)
    return sorted((hit for hit in hits if hit.stored.memory.priority != "P0"), key=rank, reverse=True)


def _listed(context: RecallContext, selections: Sequence[tuple[Root, Selection]]) -> list[Hit]:
    """The surest first, then the newest, so that a full block does not shut out what was just saved."""
    hits = {
        (root.scope, stored.memory.id): Hit(root, stored)
        for root, selection in selections
        if selection.among != frozenset()
        for stored in root.index.page(selection, _MOST_CANDIDATES)
        if root.is_trusted(stored) and state_of(root, stored) == "active" and context.suits(stored.memory)
    }
    return sorted(
        hits.values(), key=lambda hit: (hit.stored.memory.stated_confidence, hit.stored.changed), reverse=True
    )


def _live(context: RecallContext, keyed: dict[str, str]) -> list[Hit]:
    """Those of these keys that still hold, in the same order."""
    found = {}
    for root in context.roots:
        ids = frozenset(name for key in keyed if (name := key.removeprefix(f"{root.location.id}/")) != key)
        for stored in root.index.page(Selection(among=ids), len(ids)) if ids else ():
            if context.holds_here(stored.memory):
                found[key_of(Hit(root, stored))] = Hit(root, stored)
    return [found[key] for key in keyed if key in found]


def _title(root: Root, memory_id: str) -> str:
    held = next(iter(root.index.named(memory_id)), None) or ((copy := root.vanished.get(memory_id)) and copy.stored)
    return held.memory.shown_title if held else memory_id
