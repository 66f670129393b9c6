"""What guards add to a tool call. Run it with `python -m tests.bench.guards`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from memd.clients.memd_client import Client
from tests.bench.speed import milliseconds
from tests.harness import Daemon, make_repo

GUARDS = 200
ROUNDS = 1000
CALLS = {
    "command": {"tool": "shell", "command": "git status --short"},
    "pipeline": {"tool": "shell", "command": "cd src && npm test 2>&1 | tail -20 > out.log; git commit -am 'Fix it'"},
    "edit": {"tool": "edit", "path": "src/app/main.py"},
}


def add_guards(daemon, repo):
    """Half are for commands, most of those for programs that the calls run."""
    for n in range(GUARDS):
        keys = {"paths": [f"src/part{n}/"]} if n % 2 else {"commands": [f"{('git', 'npm', 'make')[n % 3]} task{n}"]}
        daemon.call("write", text=f"Leave number {n} alone.", guard=keys, cwd=repo)
    assert daemon.call("guards.test", command="git task0", cwd=repo)["decision"]


def processor_ms(daemon):
    """So far. On a busy machine this is steadier than the time waited. It needs Linux."""
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(")")[2].split()
    return 1000 * (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def calls(places, call):
    """The daemons take turns, so that both meet the same load."""
    clients = [(Client(str(daemon.socket), timeout=None, autostart=False), str(repo)) for daemon, repo in places]
    rounds = [
        [
            milliseconds(client.call, "event", type="tool_start", session=f"s{n // 50}", cwd=cwd, **call)
            for client, cwd in clients
        ]
        for n in range(ROUNDS)
    ]
    for client, _ in clients:
        client.close()
    return map(median, zip(*rounds, strict=True))


def hook(daemon, repo):
    payload = {"hook_event_name": "PreToolUse", "session_id": "h", "cwd": str(repo), "tool_name": "Bash"}
    given = json.dumps(payload | {"tool_input": {"command": CALLS["pipeline"]["command"]}}).encode()

    def run(*arguments):
        python = [sys.executable, "-I", "-S", *arguments]
        return milliseconds(subprocess.run, python, input=given, env=daemon.env, capture_output=True, check=True)

    script = Path(__file__).parents[2] / "clients" / "hook.py"
    return map(median, zip(*[(run(script, "codex"), run("-c", "pass")) for _ in range(100)], strict=True))


def main():
    with (
        tempfile.TemporaryDirectory(prefix="memd-") as first,
        tempfile.TemporaryDirectory(prefix="memd-") as second,
        Daemon(Path(first), MEMD_SEMANTIC__PROVIDER="off") as plain,
        Daemon(Path(second), MEMD_SEMANTIC__PROVIDER="off") as guarded,
    ):
        places = [(daemon, make_repo(daemon.folder / "shop")) for daemon in (plain, guarded)]
        # The same memories, so that only the guards differ.
        for n in range(GUARDS):
            plain.call("write", text=f"Leave number {n} alone.", cwd=places[0][1])
        add_guards(*places[1])
        for name, call in CALLS.items():
            before = processor_ms(guarded) - processor_ms(plain)
            without, with_guards = calls(places, call)
            work = (processor_ms(guarded) - processor_ms(plain) - before) / ROUNDS
            print(
                f"{name:10} {without:.2f} ms; guards add {with_guards - without:.2f} ms, and {work:.2f} ms of processor"
            )
        ours, bare = hook(*places[1])
        print(f"hook       {ours:.1f} ms, which is {ours / bare:.2f} times a bare Python's {bare:.1f} ms")


if __name__ == "__main__":
    main()
