"""Guards in a conversation: stopping a call, and the user's consent for one turn."""

from contextlib import suppress
from typing import TYPE_CHECKING

from memd.api.events import EventParams
from memd.api.guards import Decision
from memd.core.conversation import Conversation
from memd.core.errors import StorageError
from memd.core.usage import UsageEvent
from memd.session.event_log import log_event
from memd.store.accepted_guards import AcceptedGuards
from memd.store.log import LoggedNote
from memd.store.store import Store
from memd.text.secrets import mask

if TYPE_CHECKING:
    from memd.guards.checking import Stop


def decide(store: Store, *events: EventParams) -> Decision | None:
    """For one call. Nothing that was answered before counts here: some hosts give many calls one id."""
    if not (calls := [each for each in events if each.type == "tool_start"]):
        return None
    from memd.guards.checking import stops
    from memd.guards.pure.reasons import reason

    found = {
        stop: each
        for each in calls
        for stop in stops(store, each.cwd, each.command, each.path if each.tool == "edit" else None)
    }
    if not (met := sorted(found, key=lambda stop: stop.action != "deny")):
        return None
    params = found[met[0]]
    # A subagent's calls are allowed in the conversation that the user types in.
    with store.conversations.open(params.session) as live:
        met = [stop for stop in met if stop.action == "deny" or stop.key not in live.state.allowed]
        if not met:
            return None
        if met[0].action == "ask":
            earlier = live.state.asked if live.turn.has_asked else []
            live.state.asked, live.turn.has_asked = [*dict.fromkeys([*earlier, *(stop.key for stop in met)])], True
        is_retry = params.id is not None and live.turn.last_stopped == (params.id, met[0].key)
        live.turn.last_stopped = (params.id, met[0].key)
    if not is_retry:
        _count(store, params, met[0], is_private=live.state.is_private)
    told = reason(met[0].action, met[0].rule, met[0].pattern, can_ask=params.can_ask)
    return Decision(action=met[0].action if params.can_ask else "deny", reason=told, id=met[0].id)


def _count(store: Store, params: EventParams, stop: "Stop", *, is_private: bool) -> None:
    if not stop.id:
        return
    scope, verdict = "global" if stop.root_id == "global" else "project", "denied" if stop.action == "deny" else "asked"
    log_event(store, params, [LoggedNote(stop.id, scope, verdict, trigger=stop.pattern)], is_private=is_private)
    if location := store.roots.location_of(stop.root_id):
        with suppress(StorageError), store.roots.borrow(location, wait=0) as root:
            root.journal.note([UsageEvent(store.clock.now(), "stopped", stop.id, mask(params.session), stop.pattern)])


def allow(store: Store, conversation: Conversation) -> str:
    """What to tell the agent."""
    from memd.guards.checking import OWN_RULES

    asked = [key.partition("/") for key in conversation.asked]
    rules = [
        held.rule for root_id, _, name in asked if (held := AcceptedGuards(store.state, root_id).in_force().get(name))
    ]
    rules += [OWN_RULES[name] for _, _, name in asked if name in OWN_RULES]
    conversation.allowed = conversation.asked
    if not rules:
        return "Tell the user that no call waits for consent. A guard that denies ends with `memd guard lift ID`."
    named = " ".join(f'"{rule}"' for rule in rules)
    return (
        f"The user allows, for this turn only, the call that this rule stopped: {named} Make it again now, and go on."
    )
