import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.core.turns import Incident, Turn
from memd.learning.capture import end_abandoned_turns
from memd.store.pure import capture_file
from memd.text.prompts import keepable
from tests.embedded import everything_under
from tests.harness import make_repo

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
kept_text = st.text("#> a\n\r\u2028-<!").map(lambda text: keepable(text, 100))


def captured(memd):
    return "".join(path.read_text() for path in memd.home.glob("state/roots/*/conversations/*.md"))


@given(kept_text, kept_text, kept_text.filter(bool))
def test_any_text_comes_back_from_its_file(prompt, answer, command):
    turn = Turn(
        "k", datetime(2030, 1, 1, tzinfo=UTC), prompt, answer, (Incident(command, 2, answer, (command,), prompt, 1),)
    )
    assert list(capture_file.parse(capture_file.render(turn)[:-20] + capture_file.render(turn))) == [turn]


def test_a_turn_is_captured_once_with_its_signals_and_is_searchable(memd, repo, turn):
    steps = ("pytest", 1, "E   ImportError: zebra"), ("pytest", 1, "again"), "conftest.py", ("pytest", 0, "ok")
    for _ in range(2):
        turn("Mend the import.", *steps, answer="It was the path.", id="t1")
        memd.restart()
    turn("No, that's not what I asked for.")
    memd.call("event", type="model_error", session="s", cwd=repo, text="429 Too Many Requests")
    for expected in ("> Mend the import.", "status 1, and 1 more", "> edit conftest.py", "correcting", "> 429 Too"):
        assert captured(memd).count(expected) == 1
    assert not memd.call("search", query="zebra", cwd=repo)["turns"]
    [found] = memd.call("search", query="zebra", cwd=repo, include=["conversations"])["turns"]
    assert found["prompt"] == "Mend the import."
    arguments = {"query": "zebra", "include": ["conversations"]}
    assert (
        "It was the path." in memd.call("tools.call", name="search", arguments=arguments, session="x", cwd=repo)["text"]
    )


def test_output_that_quotes_an_error_is_no_failure(memd, turn):
    turn("Show the log.", ("cat build.log", 0, "fatal: SyntaxError"), ("grep -q x y", 1, ""))
    assert "Failed" not in captured(memd)


def test_subagents_and_notices_are_not_captured(memd, repo, turn):
    turn("<task-notification>A job ended.</task-notification>", answer="Noted the job.")
    turn("A delegated task.", subagent=True)
    assert captured(memd) == ""


def test_secrets_and_private_text_stay_out(memd, turn):
    turn(
        f"Push with {TOKEN}. <private>My salary is low.</private> Thanks.",
        (f"git push {TOKEN}", 1, TOKEN),
        answer=TOKEN,
    )
    turn("<PRIVATE>From now on call me Quux.", answer="Yes, Quux.")
    memd.call("distill", session="s")
    assert "Thanks." in captured(memd)
    assert not any(word.encode() in everything_under(memd.home) for word in (TOKEN, "salary", "Quux"))


def test_capture_can_be_switched_off(memd, turn):
    memd.set("capture.enabled", False)
    turn("From now on, use pnpm in this repo.")
    assert captured(memd) == ""
    assert memd.call("distill", session="s")["learned"] == []


def test_old_turns_are_deleted_from_file_and_index(memd, repo, turn):
    turn("The ancient request.")
    assert memd.call("search", query="ancient", cwd=repo, include=["conversations"])["turns"]
    memd.clock.advance(days=60)
    turn("The recent request.")
    memd.live_on(days=31)
    memd.app.background.tidy()
    assert "recent" in captured(memd)
    assert b"ancient" not in everything_under(memd.home)


def test_a_turn_that_began_under_an_earlier_daemon_is_read_from_the_transcript(memd, repo, sandbox):
    def lines(prompt, at):
        common = {"sessionId": "s", "cwd": str(repo), "timestamp": at, "promptId": prompt}
        answer = {
            "id": prompt,
            "role": "assistant",
            "content": [{"type": "text", "text": "Done."}],
            "stop_reason": "end_turn",
        }
        user = common | {"type": "user", "message": {"role": "user", "content": prompt}}
        return f"{json.dumps(user)}\n{json.dumps(common | {'type': 'assistant', 'message': answer})}\n"

    (transcript := sandbox / "t.jsonl").write_text(
        lines("Long before.", "2029-01-01T00:00:00Z") + lines("Just now.", "2030-01-07T09:00:00Z")
    )
    payload = {"hook_event_name": "Stop", "session_id": "s", "cwd": repo, "transcript_path": transcript}
    for _ in range(2):
        memd.call("hook", host="claude-code", payload=payload)
        memd.call("distill", cwd=repo)
    assert (captured(memd).count("Just now."), captured(memd).count("Long before.")) == (1, 0)


REQUEST = "Remember that we deploy on Tuesdays. Now fix the build."


@pytest.mark.parametrize("then", ["prompt", "session_end", "silence", "restart", "distill"])
def test_a_request_in_an_interrupted_turn_is_kept(memd, repo, then):
    memd.call("event", type="prompt", session="s", id="1", cwd=repo, text=REQUEST)
    if then == "silence":
        memd.clock.advance(hours=1)
        end_abandoned_turns(memd.app.store)
    elif then == "restart":
        memd.restart()
    elif then != "distill":
        memd.call("event", type=then, session="s", id="2", cwd=repo, text="stop, use make")
    assert [item["outcome"] for item in memd.call("distill", cwd=repo)["learned"]] == ["saved"]


def test_a_request_in_the_middle_of_a_very_long_prompt_is_kept(memd, repo):
    rambling = "The build has been slow since the upgrade and I do not know why. " * 400
    memd.call("event", type="prompt", session="s", cwd=repo, text=f"{rambling}{REQUEST} {rambling}")
    memd.call("event", type="turn_end", session="s", cwd=repo, text="Done.")
    assert ["Tuesdays" in item["text"] for item in memd.call("distill", cwd=repo)["learned"]] == [True]


@pytest.mark.parametrize("switch", ["project", "folder"])
def test_capture_can_be_switched_off_for_one_place(memd, repo, switch):
    (inside := repo / "clients").mkdir()
    other = make_repo(memd.folder / "other")
    if switch == "project":
        memd.call("capture", cwd=repo, enabled=False)
    else:
        memd.set("capture.exclude", ["~/shop/clients"])
    memd.restart()
    assert memd.call("capture", cwd=inside)[switch] is False
    for cwd, word in ((inside, "quillfeather"), (other, "marrowgate")):
        name = memd.call("write", text="Invoices are sent monthly.", cwd=cwd)["id"]
        memd.call("event", type="prompt", session=cwd.name, cwd=cwd, text=f"Are invoices sent monthly to {word}?")
        memd.call("feedback", id=name, cwd=cwd, useful=True)
        memd.call("event", type="turn_end", session=cwd.name, cwd=cwd, text=f"Yes, {word}.")
    assert b"marrowgate" in everything_under(memd.home)
    assert b"quillfeather" not in everything_under(memd.home)


def test_signals_are_kept_without_the_users_text(memd, repo, turn):
    memd.set("capture.text", False)
    steps = [("pytest", 1, "no module"), ("uv run pytest", 0)]
    turn(
        "No, that is wrong, quokka. Remember that staging needs the VPN.", *steps, answer="Sorry, wombat, I mended it."
    )
    learned = [each["text"] for each in memd.call("distill", cwd=repo)["learned"]]
    assert [any(words in text for text in learned) for words in ("VPN", "uv run pytest")] == [True, True]
    kept = everything_under(memd.home)
    assert (b"User, correcting" in kept, b"quokka" in kept, b"wombat" in kept) == (True, False, False)
