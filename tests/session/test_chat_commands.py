import json

import pytest

from memd.text.prompts import chat_command


@pytest.fixture
def type_in(memd, repo):
    """Types a prompt in Claude Code, and returns what the user and the agent are told."""

    def play(prompt, **more):
        said = {"session_id": "s", "cwd": str(repo), "prompt": prompt} | more
        output = memd.call("hook", host="claude-code", payload=said | {"hook_event_name": "UserPromptSubmit"})["stdout"]
        memd.call("hook", host="claude-code", payload=said | {"hook_event_name": "Stop"})
        memd.call("distill", session="s", cwd=repo)
        output = json.loads(output or "{}")
        return output.get("systemMessage", ""), output.get("hookSpecificOutput", {}).get("additionalContext", "")

    return play


def active(memd, repo):
    return sorted(each["text"] for each in memd.call("list", cwd=repo)["memories"])


def test_a_notice_goes_to_the_user_with_numbers_that_a_prompt_decides(memd, repo, type_in):
    type_in("Remember that we deploy on Tuesdays. We never squash merges. We always use tabs.")
    message, context = type_in("Paint the door.")
    assert [line[:4] for line in message.splitlines()] == ["[1] ", "[2] ", "[3] "]
    assert "We never squash merges" in message.splitlines()[1]
    assert "memd-notice" not in context
    assert "decided nothing" in type_in("memd keep")[0]
    assert "decided nothing" in type_in("memd keep 2 9")[0]
    type_in("memd keep 2", agent_id="a1")
    assert active(memd, repo) == ["we deploy on Tuesdays."]

    memd.restart()
    assert "kept" in type_in("memd keep 2")[0]
    assert "dropped" in type_in("memd drop")[0]
    assert "took back" in type_in("memd drop 1")[0]
    assert (active(memd, repo), memd.call("review.list", cwd=repo)["items"]) == (["We never squash merges."], [])


def test_undo_takes_back_the_last_and_a_host_without_messages_tells_through_the_agent(memd, repo, turn):
    turn("Remember that we deploy on Tuesdays.")
    memd.call("distill", session="s", cwd=repo)
    assert '[1] memd saved "we deploy on Tuesdays."' in turn("Paint the door.")
    assert "took back" in turn("memd undo")
    assert active(memd, repo) == []


@pytest.mark.parametrize(
    "typed", ["memd keep 1 2", "Memd  keep 1,2.", "`memd keep 1 and 2`", "memd　keep　１、２。", "/memd keep #1 #2"]
)
def test_a_command_may_be_typed_loosely(typed):
    assert (chat_command(typed).verb, chat_command(typed).numbers) == ("keep", (1, 2))


@pytest.mark.parametrize("typed", ["memd keep 2 is broken", "why does memd drop 2", "memd keeps", "memd offline"])
def test_a_sentence_is_no_command(typed):
    assert chat_command(typed) is None
