"""A disk that is full, read-only or has spoiled memd's own files."""

import os
import resource
import sys

import pytest

from tests.embedded import ids
from tests.faults.steps import PNPM, prompt, times_shown
from tests.harness import MEMD, Daemon, RpcError, eventually, put_memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they change another process's limits")


def allow_files_of(daemon, size):
    """Writes then fail as on a full disk, with no need to mount one."""
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.mark.parametrize("room", [0, 150])
def test_a_full_disk_refuses_writes_keeps_recalling_and_mends_by_itself(daemon, repo, room):
    kept = daemon.call("write", cwd=repo, **PNPM)["id"]
    allow_files_of(daemon, room)
    for method, params in (("write", {}), ("write", {"supersedes": kept}), ("edit", {"id": kept})):
        with pytest.raises(RpcError, match="free space"):
            daemon.call(method, text="Install with yarn from now on. " * 9, cwd=repo, **params)
    assert ids(daemon.call("event", type="session_start", session="first", cwd=repo)) == [kept]
    assert ids(prompt(daemon, repo, "s")) == [kept]
    daemon.call("event", type="turn_end", session="s", cwd=repo, text="Done.")
    assert "free space" in prompt(daemon, repo, "other")["context"]
    assert daemon.call("get", id=kept, cwd=repo)["text"] == PNPM["text"]
    assert ids(daemon.call("search", query="pnpm", cwd=repo, session="s")) == [kept]

    allow_files_of(daemon, resource.RLIM_INFINITY)
    added = daemon.call("write", text="Deploy on Mondays.", cwd=repo)["id"]
    prompt(daemon, repo, "later")
    daemon.call("event", type="turn_end", session="later", cwd=repo, text="Done.")
    daemon.call("reindex", cwd=repo, rebuild=True)
    eventually(lambda: not daemon.call("stats", cwd=repo)["faults"])
    assert {path.stem for path in (repo / ".memd/memories").iterdir()} == {kept, added}


def test_a_memory_that_fits_on_the_disk_counts_though_the_index_is_full(daemon, repo):
    kept = daemon.call("write", cwd=repo, **PNPM)["id"]
    allow_files_of(daemon, 2000)
    assert daemon.call("edit", id=kept, text="Install with yarn.", cwd=repo)["text"] == "Install with yarn."
    added = daemon.call("write", text="Deploy on Mondays.", cwd=repo)["id"]
    assert ids(daemon.call("search", query="yarn", cwd=repo)) == [kept]
    assert "index" in {fault["kind"] for fault in daemon.call("stats", cwd=repo)["faults"]}
    daemon.kill()
    daemon.start()
    assert set(ids(daemon.call("search", query="yarn mondays", cwd=repo))) == {kept, added}


def test_a_read_only_root_is_recalled_and_refuses_changes(sandbox, repo):
    put_memory(repo, "pnpm", "---\nsource: agent\ncues: [add a library]\nexpires: 2999-01-01\n---\nUse pnpm.\n")
    for folder in (repo / ".memd/memories", repo / ".memd"):
        folder.chmod(0o555)
    bound_by_modes = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
    with Daemon(sandbox, (*bound_by_modes, MEMD, "serve")) as daemon:
        assert ids(prompt(daemon, repo, "s")) == ["pnpm"]
        for method, params in (("write", PNPM), ("forget", {"id": "pnpm"}), ("edit", {"id": "pnpm", "tags": ["a"]})):
            with pytest.raises(RpcError, match="permissions"):
                daemon.call(method, cwd=repo, **params)
        for session, words in (("a", "pin every dependency in this repo"), ("b", "answer in French in all projects")):
            daemon.call("event", type="prompt", session=session, cwd=repo, text=f"From now on, {words}.")
            daemon.call("event", type="turn_end", session=session, cwd=repo, text="Noted.")
        # What is learned is private, so the repository's permissions do not matter.
        eventually(lambda: daemon.call("list", scope="global")["total"])
        eventually(lambda: daemon.call("list", cwd=repo, scope="project")["total"] == 2)
    for folder in (repo / ".memd", repo / ".memd/memories"):
        folder.chmod(0o755)


@pytest.mark.parametrize("running", [True, False])
def test_a_ruined_index_costs_nothing(daemon, repo, running):
    kept = daemon.call("write", cwd=repo, **PNPM)["id"]
    if not running:
        daemon.kill()
    for file in (daemon.home / "index").glob("*.sqlite*"):
        # In place: cutting a file that a process has mapped kills it.
        with file.open("r+b") as opened:
            opened.write(b"\xa5" * file.stat().st_size)
    if not running:
        daemon.start()
    added = daemon.call("write", text="Deploy on Mondays.", cwd=repo)["id"]
    eventually(lambda: set(ids(daemon.call("list", cwd=repo))) == {kept, added})
    assert ids(prompt(daemon, repo, "s")) == [kept]


@pytest.mark.parametrize("tail", [b"", b"\0" * 300, b"\xff\xfe"])
def test_state_that_a_power_cut_tore_loses_only_its_end(daemon, repo, tail):
    kept = daemon.call("write", cwd=repo, **PNPM)["id"]
    for session in "abc":
        prompt(daemon, repo, session)
        daemon.call("event", type="turn_end", session=session, cwd=repo, text="Done.")
    daemon.kill()
    for file in (daemon.home / "state").rglob("*"):
        # All else is synced to disk before it counts.
        if file.name.endswith((".md", "-wal")):
            file.write_bytes(file.read_bytes()[:-9] + tail)
    daemon.start()
    assert ids(prompt(daemon, repo, "d")) == [kept]
    daemon.call("event", type="turn_end", session="d", cwd=repo, text="Done.")
    prompt(daemon, repo, "a")
    daemon.call("event", type="turn_end", session="a", cwd=repo, text="It was the zebra.")
    daemon.kill()
    daemon.start()
    assert times_shown(daemon, repo, kept) == 4
    assert daemon.call("search", query="zebra", cwd=repo, include=["conversations"])["turns"]
    assert daemon.call("stats", cwd=repo)["faults"] == []
