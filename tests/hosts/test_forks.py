import pytest

from tests.hosts.claude_code import ClaudeCode
from tests.hosts.codex import Codex
from tests.hosts.story import REASON, REQUEST, RULE


@pytest.fixture(params=[ClaudeCode, Codex], ids=lambda runner: runner.name)
def host(request, set_up, daemon, repo, recall_only):
    daemon.call("write", cwd=repo, text="Never push to the release branch.", priority="P0", source="user")
    daemon.call("write", cwd=repo, **RULE)
    return set_up(request.param)


def fork(host, prompt):
    """What the model is sent in a fork of the only conversation."""
    if isinstance(host, ClaudeCode):
        return host.play([*host.command(prompt, resume=True), "--fork-session"]).first.text
    [rollout] = (host.home / ".codex" / "sessions").rglob("rollout-*.jsonl")
    *command, prompt = host.command(prompt, resume=False)
    return host.play([*command, "fork", rollout.stem[-36:], prompt]).first.text


def test_a_fork_is_told_nothing_twice(host, daemon, repo):
    host.run(REQUEST, repo)
    daemon.call("write", cwd=repo, text="Database migrations go through alembic.")
    again = f"Write the database migrations. Then {RULE['cues'][0]}."

    text = fork(host, again)

    assert REQUEST in text
    assert [text.count(each) for each in ("<memd-memory>", REASON, "go through alembic")] == [1, 1, 1]


def test_a_fork_keeps_recall_off(host, repo):
    host.run("memd off", repo)
    assert REASON not in fork(host, REQUEST)
