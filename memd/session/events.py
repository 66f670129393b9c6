"""`event`: what each moment of a conversation brings."""

import time
from contextlib import suppress
from dataclasses import replace

from memd.api.events import EventParams, Injection
from memd.api.memories import RecallParams
from memd.core import limits
from memd.core.conversation import Conversation
from memd.core.errors import StorageError
from memd.hosts.table import find_host
from memd.learning import capture
from memd.recall import prompts, start_block
from memd.recall.context import RecallContext
from memd.recall.injection import record_prompt
from memd.recall.personal_cues import note_request
from memd.recall.pure.start_text import notice_frame
from memd.recall.retrieval import Query
from memd.recall.semantic import Semantic
from memd.resume import recording
from memd.session import auto_recall, resuming, stopping
from memd.session.actions import on_action
from memd.session.event_log import log_event, notes_of
from memd.store import counters
from memd.store.conversations import OpenConversation, Request, TurnBudget
from memd.store.log import LoggedNote
from memd.store.store import Store
from memd.store.views import view
from memd.text.frames import inert
from memd.text.private_text import without_private
from memd.text.prompts import chat_command, clipped, is_acknowledgement, is_resent, own_words

NOTHING = Injection(context="", memories=[])
_EXPLAINED = RecallParams(query="", explain=True)
_PASS_ON = "Tell the user this, briefly:"
_REPLIES_KEPT = 16
_REQUEST_CHARS = 1000
# Recall and capture both read only the ends of a text.
_TEXT_CHARS = 32_000


def event(
    store: Store,
    semantic: Semantic,
    params: EventParams,
    room: int = limits.INJECTION_BYTES,
    *,
    by_hook: bool = False,
) -> Injection:
    """With `by_hook`, the start block comes as text alone, and with a prompt if the start was missed."""
    text = params.text or ""
    is_long_prompt = params.type == "prompt" and len(text) > _TEXT_CHARS
    chars = max(_TEXT_CHARS, capture.prompt_chars(text) if is_long_prompt else 0)
    texts = {"text": clipped(text, chars), "output": clipped(params.output or "", _TEXT_CHARS)}
    params = params.model_copy(update=texts)
    if params.host:
        counters.heard(store.state, params.host, store.clock.now())
    if decision := stopping.decide(store, params):
        return Injection(context="", memories=[], decision=decision)
    # Only now, as guards must see all of it.
    params = params.model_copy(update={"path": params.path and clipped(params.path, _TEXT_CHARS)})
    if params.type == "fork" and params.parent:
        store.conversations.fork(params.parent, params.session)
    if params.wait_until and params.type in ("session_start", "prompt", "tool_start"):
        store.roots.await_scans(params.cwd, params.wait_until)
    query = _query(store, semantic, params)
    with store.conversations.open(params.session, params.subagent) as live:
        key = f"{params.type}:{params.id}"
        # The first answer may have been lost on its way, so a repeat gets the same one.
        if isinstance(earlier := live.replies.get(key), Injection):
            return earlier
        live.state.host = params.host or live.state.host
        if not live.state.began and params.cwd:
            live.state.began, live.state.host_home = (time.time(), params.cwd), params.host_home or ""
            live.state.agent_type = params.agent_type or "" if params.subagent else None
        if params.type != "session_start":
            _appraise(store, live, params)
        capture.observe(store, live, params)
        if params.type in ("prompt", "turn_end"):
            live.state.allowed = []
        if params.type == "prompt":
            _begin_turn(live, params)
        before = {*live.state.shown, *live.state.matched}
        resumes = not params.subagent and _resumes(store, live.state, params)
        earlier_work = resuming.record_if_asked(store, live.state, params) if resumes else ""
        _keep_record(store, live, params)
        if resumes and params.type != "session_start":
            recap = resuming.recap_if_due(store, live.state, params, room // 2)
            earlier_work = "\n".join(filter(None, [recap, earlier_work]))
        room -= len(earlier_work.encode()) + bool(earlier_work)
        reply, notes = _answer(store, live, params, query, room, by_hook)
        if resumes and params.type == "session_start":
            earlier_work = resuming.recap_if_due(store, live.state, params, room - len(reply.context.encode()) - 1)
        if earlier_work:
            reply = reply.model_copy(update={"context": f"{reply.context}\n{earlier_work}".strip()})
        announced = live.state.heard.keys() - live.state.in_block.keys()
        recalled = {*live.state.shown, *live.state.matched} - before - announced
        live.state.shown_in_turn |= dict.fromkeys(recalled, len(live.steps))
        call = (params.command and params.command[:_REQUEST_CHARS], params.path)
        log_event(
            store, params, notes, is_private=_is_private(store, live, params), was_logged=call in live.turn.started
        )
        live.turn.started |= {call} if params.type == "tool_start" else set()
        if params.id:
            live.replies[key] = reply
            if len(live.replies) > _REPLIES_KEPT:
                live.replies.popitem(last=False)
        return reply


def _resumes(store: Store, conversation: Conversation, params: EventParams) -> bool:
    has_work = params.type in ("session_start", "prompt", "compact") or bool(conversation.recap)
    return has_work and store.settings().recall.resume and auto_recall.is_on(store, conversation, params)


def _keep_record(store: Store, live: OpenConversation, params: EventParams) -> None:
    if not params.subagent:
        recording.observe(store, live, params)
    elif params.type == "tool":
        with store.conversations.open(params.session) as parent:
            recording.observe(store, parent, params)


def _is_private(store: Store, live: OpenConversation, params: EventParams) -> bool:
    if not params.subagent:
        return live.state.is_private
    with store.conversations.open(params.session) as parent:
        return parent.state.is_private


def _appraise(store: Store, live: OpenConversation, params: EventParams) -> None:
    from memd.learning import outcomes
    from memd.metrics.recording import record_event

    outcomes.observe(store, live, params)
    record_event(store, live, params)


def _query(store: Store, semantic: Semantic, params: EventParams) -> Query | None:
    """Before the conversation is locked, as embedding the prompt calls a model."""
    if params.type != "prompt" or chat_command(params.text or ""):
        return None
    query = prompts.query_for(store, params.text or "")
    if not query or store.settings().semantic.provider == "off":
        return query
    with store.conversations.open(params.session, params.subagent) as live:
        if f"prompt:{params.id}" in live.replies or not auto_recall.is_on(store, live.state, params):
            return query
    with store.roots.reading(params.cwd, None, short_wait=True) as roots:
        return replace(query, cosines=prompts.embedded(store, semantic, roots, query))


def _begin_turn(live: OpenConversation, params: EventParams) -> None:
    live.turn, live.state.is_private = TurnBudget(), not without_private(params.text or "").strip()
    if is_acknowledgement(text := clipped(own_words(params.text or ""), _REQUEST_CHARS)):
        return
    # No hook tells of a rewind. What shows it is a prompt that is sent again, perhaps reworded.
    host = find_host(live.state.host)
    for earlier in live.requests if host and host.hooks else ():
        if is_resent(earlier.text, text):
            live.state.shown = {key: seen for key, seen in live.state.shown.items() if key in earlier.shown_before}
            live.state.opened = []
    live.requests.append(Request(text, frozenset(live.state.shown)))


def _answer(
    store: Store, live: OpenConversation, params: EventParams, query: Query | None, room: int, by_hook: bool
) -> tuple[Injection, list[LoggedNote]]:
    conversation = live.state
    if params.type == "compact":
        # Hosts keep or fetch the start block again, and drop all else that was injected.
        conversation.shown, conversation.opened = {}, []
        conversation.heard = dict(conversation.at_start)
    if params.type == "turn_end" and not params.subagent:
        from memd.skills.suggestions import confirm_offer

        # The turn's end shows that a suggestion in its prompt reached the agent.
        with store.roots.all_open() as opened, suppress(StorageError):
            confirm_offer(opened, conversation.session)
    is_recalled_action = _is_action(store, params) and auto_recall.is_on(store, conversation, params)
    if params.type not in ("session_start", "prompt") and not is_recalled_action:
        return NOTHING, []
    with store.roots.reading(params.cwd, None, short_wait=True) as roots:
        context = RecallContext(store, roots, params.cwd, conversation)
        if any(root.linked for root in roots):
            from memd.recall.linked_rules import note_loaded

            note_loaded(context, conversation)
        if params.type == "session_start":
            return _start(context, conversation, params, room, by_hook)
        if params.type != "prompt":
            reply, candidates = on_action(context, live, params, room)
            return reply, notes_of(candidates)
        if not by_hook or conversation.block is not None:
            return _prompt(context, conversation, params, query, room)
        # The daemon was away at the start.
        block, in_block = _start(context, conversation, params, room, by_hook)
        reply, notes = _prompt(context, conversation, params, query, room - len(block.context.encode()) - 1)
        return reply.model_copy(update={"context": f"{block.context}\n{reply.context}".strip()}), in_block + notes


def _start(
    context: RecallContext, conversation: Conversation, params: EventParams, room: int, by_hook: bool
) -> tuple[Injection, list[LoggedNote]]:
    may_write = not params.subagent or context.store.settings().tools.subagent_writes
    tools = [name for name in params.tools if may_write or name.endswith(("search", "get", "resume"))]
    is_new = conversation.block is None and not params.subagent and not conversation.took_up
    resumes = is_new and _resumes(context.store, conversation, params)
    line = resuming.latest_line(context.store, conversation, params) if resumes else ""
    hits = start_block.open_conversation(context, conversation, tools, line, room)
    memories = [] if by_hook else [view(hit.root, hit.stored) for hit in hits]
    notes = [LoggedNote(hit.stored.memory.id, hit.root.scope, "in_block") for hit in hits]
    return Injection(context=conversation.block or "", memories=memories), notes


def _is_action(store: Store, params: EventParams) -> bool:
    acts = params.type in ("tool_start", "tool") and bool(params.command or params.path or params.exit_code)
    return acts and store.settings().recall.on_action


def _prompt(
    context: RecallContext, conversation: Conversation, params: EventParams, query: Query | None, room: int
) -> tuple[Injection, list[LoggedNote]]:
    from memd.session.notices import fault_notices, notices, skill_notice, unchecked_notice

    prompt = own_words(params.text or "")
    if not params.subagent and (command := chat_command(prompt)):
        if command.verb == "allow":
            return Injection(context=notice_frame([stopping.allow(context.store, conversation)]), memories=[]), []
        from memd.session import chat_commands

        lines = chat_commands.obey(context, conversation, command)
        told = notice_frame(["The user's message was for memd, which has dealt with it. Just tell them this:", *lines])
        return Injection(context=told, memories=[], message=_message(params, lines)), []
    announced, news = start_block.news(context, conversation, room // 2)
    for_user: list[str] = []
    if not params.subagent and not is_acknowledgement(prompt):
        for_user = notices(context, conversation)
        # A run with no terminal shows no message, and a fault must be heard.
        relayed = [*fault_notices(context, conversation), *([] if params.messages else for_user)]
        if relayed := relayed + skill_notice(context, conversation, cards=params.cards):
            news = f"{news}\n{notice_frame([_PASS_ON, *relayed])}".strip()
    if not params.subagent and (unchecked := unchecked_notice(context, conversation)):
        for_user, news = for_user + unchecked, f"{news}\n{notice_frame([_PASS_ON, *unchecked])}".strip()
    passed = prompts.relevant(context, query if auto_recall.is_on(context.store, conversation, params) else None)
    recalled = prompts.deliver(context.store, passed, conversation, _EXPLAINED, room - len(news.encode()) - 1)
    record_prompt(context.store, context.roots, conversation.session, recalled.tokens)
    note_request(context.store, passed.passed(), prompt, params.session, params.cwd, searched=False)
    notes = [LoggedNote(hit.stored.memory.id, hit.root.scope, "announced") for hit in announced]
    reply = Injection(
        context="\n".join(filter(None, [news, recalled.context])),
        memories=[view(hit.root, hit.stored) for hit in announced] + recalled.memories,
        message=_message(params, for_user),
    )
    return reply, notes + notes_of(recalled.candidates)


def _message(params: EventParams, lines: list[str]) -> str:
    return "\n".join(map(inert, lines)) if params.messages else ""
