"""`recall`: what an agent would be told for a prompt, a command or a path."""

from contextlib import nullcontext
from dataclasses import replace

from memd.api.events import EventParams
from memd.api.memories import Recalled, RecallParams
from memd.core.conversation import Conversation
from memd.core.errors import InvalidError
from memd.recall import actions, prompts, start_block
from memd.recall.context import RecallContext
from memd.recall.injection import record_prompt
from memd.recall.personal_cues import mend_for, note_request
from memd.recall.semantic import Semantic
from memd.store.store import Store
from memd.store.views import view
from memd.text import frames


def recall(store: Store, semantic: Semantic, params: RecallParams) -> Recalled:
    is_action = bool(params.command or params.path)
    if not is_action and "query" not in params.model_fields_set:
        raise InvalidError("There is nothing to recall for.", "Give a `query`, a `command` or a `path`.")
    with store.roots.reading(params.cwd, params.scope, short_wait=True) as roots:
        context = RecallContext(store, roots, params.cwd)
        gated = _for_action(context, params) if is_action else _for_prompt(context, semantic, params)
        heading = frames.FOR_ACTION if is_action else frames.FOR_REQUEST
        with store.conversations.open(params.session) if params.session else nullcontext() as live:
            recalled = prompts.deliver(store, gated, live.state if live else None, params, heading=heading)
            if live and not is_action:
                record_prompt(store, roots, live.state.session, recalled.tokens)
                note_request(store, gated.passed(), params.query, params.session, params.cwd, searched=False)
        return _explained(context, params, recalled) if params.explain else recalled


def _for_prompt(context: RecallContext, semantic: Semantic, params: RecallParams) -> prompts.GatedHits:
    query = prompts.query_for(context.store, params.query, params.limit)
    if query and params.semantic:
        query = replace(query, cosines=prompts.embedded(context.store, semantic, context.roots, query))
    return prompts.relevant(context, query)


def _for_action(context: RecallContext, params: RecallParams) -> prompts.GatedHits:
    event = EventParams(type="tool_start", session="-", command=params.command, path=params.path)
    return actions.for_action(context, event, [params.query] if params.query else [])


def _explained(context: RecallContext, params: RecallParams, recalled: Recalled) -> Recalled:
    if params.command:
        mend = mend_for("shell", params.command)
    elif params.path:
        mend = mend_for("edit", actions.relative_path(context, params.path))
    else:
        mend = mend_for("prompt", params.query)
    block = start_block.open_conversation(context, Conversation(session=""), [])
    return recalled.model_copy(update={"at_start": [view(h.root, h.stored, "title") for h in block], "mend": mend})
