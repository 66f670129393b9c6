"""A host's model through its command line, with a stand-in for the program. tests/hosts has the real ones."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.embedded import everything_under
from tests.harness import Daemon, Forks, eventually, put_memory

KEY = "opensesame"


class StandIn:
    def __init__(self, home):
        self.home, self.folder = home, home / "bin"
        self.program = self.folder / "claude"
        self.folder.mkdir()
        self.program.write_text(f"#!{sys.executable} -IS\n{Path(__file__).with_name('stand_in.py').read_text()}")
        self.program.chmod(0o700)
        (home / ".claude").mkdir()
        (home / ".claude/history.jsonl").touch()
        self.behave()

    def behave(self, **script):
        (self.folder / "script.json").write_text(json.dumps(script))

    def set_up(self, **env):
        command = [Forks.memd, "setup", "claude-code", "--yes"]
        subprocess.run(command, env={"HOME": self.home, "PATH": self.folder} | env, check=True, capture_output=True)

    def noted(self, name="calls"):
        file = self.folder / name
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


@pytest.fixture
def claude(sandbox):
    stand_in = StandIn(sandbox)
    stand_in.set_up()
    return stand_in


def give_work(memd, repo, name="pnpm"):
    put_memory(repo, name, f"Use {name}.")
    memd.call("reindex", cwd=repo)
    # A host's model reads a project's memories once it has been used there.
    for kind in ("prompt", "turn_end"):
        memd.call("event", type=kind, text="ok", session=name, host="claude-code", cwd=repo)


@pytest.fixture
def ask(memd, repo):
    """Lets the queue run once, after any pause. Returns the fault that stands."""
    give_work(memd, repo)

    def run():
        memd.clock.advance(hours=3)
        memd.app.background.models.run_next()
        return " ".join(f"{fault['message']} {fault['cure']}" for fault in memd.call("stats")["faults"])

    return run


def has_cues(memd, repo):
    return bool(memd.call("recall", query="add a library", cwd=repo)["memories"])


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


def failure(words, status=None, **more):
    return {"is_error": True, "result": words, "api_error_status": status, **more}


@pytest.mark.parametrize(
    ("script", "told"),
    [
        ({"result": failure("Not logged in · Please run /login", api_error="no_credential")}, "claude auth login"),
        ({"result": failure("API Error: Request rejected (429)", 429)}, "check your plan or credit"),
        ({"result": failure("Credit balance is too low", 400)}, "check your plan or credit"),
        ({"result": failure("Overloaded", 529)}, "failed: 'Overloaded'"),
        ({"result": {"result": '{"1": ["add a library"]}', "stop_reason": "max_tokens"}}, "cut off"),
        ({"result": {"result": ""}}, "is empty"),
        ({"flood": True}, "far more than an answer"),
    ],
    ids=["logged out", "rate", "credit", "other", "cut", "empty", "flood"],
)
def test_a_failure_is_a_fault_with_its_cure_and_the_work_waits(claude, ask, memd, repo, script, told):
    claude.behave(**script)
    assert told in ask()
    assert not has_cues(memd, repo)
    claude.behave()
    assert not ask()
    assert has_cues(memd, repo)


def test_a_hang_ends_at_the_deadline_with_all_that_it_started(claude, ask, memd):
    claude.behave(hang=True)
    memd.set("model.timeout", 3)
    assert "raise model.timeout" in ask()
    [call] = claude.noted()
    eventually(lambda: is_gone(call["child"]))


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_call_ends_with_the_daemon(claude, sandbox, repo, ending):
    claude.behave(hang=True)
    with Daemon(sandbox, PATH=os.defpath, TMPDIR=str(sandbox)) as daemon:
        give_work(daemon, repo)
        [call] = eventually(claude.noted)
        assert not is_gone(call["child"])
        getattr(daemon.process, ending)()
        eventually(lambda: is_gone(call["child"]))


@pytest.mark.parametrize(
    ("lapse", "told"),
    [
        ("option", "unknown option"),
        ("tools", "offered tools"),
        ("hook", "ran a hook"),
        ("server", "started an MCP server"),
        ("file", "attached a file"),
        ("history", "kept the question"),
    ],
)
def test_a_version_that_fails_its_rehearsal_is_not_asked(claude, ask, lapse, told):
    claude.behave(lapse=lapse)
    assert told in ask()
    assert claude.noted() == []


@pytest.mark.parametrize("change", ["version", "file"])
def test_it_is_rehearsed_once_and_again_when_it_changes(claude, ask, memd, repo, change):
    ask()
    give_work(memd, repo, "ruff")
    ask()
    assert (len(claude.noted("rehearsals")), len(claude.noted())) == (1, 2)
    claude.behave(lapse="tools", version="2.0" if change == "version" else "1.0")
    if change == "file":
        claude.program.write_text(claude.program.read_text() + "\n")
    give_work(memd, repo, "mypy")
    assert "cannot be asked in isolation" in ask()
    assert len(claude.noted()) == 2


def test_the_small_model_is_asked_and_the_usual_one_where_that_is_lacking(claude, ask, memd):
    memd.set("model.model", "deepseek/meant-for-dsh")
    memd.set("model.fallback", "meant-for-an-endpoint")
    claude.behave(by_model={"haiku": failure("There's an issue with the selected model", 404)})
    assert not ask()
    assert [call["model"] for call in claude.noted()] == ["haiku", ""]


def test_a_model_that_the_user_named_is_the_only_one_asked(claude, ask, memd):
    memd.set("model.host_models", '{claude-code = "tiny"}')
    claude.behave(by_model={"tiny": failure("There's an issue with the selected model", 404)})
    assert "model.host_models" in ask()
    assert [call["model"] for call in claude.noted()] == ["tiny"]


def test_only_the_recorded_program_runs(claude, ask, memd, monkeypatch):
    monkeypatch.setenv("PATH", str(claude.folder), prepend=":")
    (memd.home / "state/setup.json").unlink()
    assert "memd setup claude-code" in ask()
    assert claude.noted() == []
    claude.set_up()
    claude.program.unlink()
    assert "could not be run: No such file" in ask()


def test_it_runs_in_the_environment_of_set_up_whose_secrets_are_never_stored(claude, ask, memd, monkeypatch):
    gateway = {"ANTHROPIC_BASE_URL": "http://gateway.invalid", "ANTHROPIC_AUTH_TOKEN": KEY}
    claude.set_up(**gateway, UNRELATED="1")
    assert "lacks your shell's ANTHROPIC_AUTH_TOKEN" in ask()
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://one-projects-own.invalid")
    assert "cannot reach its provider" in ask()
    assert claude.noted() == []

    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.setenv("ANTHROPIC_MODEL", "one-projects-own")
    claude.behave(result=failure(f"Bad gateway for {KEY}", 502))
    assert "Bad gateway" in ask()
    [call] = claude.noted()
    assert call["env"].items() >= (gateway | {"PATH": str(claude.folder), "MEMD_ASKING": "1"}).items()
    assert (call["files"], {"UNRELATED", "ANTHROPIC_MODEL"} & set(call["env"])) == ([], set())
    claude.set_up(HTTPS_PROXY=f"http://me:{KEY}@proxy.invalid")
    assert KEY.encode() not in everything_under(memd.home)


def test_a_host_that_has_no_model_to_lend_is_a_fault(ask, memd):
    memd.set("model.provider", "host")
    memd.set("model.hosts", "claude")
    assert "claude-code" in ask()
