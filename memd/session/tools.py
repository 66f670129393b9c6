"""Agent tools. Unlike the socket's user, an agent has limited rights and a limited amount of output."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import ValidationError

from memd.api.fields import ById, Located, MemoryView
from memd.api.memories import FeedbackParams, GetParams, SearchParams, WriteParams
from memd.api.tools import TOOLS, AgentTool, Approval, ToolCallParams, ToolReply
from memd.core.errors import InvalidError, MemdError, RefusedError
from memd.core.sentences import shorten
from memd.core.stored import Pending
from memd.guards import consent
from memd.hosts.pure.hooks import call_digest
from memd.memories import admission, feedback, manage
from memd.models.queue import ModelQueue
from memd.recall import prompts
from memd.recall.pure.packing import pack
from memd.recall.semantic import Semantic
from memd.resume.handing_over import for_agent
from memd.session import health
from memd.skills import skill_tool
from memd.store import counters
from memd.store.conversations import Caller
from memd.store.store import Store
from memd.text import frames
from memd.text.private_text import without_private
from memd.text.secrets import mask
from memd.text.tokens import count_tokens, cut

_BY_NAME = {tool.name: tool for tool in TOOLS}
# Tools whose output is memories. The others answer in a line or two, and stay open when the allowance is spent.
_METERED = ("search", "get", "resume")
_FRAME_TOKENS = 100
_QUESTION_CHARS = 1000


@dataclass(frozen=True, slots=True)
class _Call:
    store: Store
    semantic: Semantic
    models: ModelQueue
    caller: Caller
    budget: int
    writer: admission.Writer


def call_tool(store: Store, semantic: Semantic, models: ModelQueue, params: ToolCallParams) -> ToolReply:
    if params.host:
        counters.heard(store.state, params.host, store.clock.now())
    reported = store.conversations.caller(params.call_id or call_digest(params.name, params.arguments, params.cwd))
    caller = reported or Caller(params.session, params.cwd, params.subagent)
    settings = store.settings().tools
    with store.conversations.open(caller.session, caller.subagent) as live:
        left = settings.conversation_budget - live.state.tool_tokens
        writer = admission.Writer(session=live.state.session, echoes=live.state.seen(), shared=settings.shared_saves)
    budget = min(settings.call_budget, left) if params.name in _METERED else settings.call_budget
    # The conversation is not locked meanwhile, as a tool may call a model.
    try:
        tool = _permitted(store, params.name, caller, left)
        call = _Call(store, semantic, models, caller, budget, writer)
        reply = _HANDLERS[tool.name](call, _validated(tool, params.arguments, caller))
    except MemdError as error:
        return ToolReply(text=mask(str(error)), is_error=True)
    with store.conversations.open(caller.session, caller.subagent) as live:
        live.state.tool_tokens += count_tokens(reply.text)
    return reply


def _permitted(store: Store, name: str, caller: Caller, tokens_left: int) -> AgentTool:
    if name not in _BY_NAME:
        raise InvalidError(f"memd has no such tool. It has: {', '.join(_BY_NAME)}.")
    if caller.subagent and _BY_NAME[name].method.effect != "read" and not store.settings().tools.subagent_writes:
        cure = "Put it in your report for the main agent. The user can allow it with the setting tools.subagent_writes."
        raise RefusedError("A subagent cannot change memory.", cure)
    if name in _METERED and tokens_left < 2 * _FRAME_TOKENS:
        cure = "The user can raise the setting tools.conversation_budget."
        raise RefusedError("This conversation has used up its allowance of memory output.", cure)
    return _BY_NAME[name]


def _validated(tool: AgentTool, arguments: dict[str, Any], caller: Caller) -> Any:
    # Models send null or an empty string for what they mean to leave out.
    given = {name: value for name, value in arguments.items() if value not in (None, "")}
    if given.keys() - {*tool.arguments}:
        raise InvalidError(f"Unknown argument. `{tool.name}` takes: {', '.join(tool.arguments) or 'none'}.")
    supplied = {"cwd": caller.cwd, "session": caller.session}
    supplied = {name: value for name, value in supplied.items() if name in tool.method.params.model_fields}
    try:
        return tool.method.params.model_validate(given | supplied)
    except ValidationError as error:
        raise InvalidError(
            "; ".join(f"{item['loc'][0]}: {item['msg']}" for item in error.errors()[:5]) + "."
        ) from error


def _listing(heading: str, memories: list[MemoryView], budget: int) -> str:
    each = max(budget // len(memories), min(budget, 300)) - _FRAME_TOKENS

    def entry(memory: MemoryView) -> str:
        labels = [memory.scope, *([memory.state] if memory.state != "active" else [])]
        return frames.entry(memory.id, labels, cut(frames.titled(memory.title, memory.text), each))

    def frame(entries: list[str], omitted: int) -> str:
        return frames.recall_frame(entries, omitted, heading)

    return pack(list(map(entry, memories)), frame, len(memories), budget).text


def _search(call: _Call, params: SearchParams) -> ToolReply:
    if "detail" not in params.model_fields_set:
        params = params.model_copy(update={"detail": "summary"})
    found = prompts.search(call.store, call.semantic, params)
    heading = "Search results, best first." if params.query.strip() else "Memories, newest first."
    share = call.budget // 2 if found.memories and found.turns else call.budget
    parts = [_listing(heading, found.memories, share)] if found.memories else []
    if found.turns:
        entries = [
            frames.inert(f"- {t.at:%Y-%m-%d} User: {cut(t.prompt, 100)}\nAgent: {cut(t.answer, 200)}")
            for t in found.turns
        ]
        parts.append(
            pack(entries, partial(frames.recall_frame, heading="Earlier turns."), len(entries), share - 1).text
        )
    return ToolReply(text="\n".join(parts) or "No memory matches.")


def _get(call: _Call, params: GetParams) -> ToolReply:
    memory = manage.get(call.store, params)
    if memory.state == "pending":
        raise RefusedError("That memory waits for the user's review, and cannot be used until then.")
    successor = f" It was replaced by {frames.inert(memory.superseded_by)}." if memory.superseded_by else ""
    heading = f"A saved {memory.kind} ({memory.priority}, confidence {memory.confidence:.2f}).{successor}"
    return ToolReply(text=_listing(heading, [memory], call.budget))


def _save(call: _Call, params: WriteParams) -> ToolReply:
    # With no folder, a project memory must not become a global one.
    params = params.model_copy(update={"scope": params.scope or "project"})
    written = admission.write(call.store, params, call.writer)
    with call.store.conversations.open(call.caller.session, call.caller.subagent) as live:
        live.agent_saves.append((written.id, live.prompt or ""))
    lines = {
        "created": [f"Saved as {written.id} ({written.scope})."],
        "reinforced": [f"Already known as {written.id}; it was reinforced."],
        "superseded": [f"Saved as {written.id} ({written.scope}), replacing the old memory."],
        "queued": [f"Not saved yet: {written.id} waits for the user's approval. Tell them to run `memd review`."],
    }[written.outcome]
    if written.masked:
        lines.append(f"Secrets were masked: {', '.join(written.masked)}.")
    if written.similar:
        heading = "Similar memories. If yours replaces one, save the same text again with `supersedes` set to its id."
        lines.append(_listing(heading, written.similar, min(call.budget - _FRAME_TOKENS, 700)))
    replacing = f", in place of {params.supersedes}" if params.supersedes else ""
    root_id = call.store.roots.locate(params.cwd, written.scope).id
    replacing += consent.lifting(call.store.state, root_id, [params.supersedes])
    pinned = ", for every conversation" if params.priority == "P0" else ""
    guarded = mask(f", and {params.guard.as_guard()}") if params.guard else ""
    text = shorten(mask(without_private(params.text)), _QUESTION_CHARS)
    question = f"Save to {written.scope} memory{pinned}{replacing}{guarded}? {text}"
    approval = Approval(id=written.id, scope=written.scope, question=question) if written.outcome == "queued" else None
    return ToolReply(text="\n".join(lines), approval=approval)


def _forget(call: _Call, params: ById) -> ToolReply:
    with manage.held(call.store, params) as (root, stored):
        root.require_own(stored)
        memory = stored.memory
        if not stored.archived and (root.protection(stored) or call.store.settings().learn.mode == "review"):
            root.queue.put(Pending(memory, "An agent asked to forget it.", call.store.clock.now(), "forget"))
            lifting = consent.lifting(root.state, root.location.id, [memory.id])
            question = f"Forget this {root.scope} memory{lifting}? {shorten(memory.text, _QUESTION_CHARS)}"
            return ToolReply(
                text="Not forgotten yet: that waits for the user's approval. Tell them to run `memd review`.",
                approval=Approval(id=memory.id, scope=root.scope, question=question),
            )
    manage.forget(call.store, params)
    return ToolReply(text="Archived. The user can bring it back with `memd restore`.")


def _feedback(call: _Call, params: FeedbackParams) -> ToolReply:
    return ToolReply(text=f"Noted. Its confidence is now {feedback.give(call.store, params).confidence:.2f}.")


def _status(call: _Call, params: Located) -> ToolReply:
    stats = health.stats(call.store, call.semantic, params)
    lines = [f"Health: {stats.health}."]
    for root in stats.roots:
        lines.append(f"{root.scope}: {', '.join(f'{count} {state}' for state, count in root.memories)}.")
    lines += [frames.inert(f"Fault: {fault.message} {fault.cure}") for fault in stats.faults]
    return ToolReply(text=cut("\n".join(lines), min(call.budget, 500)))


_HANDLERS: dict[str, Callable[[_Call, Any], ToolReply]] = {
    "search": _search,
    "get": _get,
    "save": _save,
    "forget": _forget,
    "feedback": _feedback,
    "resume": lambda call, params: ToolReply(text=for_agent(call.store, params)),
    "status": _status,
    "skill": lambda call, params: ToolReply(text=cut(skill_tool.act(call.store, call.models, params), call.budget)),
}
