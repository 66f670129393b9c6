"""Transcripts captured from the real hosts, whole, torn and with other lines among them."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest

from memd.core.errors import FormatError
from memd.core.turns import Step
from memd.hosts.lines import LINE_BYTES
from memd.hosts.lines import lines_of as bounded_lines_of
from memd.hosts.pure.transcripts import MOST_STEPS, STEP_CHARS
from memd.hosts.table import require_host
from memd.hosts.transcripts import read_turns
from memd.text.prompts import clipped
from tests.zstd import zstd

FIXTURES = Path(__file__).parents[1] / "fixtures" / "transcripts"
HOSTS = ("claude-code", "codex", "dsh")
BOOM = "echo boom >&2; exit 3"


def lines_of(host):
    return (FIXTURES / f"{host}.jsonl").read_bytes().splitlines(keepends=True)


def captured(host):
    return list(read_turns(host, FIXTURES / f"{host}.jsonl"))


def changed(host, old, new):
    assert any(old in line for line in lines_of(host))
    return list(
        require_host(host).transcripts.reader(clipped).turns([line.replace(old, new) for line in lines_of(host)])
    )


def parsed(host, *records):
    return list(
        require_host(host).transcripts.reader(clipped).turns([json.dumps(record).encode() for record in records])
    )


def user(content, **more):
    return {"type": "user", "sessionId": "s", "promptId": "p", "message": {"content": content}} | more


def assistant(message_id, block, stop="end_turn", **more):
    block = {"type": "text", "text": block} if isinstance(block, str) else block
    message = {"id": message_id, "content": [block], "stop_reason": stop}
    return {"type": "assistant", "timestamp": "2026-01-01T00:00:00Z", "message": message} | more


def bash(call_id, output, is_error):
    call = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": call_id}}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": is_error}
    return assistant(call_id, call, "tool_use"), user([result])


def test_claude_code():
    [turn] = captured("claude-code")
    assert (turn.id[:8], turn.session[:8], turn.cwd) == ("3e4e7d9e", "61826f5f", "/home/user/project")
    assert (turn.prompt, turn.answer) == ("RUN_small list the missing dir", "That directory is missing.")
    assert turn.ended == datetime(2026, 12, 25, 16, 21, 3, 646000, UTC)
    error = "ls: cannot access 'missing-dir': No such file or directory"
    assert turn.steps == (Step("shell", "ls missing-dir", exit_code=2, output=error),)


def test_codex():
    [turn] = captured("codex")
    assert (turn.id[:13], turn.session[:13], turn.cwd) == ("01a2ae02-d581", "01a2ae02-d4f1", "/home/user/project")
    assert (turn.prompt, turn.answer) == ("RUN_small run the failing command", "The command failed with exit 3.")
    assert turn.steps == (Step("shell", BOOM, exit_code=3, output="boom\n"),)


def test_dsh():
    first, second = captured("dsh")
    assert (first.id, first.prompt, second.id, second.prompt) == (
        "1",
        "RUN_small run the failing command",
        "2",
        "again",
    )
    assert (first.answer, first.session[:16]) == ("The command failed with exit 3.", "session-e7c373ab")
    assert first.ended == datetime(2026, 12, 25, 16, 23, 45, 178000, UTC)
    assert (first.steps, second.steps) == ((Step("shell", BOOM, exit_code=3, output="[stderr]\nboom"),), ())


def test_dsh_version_3_nests_its_tool_results():
    records = [json.loads(line) for line in lines_of("dsh")]
    [data] = [record["data"] for record in records if record["type"] == "tool/result"]
    data["message"] = {"role": "user", "content": [data["message"] | {"type": "tool-result"}]}
    assert parsed("dsh", *records) == captured("dsh")


@pytest.mark.parametrize(
    ("marker", "status"), [(b"", 0), (b"[killed by signal: SIGKILL]", None), (b"[exit code: 3]\\nmore", 0)]
)
def test_only_a_last_line_is_a_status_in_dsh(marker, status):
    assert changed("dsh", b"[exit code: 3]", marker)[0].steps == (Step("shell", BOOM, exit_code=status),)


@pytest.mark.parametrize(
    ("host", "old", "new"),
    [
        ("claude-code", b'"isSidechain": false', b'"isSidechain": true'),
        ("claude-code", b'"end_turn"', b"null"),
        ("claude-code", b'"madeBy"', b'"isApiErrorMessage": true, "madeBy"'),
        ("claude-code", b"RUN_small", b"<command-name>/review</command-name>"),
        ("claude-code", b"RUN_small", b"<task-notification>"),
        ("codex", b'"source": "exec"', b'"source": {"subagent": "review"}'),
        ("claude-code", b'"promptSource": "sdk"', b'"promptSource": "system"'),
        ("dsh", b'"delegationDepth": 0', b'"origin": "subagent"'),
        ("dsh", b'{"kind": "completed"}', b'{"kind": "error"}'),
        ("dsh", b'{"kind": "user"}', b'{"kind": "subagent-settled"}'),
    ],
)
def test_a_turn_that_is_unfinished_or_not_a_persons_is_left_out(host, old, new):
    assert changed(host, old, new) == []


@pytest.mark.parametrize(
    ("host", "old", "new"),
    [("codex", b'"task_complete"', b'"turn_aborted"'), ("dsh", b'{"kind": "completed"}', b'{"kind": "aborted"}')],
)
def test_an_interrupted_turn_is_kept(host, old, new):
    assert [turn.prompt for turn in changed(host, old, new)] == [turn.prompt for turn in captured(host)]


@pytest.mark.parametrize("following", ["[Request interrupted by user]", "No, the other one."])
def test_a_claude_code_turn_is_over_when_the_user_breaks_in(following):
    at = {"timestamp": "2026-01-01T00:00:00Z"}
    [turn] = parsed("claude-code", user("Fix it.", **at), user(following, **at))
    assert (turn.prompt, turn.answer) == ("Fix it.", "")


def test_a_dsh_fork_does_not_repeat_its_parents_turns():
    header, *events = map(json.loads, lines_of("dsh"))
    [turn] = parsed("dsh", header | {"isSeeded": True, "createdAt": 1798215829000}, *events)
    assert turn.prompt == "again"


def test_a_claude_code_turn_survives_compaction_and_keeps_only_its_last_message():
    [turn] = parsed(
        "claude-code",
        user("修复测试"),
        assistant("a", "Let me look.", "tool_use"),
        *bash("denied", "Permission to use Bash was denied.", True),
        user("The conversation so far.", isCompactSummary=True),
        user("A skill's text.", isMeta=True),
        *bash("fine", "Exit code 1 is what it printed", False),
        assistant("b", {"type": "thinking"}),
        assistant("b", "Fixed."),
        assistant("b", "Really."),
    )
    assert (turn.prompt, turn.answer) == ("修复测试", "Fixed.\nReally.")
    assert turn.steps == (Step("shell", "denied"), Step("shell", "fine", exit_code=0))


def test_a_long_turn_is_bounded():
    steps = [record for n in range(MOST_STEPS + 5) for record in bash(f"c{n}", f"Exit code 1\n{'x' * 9000}end", True)]
    [turn] = parsed("claude-code", user("Go \ud83d"), *steps, assistant("z", "Done."))
    assert (turn.prompt, len(turn.steps), turn.steps[0].command) == ("Go ?", MOST_STEPS, "c5")
    assert (len(turn.steps[0].output), turn.steps[0].output[-3:]) == (STEP_CHARS + 3, "end")


@pytest.mark.parametrize("host", HOSTS)
def test_odd_lines_and_injected_text_change_nothing(host, tmp_path):
    odd = b'\xff\n[]\n7\nnull\n{"type": "user"}\n{"type": "turn/end", "data": 1}\n{"type": "eve\n' + b"[" * 5000 + b"\n"
    giant = b" " * LINE_BYTES + json.dumps(user("The tail of a giant line.")).encode() + b"\n"
    *lines, last = [
        line.replace(b"RUN_", b"<system-reminder>Be brief.</system-reminder>RUN_") for line in lines_of(host)
    ]
    (tmp_path / "t.jsonl").write_bytes(odd.join([*lines[:20], giant, *lines[20:], last, b'{"type": "ass']))
    assert list(read_turns(host, tmp_path / "t.jsonl")) == captured(host)


def test_a_look_at_a_files_start_does_not_follow_an_endless_line(tmp_path):
    (file := tmp_path / "t.jsonl").write_bytes(b"first\n" + b" " * 3 * LINE_BYTES + b"\nlast\n")
    assert list(bounded_lines_of(file, 3)) == [b"first\n"]
    assert list(bounded_lines_of(file)) == [b"first\n", b"last\n"]


def test_dsh_frames_are_read_from_the_sessions_folder_up_to_a_torn_one(tmp_path):
    *frames, last = (
        zstd.compress(line, options={zstd.CompressionParameter.checksum_flag: 1}) for line in lines_of("dsh")
    )
    (tmp_path / "session.v3.jsonl").touch()
    for kept in [*range(len(last) - 8), len(last)]:
        (tmp_path / "session.v4.jsonl.zstd").write_bytes(b"".join(frames) + last[:kept])
        turns = list(read_turns("dsh", tmp_path))
        assert turns == captured("dsh")[: 2 if kept == len(last) else 1]


def test_what_cannot_be_read_is_an_error(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "log.zstd").write_bytes(b"not compressed")
    for host, name in [("codex", "absent"), ("codex", "pipe"), ("dsh", ""), ("dsh", "log.zstd"), ("vim", "log.zstd")]:
        with pytest.raises(FormatError):
            list(read_turns(host, tmp_path / name))
