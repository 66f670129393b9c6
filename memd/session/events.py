"""`event`: what each moment of a conversation brings."""

from contextlib import suppress

from memd.api.events import AutoRecall, AutoRecallParams, EventParams, Injection
from memd.core import limits
from memd.core.conversation import Conversation
from memd.core.errors import InvalidError, StorageError
from memd.learning import capture, outcomes
from memd.recall import actions, prompts, start_block
from memd.recall.injection import Occasion, record_prompt
from memd.recall.personal_cues import note_request
from memd.recall.pure.start_text import notice_frame
from memd.session.notices import notices
from memd.skills.suggestions import confirm_offer
from memd.store.context import Context
from memd.store.views import view
from memd.text.frames import FOR_ACTION
from memd.text.prompts import clipped, is_acknowledgement, own_words, switch_request

NOTHING = Injection(context="", memories=[])
_REPLIES_KEPT = 16
# Recall and capture both read only the ends of a text.
_TEXT_CHARS = 32_000


def event(context: Context, params: EventParams, room: int = limits.INJECTION_BYTES) -> Injection:
    chars = max(_TEXT_CHARS, capture.prompt_chars(params.text or "") if params.type == "prompt" else 0)
    texts = {"text": clipped(params.text or "", chars), "output": clipped(params.output or "", _TEXT_CHARS)}
    params = params.model_copy(update=texts)
    if params.host:
        context.contacts.heard(params.host, context.clock.now())
    with context.conversations.open(params.session, params.subagent) as live:
        key = f"{params.type}:{params.id}"
        # The first answer may have been lost on its way, so a repeat gets the same one.
        if isinstance(earlier := live.replies.get(key), Injection):
            return earlier
        live.state.host = params.host or live.state.host
        outcomes.observe(context, live, params)
        capture.observe(context, live, params)
        before = set(live.state.shown)
        reply = _answer(context, live.state, params, room)
        recalled = live.state.shown.keys() - before - live.state.pinned.keys()
        live.state.shown_in_turn |= dict.fromkeys(recalled, len(live.steps))
        if params.id:
            live.replies[key] = reply
            if len(live.replies) > _REPLIES_KEPT:
                live.replies.popitem(last=False)
        return reply


def _answer(context: Context, conversation: Conversation, params: EventParams, room: int) -> Injection:
    if params.type == "compact":
        # Hosts keep or fetch the start block again, and drop all else that was injected.
        conversation.shown = {}
        conversation.pinned = dict(conversation.pinned_at_start)
    if params.type == "turn_end" and not params.subagent:
        # The turn's end shows that a suggestion in its prompt reached the agent.
        with context.roots.all_open() as opened, suppress(StorageError):
            confirm_offer([root for root in opened if root.offered and root.offered.in_prompt], conversation.session)
    if params.type not in ("session_start", "prompt") and not _is_action(context, params):
        return NOTHING
    with context.roots.reading(params.cwd, None, hurried=True) as roots:
        occasion = Occasion(context, roots, params.cwd, conversation.host)
        if params.type == "prompt":
            return _prompt(occasion, conversation, params, room)
        if params.type != "session_start":
            judged = (
                actions.for_action(occasion, params) if _recalls(occasion, conversation, params) else prompts.Judged()
            )
            recalled = prompts.deliver(context, judged, conversation, room=room, heading=FOR_ACTION)
            return Injection(context=recalled.context, memories=recalled.memories)
        may_write = not params.subagent or context.settings().tools.subagent_writes
        tools = [name for name in params.tools if may_write or name.endswith(("search", "get"))]
        hits = start_block.open_conversation(occasion, conversation, tools)
        return Injection(context=conversation.block or "", memories=[view(hit.root, hit.stored) for hit in hits])


def _is_action(context: Context, params: EventParams) -> bool:
    acts = params.type in ("tool_start", "tool") and bool(params.command or params.path or params.exit_code)
    return acts and context.settings().recall.on_action


def _prompt(occasion: Occasion, conversation: Conversation, params: EventParams, room: int) -> Injection:
    prompt = own_words(params.text or "")
    if (wanted := switch_request(prompt)) is not None:
        conversation.auto_recall = wanted
        line = f"memd switched automatic recall {'on' if wanted else 'off'} for this conversation. Just confirm that."
        return Injection(context=notice_frame([line]), memories=[])
    announced, news = start_block.news(occasion, conversation, room // 2)
    if not params.subagent and not is_acknowledgement(prompt):
        news = "\n".join(filter(None, [news, notices(occasion, conversation, cards=params.cards)]))
    passed = prompts.relevant(occasion, prompt) if _recalls(occasion, conversation, params) else prompts.Judged()
    recalled = prompts.deliver(occasion.context, passed, conversation, room=room - len(news.encode()) - 1)
    record_prompt(occasion.context, occasion.roots, conversation.session, recalled.tokens)
    note_request(occasion.context, passed.passed(), prompt, params.session, params.cwd, searched=False)
    return Injection(
        context="\n".join(filter(None, [news, recalled.context])),
        memories=[view(hit.root, hit.stored) for hit in announced] + recalled.memories,
    )


def _recalls(occasion: Occasion, conversation: Conversation, params: EventParams) -> bool:
    context = occasion.context
    if params.subagent:
        with context.conversations.open(params.session) as parent:
            if not parent.state.auto_recall:
                return False
    projects = [context.roots.registry.get(root.place.id) for root in occasion.roots if root.scope == "project"]
    return context.settings().recall.auto and conversation.auto_recall and all(p.auto_recall for p in projects)


def auto_recall(context: Context, params: AutoRecallParams) -> AutoRecall:
    registry, conversation = context.roots.registry, None
    if params.session:
        with context.conversations.open(params.session) as live:
            if params.enabled is not None:
                live.state.auto_recall = params.enabled
            conversation = live.state.auto_recall
    elif params.enabled is not None:
        if not params.cwd:
            raise InvalidError("Name a `session` or a `cwd`.", "For everywhere, use the setting `recall.auto`.")
        registry.update(context.roots.place(params.cwd, "project").id, auto_recall=params.enabled)
    place = context.roots.places(params.cwd, None)[0]
    project = registry.get(place.id).auto_recall if place.scope == "project" else None
    return AutoRecall(everywhere=context.settings().recall.auto, project=project, conversation=conversation)
