"""How the daemon's own parts are doing: standing faults, and when each part last did some work."""

import threading
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import structlog
from pydantic import TypeAdapter, ValidationError

from memd.core.errors import MemdError, StorageError
from memd.core.protocols import Clock
from memd.core.stored import Fault
from memd.store.files import write_atomically
from memd.text.secrets import mask

_FILE = TypeAdapter(list[Fault])
# Nothing tests these again at a start. The others are raised again if they still hold, with the age that they had.
_OUTLIVING_A_RESTART = ("model", "damaged")


class Faults:
    def __init__(self, clock: Clock, path: Path) -> None:
        self._clock = clock
        self._path = path
        self._lock = threading.Lock()
        self._earlier: dict[tuple[str, str | None], Fault] = {}
        with suppress(OSError, ValidationError):
            self._earlier = {(fault.kind, fault.path): fault for fault in _FILE.validate_json(path.read_bytes())}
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
            with suppress(StorageError):
                write_atomically(self._path, _FILE.dump_json(list(self._active.values())), private=True, durable=False)

    def worked(self, part: str) -> None:
        """For real work only: having nothing to do is idle."""
        self.last_work[part] = self._clock.now()

    def has(self, kind: str) -> bool:
        return (kind, None) in self._active

    def active(self) -> list[Fault]:
        # A damaged file that was set aside is dealt with once it is gone.
        faults = list(self._active.values())
        return [fault for fault in faults if fault.kind != "damaged" or Path(fault.path or "").exists()]


def _fault(kind: str, error: Exception, path: str | None, since: datetime) -> Fault:
    if isinstance(error, MemdError):
        return Fault(kind, mask(error.message), error.cure, since, path)
    return Fault(
        kind, f"An unexpected {type(error).__name__} in {kind}.", "The daemon's log has the details.", since, path
    )
