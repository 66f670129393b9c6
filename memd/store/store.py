"""An open home: its roots, its state and its settings."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import TypeVar

from memd.core.errors import StorageError
from memd.core.home import Home
from memd.core.protocols import Clock
from memd.store.conversations import Conversations
from memd.store.database import DamagedError
from memd.store.faults import Faults
from memd.store.live_settings import LiveSettings
from memd.store.missed import MissedNotes
from memd.store.records import Records
from memd.store.roots import Roots
from memd.store.state import FILE, State
from memd.store.unchecked import mark_if_guarded
from memd.store.version import STATE_FORMAT, check_format, stamp_format

T = TypeVar("T")

_DAYS_TO_SETTLE = 3
_MOST_REPLACED = 5


class Store:
    def __init__(self, home: Home, clock: Clock) -> None:
        self.home = home
        self.clock = clock
        self.started = clock.now()
        self.state = State(home.state / FILE, clock, must_exist=check_format(home.state, STATE_FORMAT) is not None)
        try:
            stamp_format(home.state, STATE_FORMAT, private=True)
            self.faults = Faults(clock, self.state)
            self.settings = LiveSettings(home.config, self.faults)
            self.roots = self.retried(lambda: Roots(home, self.state, self.settings, clock, self.faults))
            self.retried(self.settled_now)
            self.retried(lambda: mark_if_guarded(self.state))
        except BaseException:
            self.state.close()
            raise
        self.conversations = Conversations(self.state, clock, self.faults)
        self.missed = MissedNotes(home.path / "missed")
        self.captured = threading.Event()
        """Set when there is something new to learn from."""

    def settled_now(self) -> datetime:
        """The time by which things are deleted. After a jump ahead it follows only once memd has run on three days."""
        now, calendar = self.clock.now(), Records(self.state, "calendar", list[date])
        known = calendar.get("") or []
        days = [*(day for day in known if day < now.date()), now.date()][-_DAYS_TO_SETTLE:]
        if days != known:
            with suppress(StorageError):
                calendar.put("", days, durable=False)
        return min(now, datetime.combine(days[0], time(), UTC) + timedelta(days=_DAYS_TO_SETTLE))

    def retried(self, work: Callable[[], T]) -> T:
        """The state and each of a request's two indexes may turn out to be damaged, and are then replaced."""
        for _ in range(_MOST_REPLACED):
            try:
                return work()
            except DamagedError as damage:
                if damage.path != self.state.path:
                    self.roots.rebuild(damage.path)
        return work()

    def close(self) -> None:
        self.roots.close()
        self.state.close()
