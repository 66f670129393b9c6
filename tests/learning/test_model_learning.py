import json

import pytest

from tests.embedded import ids
from tests.harness import Daemon, eventually, put_memory
from tests.model_service import ModelService

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
STEPS = ("make test", 2, f"Error: client did not initialize {TOKEN}"), ("prisma generate", 0), ("make test", 0)
LESSON = {"rule": "Run prisma generate before make test.", "quote": "did not initialize", "cues": ["run the tests"]}


def says(content):
    text = content if isinstance(content, str) else json.dumps(content)
    return lambda *_: {"choices": [{"message": {"content": text}}], "usage": {"total_tokens": 900}}


@pytest.fixture
def service(memd):
    with ModelService(says([LESSON])) as running:
        for key, value in (("provider", "endpoint"), ("url", running.url), ("model", "main")):
            memd.set(f"model.{key}", value)
        yield running


def learned(memd, session="s"):
    return [item["text"] for item in memd.call("distill", session=session)["learned"]]


def faults(memd):
    return " ".join(fault["message"] for fault in memd.call("stats")["faults"])


def test_the_model_sees_the_incident_and_is_paid_once(memd, repo, turn, service):
    put_memory(repo, "near", "The prisma client lives in packages/db.")
    turn("Test it.", *STEPS)
    assert learned(memd) == [LESSON["rule"]]
    memd.restart()
    assert learned(memd) == [LESSON["rule"]]
    [request] = service.requests
    shown = request["messages"][1]["content"]
    assert all(part in shown for part in ("make test", "did not initialize", "prisma generate", "packages/db"))
    assert TOKEN not in shown
    assert memd.call("review.list", cwd=repo)["items"][0]["memory"]["cues"] == ["run the tests"]
    assert memd.call("stats")["spend"]["learning"] == pytest.approx(900, abs=2)


@pytest.mark.parametrize(
    ("reply", "kept", "dropped"),
    [
        ([], 0, {}),
        (f"<think>[maybe]</think>Sure [see below]:\n```json\n{json.dumps([LESSON])}\n```", 1, {}),
        ({"findings": [LESSON]}, 1, {}),
        ([{"rule": "Use tabs."}], 0, {"missing_fields": 1}),
        ([LESSON | {"quote": "words that nobody said"}], 0, {"quote_not_found": 1}),
        ([LESSON | {"rule": "Do not retry make test; find the root cause."}], 0, {"generic": 1}),
        ([LESSON | {"rule": "This time prisma generate was needed."}], 0, {"task_state": 1}),
        ([LESSON | {"rule": "The client did not initialize."}], 0, {"repeats_error": 1}),
        ([LESSON | {"cues": []}], 0, {"no_cues": 1}),
    ],
)
def test_replies_are_read_tolerantly_and_judged_strictly(memd, turn, service, reply, kept, dropped):
    service.answer = says(reply)
    turn("Test it.", *STEPS)
    assert len(learned(memd)) == kept
    assert memd.call("stats")["dropped"] == dropped
    assert not faults(memd)


@pytest.mark.parametrize(
    "answer",
    [
        says("Please log in again."),
        says(json.dumps([LESSON])[:-20]),
        says(""),
        says("{}"),
        says('[{"quote": "x [] y'),
        lambda *_: 429,
        None,
    ],
)
def test_a_failing_model_is_a_fault_backs_off_and_loses_nothing(memd, turn, service, answer):
    memd.set("model.timeout", 30 if answer else 0.3)
    service.answer = answer or service.hang
    turn("Test it.", *STEPS)
    assert learned(memd) == learned(memd) == []
    assert len(service.requests) == 1
    assert "model" in faults(memd)
    memd.set("model.timeout", 30)
    service.answer = says([LESSON])
    memd.clock.advance(minutes=2)
    assert learned(memd) == [LESSON["rule"]]
    assert not faults(memd)


@pytest.mark.parametrize(("answer", "tries"), [(says("I am a small model."), 2), (lambda *_: 503, 3)])
def test_what_a_rule_can_learn_is_learned_when_the_model_never_answers(memd, turn, service, answer, tries):
    service.answer = answer
    turn("Test it.", ("pytest -q", 2, "No module named shop"), ("uv run pytest -q", 0))
    for _ in range(tries):
        assert learned(memd) == []
        memd.clock.advance(days=1)
    [lesson] = learned(memd)
    assert lesson.startswith("Run `uv run pytest -q`")
    assert len(service.requests) == tries + 1


def test_the_fallback_is_tried(memd, turn, service):
    memd.set("model.fallback", "spare")
    service.answer = lambda _, body: says([LESSON])() if body["model"] == "spare" else 503
    turn("Test it.", *STEPS)
    assert learned(memd) == [LESSON["rule"]]


def test_the_cap_for_a_day_holds_work_back_and_counts_no_refused_call(memd, turn, service):
    memd.set("model.daily_tokens", 1200)
    service.answer = lambda *_: 503
    for session in "ab":
        turn("Test it.", session=session)
    learned(memd, "a")
    assert memd.call("stats")["spend"] == {}
    service.answer = says([])
    for requests, hours in ((2, 1), (3, 24), (3, 24)):
        memd.clock.advance(hours=hours)
        memd.call("distill")
        assert len(service.requests) == requests


def test_on_with_no_model_is_a_fault_and_off_is_not(memd):
    memd.set("model.provider", "endpoint")
    assert "no model" in faults(memd)
    memd.set("model.provider", "off")
    assert not faults(memd)


def test_a_host_lends_its_model_for_one_job_at_a_time_and_only_for_its_own_conversations(memd, repo, turn):
    memd.set("model.provider", "host")
    memd.set("model.write_cues", False)
    for host in ("codex", "dsh"):
        turn(f"Test it in {host}.", *STEPS, session=host, host=host)
        learned(memd, host)
    first = memd.call("model.take", host="dsh")["job"]
    assert "in dsh" in first["prompt"]
    assert memd.call("model.take", host="dsh")["job"] is None
    memd.call("model.give", id=first["id"], abandoned=True)
    second = memd.call("model.take", host="dsh")["job"]
    assert not memd.call("model.give", id=first["id"], text="[]")["accepted"]
    memd.call("model.give", id=second["id"], text=json.dumps([LESSON]))
    assert learned(memd, "dsh") == [LESSON["rule"]]
    assert memd.call("model.take", host="dsh")["job"] is None


def test_cues_are_written_in_the_background_and_a_hung_model_delays_nothing(sandbox, repo):
    path = put_memory(repo, "pnpm", "Use pnpm.")
    with ModelService(says({"1": {"cues": ["add a library", "安装依赖"], "commands": ["yarn"]}})) as service:
        env = {"MEMD_MODEL__PROVIDER": "endpoint", "MEMD_MODEL__URL": service.url, "MEMD_MODEL__MODEL": "main"}
        with Daemon(sandbox, **env) as daemon:

            def play(session, *steps):
                for event in ({"type": "prompt", "text": "Test it."}, *steps, {"type": "turn_end", "text": "Done."}):
                    daemon.call("event", session=session, cwd=repo, **event)

            play("s")
            eventually(lambda: ids(daemon.call("recall", query="add a date library", cwd=repo)))
            daemon.call("reindex", cwd=repo, rebuild=True)
            assert ids(daemon.call("recall", query="安装依赖", cwd=repo)) == ["pnpm"]
            assert ids(daemon.call("event", type="tool_start", session="v", cwd=repo, command="yarn add x")) == ["pnpm"]
            assert path.read_text() == "Use pnpm."
            assert "1" in daemon.cli("write-cues", cwd=repo).stdout
            assert "安装依赖" in path.read_text()
            service.answer = service.hang
            play("t", *({"type": "tool", "command": step[0], "exit_code": step[1]} for step in STEPS))
            daemon.call("event", type="session_end", session="t", cwd=repo)
            eventually(lambda: len(service.requests) == 2)
            play("u")
            daemon.process.terminate()
            assert daemon.process.wait(20) == 0
