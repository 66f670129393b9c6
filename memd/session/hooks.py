"""`hook`: a command hook's input becomes events, and their answers its output."""

import json

from pydantic import ValidationError

from memd.api.events import EventParams, HookParams, HookReply
from memd.api.tools import TOOLS
from memd.core import limits
from memd.core.errors import InvalidError
from memd.hosts.pure.hooks import MCP_PREFIX, HookInput, codex_exit_code, hook_output, read_hook
from memd.hosts.pure.transcripts import claude_sent_itself
from memd.hosts.transcripts import tail
from memd.session.events import event
from memd.store.conversations import Caller
from memd.store.store import Store
from memd.text.prompts import clipped

_MOST_DELEGATED = 16
_TASK_CHARS = 8000
_TURN_CLOSERS = ("Stop", "UserPromptSubmit", "SessionEnd")


def hook(store: Store, params: HookParams) -> HookReply:
    try:
        payload = _parsed(params.payload) if isinstance(params.payload, str) else params.payload
        if not isinstance(payload, dict):
            raise ValueError
        given = read_hook(params.host, payload)
        if given.status_in:
            given.events[0]["exit_code"] = codex_exit_code(tail(given.status_in), given.events[0]["id"])
        tools = [MCP_PREFIX + tool.name for tool in TOOLS] if params.tools else []
        events = [EventParams(**values, tools=tools) for values in given.events]
    except (ValueError, ValidationError, RecursionError) as error:
        raise InvalidError(
            "The payload is not a hook's input.", "Send the hook's standard input as it came."
        ) from error
    transcript = payload.get("transcript_path")
    if given.name == "Stop" and isinstance(transcript, str):
        _note_if_unseen(store, events[0], transcript)
    if given.name in _TURN_CLOSERS and params.host == "claude-code" and isinstance(transcript, str):
        _drop_if_not_typed(store, events[0], transcript)
    text = ""
    for each in _with_subagent_task(store, given, events):
        if given.own_call:
            store.conversations.expect_call(given.own_call, Caller(each.session, each.cwd, each.subagent))
        room = limits.INJECTION_BYTES - len(text.encode()) - bool(text)
        text = "\n".join(filter(None, [text, event(store, each, room).context]))
    return HookReply(stdout=hook_output(given.name, text))


def _note_if_unseen(store: Store, ending: EventParams, transcript: str) -> None:
    """A turn that began before this daemon did is whole only in the host's transcript."""
    with store.conversations.open(ending.session, ending.subagent) as live:
        if (
            live.prompt is None
            and f"turn_end:{ending.id}" not in live.replies
            and ending.host
            and store.settings().capture.enabled
        ):
            store.learning.missed.add(ending.host, transcript, store.clock.now())


def _drop_if_not_typed(store: Store, closing: EventParams, transcript: str) -> None:
    """A scheduled prompt looks to the hook like a person's. Only the transcript tells, and it is written later."""
    with store.conversations.open(closing.session, closing.subagent) as live:
        if live.prompt and live.turn_id and claude_sent_itself(tail(transcript), live.turn_id, live.prompt):
            live.prompt, live.steps = None, []


def _parsed(payload: str) -> object:
    """Hosts cut long output by UTF-16 units, which can leave half of a character."""
    return json.loads(json.dumps(json.loads(payload), ensure_ascii=False).encode(errors="replace"))


def _with_subagent_task(store: Store, given: HookInput, events: list[EventParams]) -> list[EventParams]:
    """Claude Code reports a subagent's task only in the parent's tool call, so it waits for the subagent's start."""
    if not given.delegated and given.name != "SubagentStart":
        return events
    with store.conversations.open(events[0].session) as parent:
        if given.delegated:
            parent.delegated = [*parent.delegated, clipped(given.delegated, _TASK_CHARS)][-_MOST_DELEGATED:]
        elif parent.delegated:
            return [*events, events[0].model_copy(update={"type": "prompt", "text": parent.delegated.pop(0)})]
    return events
