"""Cues that are kept in a person's state: from a model, or from the request for which a memory proved useful."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memd.core.usage import UsageEvent
from memd.recall.retrieval import Hit
from memd.store.capture_switch import capturing_root
from memd.store.root import Root
from memd.store.store import Store
from memd.text.prompts import keepable
from memd.text.secrets import mask

_LONGEST_CUE = 200
_REQUESTS_KEPT = 256
_REQUEST_LIFE = timedelta(hours=2)


@dataclass(frozen=True, slots=True)
class _Request:
    wording: str
    session: str | None
    searched: bool
    at: datetime


@dataclass(slots=True)
class _Requests:
    latest: dict[str, _Request] = field(default_factory=dict)
    """By the memory that each found."""


def add_cues(store: Store, root: Root, cues: dict[str, tuple[str, ...]]) -> None:
    """An empty list is recorded too, so that a model is not asked again."""
    with root.lock:
        present = {name: given for name, given in cues.items() if root.index.named(name)}
        now = store.clock.now()
        root.journal.append(
            [UsageEvent(now, "cues", name, note=mask("\n".join(given))) for name, given in present.items()]
        )
        root.indexer.refresh(stored.file for name in present for stored in root.index.named(name))


def note_request(
    store: Store, hits: Sequence[Hit], wording: str, session: str | None, cwd: str | None, *, searched: bool
) -> None:
    """A long prompt would make a cue that matches anything."""
    if not hits or len(wording) > _LONGEST_CUE:
        return
    if capturing_root(store, cwd):
        request = _Request(wording, session, searched, store.clock.now())
        for hit in hits:
            requests = hit.root.scratch(_Requests).latest
            requests[hit.stored.memory.id] = request
            for oldest in list(requests)[:-_REQUESTS_KEPT]:
                requests.pop(oldest, None)


def keep_request(store: Store, root: Root, memory_id: str, session: str | None, *, only_searched: bool) -> None:
    request = root.scratch(_Requests).latest.get(memory_id)
    if not request or store.clock.now() - request.at > _REQUEST_LIFE or (only_searched and not request.searched):
        return
    if not session or request.session in (None, session):
        root.scratch(_Requests).latest.pop(memory_id, None)
        if cue := " ".join(keepable(request.wording, _LONGEST_CUE).split()):
            add_cues(store, root, {memory_id: (cue,)})
