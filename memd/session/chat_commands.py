"""What the user decides by typing `memd keep 2` and the like as a prompt. Each gives the lines to tell them."""

from memd.api.fields import ById
from memd.api.learning import UndoParams
from memd.api.review import ApproveParams
from memd.core.conversation import Conversation
from memd.core.errors import MemdError
from memd.learning import distill
from memd.memories import review
from memd.recall.context import RecallContext
from memd.session.notices import quoted, waiting_line
from memd.store.root import Root
from memd.text.prompts import ChatCommand

_MOST_LISTED = 10


def obey(context: RecallContext, conversation: Conversation, command: ChatCommand) -> list[str]:
    if command.verb in ("on", "off"):
        conversation.auto_recall = command.verb == "on"
        return [f"memd switched automatic recall {command.verb} for this conversation."]
    roots = {root.location.id: root for root in context.roots}
    numbered = {
        number: (roots[root_id], name)
        for number, (root_id, _, name) in enumerate((key.partition("/") for key in conversation.numbered), 1)
        if root_id in roots
    }
    undecided = [number for number, (root, name) in numbered.items() if root.queue.get(name)]
    # With no number, only what the user has been shown can be meant, and only if there is no choice.
    chosen = command.numbers or (undecided if command.everything or len(undecided) == 1 else [])
    if command.verb == "undo" and not command.numbers:
        return [_undo(context, None, None)]
    if not chosen or not numbered.keys() >= set(chosen):
        return _list(context, conversation)
    return [_decide(context, *numbered[number], keep=command.verb == "keep") for number in dict.fromkeys(chosen)]


def _decide(context: RecallContext, root: Root, name: str, *, keep: bool) -> str:
    store, which = context.store, ById(id=name, cwd=context.cwd, scope=root.scope)
    if not (item := root.queue.get(name)):
        if not (stored := root.find(name)) or stored.retired:
            return "memd no longer has that one."
        return f"memd has {quoted(stored.memory)} already." if keep else _undo(context, root, name)
    # The numbers stand beside a rule, so for a rule that is to be forgotten, keeping it is saying no.
    approves = keep != (item.action == "forget")
    try:
        review.approve(store, ApproveParams(**dict(which))) if approves else review.reject(store, which)
    except MemdError as error:
        return f"memd could not decide on {quoted(item.memory)}: {error}"
    return f"memd {'kept' if keep else 'dropped'} {quoted(item.memory)}."


def _undo(context: RecallContext, root: Root | None, name: str | None) -> str:
    try:
        undone = distill.undo(context.store, UndoParams(id=name, cwd=context.cwd, scope=root.scope if root else None))
    except MemdError as error:
        return error.message
    return f'memd took back "{undone.title}", and will not learn it again.'


def _list(context: RecallContext, conversation: Conversation) -> list[str]:
    items = [(root, item) for root in context.roots for item in root.queue.items() if item.action in ("save", "forget")]
    lines = [waiting_line(conversation, root, item) for root, item in items[-_MOST_LISTED:]]
    return ["memd decided nothing. Name one of these:", *lines] if lines else ["No rule waits here for a decision."]
