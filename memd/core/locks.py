"""The lock order. A thread takes locks from the top of this list down, and holds none across a model call."""

import threading
import warnings
from enum import IntEnum, auto

from memd.core.errors import LimitError


class Rank(IntEnum):
    JOB = auto()
    """A sync, a sweep or a change of settings. Only others of its kind wait for it."""
    LEARNING = auto()
    CONVERSATION = auto()
    """A subagent's before its parent's."""
    STALE_CHECK = auto()
    SCAN = auto()
    ROOT = auto()
    TURN_INDEX = auto()
    CAPTURES = auto()
    STATE = auto()


class _Held(threading.local):
    def __init__(self) -> None:
        self.locks: list[Lock] = []


_held = _Held()


class Lock:
    """Re-entrant. Taking it out of order is a warning in the log, and so a failure in the tests."""

    def __init__(self, rank: Rank, seconds: float = -1) -> None:
        self._rank = rank
        self._seconds = seconds
        self._lock = threading.RLock()

    @property
    def is_held(self) -> bool:
        """By this thread."""
        return self in _held.locks

    def __enter__(self) -> None:
        if not self.is_held and any(lock._rank > self._rank for lock in _held.locks):
            _warn(f"The lock {self._rank.name} was taken")
        if not self._lock.acquire(timeout=self._seconds):
            raise LimitError("memd is still busy with an earlier request.", "Try again.")
        _held.locks.append(self)

    def __exit__(self, *_: object) -> None:
        _held.locks.remove(self)
        self._lock.release()


def expect_no_lock() -> None:
    if _held.locks:
        _warn("A model was called")


def _warn(what: str) -> None:
    warnings.warn(f"{what} while holding {', '.join(lock._rank.name for lock in _held.locks)}.", stacklevel=3)
