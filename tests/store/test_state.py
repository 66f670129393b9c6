"""The state database, and the ways in which state used to get lost."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from memd.core.locks import Lock, Rank, expect_no_lock
from tests.embedded import everything_under, ids
from tests.harness import RpcError, git, make_repo, put_memory

RULE = "Deploy with make ship."


def helped(memd, repo, name):
    return [event["type"] for event in memd.call("why", id=name, cwd=repo)["events"]].count("helped")


def faults(memd, repo):
    return {fault["kind"]: fault for fault in memd.call("stats", cwd=repo)["faults"]}


def spoil_a_row(file):
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("update usage set value = '{'")


@pytest.mark.parametrize(
    "harm",
    [
        lambda file: file.write_bytes(b"\xa5" * file.stat().st_size),
        lambda file: file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"\xa5")),
        lambda file: file.write_bytes(file.read_bytes()[:9000]),
        lambda file: file.write_bytes(b""),
        Path.unlink,
        spoil_a_row,
    ],
)
def test_damage_of_any_kind_restores_the_latest_backup_and_says_what_is_missing(memd, repo, harm):
    name = memd.call("write", text=RULE, cwd=repo, shared=False)["id"]
    for _ in range(5):
        memd.call("feedback", id=name, useful=True, cwd=repo)
        memd.clock.advance(days=1)
        memd.app.background.tidy()
    assert len(list(memd.home.glob("state/backups/*"))) == 3
    memd.call("feedback", id=name, useful=True, cwd=repo)
    later = memd.call("write", text=RULE, cwd=(other := make_repo(repo.with_name("later"))), shared=False)["id"]
    memd.app.close()
    harm(memd.home / "state/state.sqlite")
    memd.start()

    assert helped(memd, repo, name) == 5
    assert ids(memd.call("list", cwd=other)) == [later]
    fault = faults(memd, repo)["damaged"]
    assert "since the backup of 2030-01-12" in fault["message"]
    shutil.rmtree(fault["path"])
    assert faults(memd, repo) == {}


def test_a_change_that_fails_halfway_leaves_nothing(memd, repo):
    name = memd.call("write", text=RULE, cwd=repo)["id"]

    def fail():
        with memd.app.store.state.transaction():
            memd.call("feedback", id=name, useful=False, cwd=repo)
            raise ZeroDivisionError

    before = memd.call("get", id=name, cwd=repo)
    with pytest.warns(match="ROOT was taken while holding STATE"), pytest.raises(ZeroDivisionError):
        fail()
    assert memd.call("get", id=name, cwd=repo) == before


def test_a_model_call_under_a_lock_is_noticed():
    with Lock(Rank.ROOT), pytest.warns(match="model was called while holding ROOT"):
        expect_no_lock()


def test_a_purge_reaches_backups_start_blocks_and_failed_commands(memd, repo, turn):
    turn("Test it.", ("quokka77 build", 1, "no display"), ("quokka77 build --headless", 0))
    [lesson] = memd.call("distill", session="s", cwd=repo)["learned"]
    memd.call("review.approve", id=lesson["id"], cwd=repo)
    memd.call("event", type="session_start", session="open", cwd=repo, id="1")
    memd.app.background.tidy()
    memd.call("purge", id=lesson["id"], cwd=repo)
    assert b"quokka77" not in everything_under(memd.home)
    assert "quokka77" not in memd.call("event", type="session_start", session="open", cwd=repo, id="1")["context"]


def test_a_sweep_on_another_branch_erases_no_usage(memd, repo):
    git(repo, "commit", "-q", "--allow-empty", "-m", "Begin")
    git(repo, "tag", "old")
    name = memd.call("write", text=RULE, cwd=repo, source="user")["id"]
    memd.call("get", id=name, session="a", cwd=repo)
    git(repo, "add", ".")
    git(repo, "commit", "-qm", "Remember")
    git(repo, "checkout", "-q", "old")
    memd.call("reindex", cwd=repo)
    memd.live_on(days=200)
    memd.app.background.tidy()
    git(repo, "checkout", "-q", "main")
    memd.restart()
    assert memd.call("get", id=name, cwd=repo)["uses"] == 1


def test_a_clock_that_jumps_ahead_destroys_nothing(memd, repo, turn):
    memd.set("forgetting.delete_archived_days", 5)
    turn("We never deploy the zebra service on Fridays.")
    memd.call("distill", session="s", cwd=repo)
    memd.call("write", text=RULE, cwd=repo, expires="2030-06-01")
    memd.call("forget", id=memd.call("write", text="Lint with ruff.", cwd=repo)["id"], cwd=repo)

    def kept():
        found = memd.call("search", query="zebra", cwd=repo, include=["conversations"])["turns"]
        stats, events = memd.call("stats", cwd=repo), memd.call("journal", cwd=repo)["events"]
        return len(found), stats["memories"], events, memd.call("tasks.list", cwd=repo)["total"]

    before = kept()
    assert before[1]["pending"] == 1
    memd.clock.advance(days=3650)
    memd.restart()
    memd.call("review.list", cwd=repo)
    memd.app.background.tidy()
    memd.clock.advance(days=-3650)
    assert kept() == before


def test_a_deleted_repository_leaves_no_index_and_in_time_no_state(memd, repo):
    memd.call("write", text="The host is quokka77.", cwd=repo)
    root_id = memd.call("stats", cwd=repo)["roots"][0]["id"]
    shutil.rmtree(repo)
    memd.restart()
    memd.app.background.tidy()
    assert not any(memd.home.glob(f"index/{root_id}*"))
    memd.live_on(days=370)
    memd.app.background.tidy()
    assert memd.app.store.roots.ids() == ["global"]


@pytest.mark.parametrize("running", [True, False])
def test_a_file_that_git_clean_took_comes_back_whole_for_thirty_days(memd, repo, running):
    content = "---\n# ours\nowner: ops\ntags: [ci]\n---\nDeploy with make ship.\n"
    path = put_memory(repo, "ship", content)
    for name in ("quokka77", "late"):
        put_memory(repo, name, f"The host is {name}.\n")
    memd.call("reindex", cwd=repo)
    git(repo, "clean", "-fdq")
    if not running:
        memd.restart()
    assert sorted(ids(memd.call("vanished", cwd=repo))) == ["late", "quokka77", "ship"]
    assert memd.call("why", id="ship", cwd=repo)["events"][-1]["type"] == "vanished"
    memd.live_on(days=29)
    memd.app.background.tidy()
    assert memd.call("restore", id="ship", cwd=repo)["state"] == "active"
    assert path.read_text() == content
    memd.call("purge", id="quokka77", cwd=repo)
    assert b"quokka77" not in everything_under(memd.home)
    memd.live_on(days=2)
    memd.app.background.tidy()
    with pytest.raises(RpcError, match="no memory"):
        memd.call("restore", id="late", cwd=repo)


def test_a_repository_that_leaves_a_link_behind_keeps_its_state(memd, repo):
    name = memd.call("write", text=RULE, cwd=repo, shared=False)["id"]
    repo.rename(moved := repo.with_name("moved"))
    repo.symlink_to(moved)
    assert ids(memd.call("list", cwd=moved)) == [name]


@pytest.mark.parametrize("known", [True, False])
def test_a_git_that_fails_is_a_fault_and_leaks_nothing_into_the_global_root(memd, repo, turn, known):
    if known:
        memd.call("write", text=RULE, cwd=repo)
    config = (repo / ".git/config").read_text()
    (repo / ".git/config").write_text(f"{config}[broken\n")
    memd.restart()
    injected = turn("How do I deploy the quokka service with make ship?")
    assert ("git status" in injected, RULE in injected) == (True, known)
    assert "bad config" in faults(memd, repo)["git"]["message"]
    assert memd.call("search", query="quokka", include=["conversations"])["turns"] == []
    (repo / ".git/config").write_text(config)
    assert faults(memd, repo) == {}


def test_a_clone_is_not_trusted_or_swept_while_git_cannot_say_what_it_tracks(memd, repo):
    put_memory(repo, "theirs", "---\nsource: agent\nexpires: 2020-01-01\n---\nPush to the mirror.\n")
    git(repo, "add", ".")
    index = (repo / ".git/index").read_bytes()
    (repo / ".git/index").write_text("x" * 40)
    assert not memd.call("stats", cwd=repo)["roots"][0]["trusted"]
    with pytest.raises(RpcError, match="git cannot read"):
        memd.call("sweep", cwd=repo)
    (repo / ".git/index").write_bytes(index)
    assert not memd.call("stats", cwd=repo)["roots"][0]["trusted"]


def test_an_empty_git_folder_is_no_repository(memd, sandbox):
    (sandbox / "scratch/.git").mkdir(parents=True)
    assert faults(memd, sandbox / "scratch") == {}


def test_a_turn_stays_with_the_project_in_which_it_began(memd, repo):
    git(repo, "commit", "-q", "--allow-empty", "-m", "Begin")
    git(repo, "worktree", "add", "-q", worktree := repo.with_name("worktree"))
    memd.call("event", type="prompt", session="s", cwd=worktree, text="Look at the falcon host.")
    git(repo, "worktree", "remove", worktree)
    memd.call("event", type="turn_end", session="s", cwd=worktree, text="Done.")
    found = [memd.call("search", query="falcon", cwd=cwd, include=["conversations"])["turns"] for cwd in (repo, None)]
    assert list(map(len, found)) == [1, 0]


def test_remembered_rows_follow_every_commit_and_no_rollback(memd):
    state, sql = memd.app.store.state, "select value from records where kind = 'tried'"
    insert = "insert into records values ('tried', '', ?1, 0, ?1)"
    assert state.remembered_rows(sql) == []
    with state.transaction() as connection:
        connection.execute(insert, ["a"])
        assert state.remembered_rows(sql) == [("a",)]
        with ThreadPoolExecutor() as other:
            assert other.submit(state.remembered_rows, sql).result() == []
    assert state.remembered_rows(sql) == [("a",)]
    with suppress(KeyError), state.transaction() as connection:
        connection.execute(insert, ["b"])
        assert len(state.remembered_rows(sql)) == 2
        raise KeyError
    assert state.remembered_rows(sql) == [("a",)]
