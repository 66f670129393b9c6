"""What an agent is told about a command that it runs or a file that it touches."""

from memd.api.events import EventParams, Injection
from memd.api.memories import Candidate, RecallParams
from memd.recall import actions, prompts
from memd.recall.context import RecallContext
from memd.recall.injection import key_of, note_of, record_use
from memd.recall.retrieval import Hit
from memd.store.conversations import OpenConversation
from memd.store.views import view
from memd.text import frames
from memd.text.shell import simple_commands
from memd.text.tokens import count_tokens

_MOST_REMINDERS = 2
_REMINDER_TOKENS = 60
# A command that a memory names always finds room for one note.
_LEAST_TOKENS = 200


def on_action(
    context: RecallContext, live: OpenConversation, params: EventParams, room: int
) -> tuple[Injection, list[Candidate]]:
    settings, turn = context.store.settings().recall, live.turn
    entered, folder_rules = _folder_rules(context, live, params, room * 2 // 3)
    room -= len(folder_rules.encode()) + 1
    gated = actions.for_action(context, params, [each.text for each in live.requests])
    had = live.state.seen() | {key_of(hit) for hit in gated.hits if context.is_loaded_by_host(hit.stored.memory)}
    due = [hit for hit in actions.reminders(gated) if key_of(hit) in had - turn.told]
    reminded, reminder = due[:_MOST_REMINDERS], _reminder(due[:_MOST_REMINDERS])
    for at, hit in enumerate(gated.hits):
        if context.is_loaded_by_host(hit.stored.memory):
            gated.verdicts[at] = "loaded_by_host"

    # Paths alone must not spend what a command or a failure later in the turn needs.
    is_urgent = bool(params.exit_code) or any(gated.is_by_command(hit) for hit in gated.passed())
    limit = max(settings.limit - turn.notes, is_urgent * _MOST_REMINDERS)
    budget = max(settings.budget - turn.tokens, is_urgent * min(_LEAST_TOKENS, settings.budget))
    wanted = RecallParams.model_construct(query="", limit=limit, budget=budget, explain=True)
    recalled = prompts.deliver(
        context.store, gated, live.state, wanted, room - len(reminder.encode()) - 1, frames.FOR_ACTION
    )
    turn.notes, turn.tokens = turn.notes + len(recalled.memories), turn.tokens + count_tokens(recalled.context)
    turn.told |= {*map(key_of, reminded), *(live.state.seen() - had)}
    names = {(hit.root.scope, hit.stored.memory.id) for hit in reminded}
    candidates = [
        each.model_copy(update={"verdict": "reminded"}) if (each.scope, each.id) in names else each
        for each in recalled.candidates
    ]
    candidates += [prompts.candidate(hit, "passed") for hit in entered]
    memories = [view(hit.root, hit.stored) for hit in (*entered, *reminded)] + recalled.memories
    text = "\n".join(filter(None, [folder_rules, reminder, recalled.context]))
    return Injection(context=text, memories=memories), candidates


def _folder_rules(
    context: RecallContext, live: OpenConversation, params: EventParams, room: int
) -> tuple[list[Hit], str]:
    if not any(root.links.value.paths for root in context.roots):
        return [], ""
    from memd.recall.linked_rules import enter

    # Some hosts read files only through the shell, so here a command that looks counts too.
    paths = actions.paths_of(context, params.path, simple_commands(params.command or ""))
    hits, text = enter(context, live.state, params, [*paths, actions.relative_path(context, ".")], room)
    live.turn.told |= {*map(key_of, hits)}
    record_use(context.store, hits, "shown", live.state.session)
    return hits, text


def _reminder(hits: list[Hit]) -> str:
    notes = [note_of(hit, _REMINDER_TOKENS, brief=True) for hit in hits]
    lines = (
        f"{'Reminder of a rule' if note.is_rule else 'Reference material'}: {' '.join(note.line[2:].split())}"
        for note in notes
    )
    return "\n".join(f"<memd-recall>{line}</memd-recall>" for line in lines)
