"""The switches of automatic recall: everywhere, for a project and for a conversation."""

from memd.api.events import AutoRecall, AutoRecallParams, EventParams
from memd.core.conversation import Conversation
from memd.core.errors import InvalidError
from memd.store.store import Store


def is_on(store: Store, conversation: Conversation, params: EventParams) -> bool:
    if params.subagent:
        with store.conversations.open(params.session) as parent:
            if not parent.state.auto_recall:
                return False
    projects = [store.roots.registry.get(each.id) for each in store.roots.reachable(params.cwd) if each.project]
    return store.settings().recall.auto and conversation.auto_recall and all(p.auto_recall for p in projects)


def switch(store: Store, params: AutoRecallParams) -> AutoRecall:
    registry, conversation = store.roots.registry, None
    if params.session:
        with store.conversations.open(params.session) as live:
            if params.enabled is not None:
                live.state.auto_recall = params.enabled
            conversation = live.state.auto_recall
    elif params.enabled is not None:
        if not params.cwd:
            raise InvalidError("Name a `session` or a `cwd`.", "For everywhere, use the setting `recall.auto`.")
        registry.update(store.roots.locate(params.cwd, "project").id, auto_recall=params.enabled)
    location = store.roots.nearest(params.cwd)
    project = registry.get(location.id).auto_recall if location.scope == "project" else None
    return AutoRecall(everywhere=store.settings().recall.auto, project=project, conversation=conversation)
