"""Cues that are kept in a person's state: from a model, or from the request for which a memory proved useful."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memd.core.memory import Memory
from memd.core.usage import UsageEvent
from memd.recall.retrieval import Hit
from memd.store.capture_switch import capturing_root
from memd.store.root import Root
from memd.store.store import Store
from memd.text.prompts import is_acknowledgement, keepable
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


def add_cues(store: Store, root: Root, memory_id: str, given: Memory) -> None:
    """Those of `given`, and its triggers if the memory has none. No cues are recorded too, so that none asks again."""
    with root.lock:
        if copies := root.index.named(memory_id):
            lists = {"cues": given.cues}
            if not copies[0].memory.paths and not copies[0].memory.commands:
                lists |= {key: items for key in ("paths", "commands") if (items := getattr(given, key))}
            now = store.clock.now()
            root.journal.append([UsageEvent(now, key, memory_id, note=mask("\n".join(lists[key]))) for key in lists])
            root.indexer.refresh(stored.file for stored in copies)


def cue_from(request: str) -> tuple[str, ...]:
    """A long prompt would make a cue that matches anything."""
    cue = " ".join(keepable(request, _LONGEST_CUE).split())
    return (cue,) if len(request) <= _LONGEST_CUE and not is_acknowledgement(cue) else ()


def note_request(
    store: Store, hits: Sequence[Hit], wording: str, session: str | None, cwd: str | None, *, searched: bool
) -> None:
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
        if cues := cue_from(request.wording):
            add_cues(store, root, memory_id, Memory("", "", cues=cues))
