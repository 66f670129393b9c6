"""What `memd setup` and `memd doctor` say and do about a host's own model."""

import json
import tomllib

import pytest

from tests.cli.test_setup_and_doctor import findings, snapshot, write


@pytest.fixture
def setup(run, sandbox):
    """With two hosts that have been used, and which set-up must not run."""
    for program in ("claude", "codex"):
        write(sandbox / "bin" / program, f"#!/bin/sh\n: > {sandbox}/ran\n", 0o755)
        write(sandbox / f".{program}/history.jsonl", "")
    yield lambda *args, **keywords: run("setup", *args, **keywords)
    assert not (sandbox / "ran").exists()


@pytest.fixture
def doctor(run):
    return lambda **keywords: findings(run, "codex", **keywords)


def allowed(sandbox):
    file = sandbox / ".memd/config.toml"
    model = tomllib.loads(file.read_text()).get("model", {}) if file.exists() else {}
    return model.get("hosts", ["dsh"]) if model.get("provider") == "host" else []


@pytest.mark.parametrize("host", ["dsh", "claude-code", "codex"])
@pytest.mark.parametrize(
    ("flags", "typed", "agreed"),
    [(["--yes"], "", True), ([], "y\n\n", True), ([], "y\n No\r\n", False), ([], "y\n", False)],
    ids=["--yes", "enter", "no", "nobody there"],
)
def test_it_is_offered_with_its_terms_and_yes_is_the_default(setup, sandbox, host, flags, typed, agreed):
    shown = setup(host, *flags, typed=typed)
    assert [term for term in ("turns that you type", "To: the provider", "250 tokens") if term not in shown] == []
    assert allowed(sandbox) == [host] * agreed


def test_a_no_stands_until_the_user_says_otherwise(setup, doctor, sandbox):
    setup("codex", "--yes", "--no-model")
    assert "no key" not in doctor()
    assert "memd setup codex --model" in setup("--yes")
    assert "[y/N]" in setup("codex", typed="\n")
    assert allowed(sandbox) == ["claude-code"]
    setup("codex", "--model")
    assert "May memd" not in setup()
    assert allowed(sandbox) == ["claude-code", "codex"]
    setup("claude-code", "--no-model")
    assert allowed(sandbox) == ["codex"]


def test_an_existing_installation_stays_as_it_is_until_it_is_asked(setup, doctor, sandbox):
    setup("codex", typed="y\n")
    assert "no key. Run `memd setup codex`" in doctor()
    setup("codex", "--yes")
    setup("codex", "--dry-run", "--model")
    assert allowed(sandbox) == []
    assert "[Y/n]" in setup("codex", typed="\n")
    assert f"learns through its model, by {sandbox}/bin/codex" in doctor()
    (sandbox / "bin/codex").unlink()
    assert "is gone" in doctor(status=1)


@pytest.mark.parametrize("missing", ["bin/codex", ".codex/history.jsonl"])
def test_a_host_that_is_absent_or_was_never_used_is_not_offered(setup, sandbox, missing):
    (sandbox / missing).unlink()
    write(sandbox / ".codex/sessions/copied.jsonl", "")
    assert "once `codex` is on PATH and logged in" in setup("codex", "--yes")
    assert allowed(sandbox) == []
    assert json.loads((sandbox / ".memd/state/setup.json").read_text())["programs"] == {}


@pytest.mark.parametrize(("provider", "flags"), [("endpoint", []), ("endpoint", ["--model"]), ("off", [])])
def test_an_endpoint_or_off_is_left_alone(setup, sandbox, provider, flags):
    config = write(sandbox / ".memd/config.toml", text := f'[model]\nprovider = "{provider}"\n')
    setup("--yes", *flags)
    setup("--uninstall", "--yes")
    assert config.read_text() == text


def test_agreeing_for_one_host_changes_nothing_for_another(setup, sandbox):
    write(sandbox / ".memd/config.toml", '[model]\nprovider = "host"\n')
    setup("codex", "--yes")
    assert allowed(sandbox) == ["dsh", "codex"]
    write(sandbox / ".memd/config.toml", '[model]\nprovider = "off"\nhosts = ["dsh"]\n')
    setup("codex", "--model")
    assert allowed(sandbox) == ["codex"]


def test_an_uninstall_withdraws_it(setup, sandbox):
    before = snapshot(sandbox)
    setup("--yes")
    setup("codex", "--uninstall", "--yes")
    assert allowed(sandbox) == ["claude-code"]
    assert list(json.loads((sandbox / ".memd/state/setup.json").read_text())["programs"]) == ["claude-code"]
    setup("--uninstall", "--yes")
    assert snapshot(sandbox) == before
