"""Commands and edits that no guard could check, as the daemon did not answer. Shims add a line for each: its time."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from memd.core.errors import StorageError
from memd.core.home import Home
from memd.store.files import write_atomically
from memd.store.state import State

DAYS_KEPT = 7
_UNTOLD, _TOLD = "unchecked/calls", "unchecked/told"
_MOVING = threading.Lock()


@dataclass(frozen=True, slots=True)
class Unchecked:
    calls: int
    since: datetime

    def __str__(self) -> str:
        calls = "1 command or edit" if self.calls == 1 else f"{self.calls:,} commands or edits"
        since = f"{self.since.astimezone():%Y-%m-%d %H:%M}"
        return f"{calls} since {since} went unchecked by guards, as memd did not answer."


def mark_if_guarded(state: State) -> None:
    """Shims cannot read the state. They count calls only while this file exists."""
    mark = state.path.with_name("guarded")
    in_force = "json_extract(value, '$.lifted') is not true and json_extract(value, '$.retired') is not true"
    guarded = state.rows(f"select 1 from records where kind = 'guard' and {in_force}")
    with suppress(OSError):
        if guarded:
            mark.touch(0o600)
        else:
            mark.unlink(missing_ok=True)


def untold(home: Home) -> Unchecked | None:
    return _tally(_times(home.path / _UNTOLD))


def take_untold(home: Home, now: datetime) -> Unchecked | None:
    """They count as told from now on."""
    taken, times = home.path / f"{_UNTOLD}.taken", []
    with _MOVING, suppress(OSError, StorageError):
        # First, so that what a shim adds meanwhile begins a new file.
        (home.path / _UNTOLD).rename(taken)
        times = _times(taken)
        kept = [*_told(home, now), *times]
        write_atomically(home.path / _TOLD, b"".join(b"%d\n" % at.timestamp() for at in kept), private=True)
        taken.unlink()
    return _tally(times)


def lately(home: Home, now: datetime) -> Unchecked | None:
    """Those of the last `DAYS_KEPT` days, and older ones of which the user has yet to hear."""
    return _tally([*_told(home, now), *_times(home.path / _UNTOLD)])


def _told(home: Home, now: datetime) -> list[datetime]:
    return [at for at in _times(home.path / _TOLD) if now - at < timedelta(days=DAYS_KEPT)]


def _times(file: Path) -> list[datetime]:
    try:
        words = file.read_bytes().split()
    except OSError:
        return []
    # A full disk may have torn a line.
    return [datetime.fromtimestamp(int(word), UTC) for word in words if word.isdigit() and len(word) == 10]


def _tally(times: list[datetime]) -> Unchecked | None:
    return Unchecked(len(times), min(times)) if times else None
