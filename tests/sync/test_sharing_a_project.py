import subprocess

import pytest

from memd.core.errors import GitError
from memd.core.versioning import Upstream
from memd.store.git_checkout import GitCheckout
from tests.embedded import ids
from tests.harness import git, put_memory
from tests.sync.team import team

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"


@pytest.fixture
def people(sandbox):
    with team(sandbox, "project") as (one, two):
        put_memory(one.repo, "deploy", "Deploy on Monday.\n")
        assert one.sync(push=True)["pushed"]
        assert two.sync()["received"] == 1
        yield one, two


def test_an_edit_reaches_a_clone_and_only_markdown_travels(people):
    one, two = people
    one.call("edit", id="deploy", text="Deploy on Friday.")
    (one.root / "index.sqlite").write_text("derived")
    assert not one.sync()["pushed"]
    assert two.sync()["received"] == 0
    one.sync(push=True)
    two.sync()
    assert two.call("get", id="deploy")["text"] == "Deploy on Friday."
    assert two.git("ls-files").split() == [".memd/memories/deploy.md", "README"]
    assert two.git("status", "--porcelain") == ""

    (one.root / "format").write_text("2\n")
    one.git("add", ".memd/format")
    one.git("commit", "-qm", "Upgrade")
    one.git("push", "-q")
    assert "Upgrade memd" in two.sync()["todo"][0]
    assert ids(two.call("list")) == ["deploy"]


def test_the_users_work_is_neither_committed_nor_pushed(people):
    one, two = people
    theirs = two.write("Use pnpm to install packages.")
    two.sync(push=True)
    one.commit_code("private.py")
    own = one.git("rev-parse", "HEAD").strip()
    (one.repo / "staged.py").write_text("staged")
    one.git("add", "staged.py")
    (one.repo / "README").write_text("unstaged")
    one.write("Logs are kept for a week.")
    result = one.sync(push=True)
    assert "commits of yours" in result["todo"][0]
    assert theirs in ids(one.call("list"))
    assert one.git("status", "--porcelain") == " M README\nA  staged.py\n"
    assert own in one.git("rev-list", "HEAD")
    assert one.git("ls-remote", "origin", "main").split()[0] == two.git("rev-parse", "HEAD").strip()


def test_code_is_left_to_a_pull_that_still_fast_forwards(people):
    one, two = people
    two.commit_code("feature.py")
    two.git("push", "-q")
    mine = one.write("Logs are kept for a week.")
    assert "`git pull`" in one.sync(push=True)["todo"][0]
    assert not (one.repo / "feature.py").exists()
    one.git("pull", "-q", "--ff-only")
    assert one.sync(push=True)["pushed"]
    two.sync()
    assert mine in ids(two.call("list"))


def test_a_secret_is_held_back_also_when_archived(people):
    one, _ = people
    put_memory(one.repo, "deploy", f"Deploy with {TOKEN}.\n")
    put_memory(one.repo, "torn", "<<<<<<< HEAD\nHalf a conflict.\n")
    one.call("forget", id="deploy")
    result = one.sync(push=True)
    assert (result["committed"], len(result["todo"])) == (0, 2)
    assert TOKEN not in str(result)
    with pytest.raises(subprocess.CalledProcessError):
        one.git("cat-file", "-e", one.git("hash-object", ".memd/archive/deploy.md").strip())


@pytest.mark.parametrize(("removal", "shelf"), [("forget", "archive"), ("purge", "memories")])
def test_an_edit_outlives_a_removal(people, removal, shelf):
    one, two = people
    one.call(removal, id="deploy")
    one.sync(push=True)
    two.call("edit", id="deploy", text="Deploy on Friday.")
    two.sync()
    assert list(two.files()) == [f"{shelf}/deploy.md"]
    assert "Friday" in two.files()[f"{shelf}/deploy.md"]


@pytest.mark.parametrize("text", ["Deploy on {}.", "Deploy with:\n\n```sh\nship --on {}\n```"])
def test_markers_from_a_pull_are_never_injected_and_go_to_a_person(people, text):
    one, two = people
    for person, day in ((one, "Tuesday"), (two, "Friday")):
        person.call("edit", id="deploy", text=text.format(day))
    one.sync(push=True)
    two.git("commit", "-qam", "Edit")
    with pytest.raises(subprocess.CalledProcessError):
        two.git("pull", "--no-rebase")
    two.memd.call("reindex", cwd=two.repo)
    assert two.call("recall", query="deploy on Friday")["memories"] == []
    head = two.git("rev-parse", "HEAD")
    result = two.sync(push=True)
    assert "middle of a merge" in result["todo"][0]
    assert two.git("rev-parse", "HEAD") == head
    [item] = two.call("review.list")["items"]
    assert {item["memory"]["text"], item["others"][0]["text"]} == {text.format("Tuesday"), text.format("Friday")}
    two.git("commit", "-qm", "Merge")
    assert len(two.git("ls-files", ".memd/memories").split()) == 2


@pytest.mark.parametrize("by_sync", [True, False])
def test_a_contradiction_is_noticed_after_the_merge(people, by_sync):
    one, two = people
    put_memory(one.repo, "yes", "Always squash commits before merging.")
    put_memory(two.repo, "no", "Never squash commits before merging.")
    one.sync(push=True)
    two.memd.app.background.tidy()
    if by_sync:
        assert len(two.sync()["questions"]) == 1
    else:
        two.git("pull", "-q")
        two.memd.app.background.tidy()
    assert [item["action"] for item in two.call("review.list")["items"]] == ["resolve"]


def test_an_ignored_or_unversioned_root_is_reported(memd, repo, sandbox):
    memd.call("write", cwd=repo, text="Use pnpm to install packages.")
    assert memd.call("stats", cwd=repo)["faults"] == []
    (repo / ".gitignore").write_text(".memd/\n")
    assert [fault["kind"] for fault in memd.call("stats", cwd=repo)["faults"]] == ["ignored"]
    assert "ignores" in memd.call("sync", cwd=repo)["roots"][0]["todo"][0]
    (plain := sandbox / "plain").mkdir()
    memd.call("init", cwd=plain)
    assert memd.call("stats", cwd=plain)["roots"][0]["versioning"] == "unversioned"
    assert "git init" in memd.call("sync", cwd=plain)["roots"][0]["todo"][0]


def test_checkpoints_are_off_then_rare_and_on_no_branch(memd, repo):
    def checkpoints_after(text, **span):
        memd.call("write", cwd=repo, text=text)
        memd.clock.advance(**span)
        memd.app.background.tidy()
        return int(git(repo, "rev-list", "--all", "--count"))

    assert checkpoints_after("Use pnpm to install packages.", hours=7) == 0
    memd.set("sync.checkpoints", True)
    assert checkpoints_after("Logs are kept for a week.", hours=1) == 1
    assert checkpoints_after("The staging database is small.", hours=1) == 1
    assert checkpoints_after("Releases are tagged by date.", hours=6) == 2
    assert git(repo, "branch") == ""


def test_a_purge_warns_of_a_copy_in_a_checkpoint(memd, repo):
    memd.set("sync.checkpoints", True)
    kept = memd.call("write", cwd=repo, text="Use pnpm to install packages.")["id"]
    memd.app.background.tidy()
    memd.call("forget", id=kept, cwd=repo)
    later = memd.call("write", cwd=repo, text="Logs are kept for a week.")["id"]
    assert [memd.call("purge", id=name, cwd=repo)["in_git"] for name in (kept, later)] == [True, False]


def test_a_remote_that_hangs_is_given_up(repo):
    git(repo, "remote", "add", "origin", str(repo))
    git(repo, "config", "remote.origin.uploadpack", "sleep 20; true")
    with pytest.raises(GitError, match="no answer"):
        GitCheckout(repo, ".memd/", remote_seconds=0.2).fetch(Upstream("origin", "main"))


def test_the_command_commits_with_no_identity_and_fails_when_the_user_must_act(daemon, repo):
    put_memory(repo, "deploy", "Deploy on Monday.")
    done = daemon.cli("sync", "--push", cwd=repo)
    assert (done.returncode, "no remote to push to" in done.stdout) == (1, True)
    assert git(repo, "log", "--format=%an %s") == "memd Update memories\n"
