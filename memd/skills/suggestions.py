"""Suggesting skills: with no model, one at a time, and each once."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memd.api.skills import Offer, OfferParams, Suggestion
from memd.skills.pure import skill_file, skill_groups
from memd.skills.pure.skill_groups import Group
from memd.store.root import Root
from memd.store.selection import Selection
from memd.store.store import Store
from memd.store.views import state_of, view

_MOST_COMPARED = 200
# An offer whose turn never ended may not have been seen, and is made again after this.
_IN_FLIGHT = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class _Offered:
    name: str
    members: list[str]
    in_prompt: bool
    """And not on a host's card."""
    session: str
    at: datetime


@dataclass(slots=True)
class _Offers:
    offered: _Offered | None = None
    """The suggestion that is on its way to the user."""
    grouped: object = None
    """What the last search for one had to go on."""
    searching: threading.Lock = field(default_factory=threading.Lock)


def open_groups(store: Store, root: Root) -> list[Group]:
    """Those that are neither declined nor already on their way to being a skill."""
    book = root.skills.value
    used = {name for draft in book.drafts.values() for name in draft.members}
    found = root.index.page(Selection(among=_proven(store, root).difference(used, root.linked)), _MOST_COMPARED)
    memories = [stored.memory for stored in found if state_of(root, stored) == "active" and not stored.memory.skill]
    groups = skill_groups.groups(memories, taken={*book.drafts, *book.installed})
    return [group for group in groups if not skill_groups.is_covered(group, book.declined)]


def suggestion(root: Root, group: Group) -> Suggestion:
    return Suggestion(
        id=group.name,
        scope=root.scope,
        title=group.members[0].shown_title,
        when=skill_file.occasions(group.members),
        gain=f"Your agents get these {len(group.members)} notes as one procedure, which you can call by name.",
        members=[view(root, stored) for name in group.ids for stored in root.index.named(name)[:1]],
    )


def next_offer(store: Store, roots: Sequence[Root], session: str, *, in_prompt: bool = True) -> Suggestion | None:
    for root in roots if store.settings().skills.suggest else ():
        offers = root.scratch(_Offers)
        # What another conversation is searching for is that one's to offer.
        if not offers.searching.acquire(blocking=False):
            continue
        try:
            if group := _unoffered(store, root, offers):
                offers.offered = _Offered(group.name, group.ids, in_prompt, session, store.clock.now())
                return suggestion(root, group)
        finally:
            offers.searching.release()
    return None


def _unoffered(store: Store, root: Root, offers: _Offers) -> Group | None:
    now = store.clock.now()
    if offers.offered and now - offers.offered.at < _IN_FLIGHT:
        return None
    # Grouping is too slow for every prompt, and changes little until another memory is proven.
    if (seen := (_proven(store, root), now.date())) == offers.grouped or not seen[0]:
        return None
    offered = root.skills.value.offered
    for group in open_groups(store, root):
        if not skill_groups.is_covered(group, offered):
            return group
    offers.grouped = seen
    return None


def confirm_offer(roots: Sequence[Root], session: str, card: str | None = None) -> None:
    """The user has seen the suggestion on this card, or else the one in the turn's prompt."""
    for root in roots:
        offered = (offers := root.scratch(_Offers)).offered
        if offered and offered.session == session and (offered.name == card if card else offered.in_prompt):
            with root.skills.changing(durable=False) as book:
                book.offered.append(offered.members)
            offers.offered = None


def offer(store: Store, params: OfferParams) -> Offer:
    with store.roots.reading(params.cwd, None, short_wait=True) as roots:
        if params.shown:
            confirm_offer(roots, params.session, params.shown)
            return Offer(suggestion=None)
        for offers in (root.scratch(_Offers) for root in roots):
            # A card that was asked for and never shown is still due.
            if offers.offered and offers.offered.session == params.session:
                offers.offered = None
        return Offer(suggestion=next_offer(store, roots, params.session, in_prompt=False))


def _proven(store: Store, root: Root) -> frozenset[str]:
    needed = store.settings().skills.proven_after
    return frozenset(
        name for name in root.journal.used_in(needed) if skill_groups.is_proven(root.journal.usage(name), needed)
    )
