"""How long a root with a long history takes over its first prompt, and what that costs another project."""

import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

from memd.core.usage import UsageEvent
from tests.embedded import Embedded
from tests.harness import Daemon, make_repo

EVENTS, DAYS, MEMORIES, ROUNDS = 300_000, 170, 200, 15
FILES = {f"m{n}": f"Service {n} of the shop is deployed with the script ship{n}." for n in range(MEMORIES)}


def record(memd, repo):
    start = datetime.now(UTC) - timedelta(days=DAYS)
    with memd.app.store.roots.reading(str(repo), "project") as [root]:
        events = []
        for n in range(EVENTS // 3):
            at, session = start + timedelta(days=DAYS) * (3 * n / EVENTS), f"s{n // 20}"
            events += [UsageEvent(at, "prompt", "", session, "90")]
            events += [UsageEvent(at, "shown", f"m{(n * k) % MEMORIES}", session) for k in (1, 7)]
        root.journal.append(events)


def prompt_ms(daemon, repo):
    began = time.perf_counter()
    daemon.call("event", type="prompt", session=str(began), cwd=repo, text="deploy service 7")
    return 1000 * (time.perf_counter() - began)


def main():
    with tempfile.TemporaryDirectory(prefix="memd-") as top, ThreadPoolExecutor(1) as pool:
        repos = {name: make_repo(Path(top, name), FILES) for name in ("empty", "long", "other")}
        with Embedded(Path(top)) as memd:
            memd.clock.moment = datetime.now(UTC)
            for repo in repos.values():
                memd.call("reindex", cwd=repo)
            record(memd, repos["long"])
            memd.app.background.tidy()
        times = {(name, whose): [] for name in ("empty", "long") for whose in ("first prompt", "another project")}
        for name in ["empty", "long"] * ROUNDS:
            with Daemon(Path(top)) as daemon:
                time.sleep(0.5)
                prompt_ms(daemon, repos["other"])
                first = pool.submit(prompt_ms, daemon, repos[name])
                time.sleep(0.005)
                times[name, "another project"].append(prompt_ms(daemon, repos["other"]))
                times[name, "first prompt"].append(first.result())
        for (name, whose), each in times.items():
            print(f"{name} history, {whose}: {statistics.median(each):.0f} ms")


main()
