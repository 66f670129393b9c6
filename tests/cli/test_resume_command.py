import json

import pytest

LIMITER, FOOTER = "Add a token bucket to the rate limiter.", "修改页脚 [bold]links[/bold]"


@pytest.fixture
def _two(daemon, repo):
    for session, host, prompt, path in (("one", "codex", LIMITER, "limit.py"), ("two", "dsh", FOOTER, "footer.html")):
        common = {"session": session, "cwd": repo, "host": host}
        daemon.call("event", type="prompt", text=prompt, **common)
        daemon.call("event", type="tool", tool="edit", path=path, **common)
        daemon.call("event", type="turn_end", text=f"Done with {path}.", **common)


def test_it_says_when_there_is_nothing(cli):
    assert "no such conversation" in cli("resume").stderr
    assert "memd resume --list" in cli("resume", "absent", status=1).stderr


@pytest.mark.usefixtures("_two")
def test_a_pipe_gets_the_latest_or_the_one_that_is_named(cli):
    latest = cli("resume")
    assert f"Asked first: {FOOTER}" in latest.stdout
    assert "memd resume --list" in latest.stderr
    for arguments in (["on"], ["--host", "Codex"], ["--file", "./limit.py"]):
        assert f"Asked first: {LIMITER}" in cli("resume", *arguments).stdout
    assert [each["session"] for each in json.loads(cli("resume", "--json").stdout)["conversations"]] == ["two", "one"]
    assert not cli("resume", "--until", "2001-01-01").stdout
    assert "yesterday" in cli("resume", "--since", "yesterday", status=2).stderr


@pytest.mark.usefixtures("_two")
@pytest.mark.parametrize(("typed", "path"), [("\n", "footer.html"), ("7\n 2 \n", "limit.py"), ("２\n", "limit.py")])
def test_a_terminal_lets_the_user_choose(on_terminal, typed, path):
    shown = on_terminal("resume", typed=typed)
    assert f"Last answer: Done with {path}." in shown
    assert ("Type a number from 1 to 2." in shown) == typed.startswith("7")
