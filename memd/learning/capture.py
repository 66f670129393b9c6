"""Capture: each finished top-level turn goes, redacted and once, into its conversation's file."""

import hashlib
import os
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from memd.api.events import CaptureParams, Capturing, EventParams
from memd.api.memories import FoundTurn
from memd.core import limits
from memd.core.errors import FormatError, StorageError
from memd.core.turns import HostTurn, Step, Turn
from memd.hosts.transcripts import read_turns
from memd.learning.pure.incidents import incidents
from memd.learning.pure.statements import asks_to_remember, is_correction
from memd.memories.pure.appraisal import names_this_branch
from memd.metrics.recording import record_event, record_missed_turn
from memd.recall.retrieval import corpus_of
from memd.store.captures import capture_name
from memd.store.conversations import OpenConversation
from memd.store.root import Root, RootLocation
from memd.store.store import Store
from memd.store.turn_index import turn_index
from memd.text.bm25 import query_weights
from memd.text.prompts import clipped, keepable, own_words
from memd.text.queries import failure_query
from memd.text.secrets import mask
from memd.text.vocabulary import enriched_terms

_TEXT_CHARS = 8000
_COMMAND_CHARS = 1000
_MOST_STEPS = 500
# A shim may note a miss a moment after the host wrote that turn's end.
_NOTE_LAG = timedelta(seconds=10)
# A note is kept while its turn may still be running, or its transcript not yet written.
_NOTE_LIFE = timedelta(hours=1)
_ABANDONED = timedelta(minutes=10)


def observe(store: Store, live: OpenConversation, params: EventParams) -> None:
    """Follow the turn, and capture it at its end. One that is interrupted is captured with no answer."""
    record_event(store, live, params)
    if params.subagent or not store.settings().capture.enabled:
        return
    live.active = store.clock.now()
    if params.type == "prompt":
        said = own_words(params.text or "")
        # A second prompt under the same turn id steers the turn; any other begins a new one.
        if live.prompt is not None and params.id is not None and _turn_id(params.id) == live.turn_id:
            live.prompt = f"{live.prompt}\n\n{said}"
        else:
            _end_turn(store, live)
            live.prompt, live.turn_id, live.cwd, live.steps = said, _turn_id(params.id), params.cwd, []
        live.prompt = clipped(live.prompt, prompt_chars(live.prompt))
        # Asked now, as the agent may switch branches during the turn.
        live.branch = _branch(store, params.cwd, live.prompt)
    elif params.type == "tool" and len(live.steps) < _MOST_STEPS:
        output = (params.output or "") if params.exit_code else ""
        step = Step(params.tool or "shell", params.command or "", params.path or "", params.exit_code, output)
        live.steps.append(_redacted(step))
    elif params.type == "model_error":
        key = _key(params.id or params.text or "", "error")
        error = keepable(params.text or "No reason was given.", _COMMAND_CHARS)
        _keep(store, params.session, live.state.host, params.cwd, Turn(key, store.clock.now(), model_error=error))
    elif params.type in ("turn_end", "session_end"):
        _end_turn(store, live, (params.text or "") if params.type == "turn_end" else "")


def prompt_chars(prompt: str) -> int:
    """How much of a prompt is kept. A long one is cut to its ends, unless a request to remember would go with that."""
    is_long = len(prompt) > _TEXT_CHARS
    return limits.TEXT_CHARS if is_long and asks_to_remember(prompt[: limits.TEXT_CHARS]) else _TEXT_CHARS


def end_abandoned_turns(store: Store, quiet: timedelta = _ABANDONED, session: str | None = None) -> None:
    """Hosts say nothing when the user interrupts a turn and leaves, and a request in it must not be lost."""
    for name in store.conversations.in_a_turn():
        with store.conversations.named(name) as live:
            due = live.active is not None and abs(store.clock.now() - live.active) >= quiet
            if due and session in (None, live.state.session) and asks_to_remember(live.prompt or ""):
                _end_turn(store, live)


def switch(store: Store, params: CaptureParams) -> Capturing:
    if params.enabled is not None:
        store.roots.registry.update(store.roots.locate(params.cwd, "project").id, capture=params.enabled)
    return _switches(store, store.roots.locations(params.cwd, None)[0], params.cwd)


def is_wanted_in(store: Store, location: RootLocation, cwd: str | None) -> bool:
    switches = _switches(store, location, cwd)
    return switches.project is not False and switches.folder


def _switches(store: Store, location: RootLocation, cwd: str | None) -> Capturing:
    settings = store.settings().capture
    # A worktree may lie outside the folder that holds its project.
    here = [Path(os.path.realpath(folder)) for folder in (cwd, location.project) if folder and settings.exclude]
    excluded = [os.path.realpath(Path(folder).expanduser()) for folder in settings.exclude]
    return Capturing(
        everywhere=settings.enabled,
        project=store.roots.registry.get(location.id).capture if location.project else None,
        folder=not any(folder.is_relative_to(top) for folder in here for top in excluded),
    )


def _end_turn(store: Store, live: OpenConversation, answer: str = "") -> None:
    if live.prompt is not None:
        told = HostTurn(live.turn_id, live.state.session, live.cwd, store.clock.now(), live.prompt, answer)
        told, live.prompt, live.steps = replace(told, steps=tuple(live.steps)), None, []
        _capture(store, live.state.host, told, live.branch)


def _branch(store: Store, cwd: str | None, prompt: str) -> str:
    return store.git.branch(Path(cwd)) if cwd and names_this_branch(prompt) else ""


def _capture(store: Store, host: str, told: HostTurn, branch: str) -> None:
    # With its prompt private or not a person's, the answer goes too.
    if turn := redacted_turn(told):
        _keep(store, told.session, host, told.cwd, replace(turn, branch=branch))


def redacted_turn(told: HostTurn) -> Turn | None:
    if not (prompt := keepable(told.prompt, prompt_chars(told.prompt))):
        return None
    answer = keepable(told.answer, _TEXT_CHARS)
    found = incidents([_redacted(step) for step in told.steps[:_MOST_STEPS]])
    # The prompt is in the key too, because some callers number their turns anew after a restart.
    key = _key(told.id, prompt.partition("\n")[0][:200], "" if told.id else answer)
    return Turn(key, told.ended, prompt, answer, found, is_correction(prompt))


def catch_up(store: Store) -> None:
    """Read the turns that ended while no daemon answered."""
    for missed in store.learning.missed.all():
        ended = False
        try:
            for told in read_turns(missed.host, missed.transcript) if store.settings().capture.enabled else ():
                if told.ended >= missed.since - _NOTE_LAG:
                    _capture(store, missed.host, told, _branch(store, told.cwd, told.prompt))
                    record_missed_turn(store, told)
                    ended |= told.ended >= missed.since
        except FormatError:
            pass
        if ended or abs(store.clock.now() - missed.since) > _NOTE_LIFE:
            missed.note.unlink(missing_ok=True)


def search_turns(root: Root, query: str, limit: int) -> list[FoundTurn]:
    terms = list(dict.fromkeys(enriched_terms(query)))
    with turn_index(root.turn_index_path, root.captures) as index:
        corpus = corpus_of([index], terms)
        matches = index.match([query_weights(terms, corpus)], corpus)
        return [
            FoundTurn(
                at=stored.changed,
                prompt=mask(stored.memory.title),
                answer=mask(stored.memory.text),
                path=str(root.captures.path(stored.file.partition("#")[0])),
                score=round(matches.of(row), 4),
            )
            for row, stored in index.at(matches.best(limit)).items()
        ]


def _keep(store: Store, session: str, host: str, cwd: str | None, turn: Turn) -> None:
    """A full disk is a fault, and no reason to fail the host's event."""
    session = mask(session)
    if not is_wanted_in(store, location := store.roots.locations(cwd, None)[0], cwd):
        return
    try:
        with store.roots.borrow(location, wait=0) as root:
            root.captures.append(session, host, turn)
            # Also for a repeat: the first delivery may have ended here in a crash.
            if store.settings().learn.mode != "off":
                store.learning.for_rules.add(root.location.id, capture_name(session))
                store.learning.wake()
        store.faults.report("capture", None)
        store.faults.worked("capture")
    except StorageError as error:
        store.faults.report("capture", error)


def _redacted(step: Step) -> Step:
    return replace(
        step,
        command=keepable(step.command, _COMMAND_CHARS),
        path=keepable(step.path, _COMMAND_CHARS),
        output=failure_query(keepable(step.output, _TEXT_CHARS)),
    )


def _turn_id(event_id: str | None) -> str:
    return (event_id or "").partition(":")[0]


def _key(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=6).hexdigest()
