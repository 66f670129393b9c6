import time
from functools import partial

import anyio
import pytest

from memd.daemon import turnstile
from memd.daemon.turnstile import Turnstile


def crowd(work):
    async def run():
        gate = Turnstile()
        with anyio.fail_after(60):
            async with anyio.create_task_group() as tasks:
                for number in range(6):
                    tasks.start_soon(gate.run, partial(work, number))

    anyio.run(run)


def test_a_busy_daemon_works_on_two_requests_at_a_time_in_the_order_of_arrival(monkeypatch):
    monkeypatch.setattr(time, "process_time", time.monotonic)
    monkeypatch.setattr(turnstile, "_CHECK_SECONDS", 0.001)
    monkeypatch.setattr(turnstile, "_LONGEST_TURN_SECONDS", 60)
    working, seen = set(), []

    async def work(number):
        working.add(number)
        seen.append((number, len(working)))
        await anyio.sleep(0.01)
        working.remove(number)

    crowd(work)
    assert [number for number, _ in seen] == list(range(6))
    assert max(at_once for _, at_once in seen) == 2


@pytest.mark.parametrize(("processor", "longest"), [(lambda: 0.0, 600), (time.monotonic, 0.1)], ids=["idle", "busy"])
def test_requests_that_wait_do_not_hold_up_the_next(monkeypatch, processor, longest):
    monkeypatch.setattr(time, "process_time", processor)
    monkeypatch.setattr(turnstile, "_LONGEST_TURN_SECONDS", longest)
    ended = []

    async def work(number):
        while number < 5 and not ended:
            await anyio.sleep(0.01)
        ended.append(number)

    crowd(work)
    assert (ended[0], len(ended)) == (5, 6)
