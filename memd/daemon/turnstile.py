"""Lets the requests that a prompt waits for work in the order of their arrival, a few at a time.

Twenty threads that share one interpreter and a few locks all finish late, and some much later than the rest.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio

T = TypeVar("T")

# One can work while the other waits for the disk or for git.
_AT_ONCE = 2
# A request that waits for something must not hold up the others. While the processor is busy, though, to let in more
# would only slow them all.
_CHECK_SECONDS = 0.05
_LONGEST_TURN_SECONDS = 0.25
_BUSY_SHARE = 0.5


class Turnstile:
    def __init__(self) -> None:
        self._turns = anyio.Semaphore(_AT_ONCE, fast_acquire=True)

    async def run(self, work: Callable[[], Awaitable[T]]) -> T:
        await self._turns.acquire()
        turn = _Turn(self._turns.release)
        try:
            return await work()
        finally:
            turn.end()


class _Turn:
    """A timer and not a task, whose extra rounds of the event loop would each wait for the interpreter."""

    def __init__(self, release: Callable[[], None]) -> None:
        self._release = release
        self._until = time.monotonic() + _LONGEST_TURN_SECONDS
        self._timer: asyncio.TimerHandle | None = self._next_check()

    def end(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self._release()

    def _next_check(self) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(_CHECK_SECONDS, self._check, time.process_time())

    def _check(self, processor_before: float) -> None:
        is_busy = time.process_time() - processor_before >= _BUSY_SHARE * _CHECK_SECONDS
        if is_busy and time.monotonic() < self._until:
            self._timer = self._next_check()
        else:
            self.end()
