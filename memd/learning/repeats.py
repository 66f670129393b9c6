"""A rule that the user had to say again is a failure of memd's or of the agent's. This tells which, and mends it."""

from dataclasses import dataclass, replace
from datetime import timedelta

from memd.core.learning import TurnStart
from memd.core.memory import Memory
from memd.core.stored import Stored
from memd.core.usage import UsageEvent
from memd.guards import consent
from memd.learning.capture import digest
from memd.recall.personal_cues import add_cues, cue_from
from memd.store.root import Root
from memd.store.store import Store


@dataclass(frozen=True, slots=True)
class Moment:
    """When the user said it."""

    session: str
    start: TurnStart | None
    request: str
    """The prompt before, for which the agent needed the rule."""


def note_repeat(store: Store, root: Root, stored: Stored, said: Memory, moment: Moment) -> None:
    """Once for each conversation. `said` carries the cues and triggers that the model gave it this time."""
    memory, usage, start = stored.memory, root.journal.usage(stored.memory.id), moment.start
    from_here = any(e.type == "created" and e.session == moment.session for e in root.journal.latest_of(memory.id, 50))
    # A file's date is in whole seconds.
    is_first_time = from_here and not (start and memory.created and memory.created + timedelta(seconds=1) < start.at)
    if not start or is_first_time or usage.last_repeated_in == moment.session:
        return
    now = store.clock.now()
    if from_here or digest(f"{root.location.id}/{memory.id}") in start.in_context:
        root.journal.append([UsageEvent(now, "ignored", memory.id, moment.session)])
        consent.offer(store, root, stored, was_ignored=True)
        return
    root.journal.append([UsageEvent(now, "repeated", memory.id, moment.session)])
    known = root.journal.with_cues(memory).cues
    if cues := tuple(cue for cue in (*cue_from(moment.request), *said.cues) if cue not in known):
        add_cues(store, root, memory.id, replace(said, cues=cues))
    if (usage.repeated or not cues) and root.is_trusted(stored):
        root.journal.append([UsageEvent(now, "pinned", memory.id)])
