"""The payloads and the transcript of one conversation in Copilot CLI 1.0.102, and its settings."""

import json
import shutil
import threading
from pathlib import Path

import pytest

from memd.core.turns import Step
from memd.hosts.copilot import HOST
from memd.hosts.transcripts import read_turns
from memd.transfer.importers import transcripts
from tests.clients.test_hook import prompt, run_hook
from tests.harness import put_memory

FIXTURES = Path(__file__).parents[1] / "fixtures"
PAYLOADS = json.loads((FIXTURES / "hooks" / "copilot.json").read_text())
TRANSCRIPT = FIXTURES / "transcripts" / "copilot.jsonl"
LAST_STOP = [each for each in PAYLOADS if each.get("hook_event_name") == "Stop"][-1]


def events(payload, transcript=TRANSCRIPT):
    return HOST.hooks.read(payload | {"transcript_path": str(transcript)}).events


def test_hooks_and_the_transcript_tell_of_the_same_turns():
    first, second = read_turns("copilot", TRANSCRIPT)
    told = [event for payload in PAYLOADS for event in events(payload) if not event["subagent"]]

    assert (first.prompt, first.answer, first.cwd) == ("Build the ledger.", "The ledger builds.", "/home/user/shop")
    assert (second.prompt, second.answer) == ("谢谢，再跑一次", "好了。")
    assert first.steps[0] == Step("shell", 'echo "error: no registry"; exit 3', "", 3, "error: no registry")
    assert [(step.tool, step.exit_code) for step in first.steps[1:]] == [
        ("edit", 0),
        ("read", 1),
        ("other", 0),
        ("edit", 0),
    ]
    assert [event["id"] for event in told if event["type"] == "prompt"] == [first.id, second.id]
    assert [event["text"] for event in told if event["type"] == "turn_end"] == [first.answer, second.answer]
    ran = [(event["tool"], event["path"] or "", event.get("exit_code", 0)) for event in told if event["type"] == "tool"]
    assert ran == [(step.tool, step.path, step.exit_code) for step in first.steps]


def test_an_answer_that_is_not_yet_written_is_awaited_and_never_taken_from_an_earlier_turn(sandbox):
    text, file = TRANSCRIPT.read_text(), sandbox / "events.jsonl"
    file.write_text(text[: text.index("谢谢")])
    assert events(LAST_STOP, file)[0]["text"] == ""

    threading.Timer(0.02, file.write_text, [text]).start()
    assert events(LAST_STOP, file)[0]["text"] == "好了。"


def test_a_turn_that_is_still_running_is_not_read(sandbox):
    text, file = TRANSCRIPT.read_text(), sandbox / "events.jsonl"
    file.write_text(text[: text.index("The ledger builds.")])
    assert not list(read_turns("copilot", file))


def test_past_sessions_are_found(sandbox):
    folder = sandbox / ".copilot" / "session-state" / LAST_STOP["session_id"]
    folder.mkdir(parents=True)
    shutil.copy(TRANSCRIPT, folder / "events.jsonl")

    [source] = transcripts.find(None)
    assert "Copilot" in str(source)
    assert [record.turn.answer for record in transcripts.read(folder.parent)] == ["The ledger builds.", "好了。"]


def test_a_subagents_call_is_known_to_the_mcp_server():
    [payload] = [each for each in PAYLOADS if "serverName" in each]
    given = HOST.hooks.read(payload)
    assert (given.events[0]["session"], given.events[0]["subagent"]) == (LAST_STOP["session_id"], payload["agentId"])
    assert not HOST.hooks.read(payload | {"serverName": "another"}).events


def test_only_a_guard_decides_on_a_call(memd, repo):
    put_memory(repo, "rule", "Build the ledger with make.")
    replies = [
        memd.call("hook", host="copilot", payload=each | {"cwd": repo}, tools=True)["stdout"] for each in PAYLOADS
    ]
    assert {key for reply in replies if reply for key in json.loads(reply)} == {"additionalContext", "metaToUse"}
    assert ("memd-save" in replies[0], replies[0].count("with make")) == (True, 1)


@pytest.mark.parametrize(
    ("variables", "fields"), [({"COPILOT_PROJECT_DIR": "/"}, {}), ({}, {"cursor_version": "3.20.17"})]
)
def test_claude_codes_hook_starts_no_daemon_for_another_host(sandbox, repo, variables, fields):
    payload = prompt(repo) | {"transcript_path": str(TRANSCRIPT)}
    assert run_hook({"HOME": str(sandbox)} | variables, payload | fields) is None
    assert not (sandbox / ".memd").exists()


def test_claude_code_works_in_another_hosts_shell_and_when_asked_about_one(daemon, repo):
    put_memory(repo, "rule", "Read cursor_version from the payload.")
    inherited = daemon.env | {"COPILOT_CLI": "1", "CURSOR_AGENT": "1"}
    assert "from the payload" in str(run_hook(inherited, prompt(repo, 'What is {"cursor_version": 1} in a payload?')))


def test_set_up_is_checked_and_undone_to_the_byte(daemon, sandbox, repo):
    servers = sandbox / ".copilot" / "mcp-config.json"
    servers.parent.mkdir()
    servers.write_bytes(before := b'\xef\xbb\xbf{\r\n\t"mcpServers": {"mine": {"command": "x"}}\r\n}\r\n')
    assert daemon.cli("setup", "copilot", "--yes", "--no-systemd").returncode == 0
    assert list(json.loads(servers.read_bytes())["mcpServers"]) == ["mine", "memd"]
    (repo / ".github" / "copilot").mkdir(parents=True)
    (repo / ".github" / "copilot" / "settings.json").write_text('{"disableAllHooks": true}')
    assert "disableAllHooks" in daemon.cli("doctor", cwd=repo).stdout

    daemon.cli("setup", "copilot", "--uninstall", "--yes")

    assert (list(servers.parent.iterdir()), servers.read_bytes()) == ([servers], before)
