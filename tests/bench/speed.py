"""Latency, loading and resident memory."""

import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from statistics import median, quantiles

from memd.clients.memd_client import Client
from tests.bench.baseline import PlainFts5
from tests.bench.quality import read
from tests.harness import make_repo


def milliseconds(action, *arguments, **keywords):
    start = time.perf_counter()
    action(*arguments, **keywords)
    return (time.perf_counter() - start) * 1000


def material(sets, chance):
    """Sentences and questions from the short English sets, else made of words with Zipf's frequencies."""
    if real := [folder for folder in sets if folder.name in ("conala", "locomo", "tldr_zh2en")]:
        return [row["text"] for folder in real for row in read(folder, "memories")], [
            row["query"] for row in read(real[0], "queries")
        ]
    words = ["".join(chance.choices("abcdefghiklmnoprstuv", k=chance.randint(4, 9))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    lines = [" ".join(chance.choices(words, cum_weights=weights, k=14)) for _ in range(10_000)]
    return lines[500:], lines[:500]


def memories(chance, sentences, size):
    return {f"m{n}": f"{chance.choice(sentences)} {chance.choice(sentences)}" for n in range(size)}


def measure(daemon, size, sets):
    chance = random.Random(5)
    sentences, questions = material(sets, chance)
    texts = memories(chance, sentences, size)
    cwd, plain = str(make_repo(daemon.folder / "big", texts)), PlainFts5(texts)
    prompts = {"short": questions[:200], "long": [" ".join(chance.sample(questions, 25)) for _ in range(30)]}
    with Client(str(daemon.socket), timeout=None, autostart=False) as client:
        figures = {"index_s": milliseconds(client.call, "reindex", cwd=cwd) / 1000}
        for kind, batch in prompts.items():
            ours = (
                milliseconds(client.call, "recall", query=q, cwd=cwd, session=f"{kind}{n}") for n, q in enumerate(batch)
            )
            figures[f"{kind}_ms"] = median(ours)
            figures[f"{kind}_fts5_ms"] = median(milliseconds(plain.search, query, 10) for query in batch)
        figures["start_block_ms"] = median(
            milliseconds(client.call, "event", type="session_start", session=f"start{n}", cwd=cwd) for n in range(30)
        )
        figures["write_ms"] = median(milliseconds(client.call, "write", text=q, cwd=cwd) for q in questions[200:250])
        figures["resident_mb"] = (
            int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(daemon.process.pid)])) / 1024
        )
        daemon.kill()
        figures["restart_ms"] = milliseconds(daemon.start) + milliseconds(
            daemon.call, "recall", query=questions[0], cwd=cwd
        )
        with daemon.connect() as other:
            request = {"jsonrpc": "2.0", "method": "reindex", "params": {"cwd": cwd, "rebuild": True}}
            other.sendall(json.dumps(request).encode() + b"\n")
            time.sleep(1)
            busy = [milliseconds(daemon.call, "recall", query=query, cwd=cwd) for query in questions[:200]]
        figures["slowest_while_indexing_ms"] = max(busy)
    return figures


def crowd(daemon, sets):
    """Twenty conversations that begin together in a root just restarted, and never pause between their hooks."""
    chance = random.Random(5)
    sentences, questions = material(sets, chance)
    cwd = str(make_repo(daemon.folder / "big", memories(chance, sentences, 10_000)))
    with Client(str(daemon.socket), timeout=None, autostart=False) as client:
        client.call("reindex", cwd=cwd)
    daemon.kill()
    daemon.start()

    def converse(number):
        payloads = [{"hook_event_name": "SessionStart"}]
        for turn in range(10):
            call = {"tool_name": "Bash", "tool_input": {"command": f"pytest tests/test_{turn}.py"}}
            payloads += [
                {"hook_event_name": "UserPromptSubmit", "prompt": questions[10 * number + turn]},
                {"hook_event_name": "PreToolUse", **call},
                {"hook_event_name": "PostToolUse", **call, "tool_response": {"stdout": "1 passed"}},
                {"hook_event_name": "Stop", "last_assistant_message": sentences[10 * number + turn]},
            ]
        said = {"session_id": f"crowd{number}", "cwd": cwd}
        return [milliseconds(daemon.call, "hook", host="claude-code", payload=each | said) for each in payloads]

    with ThreadPoolExecutor(20) as pool:
        waits = [wait for conversation in pool.map(converse, range(20)) for wait in conversation]
    return {"median_ms": median(waits), "p95_ms": quantiles(waits, n=20)[-1], "slowest_ms": max(waits)}


def cold_start(daemon):
    """From the command to the answer to a conversation's first hook, with a small store that is indexed."""
    repo = make_repo(daemon.folder / "cold", {f"m{n}": f"Squash merge the pull request {n}." for n in range(45)})
    daemon.call("reindex", cwd=repo)
    waits, work = [], []
    for n in range(15):
        daemon.kill()
        payload = {"hook_event_name": "SessionStart", "session_id": f"cold{n}", "cwd": repo}
        waits.append(milliseconds(daemon.start) + milliseconds(daemon.call, "hook", host="codex", payload=payload))
        # A child's processor time is counted once it has ended.
        before = os.times()
        daemon.kill()
        work.append(1000 * (sum(os.times()[2:4]) - sum(before[2:4])))
    return {"first_answer_ms": median(waits), "processor_ms": median(work)}


def hook(daemon):
    """A first prompt also brings the start block. Each round has a bare Python too, so that all meet the same noise."""
    repo = make_repo(daemon.folder / "small", {f"m{n}": f"Squash merge the pull request {n}." for n in range(45)})
    script = [Path(__file__).parents[2] / "clients" / "hook.py", "codex"]
    payloads = {
        "first_prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "squash merge 7"},
        "tool": {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "pytest tests/a.py"}},
        "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "now the pull request 8"},
        "bare_python": {},
    }

    def run(session, payload):
        command = [sys.executable, "-I", "-S", *(script if payload else ["-c", "pass"])]
        given = json.dumps(payload | {"session_id": str(session), "cwd": str(repo)}).encode()
        return milliseconds(subprocess.run, command, input=given, env=daemon.env, capture_output=True)

    rounds = [{name: run(n, payload) for name, payload in payloads.items()} for n in range(60)]
    return {f"{name}_ms": median(each[name] for each in rounds) for name in payloads}
