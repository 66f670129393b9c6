"""What the learning services share while the daemon runs."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from memd.core.home import Home
from memd.core.learning import LearningRecord
from memd.learning.backlog import Backlog
from memd.learning.missed import MissedNotes
from memd.store.document import Document
from memd.store.faults import Faults


@dataclass(frozen=True, slots=True)
class Lease:
    """The one model request that is under way."""

    id: str
    expires: datetime
    is_fallback: bool
    finish: Callable[[str], bool]
    """Takes the answer, and says whether it made sense."""


class LearningState:
    def __init__(self, home: Home, faults: Faults) -> None:
        self.lock = threading.RLock()
        """For watermarks and the lease. It is never held during a model call."""
        self.calling = threading.Lock()
        """Held during a call to the endpoint, so that `distill` can wait for one that is under way."""
        self.for_rules = Backlog(home.state / "backlog" / "rules")
        self.for_model = Backlog(home.state / "backlog" / "model")
        self.missed = MissedNotes(home.path / "missed")
        self.record = Document(home.state / "learning.json", LearningRecord, faults)
        self.lease: Lease | None = None
        self.model_settings: object = None
        """Those under which the failures were counted."""
        self.wake: Callable[[], None] = lambda: None

    def count_drop(self, reason: str) -> None:
        with self.record.changing(durable=False) as record:
            record.dropped[reason] = record.dropped.get(reason, 0) + 1
