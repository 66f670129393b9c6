"""A model reads past conversations."""

import json
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from memd.cli.past_reading import chosen_numbers
from memd.core.protocols import Completion
from tests.cli.conftest import on_terminal  # noqa: F401
from tests.embedded import everything_under
from tests.harness import Forks, make_repo
from tests.model_service import ModelService

TUPLES, NPM, BUN = "Do not add tuples.", "Install with npm.", "Install with bun."
# What the scripted model makes of each phrase: the rule, and the one that it contradicts.
PHRASES = {
    "no more tuples": (TUPLES, None),
    "stop making tuples": (TUPLES, None),
    "install with npm": (NPM, BUN),
    "install with bun": (BUN, NPM),
    "tuples are fine": ("", TUPLES),
}
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


class Model:
    def __init__(self):
        self.asked, self.uses_numbers, self.instead = [], True, lambda prompt: None

    def __call__(self, _, body):
        prompt = body["messages"][1]["content"]
        reply = self.instead(prompt) or self.reply(prompt)
        return reply if isinstance(reply, int) else {"choices": [{"message": {"content": reply}}]}

    def complete(self, _model, _system, prompt):
        return Completion(self.reply(prompt), 0)

    def reply(self, prompt):
        given = json.loads(prompt)
        said = [turn["user"] for turn in given["turns"]]
        self.asked += said
        numbers = {text: number for number, text in given.get("known", {}).items() if self.uses_numbers}
        return json.dumps(
            [
                {"quote": quote, "rule": rule, "sure": True, "same_as": numbers.get(rule), "replaces": numbers.get(old)}
                for text in said
                for quote, (rule, old) in PHRASES.items()
                if quote in text
            ]
        )


@pytest.fixture
def model(sandbox):
    with ModelService(scripted := Model()) as service:
        (sandbox / ".memd").mkdir(mode=0o700, exist_ok=True)
        settings = f'provider = "endpoint"\nurl = "{service.url}"\nmodel = "m"\nwrite_cues = false\n'
        (sandbox / ".memd/config.toml").write_text(f"[model]\n{settings}")
        scripted.requests = service.requests
        yield scripted


@pytest.fixture
def past(sandbox, repo):
    """Writes a Claude Code transcript for a day of January 2020. Later days sort first by name."""
    (folder := sandbox / ".claude/projects/-shop").mkdir(parents=True)

    def write(day, *prompts, cwd=repo, session=None):
        session, lines = session or f"s{99 - day}", []
        for minute, prompt in enumerate(prompts):
            common = {"sessionId": session, "cwd": str(cwd), "timestamp": f"2020-01-{day:02}T12:{minute:02}:00Z"}
            answer = {
                "id": f"m{minute}",
                "content": [{"type": "text", "text": "An answer."}],
                "stop_reason": "end_turn",
            }
            lines.append(common | {"type": "user", "promptId": f"p{day}-{minute}", "message": {"content": prompt}})
            lines.append(common | {"type": "assistant", "message": answer})
        (folder / f"{session}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))

    write.folder = folder
    return write


def read(memd, *paths):
    estimate = memd.call("import.estimate", paths=paths)
    while estimate["id"] and (step := memd.call("import.read", id=estimate["id"]))["state"] == "reading":
        pass
    return estimate, step if estimate["id"] else None


def rules(memd):
    found = memd.call("import.rules")["rules"]
    return [(rule["times"], rule["memory"]["text"], rule["memory"]["state"]) for rule in found]


@pytest.mark.parametrize("uses_numbers", [True, False])
def test_repeats_are_counted_and_wait_for_ever_whatever_the_daily_cap(model, memd, repo, past, uses_numbers):
    model.uses_numbers = uses_numbers
    memd.set("model.daily_tokens", 0)
    memd.set("learn.queue_size", 1)
    past(1, f"deploy with {SECRET} please", "no more tuples", "install with npm")
    past(2, "stop making tuples", "add a login page", "i said no more tuples")
    estimate = memd.call("import.estimate", paths=[past.folder])
    [share] = estimate["shares"]
    assert (share["conversations"], share["turns"], share["requests"], model.requests) == (2, 6, 2, [])
    assert read(memd, past.folder)[1]["state"] == "finished"
    spend = memd.call("stats")["spend"]
    assert list(spend) == ["import"]
    assert share["tokens"] / 3 < spend["import"] < share["tokens"]
    assert SECRET not in json.dumps(model.requests)
    assert b"login page" not in everything_under(memd.home)
    memd.live_on(100)
    assert len(memd.call("review.list", cwd=repo)["items"]) == 2
    assert rules(memd) == [(3, TUPLES, "pending"), (1, NPM, "pending")]
    assert read(memd, past.folder)[0]["left_out"] == {"An import has read them already.": 6}
    assert len(model.requests) == 2


def test_the_later_mind_wins_in_whatever_order_it_is_read(model, memd, past):
    past(2, "install with npm")
    past(3, "install with bun", "no more tuples")
    past(4, "install with npm", "tuples are fine")
    read(memd, past.folder)
    assert [text for _, text, _ in rules(memd)] == [NPM]
    past(1, "install with bun")
    read(memd, past.folder)
    assert [text for _, text, _ in rules(memd)] == [NPM]


def test_saved_memories_are_listed_replaced_and_restored_by_undo(model, memd, repo, past):
    old = {"created": "2019-01-01T00:00:00Z", "cwd": repo}
    saved = [memd.call("write", text=text, **old)["id"] for text in (TUPLES, NPM)]
    past(1, "no more tuples", "stop making tuples")
    past(2, "install with bun", "tuples are fine")
    read(memd, past.folder)
    assert rules(memd) == [(2, TUPLES, "active"), (1, BUN, "pending")]
    assert {item["action"] for item in memd.call("review.list", cwd=repo)["items"]} == {"save", "forget"}
    replacement = memd.call("import.rules")["rules"][1]
    assert replacement["replaces"] == [NPM]
    memd.call("review.approve", id=replacement["memory"]["id"], cwd=replacement["project"])
    memd.call("import.undo")
    assert (rules(memd), memd.call("review.list", cwd=repo)["items"]) == ([], [])
    assert {each["id"] for each in memd.call("list", cwd=repo, state="active")["memories"]} == {*saved}


def test_what_is_rejected_or_purged_stays_out(model, memd, repo, past):
    past(1, "no more tuples", "install with npm")
    read(memd, past.folder)
    names = {rule["memory"]["text"]: rule["memory"]["id"] for rule in memd.call("import.rules")["rules"]}
    memd.call("review.reject", id=names[TUPLES], cwd=repo)
    memd.call("purge", id=names[NPM], cwd=repo)
    past(2, "stop making tuples")
    read(memd, past.folder)
    assert rules(memd) == []
    assert b"with npm" not in everything_under(memd.home)


def test_what_may_not_be_sent_is_left_out_and_named(model, memd, repo, sandbox, past, turn):
    memd.call("capture", cwd=(quiet := make_repo(sandbox / "quiet")), enabled=False)
    memd.set("capture.exclude", [str(repo / "secret")])
    (repo / "secret").mkdir()
    past(1, "in the quiet project", cwd=quiet)
    past(2, "in the excluded folder", cwd=repo / "secret")
    past(3, "in a project that is gone", cwd=sandbox / "gone")
    past(4, "<private>all of it</private>", "add a login page")
    past(4, "<private>all of it</private>", "add a login page", "add a logout page", session="the-fork")
    past(5, "heard live", "typed while memd was away", session="live")
    past(5, "heard live", session="a-fork-of-live")
    turn("heard live", session="live", id="p5-0", host="claude-code")
    memd.call("distill", cwd=repo)
    memd.live_on(100)
    memd.app.background.tidy()
    estimate, _ = read(memd, past.folder)
    assert model.asked == ["heard live", "add a login page", "add a logout page", "typed while memd was away"]
    assert (estimate["left_out"]["Capture is switched off there."], sum(estimate["left_out"].values())) == (2, 8)


def test_capture_that_is_switched_off_after_the_estimate_holds(model, memd, repo, past):
    past(1, "no more tuples")
    estimate = memd.call("import.estimate", paths=[past.folder])
    memd.call("capture", cwd=repo, enabled=False)
    assert (memd.call("import.read", id=estimate["id"])["state"], model.requests) == ("finished", [])


def test_a_spent_quota_stops_it_and_it_goes_on_as_one_import_after_a_restart(model, memd, past):
    for day in (1, 2, 3):
        past(day, f"no more tuples, day {day}")
    model.instead = lambda _: model.asked and 402
    _, stopped = read(memd, past.folder)
    assert (stopped["state"], stopped["done"], "402" in stopped["reason"]) == ("stopped", 1, True)
    memd.restart()
    model.instead = lambda _: None
    estimate, finished = read(memd, past.folder)
    assert (estimate["shares"][0]["requests"], finished["id"]) == (2, stopped["id"])
    assert (len(model.asked), rules(memd)) == (3, [(3, TUPLES, "pending")])


def test_one_batch_that_the_model_cannot_answer_holds_up_no_other(model, memd, past):
    past(1, "Remember that we deploy on Fridays.")
    past(2, "a text that the service refuses")
    past(3, "no more tuples")
    model.instead = lambda prompt: 400 if "refuses" in prompt else "Sure!" if '"Remember' in prompt else None
    first, second = (read(memd, past.folder)[1] for _ in range(2))
    assert (first["state"], first["by_rule"], second["state"], second["passed_over"]) == ("stopped", 1, "finished", 1)
    assert [text for _, text, _ in rules(memd)] == [TUPLES, "we deploy on Fridays."]


def test_a_model_that_only_talks_nonsense_is_not_paid_for_long(model, memd, past):
    for day in range(1, 9):
        past(day, "no more tuples")
    model.instead = lambda _: "Sure!"
    assert (read(memd, past.folder)[1]["state"], len(model.requests), rules(memd)) == ("stopped", 4, [])


def test_each_host_is_asked_only_about_what_was_typed_in_it(memd, repo, sandbox, past, monkeypatch):
    memd.set("model.provider", "host")
    memd.set("model.hosts", ["claude-code", "codex"])
    past(1, "no more tuples")
    fixture = Path(__file__).parents[1] / "fixtures/transcripts/codex.jsonl"
    (log := sandbox / "rollout.jsonl").write_text(fixture.read_text().replace("/home/user/project", str(repo)))
    models = {"claude-code": Model(), "codex": Model()}
    monkeypatch.setattr(memd.app.background.models, "_host_models", models)
    estimate, last = read(memd, log, past.folder)
    assert ([each["provider"] for each in estimate["shares"]], last["state"]) == ([*models], "finished")
    assert models["claude-code"].asked == ["no more tuples"]
    assert models["codex"].asked
    assert "no more tuples" not in models["codex"].asked


def test_a_plugin_gets_only_its_own_conversations_and_only_once_they_are_asked_for(memd, repo, sandbox, past):
    memd.set("model.provider", "host")
    memd.call("event", type="session_start", session="now", host="dsh", cwd=repo)
    past(1, "no more tuples")
    fixture = Path(__file__).parents[1] / "fixtures/transcripts/dsh.jsonl"
    (log := sandbox / "session.v4.jsonl").write_text(fixture.read_text().replace("/home/user/project", str(repo)))
    estimate = memd.call("import.estimate", paths=[past.folder, log])
    assert [(each["provider"], each["only_while_running"]) for each in estimate["shares"]] == [("dsh", True)]
    assert any("typed in Claude Code" in reason for reason in estimate["left_out"])
    assert memd.call("model.take", host="dsh")["job"] is None
    assert memd.call("import.read", id=estimate["id"])["state"] == "waiting"
    job = memd.call("model.take", host="dsh")["job"]
    assert ("RUN_small" in job["prompt"], "tuples" in job["prompt"]) == (True, False)
    memd.call("model.give", id=job["id"], text="[]")
    assert memd.call("import.read", id=estimate["id"])["state"] == "finished"


def test_on_a_terminal_the_estimate_comes_first_and_some_are_kept(model, daemon, repo, past, on_terminal):  # noqa: F811
    past(1, "install with npm", "no more tuples")
    past(2, "stop making tuples")
    assert "TOKENS" in on_terminal("import", typed="n\n")
    assert "--with-model" in daemon.cli("import", "--yes", cwd=repo).stderr
    assert model.requests == []
    shown = on_terminal("import", typed="y\n7\n1\n")
    assert shown.index("TOKENS") < shown.index("this twice") < shown.index(TUPLES) < shown.index("this once")
    assert rules(daemon) == [(2, TUPLES, "active"), (1, NPM, "pending")]
    assert "Kept 1" in on_terminal("import", typed="a\n")
    daemon.cli("import", "--undo", cwd=repo)
    assert daemon.call("stats", cwd=repo)["memories"]["active"] == 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_spends_no_more_and_nothing_is_paid_twice(model, daemon, repo, past, unforked, ending):
    for day in (1, 2, 3, 4):
        past(day, f"no more tuples, day {day}")
    asked, released = threading.Event(), threading.Event()
    model.instead = lambda prompt: "day 2" in prompt and not asked.set() and not released.wait(60)
    command = [Forks.memd, "import", past.folder, "--with-model"]
    with subprocess.Popen(command, env=daemon.env, cwd=repo, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as first:
        assert asked.wait(60)
        first.send_signal(ending)
        assert (b"to go on" in first.stderr.read()) == (ending == signal.SIGINT)
    released.set()
    assert daemon.call("import.estimate", paths=[str(past.folder)])["shares"][0]["requests"] == 2
    assert "this 4 times" in daemon.cli("import", str(past.folder), "--with-model", cwd=repo).stdout
    assert len(model.requests) == 4


def test_with_no_model_it_reads_by_rule_and_says_how_to_get_one(daemon, repo, past):
    past(1, "Remember that we deploy on Fridays.")
    assert "`memd setup`" in daemon.cli("import", "--yes", cwd=repo).stderr
    assert daemon.call("stats", cwd=repo)["memories"]["pending"] == 1


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        (" ALL ", [1, 2, 3, 4]),
        ("n", []),
        ("4, 1 - 2", [1, 2, 4]),
        ("１，３、4", [1, 3, 4]),
        ("0", None),
        ("2-9", None),
        ("x", None),
    ],
)
def test_numbers_are_read_as_people_type_them(typed, numbers):
    assert chosen_numbers(typed, 4) == numbers
