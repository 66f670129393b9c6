"""Lets the requests that a prompt waits for work in the order of their arrival, a few at a time.

Twenty threads that share one interpreter and a few locks all finish late, and some much later than the rest.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio

T = TypeVar("T")

# One can work while the other waits for the disk or for git.
_AT_ONCE = 2
# A request that takes longer is waiting for something, and must not hold up the others.
_TURN_SECONDS = 0.05


class Turnstile:
    def __init__(self) -> None:
        self._turns = anyio.Semaphore(_AT_ONCE, fast_acquire=True)

    async def run(self, work: Callable[[], Awaitable[T]]) -> T:
        await self._turns.acquire()
        is_held = True

        def release() -> None:
            nonlocal is_held
            if is_held:
                is_held = False
                self._turns.release()

        timer = asyncio.get_running_loop().call_later(_TURN_SECONDS, release)
        try:
            return await work()
        finally:
            timer.cancel()
            release()
