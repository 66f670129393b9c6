import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from memd.hosts import claude_code
from memd.hosts.table import outlines
from tests.harness import Daemon, eventually, put_memory

ROOT = Path(__file__).parents[2]


def run_hook(env, payload, *arguments):
    data = payload if isinstance(payload, bytes) else json.dumps(payload, indent=1).encode()
    command = [sys.executable, "-I", "-S", ROOT / "clients" / "hook.py", *(arguments or ["claude-code"])]
    done = subprocess.run(command, input=data, env=env, capture_output=True, timeout=30)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout) if done.stdout else None


def prompt(repo, text="合并这个 pull request \ud83d"):
    return {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(repo), "prompt": text}


def test_a_prompt_gets_its_memory_in_the_shape_that_hosts_accept(daemon, repo):
    put_memory(repo, "rule", '合并 pull request 时用 "squash"。')
    [(key, output)] = run_hook(daemon.env, prompt(repo)).items()
    assert (key, output.pop("hookEventName")) == ("hookSpecificOutput", "UserPromptSubmit")
    assert '时用 "squash"。' in output.pop("additionalContext")
    assert not output
    for junk in (b"", b"not json", b"[]", b"\xff\xfe", b'{"hook_event_name": "UserPromptSubmit"}', b" " * 5_000_000):
        assert run_hook(daemon.env, junk) is None
    assert run_hook(daemon.env, prompt(repo), "--home") is None


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_captured_conversation_is_answered_and_never_blocked(memd, repo, host):
    put_memory(repo, "rule", "Remember that we use pnpm.")
    payloads = json.loads((ROOT / "tests/fixtures/hooks" / f"{host}.json").read_text())
    payloads.append(payloads[0] | {"hook_event_name": "PreCompact"})
    replies = [memd.call("hook", host=host, payload=p | {"cwd": repo}, tools=True)["stdout"] for p in payloads]
    answered = [json.loads(reply) for reply in replies if reply]
    assert all(list(reply) == ["hookSpecificOutput"] for reply in answered)
    assert "mcp__memd__save" in replies[0]
    assert "we use pnpm." in replies[0]
    assert replies[-1] == ""


def test_a_claude_code_subagent_gets_recall_for_its_task(memd, repo):
    memd.set("start.index", 0)
    put_memory(repo, "rule", "Squash merge pull requests.")
    common = {"session_id": "s", "cwd": repo}
    task = {"hook_event_name": "PreToolUse", "tool_name": "Agent", "tool_input": {"prompt": "merge the pull request"}}
    assert memd.call("hook", host="claude-code", payload=common | task)["stdout"] == ""
    start = common | {"hook_event_name": "SubagentStart", "agent_id": "a"}
    assert "id rule" in memd.call("hook", host="claude-code", payload=start)["stdout"]


@pytest.mark.parametrize("sign", ["another type", "the next prompt", "its result"])
def test_a_denied_agent_call_gives_no_later_subagent_its_task(memd, repo, sandbox, sign):
    memd.set("start.index", 0)
    put_memory(repo, "merging", "Squash merge pull requests.")
    put_memory(repo, "schema", "Database migrations go through alembic.")
    transcript = sandbox / "s.jsonl"

    def send(name, **more):
        payload = {"hook_event_name": name, "session_id": "s", "cwd": repo, "transcript_path": transcript} | more
        return memd.call("hook", host="claude-code", payload=payload)["stdout"]

    denied = {"prompt": "merge the pull request", "subagent_type": "Plan" if sign == "another type" else None}
    send("PreToolUse", tool_name="Agent", tool_use_id="a", tool_input=denied)
    if sign == "the next prompt":
        send("UserPromptSubmit", prompt="no")
    if sign == "its result":
        result = {"type": "tool_result", "tool_use_id": "a", "is_error": True}
        transcript.write_text(json.dumps({"type": "user", "message": {"content": [result]}}) + "\n")
    send("PreToolUse", tool_name="Agent", tool_use_id="b", tool_input={"prompt": "write the database migrations"})
    told = send("SubagentStart", agent_id="x", agent_type="general-purpose")
    assert ("alembic" in told, "Squash" in told) == (True, False)


@pytest.mark.parametrize(
    ("details", "status"), [({}, 0), ({"backgroundTaskId": "b1"}, None), ({"interrupted": True}, None)]
)
def test_a_claude_code_command_that_did_not_end_is_no_success(details, status):
    response = {"stdout": "", "stderr": "", "interrupted": False} | details
    payload = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "make test"}}
    [event] = claude_code.HOST.hooks.read(payload | {"tool_response": response}).events
    assert (event["command"], event.get("exit_code")) == ("make test", status)


@pytest.mark.parametrize("tool", ["Bash", "PowerShell", "Monitor"])
def test_every_claude_code_tool_that_runs_a_command_is_guarded(memd, repo, tool):
    memd.call("write", cwd=repo, text="Never push.", guard={"commands": ["git push"]})
    payload = prompt(repo) | {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": {"command": "git push"}}
    assert '"deny"' in memd.call("hook", host="claude-code", payload=payload)["stdout"]


def test_the_hook_ships_the_current_outlines_of_the_hosts():
    assert json.loads((ROOT / "clients" / "hosts.json").read_text()) == outlines(), "Run `make docs`."


def test_a_hung_daemon_costs_only_the_injection(daemon, repo):
    put_memory(repo, "rule", "Squash merge pull requests.")
    daemon.process.send_signal(signal.SIGSTOP)
    assert run_hook(daemon.env, prompt(repo, "hello")) is None
    assert (daemon.home / "hook-stalled").exists()
    daemon.process.send_signal(signal.SIGCONT)
    eventually(lambda: run_hook(daemon.env, prompt(repo, "hello")) or not (daemon.home / "hook-stalled").exists())
    assert run_hook(daemon.env, prompt(repo, "merge the pull request") | {"session_id": "next"})


def test_a_daemon_that_talks_nonsense_is_ignored(sandbox, repo):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(sandbox / "odd.sock"))
        server.listen()
        command = [sys.executable, "-I", "-S", ROOT / "clients/hook.py", "codex", "--socket", sandbox / "odd.sock"]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as hook:
            with server.accept()[0] as connection:
                connection.sendall(b"\xff nonsense\n")
                assert hook.communicate() == (b"", b"")
            assert hook.returncode == 0


def patient_hook(env, payload):
    """With no limit on the wait for a cold daemon, so that a slow machine cannot decide the outcome."""
    script = "from memd.clients import hook; hook.SECONDS_WHEN_COLD = 600; hook.main()"
    command, payload = [sys.executable, "-P", "-c", script, "claude-code"], json.dumps(payload)
    return subprocess.run(
        command, input=payload, env=env, capture_output=True, text=True, timeout=60, check=True
    ).stdout


def test_hooks_that_find_no_daemon_start_one_and_get_their_memories(sandbox, repo):
    daemon = Daemon(sandbox, MEMD_AUTOSTART="1", MEMD_START__INDEX="0")
    put_memory(repo, "pinned", "---\npriority: P0\ncommands: [git push]\n---\nNever push to main.")
    moments = [
        {"hook_event_name": "SessionStart"},
        {"hook_event_name": "UserPromptSubmit", "transcript_path": str(repo / "t.jsonl")},
        {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git push"}},
    ]
    payloads = [prompt(repo) | moment | {"session_id": str(n)} for n, moment in enumerate(moments)]
    try:
        with ThreadPoolExecutor() as pool:
            replies = list(pool.map(partial(patient_hook, daemon.env), payloads))
    finally:
        eventually(daemon.listening)
        eventually(lambda: not (daemon.home / "start-attempts").exists())
        os.kill(daemon.call("ping")["pid"], signal.SIGKILL)
    assert ["Never push to main." in reply for reply in replies] == [True] * 3
    assert not list(daemon.home.glob("missed/*"))


def test_a_caller_that_can_wait_gets_a_root_that_is_slow_to_scan(memd, repo, monkeypatch):
    monkeypatch.setattr("memd.store.roots.SHORT_WAIT_SECONDS", 0)
    for n in range(300):
        put_memory(repo, f"m{n}", f"Service {n} has its own queue.")
    put_memory(repo, "pinned", "---\npriority: P0\n---\nNever push to main.")
    reply = memd.call("hook", host="codex", payload=prompt(repo, "hello"), wait_until=time.time() + 60)
    assert "Never push to main." in reply["stdout"]


def test_the_hook_waits_longer_for_a_daemon_that_systemd_is_starting(daemon, repo):
    daemon.kill()
    daemon.socket.unlink()
    with socket.create_server(str(daemon.socket), family=socket.AF_UNIX) as server, ThreadPoolExecutor() as pool:
        pool.submit(run_hook, daemon.env, prompt(repo))
        with server.accept()[0] as connection, connection.makefile() as requests:
            assert json.loads(requests.readline())["params"]["wait_until"]


def test_the_hook_backs_off_from_a_daemon_that_cannot_start(sandbox, repo):
    daemon = Daemon(sandbox, MEMD_AUTOSTART="1", MEMD_RECALL__LIMIT="many")
    attempts, log = daemon.home / "start-attempts", daemon.home / "logs" / "memd.log"
    assert [patient_hook(daemon.env, prompt(repo)) for _ in range(2)] == ["", ""]
    assert "LIMIT" in log.read_text()
    attempts.write_text("." * 9)
    a_minute_ago = attempts.stat().st_mtime - 60
    os.utime(attempts, (a_minute_ago, a_minute_ago))
    assert patient_hook(daemon.env, prompt(repo)) == ""
    assert attempts.stat().st_size == 9


def test_the_example_harness_runs(daemon, repo):
    put_memory(repo, "rule", "Squash merge pull requests.")
    command = [sys.executable, ROOT / "clients" / "example.py", "merge the pull request"]
    printed = subprocess.run(command, env=daemon.env, cwd=repo, capture_output=True, text=True, check=True).stdout
    assert "Squash merge" in printed.partition("User message:")[0]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_a_missed_turn_leaves_one_private_note_without_its_text(daemon, repo, blow):
    event, missed = prompt(repo) | {"transcript_path": str(repo / "对话.jsonl")}, daemon.home / "missed"
    run_hook(daemon.env, event, "codex")
    daemon.process.send_signal(blow)
    run_hook(daemon.env, event | {"hook_event_name": "PreToolUse", "tool_name": "Stop"}, "codex")
    run_hook(daemon.env, event | {"transcript_path": None}, "codex")
    assert not list(missed.glob("*"))

    run_hook(daemon.env, event, "codex")
    [note] = missed.iterdir()
    assert json.loads(note.read_text()) == {"host": "codex", "transcript": event["transcript_path"]}
    assert note.stat().st_mode & 0o777 == 0o600
    os.utime(note, (1000, 1000))
    run_hook(daemon.env, event | {"hook_event_name": "Stop"}, "codex")
    assert note.stat().st_mtime == 1000
    run_hook(daemon.env, event | {"hook_event_name": "Stop", "transcript_path": str(repo / "other.jsonl")}, "codex")
    assert len(list(missed.iterdir())) == 2


def test_a_missed_turn_makes_no_home_without_autostart(sandbox, repo):
    daemon = Daemon(sandbox)
    run_hook(daemon.env, prompt(repo) | {"transcript_path": str(repo / "t.jsonl")})
    assert not daemon.home.exists()
