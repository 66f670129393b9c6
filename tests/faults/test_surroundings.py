"""Repositories, the clock, the model service and memd's own installation change under a running daemon."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import memd
from memd.clients.memd_client import Client
from tests.embedded import ids
from tests.faults.levers import Rigged
from tests.faults.steps import PNPM, prompt, times_shown
from tests.harness import Daemon, RpcError, eventually, make_repo, put_memory
from tests.model_service import ModelService


def test_a_repository_that_is_moved_in_use_keeps_its_memories_and_their_use(daemon, repo):
    kept = daemon.call("write", cwd=repo, **PNPM)["id"]
    prompt(daemon, repo, "s")
    for number, name in enumerate(("moved", "shop", "moved")):
        gone, repo = repo, repo.rename(repo.with_name(name))
        assert ids(prompt(daemon, gone, "s")) == []
        with pytest.raises(RpcError, match="no project"):
            daemon.call("write", text="Deploy on Mondays.", cwd=gone)
        assert not gone.exists()
        daemon.call("reindex", cwd=repo)
        assert ids(prompt(daemon, repo, str(number))) == [kept]
    assert times_shown(daemon, repo, kept) == 4
    put_memory(repo, "typed", "Logs are kept in UTC.")
    eventually(lambda: set(ids(daemon.call("list", cwd=repo))) == {kept, "typed"})


def test_a_deleted_repository_is_not_made_again_and_feeds_no_other(daemon, repo):
    inner = make_repo(repo / "vendor")
    daemon.call("write", cwd=inner, **PNPM)
    prompt(daemon, inner, "s")
    shutil.rmtree(inner)
    daemon.call("event", type="turn_end", session="s", cwd=inner, text="Done.")
    assert ids(prompt(daemon, inner, "later")) == []
    with pytest.raises(RpcError, match="no project"):
        daemon.call("write", text="Deploy on Mondays.", cwd=inner)
    assert [path.name for path in repo.iterdir()] == [".git"]
    assert daemon.call("stats")["faults"] == []


def test_use_is_not_forgotten_while_a_repository_is_away(memd, repo):
    kept = memd.call("write", cwd=repo, **PNPM)["id"]
    prompt(memd, repo, "s")
    with memd.app.store.roots.reading(str(repo), "project") as [root]:
        away = repo.rename(repo.with_name("away"))
        root.indexer.finish(rebuild=False)
    memd.clock.advance(days=400)
    memd.app.background.tidy()
    away.rename(repo)
    memd.restart()
    assert memd.call("get", id=kept, cwd=repo)["uses"] == 1


@pytest.mark.parametrize("days", [3650, -9000])
def test_a_clock_that_jumps_and_returns_fades_nothing(sandbox, repo, days):
    with Rigged(sandbox) as daemon:
        for day in range(-9, 1):
            daemon.shift_clock(day)
            daemon.call("recall", query="paint the door", session=str(day), cwd=repo)
        before = daemon.call("write", cwd=repo, priority="P2", **PNPM)["id"]
        daemon.shift_clock(days)
        during = daemon.call("write", text="The mirror is slow.", priority="P2", cwd=repo)["id"]
        for offset in (days, 0):
            daemon.shift_clock(offset)
            assert daemon.call("sweep", cwd=repo) == {"dormant": [], "archived": [], "deleted": []}
            assert ids(prompt(daemon, repo, f"at {offset}")) == [before]
            daemon.call("event", type="turn_end", session=f"at {offset}", cwd=repo, text="Done.")
            assert daemon.call("stats", cwd=repo)["faults"] == []
        assert set(ids(daemon.call("list", cwd=repo, state="active"))) == {before, during}


@pytest.mark.parametrize("trouble", ["hangs", 429, b"<html>", {"choices": [{"message": {"content": "Sure!"}}]}])
def test_a_model_service_in_trouble_is_a_fault_and_costs_no_turn(sandbox, repo, trouble):
    with ModelService(lambda *_: service.hang() if trouble == "hangs" else trouble) as service:
        both = {"PROVIDER": "endpoint", "URL": service.url, "MODEL": "main", "TIMEOUT": "1"}
        settings = {f"MEMD_{part}__{key}": value for part in ("MODEL", "SEMANTIC") for key, value in both.items()}
        with Daemon(sandbox, **settings) as daemon:
            kept = daemon.call("write", cwd=repo, **PNPM)["id"]
            assert ids(prompt(daemon, repo, "s")) == [kept]
            for command, status in (("make test", 2), ("prisma generate", 0), ("make test", 0)):
                daemon.call("event", type="tool", session="s", cwd=repo, command=command, exit_code=status, output="No")
            daemon.call("event", type="turn_end", session="s", cwd=repo, text="Done.")
            daemon.call("event", type="session_end", session="s", cwd=repo)
            # Embedding in the background waits longer for an answer than a test should.
            failing = {"model"} if trouble == "hangs" else {"model", "semantic"}
            eventually(lambda: {fault["kind"] for fault in daemon.call("stats")["faults"]} == failing)
            assert ids(prompt(daemon, repo, "next")) == [kept]
            assert daemon.call("review.list", cwd=repo)["items"] == []


def test_an_upgrade_retires_the_running_daemon_and_an_open_client_carries_on(sandbox, repo, monkeypatch):
    package = shutil.copytree(Path(memd.__file__).parent, sandbox / "site/memd")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    with (
        Daemon(sandbox, (sys.executable, "-P", "-m", "memd", "serve"), PYTHONPATH=str(package.parent)) as old,
        Client(autostart=True) as client,
    ):
        kept = client.call("write", cwd=str(repo), **PNPM)["id"]
        (package / "__init__.py").write_text('__version__ = "99.0.0"\n')
        assert old.process.wait(30) == 0
        try:
            assert client.call("ping")["version"] == "99.0.0"
            assert ids(client.call("recall", query="add a library", cwd=str(repo))) == [kept]
        finally:
            client.call("stop")
            eventually(lambda: '"stopped"' in "".join((old.home / "logs/memd.log").read_text().splitlines()[-1:]))


def test_a_shim_of_another_age_is_served(daemon, repo):
    daemon.call("write", cwd=repo, **PNPM)
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(repo), "prompt": "add a library"}
    # Only the parameters that every shim has ever sent, and then some that none knows yet.
    assert "pnpm" in json.dumps(daemon.call("hook", host="codex", payload=payload))
    assert daemon.call("hook", host="codex", payload=payload | {"hook_event_name": "Later"})["stdout"] == ""
    assert "pnpm" in daemon.call("event", type="prompt", session="t", cwd=repo, text="add a library", mood=1)["context"]
