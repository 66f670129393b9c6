"""Many conversations in many projects, during imports and sweeps, and then the same daemon at rest. Linux only."""

import argparse
import itertools
import os
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

from tests.harness import Daemon, make_repo

CONVERSATIONS, PROJECTS, MEMORIES = 32, 50, 200
WORDS = ["".join(random.Random(n).choices("bdfgklmnprstvz", k=7)) for n in range(2000)]


def sentence(chance, length):
    return " ".join(chance.choices(WORDS, k=length)) + "."


def converse(daemon, projects, number, until):
    """All projects use the same words, so a leak between them would be recalled."""
    chance, waits, shown = random.Random(number), [], 0
    for conversation in itertools.count():
        repo = chance.choice(projects)
        parts = (f"{repo}/", f"{daemon.home}/projects/{Path(repo).name}-")
        said = {"session": f"{number}-{conversation}", "cwd": repo, "host": "bench"}
        daemon.call("event", type="session_start", **said)
        for _ in range(10):
            if time.monotonic() > until:
                return waits, shown
            start = time.perf_counter()
            memories = daemon.call("event", type="prompt", text=sentence(chance, 6), **said)["memories"]
            waits.append(time.perf_counter() - start)
            assert all(memory["path"].startswith(parts) for memory in memories), "a memory left its project"
            shown += len(memories)
            daemon.call("event", type="tool", tool="shell", command="make test", exit_code=0, **said)
            if chance.random() < 0.1:
                daemon.call("write", text=sentence(chance, 12), cwd=repo)
            daemon.call("event", type="turn_end", text=sentence(chance, 80), **said)
            time.sleep(chance.uniform(1, 5))
    return None


def import_and_sweep(daemon, projects, until):
    chance, rounds = random.Random(0), 0
    while time.monotonic() < until:
        (notes := daemon.folder / f"notes{rounds}").mkdir()
        for n in range(100):
            (notes / f"{n}.md").write_text(sentence(chance, 15))
        repo = projects[rounds % len(projects)]
        assert daemon.call("import", path=notes, cwd=repo)["counts"]["imported"] == 100
        daemon.call("sweep", cwd=repo)
        rounds += 1
        time.sleep(5)
    return rounds


def usage(pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
    return (
        int(status["VmRSS"].split()[0]) // 1024,
        len(list(Path(f"/proc/{pid}/fd").iterdir())),
        ticks / os.sysconf("SC_CLK_TCK"),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--idle-minutes", type=int, default=2)
    options, chance = parser.parse_args(), random.Random(1)
    with tempfile.TemporaryDirectory(prefix="memd-") as folder, Daemon(Path(folder)) as daemon:
        files = ({f"m{n}": sentence(chance, 12) for n in range(MEMORIES)} for _ in range(PROJECTS))
        projects = [make_repo(daemon.folder / f"p{n}", memories) for n, memories in enumerate(files)]
        until, pid = time.monotonic() + 60 * options.minutes, daemon.process.pid
        with ThreadPoolExecutor(CONVERSATIONS + 1) as pool:
            talks = [pool.submit(converse, daemon, projects, n, until) for n in range(CONVERSATIONS)]
            upkeep = pool.submit(import_and_sweep, daemon, projects, until)
            for minute in range(1, options.minutes + 1):
                time.sleep(60)
                print("minute {}: {} MB, {} descriptors".format(minute, *usage(pid)), flush=True)
        waits = [1000 * wait for talk in talks for wait in talk.result()[0]]
        shown = sum(talk.result()[1] for talk in talks)
        print(f"{len(waits)} prompts, {shown} memories shown, {upkeep.result()} imports and sweeps")
        print(
            f"recall: median {median(waits):.0f} ms, p99 {quantiles(waits, n=100)[-1]:.0f} ms, most {max(waits):.0f} ms"
        )
        print("faults:", daemon.call("stats")["faults"], flush=True)
        for minute in range(1, options.idle_minutes + 1):
            before = usage(pid)[2]
            time.sleep(60)
            megabytes, descriptors, after = usage(pid)
            share = (after - before) / 60
            print(f"idle minute {minute}: {share:.2%} of a core, {megabytes} MB, {descriptors} descriptors", flush=True)


if __name__ == "__main__":
    main()
