"""`hook`: a command hook's input becomes events, and their answers its output."""

import json

from pydantic import ValidationError

from memd.api.events import TOOL_NAMES, EventParams, HookParams, HookReply
from memd.core import limits
from memd.core.conversation import Delegation
from memd.core.errors import InvalidError
from memd.hosts.pure.hooks import HookDialect, HookInput, Reply
from memd.hosts.table import require_host
from memd.recall.semantic import Semantic
from memd.resume import recording
from memd.session import stopping
from memd.session.events import event
from memd.store.conversations import Caller
from memd.store.store import Store
from memd.text.prompts import clipped

_MOST_DELEGATED = 16
_MOST_EVENTS = 20
_TASK_CHARS = 8000
_TURN_CLOSERS = ("turn_end", "prompt", "session_end")


def hook(store: Store, semantic: Semantic, params: HookParams) -> HookReply:
    host = require_host(params.host)
    if not (dialect := host.hooks):
        raise InvalidError(f"{host.title} has no command hooks.", "Call `event` instead.")
    try:
        payload = _parsed(params.payload) if isinstance(params.payload, str) else params.payload
        if not isinstance(payload, dict):
            raise ValueError
        given = dialect.read(payload)
        tools = [dialect.tool_prefix + name for name in TOOL_NAMES] if params.tools else []
        events = [
            EventParams(
                **values,
                host=host.name,
                tools=tools,
                messages=dialect.shows_messages,
                can_ask=dialect.can_ask,
                wait_until=params.wait_until,
            )
            for values in (*given.once, *given.events)
        ]
    except (ValueError, ValidationError, RecursionError) as error:
        raise InvalidError(
            "The payload is not a hook's input.", "Send the hook's standard input as it came."
        ) from error
    if given.mark and events and not _is_new_mark(store, events[0], given.mark):
        events = events[len(given.once) :]
    if not events:
        return HookReply(stdout=dialect.word(Reply(""), payload))
    for each in events if given.transcript else ():
        if each.type == "turn_end":
            _note_if_unseen(store, each, given.transcript)
        if each.type in _TURN_CLOSERS:
            _drop_if_not_typed(store, dialect, each, given.transcript)
    # One call may change many files. Guards see them all, and before any is taken for changed.
    if len(events) > 1 and (decision := stopping.decide(store, *events)):
        return HookReply(stdout=dialect.word(Reply("", decision=decision), payload))
    agent = events[-1]
    with store.conversations.open(agent.session, agent.subagent) as live:
        text, live.state.held = live.state.held, ""
    message, decision = "", None
    for each in _with_subagent_task(store, dialect, given, events[:_MOST_EVENTS]):
        if given.own_call:
            store.conversations.expect_call(given.own_call, Caller(each.session, each.cwd, each.subagent))
        room = limits.INJECTION_BYTES - len(text.encode()) - bool(text)
        answer = event(store, semantic, each, room, by_hook=True)
        text, message = "\n".join(filter(None, [text, answer.context])), answer.message or message
        decision = answer.decision
    if text and (decision or not given.takes_context):
        with store.conversations.open(agent.session, agent.subagent) as live:
            text, live.state.held = "", "\n".join(filter(None, [live.state.held, text]))
    return HookReply(stdout=dialect.word(Reply(text, message, decision), payload))


def _is_new_mark(store: Store, params: EventParams, mark: str) -> bool:
    with store.conversations.open(params.session, params.subagent) as live:
        last, live.state.mark = live.state.mark, mark
    return mark != last


def _note_if_unseen(store: Store, ending: EventParams, transcript: str) -> None:
    """A turn that began before this daemon did is whole only in the host's transcript."""
    with store.conversations.open(ending.session, ending.subagent) as live:
        if (
            live.prompt is None
            and f"turn_end:{ending.id}" not in live.replies
            and ending.host
            and store.settings().capture.enabled
        ):
            store.missed.add(ending.host, transcript, store.clock.now())


def _drop_if_not_typed(store: Store, dialect: HookDialect, closing: EventParams, transcript: str) -> None:
    with store.conversations.open(closing.session, closing.subagent) as live:
        if live.prompt and live.turn_id and dialect.sent_itself(transcript, live.turn_id, live.prompt):
            recording.retract(store, live)
            live.prompt, live.steps = None, []


def _parsed(payload: str) -> object:
    """Hosts cut long output by UTF-16 units, which can leave half of a character."""
    return json.loads(json.dumps(json.loads(payload), ensure_ascii=False).encode(errors="replace"))


def _with_subagent_task(
    store: Store, dialect: HookDialect, given: HookInput, events: list[EventParams]
) -> list[EventParams]:
    """A task that is reported only in the parent's tool call waits for the subagent's start, which may never come."""
    closes_turn = any(each.type in _TURN_CLOSERS and not each.subagent for each in events)
    if not (given.delegated or closes_turn or given.starts_subagent is not None):
        return events
    with store.conversations.open(events[0].session) as parent:
        if closes_turn:
            parent.delegated = []
        elif given.delegated:
            call = given.delegated._replace(task=clipped(given.delegated.task, _TASK_CHARS))
            parent.delegated = [*parent.delegated, call][-_MOST_DELEGATED:]
        elif task := _take_task(dialect, given, parent.delegated):
            return [*events, events[0].model_copy(update={"type": "prompt", "text": task})]
    return events


def _take_task(dialect: HookDialect, start: HookInput, waiting: list[Delegation]) -> str | None:
    """That of the earliest call which can have started this subagent."""
    if len(waiting) > 1:
        ended = dialect.ended_calls(start.transcript, {call.call_id for call in waiting if call.call_id})
        waiting[:] = [call for call in waiting if call.call_id not in ended]
    if not waiting:
        return None
    # With none of its type, the host may have chosen or corrected that.
    call = next((call for call in waiting if call.agent_type == start.starts_subagent), waiting[0])
    waiting.remove(call)
    return call.task
