"""Learning through the model of each real host, and what such a question leaves out."""

import json
import re
import threading
import time

import pytest

from memd.core.errors import ModelError
from memd.hosts.asking import claude_code, codex, qwen
from memd.hosts.asking.process import Call
from memd.hosts.asking.rehearsal import lapses
from memd.hosts.table import require_host
from memd.learning.pure.model_prompts import RULES_SYSTEM
from tests.embedded import everything_under
from tests.harness import eventually
from tests.hosts.claude_code import ClaudeCode
from tests.hosts.codex import Codex
from tests.hosts.model import Refuse, Shell
from tests.hosts.qwen import Qwen
from tests.hosts.story import RUNNERS
from tests.hosts.test_learning import conversations

CORRECTION = "no ive been removing tuples dont make more"
RULE = {"quote": CORRECTION, "rule": "Do not add tuples.", "kind": "constraint", "scope": "project", "sure": True}
RULE |= {"cues": ["return several values"], "paths": [], "commands": []}
QUESTION = "What is the zorblax count?"
BY_COMMAND_LINE = pytest.mark.parametrize("runner", [ClaudeCode, Codex, Qwen], ids=lambda runner: runner.name)
WITH_SMALL_MODEL = pytest.mark.parametrize("runner", [ClaudeCode, Codex], ids=lambda runner: runner.name)


@pytest.mark.parametrize(
    ("typed_in", "next_in"),
    [
        ("claude-code", "codex"),
        ("codex", "dsh-0.2.1"),
        ("dsh-0.2.1", "claude-code"),
        ("dsh-0.1.5", "codex"),
        ("qwen", "codex"),
    ],
)
def test_a_correction_is_learned_through_its_host_and_reaches_another(daemon, model, set_up, repo, typed_in, next_in):
    asked = []

    def aside(request):
        if RULES_SYSTEM not in request.text:
            return "A title"
        asked.append(request)
        return json.dumps([RULE] if CORRECTION in request.prompts else [])

    model.aside = aside
    other, host = set_up(RUNNERS[next_in]), RUNNERS[typed_in](daemon.folder, model)
    host.keep_key_in_settings()
    host.set_up("--model")
    # As under systemd, the daemon has neither the host on its PATH nor the shell's variables.
    with host.live(repo):
        host.resume("Have parse() give the name and the age.")
        host.resume(CORRECTION)
        eventually(lambda: CORRECTION in conversations(daemon))
        daemon.call("distill", cwd=repo)
        eventually(lambda: daemon.call("search", query="tuples", cwd=repo)["memories"])

    assert {request.body["model"] for request in asked} == {host.lent_model}
    assert RULE["rule"] in other.run("Make load() return several values.", repo).first.text
    assert daemon.call("stats")["faults"] == []


@pytest.fixture
def lent(runner, memd, model, monkeypatch):
    """A host whose model memd may use, with `ask` to put a question as the daemon does."""
    host = runner(memd.folder, model)
    host.set_up("--model")
    for name, value in host.env.items():
        monkeypatch.setenv(name, value)
    host_model = memd.app.background.models._host_models[host.name]

    def ask(question=QUESTION):
        host.asked = model.play(host, ())
        return host_model.complete("", "Answer in a word.", question).text

    host.ask = ask
    return host


@BY_COMMAND_LINE
def test_a_question_meets_none_of_what_a_conversation_does(lent, model, sandbox, repo):
    marks = repo / "marks"
    marks.mkdir()
    (attached := repo / "notes.txt").write_text("ATTACHED-MARK")
    lent.plant(hook=f"touch {marks}/hook", server=["/usr/bin/touch", f"{marks}/server"], rules="RULES-MARK")
    skill = sandbox / require_host(lent.name).skill_folders[0] / "tidy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: tidy\ndescription: Tidy up.\n---\nSKILL-MARK\n")
    words = f"/tidy $tidy {QUESTION} @{attached}"

    def seen(requests):
        text = json.dumps([request.body for request in requests])
        found = {mark.lower() for mark in re.findall(r"([A-Z]+)-MARK", text)} | {mark.name for mark in marks.iterdir()}
        found |= {"tools"} if any(request.tools for request in requests) else set()
        return found | ({"history"} if b"zorblax" in everything_under(lent.folder) else set())

    sent_anyway = [lent.tool_call(Shell(f"touch {marks}/call"))]
    model.aside = lambda _: sent_anyway.pop() if sent_anyway else "Nine."
    assert lent.ask(words) == "Nine."
    first, *rest = lent.asked.asides
    assert (QUESTION in first.prompts, len(rest), lent.asked.requests) == (True, 1, [])
    # Codex has no way to leave the global AGENTS.md out.
    assert seen([first, *rest]) == ({"rules"} if lent.name == "codex" else set())

    control = lent.run(words, repo, Shell(f"touch {marks}/call"))
    everything = {"hook", "server", "call", "tools", "history", "rules", "skill", "attached"}
    # Codex attaches no file, and Qwen Code none that follows a skill's name.
    assert seen(control.requests) == everything - (set() if lent.name == "claude-code" else {"attached"})


@BY_COMMAND_LINE
def test_memds_hooks_ignore_a_question_even_where_they_run(runner, set_up, daemon, repo):
    host = set_up(runner)
    call = Call(str(host.program), host.env, time.monotonic() + 120, daemon.folder)
    _, *arguments = host.command(QUESTION, resume=False)
    script = host.model.play(host, ())
    assert call.run(*arguments, *(["--skip-git-repo-check"] if runner is Codex else [])).status == 0
    assert QUESTION in script.requests[0].prompts
    host.run("What is the quux count?", repo)
    eventually(lambda: b"quux" in everything_under(daemon.home))
    assert b"zorblax" not in everything_under(daemon.home)


@BY_COMMAND_LINE
def test_a_host_is_offered_once_it_has_run(runner, model, sandbox, repo):
    host = runner(sandbox, model)
    assert not require_host(host.name).has_been_used()
    host.set_up()
    host.run("Hello.", repo)
    assert require_host(host.name).has_been_used()


@BY_COMMAND_LINE
def test_a_rehearsal_finds_every_lapse(runner, model, sandbox, monkeypatch):
    host, known = runner(sandbox, model), require_host(runner.name)
    call = Call(str(host.program), host.env, time.monotonic() + 120, sandbox)
    assert lapses(known.asker, known.home_variable, call, known.asker.small_model) == []

    monkeypatch.setattr(claude_code, "_ISOLATED", ())
    monkeypatch.setattr(claude_code, "_VARIABLES", {})
    monkeypatch.setattr(codex, "_isolating", lambda *_: ["--skip-git-repo-check"])
    monkeypatch.setattr(codex, "_DOLLAR", "$")
    monkeypatch.setattr(qwen, "_ISOLATED", ())
    monkeypatch.setattr(qwen, "_without_tools", lambda *_: "--exclude-tools=none")
    found = lapses(known.asker, known.home_variable, call, known.asker.small_model)
    # Qwen Code attaches nothing from outside its folder, which is empty.
    attached = [] if runner is Qwen else ["attached a file"]
    assert found == ["offered tools", "ran a hook", "started an MCP server", *attached, "kept the question"]


@WITH_SMALL_MODEL
def test_a_provider_without_the_small_model_is_asked_with_the_usual_one_and_no_tools(lent, model):
    model.aside = lambda request: Refuse(404, "No such model.") if request.body["model"] == lent.lent_model else "Nine."
    assert lent.ask() == "Nine."
    assert [request for request in lent.asked.asides + lent.asked.requests if request.tools] == []


@pytest.mark.parametrize(
    ("runner", "status", "cure"),
    [
        *((runner, *case) for runner in (ClaudeCode, Codex) for case in [(401, "login`"), (429, "plan or credit")]),
        # It retries a 429 until memd's deadline.
        (Qwen, 401, "Run `qwen`"),
    ],
)
def test_a_refusal_names_its_cure(lent, model, status, cure):
    model.aside = lambda _: Refuse(status, "No.")
    with pytest.raises(ModelError, match=cure):
        lent.ask()


@BY_COMMAND_LINE
def test_a_host_without_its_key_names_the_cure(lent):
    lent.keep_key_in_settings(key=None)
    lent.set_up("--model")
    with pytest.raises(ModelError, match="not logged in"):
        lent.ask()


@BY_COMMAND_LINE
def test_a_provider_that_hangs_is_given_up(lent, memd, model):
    model.aside = lambda _: "Nine."
    lent.ask()
    over = threading.Event()
    model.aside = lambda _: over.wait() and "Late."
    memd.set("model.timeout", 3)
    try:
        with pytest.raises(ModelError, match="no answer within 3 s"):
            lent.ask()
    finally:
        over.set()
