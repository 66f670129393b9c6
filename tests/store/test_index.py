import os
import random
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from memd.core import limits
from memd.store import index
from memd.text.bm25 import memory_terms
from tests.embedded import ids
from tests.harness import eventually, git, put_memory


def found(memd, repo, query):
    return ids(memd.call("search", query=query, cwd=repo))


def other_version(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("pragma user_version = 999")


def ruin_the_middle(path):
    data = path.read_bytes()
    path.write_bytes(data[:8192] + b"\xff" * (len(data) - 8192))


@pytest.mark.parametrize(
    "harm", [os.unlink, lambda path: path.write_text("junk" * 999), other_version, ruin_the_middle]
)
def test_a_harmed_index_is_rebuilt_with_nothing_lost(memd, repo, harm):
    name = memd.call("write", text="Squash merge pull requests.", cwd=repo)["id"]
    memd.call("get", id=name, session="s", cwd=repo)
    before = memd.call("recall", query="merge the pull request", cwd=repo)
    memd.app.close()
    for path in (memd.home / "index").glob("*.sqlite"):
        harm(path)
    memd.start()
    assert memd.call("recall", query="merge the pull request", cwd=repo) == before
    assert before["memories"][0]["uses"] == 1


def test_the_index_is_rebuilt_for_another_release_of_the_stemmer(memd, repo, monkeypatch):
    put_memory(repo, "rule", "Poll at long intervals.")
    assert found(memd, repo, "intervals") == ["rule"]
    memd.app.close()
    monkeypatch.setattr(index, "_STEMMER_VERSION", "99")
    monkeypatch.setattr(index, "memory_terms", lambda memory: memory_terms(replace(memory, text="restemmed")))
    memd.start()
    assert found(memd, repo, "restemmed") == ["rule"]


def test_an_index_deleted_under_the_daemon_comes_back(memd, repo):
    put_memory(repo, "rule", "Squash merges.")
    assert found(memd, repo, "squash") == ["rule"]
    shutil.rmtree(memd.home / "index")
    assert memd.call("reindex", cwd=repo)["files"] == 1
    assert found(memd, repo, "squash") == ["rule"]
    assert list((memd.home / "index").glob("shop-*.sqlite"))


def test_a_restart_reads_only_what_changed(memd, repo):
    for n in range(5):
        put_memory(repo, f"m{n}", f"Fact {n}.")
    memd.call("reindex", cwd=repo)
    put_memory(repo, "m0", "Changed.")
    assert memd.call("reindex", cwd=repo)["read"] == 1
    memd.restart()
    assert memd.call("reindex", cwd=repo) == {"files": 5, "read": 0, "unreadable": 0}
    assert memd.call("reindex", cwd=repo, rebuild=True)["read"] == 5


def test_an_index_kept_through_many_changes_equals_a_new_one(memd, repo):
    chance, words = random.Random(7), ["alpha", "beta", "gamma", "delta", "数据", "缓存"]
    for _ in range(60):
        path = put_memory(repo, f"m{chance.randrange(12)}", " ".join(chance.choices(words, k=chance.randint(1, 8))))
        if chance.random() < 0.3:
            path.unlink()
        memd.call("reindex", cwd=repo)

    def scores():
        answers = (memd.call("search", query=word, cwd=repo, limit=50)["memories"] for word in words)
        return [[(memory["id"], memory["score"]) for memory in answer] for answer in answers]

    kept = scores()
    memd.call("reindex", cwd=repo, rebuild=True)
    assert all(kept)
    assert scores() == kept


def test_unreadable_files_are_named_left_alone_and_harm_no_other(memd, repo, sandbox):
    folder = put_memory(repo, "数据库 约定", "\ufeff---\r\ntitle: Fix: it\r\npriority: p1\r\n---\r\nSquash.\r\n").parent
    wide = put_memory(repo, "wide", "Squash.".encode("utf-16"))
    put_memory(repo, "huge", "Squash. " * (limits.FILE_BYTES // 8 + 1))
    (sandbox / "private.md").write_text("Squash.")
    (folder / "link.md").symlink_to(sandbox / "private.md")
    os.mkfifo(folder / "pipe.md")
    (folder / os.fsdecode(b"\xff.md")).write_text("Squash.")
    (folder / ".#lock.md").symlink_to("nowhere")
    assert found(memd, repo, "squash") == ["数据库 约定"]
    named = {fault["path"].rpartition("/")[2] for fault in memd.call("stats", cwd=repo)["faults"]}
    assert named == {"wide.md", "huge.md", "link.md", "pipe.md", "\\udcff.md"}
    assert memd.call("write", text="Use tabs.", cwd=repo)["outcome"] == "created"
    assert wide.read_bytes() == "Squash.".encode("utf-16")
    wide.write_text("Mended.")
    (folder / "huge.md").unlink()
    assert memd.call("reindex", cwd=repo)["unreadable"] == 3


def test_subfolders_are_read_and_a_shared_id_is_a_fault(memd, repo):
    put_memory(repo, "db/locks", "Take advisory locks.")
    assert found(memd, repo, "advisory") == ["locks"]
    assert memd.call("stats", cwd=repo)["health"] == "ok"
    put_memory(repo, "locks", "Commit the lock file.")
    memd.call("reindex", cwd=repo)
    assert [fault["kind"] for fault in memd.call("stats", cwd=repo)["faults"]] == ["duplicate_id"]


def test_reading_changes_nothing_in_a_repository(memd, repo):
    put_memory(repo, "rule", "Squash merge pull requests.")

    def snapshot():
        return {path: path.stat().st_mtime_ns for path in repo.rglob("*")}

    before = snapshot()
    assert ids(memd.call("recall", query="merge the pull request", session="s", cwd=repo)) == ["rule"]
    for method in ("reindex", "stats", "list"):
        memd.call(method, cwd=repo)
    assert snapshot() == before


def test_edits_renames_and_checkouts_show_by_themselves(daemon, repo):
    def shows(query, expected):
        eventually(lambda: found(daemon, repo, query) == expected)

    shows("squash", [])
    path = put_memory(repo, "rule", "Squash merges.")
    shows("squash", ["rule"])
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "One")
    git(repo, "switch", "-qc", "other")
    path.write_text("Rebase merges.")
    shows("rebase", ["rule"])
    path.rename(path.with_name("renamed.md"))
    shows("rebase", ["renamed"])
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Two")
    git(repo, "switch", "-q", "main")
    shows("merges", ["rule"])
    shutil.rmtree(repo / ".memd")
    put_memory(repo, "fresh", "Fresh merges.")
    shows("merges", ["fresh"])
    (path.parent / os.fsdecode(b"\xff.md")).write_text("This name ends a watch.")
    put_memory(repo, "deep/later", "Later cherries.")
    shows("cherries", ["later"])
    put_memory(repo, "deep/later", "Later plums.")
    shows("plums", ["later"])
