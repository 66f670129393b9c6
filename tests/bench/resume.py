"""How long a conversation's start takes in a project with few past conversations, and in one with many."""

import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from memd.core.handover import Asked, Handover
from memd.store.handovers import Handovers
from tests.embedded import Embedded
from tests.harness import Daemon, make_repo

SIZES, DAYS, ROUNDS = (100, 10_000), 80, 200


def fill(memd, repo, count):
    """They are spread over branches and worktrees."""
    store, now = memd.app.store, datetime.now(UTC)
    memd.call("reindex", cwd=repo)
    records = Handovers(store.state, store.roots.locations(str(repo), None)[0].id)
    for n in range(count):
        at = now - timedelta(days=DAYS) * (n / count)
        prompts = tuple(Asked(f"Change part {k} of service {n}. " * 5, at=at) for k in range(8))
        where = f"{repo}-{n % 5}", f"topic-{n % 50}"
        records.put(Handover(f"past{n}", "codex", at, at, *where, prompts=prompts, turns=8, answer="Done. " * 200))


def event_ms(daemon, expected, **params):
    began = time.perf_counter()
    context = daemon.call("event", **params)["context"]
    elapsed = 1000 * (time.perf_counter() - began)
    assert expected in context, context
    return elapsed


def main():
    with tempfile.TemporaryDirectory(prefix="memd-") as top:
        # A home each, as all projects of one home share a table.
        homes = {size: Path(top, str(size)) for size in SIZES}
        for size, home in homes.items():
            home.mkdir()
            with Embedded(home) as memd:
                memd.clock.moment = datetime.now(UTC)
                fill(memd, make_repo(home / "shop"), size)
        times = {(step, size): [] for step in ("start", '"continue"') for size in SIZES}
        with Daemon(homes[SIZES[0]]) as few, Daemon(homes[SIZES[1]]) as many:
            for n in range(ROUNDS):
                # They take turns at going first.
                for size, daemon in [*zip(SIZES, (few, many), strict=True)][:: 1 if n % 2 else -1]:
                    common = {"session": f"new{n}", "cwd": homes[size] / "shop"}
                    times["start", size].append(event_ms(daemon, "Latest work", type="session_start", **common))
                    asked = event_ms(daemon, "<memd-resume>", type="prompt", text="continue", **common)
                    times['"continue"', size].append(asked)
        for (step, size), each in times.items():
            print(f"{step}, {size:,} past conversations: {statistics.median(each):.1f} ms")


main()
