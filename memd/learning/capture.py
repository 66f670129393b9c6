"""Capture: each finished top-level turn goes, redacted and once, into its conversation's file."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from memd.api.events import EventParams
from memd.core import limits
from memd.core.digests import hex_digest
from memd.core.errors import StorageError
from memd.core.learning import Decisions, Stage, TurnStart
from memd.core.turns import HostTurn, Step, Turn
from memd.learning.pure.incidents import incidents
from memd.learning.pure.model_prompts import is_own_request
from memd.learning.pure.requests import asks_to_remember
from memd.learning.pure.statements import is_correction, statements
from memd.memories.pure.appraisal import names_this_branch
from memd.store.capture_switch import capturing_root, is_captured
from memd.store.captures import Captures, capture_name, unfinished_conversations
from memd.store.conversations import OpenConversation
from memd.store.records import Document
from memd.store.root import RootLocation
from memd.store.store import Store
from memd.text.prompts import clipped, keepable, own_words
from memd.text.queries import failure_query
from memd.text.secrets import mask

_TEXT_CHARS = 8000
_COMMAND_CHARS = 1000
_MOST_STEPS = 500
_MOST_HOSTS = 32
_ABANDONED = timedelta(minutes=10)


def observe(store: Store, live: OpenConversation, params: EventParams) -> None:
    """Follow the turn, and capture it at its end. One that is interrupted is captured with no answer."""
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
            live.prompt, live.turn_id, live.steps = said, _turn_id(params.id), []
            # Asked now, as the agent may leave the folder, or delete it.
            live.location = capturing_root(store, params.cwd)
            live.start = TurnStart(at=store.clock.now(), in_context=list(map(digest, live.state.seen())))
        live.prompt = clipped(live.prompt, prompt_chars(live.prompt))
        # Asked now, as the agent may switch branches during the turn.
        live.branch = _branch(store, params.cwd, live.prompt)
    elif params.type == "tool" and len(live.steps) < _MOST_STEPS:
        output = (params.output or "") if params.exit_code else ""
        step = Step(params.tool or "shell", params.command or "", params.path or "", params.exit_code, output)
        live.steps.append(redacted_step(step))
    elif params.type == "model_error":
        key = _key(params.id or params.text or "", "error")
        error = keepable(params.text or "No reason was given.", _COMMAND_CHARS)
        _keep(
            store,
            params.session,
            live.state.host,
            capturing_root(store, params.cwd),
            Turn(key, store.clock.now(), model_error=error),
        )
    elif params.type in ("turn_end", "session_end"):
        _end_turn(store, live, (params.text or "") if params.type == "turn_end" else "")
    with suppress(StorageError):
        if params.type in ("session_end", "compact"):
            make_due(store, name=capture_name(mask(params.session)))
        elif params.type == "session_start":
            # Some hosts never say that a conversation has ended, and this one should have what that one taught.
            make_due(store, root_id=store.roots.reachable(params.cwd)[0].id)


def digest(key: str) -> str:
    """An id is made of a memory's words, which a purge must leave nowhere."""
    return hex_digest(key, 4)


def make_due(store: Store, *, root_id: str = "", name: str = "") -> None:
    """Send this conversation's turns, or those of the whole root, without waiting for more."""
    for each in unfinished_conversations(store.state):
        if each.name == name or each.root_id == root_id:
            with Captures(store.state, each.root_id).progress(each.name).changing(durable=False) as progress:
                progress.is_due = True
            store.captured.set()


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


def _end_turn(store: Store, live: OpenConversation, answer: str = "") -> None:
    if live.prompt is not None:
        told = HostTurn(live.turn_id, live.state.session, None, store.clock.now(), live.prompt, answer)
        told, live.prompt, live.steps = replace(told, steps=tuple(live.steps)), None, []
        _capture(store, live.state.host, told, live.location, live.branch, live.start)


def capture_missed(store: Store, host: str, told: HostTurn) -> None:
    _capture(store, host, told, capturing_root(store, told.cwd), _branch(store, told.cwd, told.prompt))


def _branch(store: Store, cwd: str | None, prompt: str) -> str:
    return store.roots.branch(cwd) if names_this_branch(prompt) else ""


def _capture(
    store: Store, host: str, told: HostTurn, location: RootLocation | None, branch: str, start: TurnStart | None = None
) -> None:
    # With its prompt private or not a person's, the answer goes too.
    if turn := redacted_turn(told):
        _keep(store, told.session, host, location, replace(turn, branch=branch), start)


def redacted_turn(told: HostTurn) -> Turn | None:
    if is_own_request(told.prompt) or not (prompt := keepable(told.prompt, prompt_chars(told.prompt))):
        return None
    answer = keepable(told.answer, _TEXT_CHARS)
    found = incidents([redacted_step(step) for step in told.steps[:_MOST_STEPS]])
    # The prompt is in the key too, because some callers number their turns anew after a restart.
    key = _key(told.id, prompt.partition("\n")[0][:200], "" if told.id else answer)
    return Turn(key, told.ended, prompt, answer, found, is_correction(prompt))


def as_kept(store: Store, turn: Turn) -> Turn:
    if store.settings().capture.text or not turn.prompt:
        return turn
    # The mark holds the place of the prompt, and with it whether that was a correction.
    requests = dict.fromkeys(each.quote for each in statements(turn.prompt) if each.explicit)
    return replace(turn, prompt="\n\n".join(requests) or "…", answer="")


def _keep(
    store: Store, session: str, host: str, location: RootLocation | None, turn: Turn, start: TurnStart | None = None
) -> None:
    """A full disk is a fault, and no reason to fail the host's event."""
    # Capture may have been switched off during the turn.
    if not location or not is_captured(store, location, None):
        return
    try:
        stage: Stage = "done" if store.settings().learn.mode == "off" else "rules"
        Captures(store.state, location.id).append(mask(session), host, as_kept(store, turn), stage, start)
        with Document(store.state, "decisions", Decisions, location.id).changing(durable=False) as decisions:
            decisions.hosts = sorted({*decisions.hosts, host})[:_MOST_HOSTS]
        store.captured.set()
        store.faults.report("capture", None)
        store.faults.worked("capture")
    except StorageError as error:
        store.faults.report("capture", error)


def redacted_step(step: Step) -> Step:
    return replace(
        step,
        command=keepable(step.command, _COMMAND_CHARS),
        path=keepable(step.path, _COMMAND_CHARS),
        output=failure_query(keepable(step.output, _TEXT_CHARS)),
    )


def _turn_id(event_id: str | None) -> str:
    return (event_id or "").partition(":")[0]


def _key(*parts: str) -> str:
    return hex_digest("\0".join(parts), 6)
