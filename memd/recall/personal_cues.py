"""Cues that are kept in a person's state: from a model, or from the request for which a memory proved useful."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from memd.api.memories import Mend
from memd.core.errors import NotFoundError
from memd.core.memory import Memory
from memd.core.usage import UsageEvent
from memd.recall.retrieval import Hit
from memd.store.capture_switch import capturing_root
from memd.store.root import Root
from memd.store.store import Store
from memd.text.prompts import is_acknowledgement, keepable
from memd.text.secrets import mask
from memd.text.shell import LOOKING, simple_commands
from memd.text.triggers import triggers_of

_LONGEST_CUE = 200
_SUBCOMMAND = re.compile(r"[a-z][a-z:-]*")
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


def add_cues(store: Store, root: Root, memory_id: str, given: Memory, *, by_user: bool = False) -> None:
    """Those of `given`, and its triggers if the memory has none. No cues are recorded too, so that none asks again.

    What the user chose is added in any case.
    """
    with root.lock:
        if copies := root.index.named(memory_id):
            lists = {"cues": given.cues}
            if by_user:
                lists = _only_adding(root.journal.with_cues(copies[0].memory), given)
            elif not copies[0].memory.paths and not copies[0].memory.commands:
                lists |= {key: items for key in ("paths", "commands") if (items := getattr(given, key))}
            now = store.clock.now()
            root.journal.append([UsageEvent(now, key, memory_id, note=mask("\n".join(lists[key]))) for key in lists])
            root.indexer.refresh(stored.file for stored in copies)


def remove_cues(store: Store, root: Root, memory_id: str, unwanted: Sequence[Mend]) -> None:
    with root.lock:
        usage, now = root.journal.usage(memory_id), store.clock.now()
        for each in unwanted:
            if each.text not in (own := getattr(usage, each.key) or ()):
                cure = f"They are: {'; '.join(own)}." if own else "Those in its file are changed with `memd edit`."
                raise NotFoundError(f"{each.text!r} is not among your own {each.key} for {memory_id!r}.", cure)
        root.journal.append([UsageEvent(now, "unmended", memory_id, note=f"{m.key}: {m.text}") for m in unwanted])
        root.indexer.refresh(stored.file for stored in root.index.named(memory_id))


def _only_adding(memory: Memory, given: Memory) -> dict[str, tuple[str, ...]]:
    """A first cue or trigger ends the triggers that the text implied, so those are added with it."""
    after = replace(
        memory,
        cues=memory.cues + given.cues,
        paths=memory.paths + given.paths,
        commands=memory.commands + given.commands,
    )
    lists = {"cues": given.cues, "paths": given.paths, "commands": given.commands}
    if (implied := triggers_of(memory)) != triggers_of(after) and not memory.paths and not memory.commands:
        lists |= {key: (*items, *lists[key]) for key, items in implied.items()}
    return {key: items for key, items in lists.items() if items}


def mend_for(kind: str, text: str) -> Mend | None:
    """What would bring a memory up for this prompt or tool call, and for its like."""
    if kind == "prompt":
        return next((Mend(key="cues", text=cue) for cue in cue_from(text) if cue), None)
    if kind != "shell":
        return Mend(key="paths", text=text) if text and kind in ("read", "edit") else None
    commands = simple_commands(text)
    for program, *rest in [each for each in commands if each[0] not in LOOKING] or commands:
        # Further arguments differ from one call to the next.
        return Mend(key="commands", text=shlex.join([program, *filter(_SUBCOMMAND.fullmatch, rest[:1])]))
    return None


def cue_from(request: str) -> tuple[str, ...]:
    """A long prompt would make a cue that matches anything."""
    cue = " ".join(keepable(request, _LONGEST_CUE).split())
    return (cue,) if len(request) <= _LONGEST_CUE and not is_acknowledgement(cue) else ()


def note_request(
    store: Store, hits: Sequence[Hit], wording: str, session: str | None, cwd: str | None, *, searched: bool
) -> None:
    if not hits or len(wording) > _LONGEST_CUE:
        return
    if store.settings().capture.text and capturing_root(store, cwd):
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
