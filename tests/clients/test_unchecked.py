"""Calls that pass while the daemon does not answer."""

import signal
from datetime import UTC, datetime, timedelta

import pytest

from memd.core.home import Home
from memd.store import unchecked
from tests.clients.test_hook import prompt, run_hook
from tests.harness import eventually

TWO = "2 commands or edits since"


def guard(daemon, repo):
    return daemon.call("write", cwd=repo, text="Never push.", guard={"commands": ["git push"]})["id"]


def work(daemon, repo, **changes):
    """A command, an edit, and two calls that no guard looks at."""
    for tool in ("Bash", "Write", "Read", "WebFetch"):
        call = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": {"command": "git push zebra"}}
        assert run_hook(daemon.env, prompt(repo) | call | changes) is None


def message(daemon, repo, name, session="s"):
    reply = run_hook(daemon.env, prompt(repo, "ok") | {"hook_event_name": name, "session_id": session})
    return (reply or {}).get("systemMessage", "")


def test_the_hook_warns_once_a_conversation_and_the_daemon_once_it_is_back(daemon, repo):
    guard(daemon, repo)
    daemon.kill()
    assert not message(daemon, repo, "UserPromptSubmit")
    work(daemon, repo)

    assert TWO in message(daemon, repo, "Stop")
    assert not message(daemon, repo, "UserPromptSubmit")
    assert TWO in message(daemon, repo, "UserPromptSubmit", "another")
    assert TWO in daemon.cli("doctor", cwd=repo).stdout
    for file in (daemon.home / "unchecked").iterdir():
        assert ("zebra" in file.read_text(), file.stat().st_mode & 0o777) == (False, 0o600)

    daemon.start()
    told = [daemon.call("event", type="prompt", session="s", cwd=repo, text="ok", messages=True) for _ in range(2)]
    assert [(TWO in each["message"], TWO in each["context"]) for each in told] == [(True, True), (False, False)]
    assert daemon.call("stats")["unchecked"]["calls"] == 2
    assert TWO in daemon.cli("stats", cwd=repo).stdout


def test_a_prompt_that_a_hung_daemon_answers_too_late_does_not_use_up_the_notice(daemon, repo):
    guard(daemon, repo)
    daemon.process.send_signal(signal.SIGSTOP)
    work(daemon, repo)
    daemon.process.send_signal(signal.SIGCONT)
    daemon.call("hook", host="claude-code", payload=prompt(repo, "hello"))

    eventually(lambda: TWO in (told := message(daemon, repo, "UserPromptSubmit")) and "doctor" not in told)


def test_an_error_reply_counts(daemon, repo):
    guard(daemon, repo)
    work(daemon, repo, session_id=None)
    assert daemon.call("stats")["unchecked"]["calls"] == 2


@pytest.mark.parametrize("past", ["none", "lifted", "forgotten"])
def test_nothing_is_counted_for_a_person_with_no_guard_in_force(daemon, repo, past):
    if past == "lifted":
        assert daemon.cli("guard", "lift", guard(daemon, repo), cwd=repo).returncode == 0
    elif past == "forgotten":
        daemon.call("forget", id=guard(daemon, repo), cwd=repo)
    daemon.kill()
    work(daemon, repo)
    assert not message(daemon, repo, "Stop")
    assert not (daemon.home / "unchecked").exists()


def test_calls_count_again_once_a_forgotten_guard_is_restored(daemon, repo):
    name = guard(daemon, repo)
    daemon.call("forget", id=name, cwd=repo)
    daemon.call("restore", id=name, cwd=repo)
    daemon.kill()
    work(daemon, repo)
    assert TWO in message(daemon, repo, "Stop")


def test_calls_are_kept_for_a_week_once_told_and_a_torn_line_spoils_nothing(sandbox):
    home, then = Home(sandbox, sandbox / "memd.sock"), datetime(2030, 1, 1, tzinfo=UTC)
    (sandbox / "unchecked").mkdir()
    (sandbox / "unchecked" / "calls").write_text(f"18\n{int(then.timestamp())}\n\0\0\n")
    later = then + timedelta(days=8)

    assert unchecked.lately(home, later) == unchecked.take_untold(home, then) == unchecked.Unchecked(1, then)
    assert unchecked.lately(home, then + timedelta(days=6)) == unchecked.Unchecked(1, then)
    assert unchecked.lately(home, later) is None
