"""How the daemon's own parts are doing: active faults, and when each part last did some work."""

import threading
from contextlib import suppress
from datetime import datetime

import structlog

from memd.core.errors import MemdError, StorageError
from memd.core.protocols import Clock
from memd.core.stored import Fault
from memd.store.database import DamagedError
from memd.store.records import Records
from memd.store.state import State
from memd.text.secrets import mask

# Nothing tests these again at a start. The others are raised again if they still hold, with the age that they had.
_OUTLIVING_A_RESTART = ("model",)


class Faults:
    def __init__(self, clock: Clock, state: State) -> None:
        self._clock = clock
        self._copies = state.copies
        self._stored = Records(state, "faults", list[Fault])
        self._lock = threading.Lock()
        self._earlier: dict[tuple[str, str | None], Fault] = {}
        with suppress(DamagedError):
            self._earlier = {(fault.kind, fault.path): fault for fault in self._stored.get("") or ()}
        self._active = {key: fault for key, fault in self._earlier.items() if fault.kind in _OUTLIVING_A_RESTART}
        self.last_work: dict[str, datetime] = {}

    def report(self, kind: str, error: Exception | None, path: str | None = None) -> None:
        """Raise the fault, keeping its age, or clear it when there is no error."""
        key = (kind, path)
        with self._lock:
            earlier, active = self._earlier.pop(key, None), self._active.get(key)
            known = active or earlier
            if error is not None:
                self._active[key] = _fault(kind, error, path, known.since if known else self._clock.now())
            elif active:
                del self._active[key]
            if (fault := self._active.get(key)) == active and not earlier:
                return
        if fault:
            trace = None if isinstance(error, MemdError) else error
            structlog.get_logger().error("fault", kind=kind, path=path, message=fault.message, exc_info=trace)
        # A file's name need not be UTF-8, and then cannot be stored.
        with suppress(StorageError, DamagedError, ValueError):
            self._stored.put("", list(self._active.values()), durable=False)

    def worked(self, part: str) -> None:
        """For real work only: having nothing to do is idle."""
        self.last_work[part] = self._clock.now()

    def has(self, kind: str) -> bool:
        return (kind, None) in self._active

    def active(self) -> list[Fault]:
        return [*self._active.values(), *self._copies.faults()]


def _fault(kind: str, error: Exception, path: str | None, since: datetime) -> Fault:
    if isinstance(error, MemdError):
        return Fault(kind, mask(error.message), error.cure, since, path)
    return Fault(
        kind, f"An unexpected {type(error).__name__} in {kind}.", "The daemon's log has the details.", since, path
    )
