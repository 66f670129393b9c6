"""A user's git settings must not change what memd reads."""

import pytest

from memd.stale.git_history import moves, uncommitted
from memd.stale.pure.history import Move
from memd.store.git import tracked_in
from tests.harness import git


def commit(repo, name):
    (repo / name).write_text(name)
    git(repo, "add", name)
    git(repo, "commit", "-m", name)


@pytest.mark.parametrize("style", ["off", "combined", "separate"])
def test_a_rename_that_came_with_a_merge_is_seen(repo, style):
    commit(repo, "old.py")
    git(repo, "switch", "-c", "side")
    git(repo, "mv", "old.py", "new.py")
    git(repo, "commit", "-m", "Rename")
    git(repo, "switch", "main")
    commit(repo, "other.py")
    git(repo, "merge", "--no-edit", "side")
    git(repo, "config", "log.diffMerges", style)
    merge = git(repo, "rev-parse", "HEAD").strip()
    assert moves(repo, [merge])[merge] == [Move("old.py", "new.py")]


def test_no_file_monitor_is_run(repo, sandbox, monkeypatch):
    commit(repo, "a.py")
    for name in ("monitor", "false"):
        (sandbox / name).write_text(f"#!/bin/sh\ntouch {sandbox}/ran\nexit 1\n")
        (sandbox / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(sandbox), prepend=":")
    git(repo, "config", "core.fsmonitor", str(sandbox / "monitor"))
    assert (tracked_in(repo), uncommitted(repo)) == ({"a.py"}, [])
    assert not (sandbox / "ran").exists()
