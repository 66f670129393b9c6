import pytest

from tests.embedded import everything_under, ids
from tests.harness import RpcError, put_memory


def test_forget_archives_and_restore_brings_back(memd, repo):
    path = put_memory(repo, "rule", "Squash merge pull requests.")
    assert memd.call("forget", id="rule", cwd=repo)["state"] == "archived"
    assert (repo / ".memd/archive/rule.md").read_text() == "Squash merge pull requests."
    assert not ids(memd.call("search", query="squash", cwd=repo))
    assert ids(memd.call("search", query="squash", cwd=repo, include=["archived"])) == ["rule"]
    assert memd.call("restore", id="rule", cwd=repo)["state"] == "active"
    assert path.exists()


def test_forget_never_overwrites_an_archived_file(memd, repo):
    put_memory(repo, "rule", "New.")
    (repo / ".memd/archive").mkdir()
    (repo / ".memd/archive/rule.md").write_text("Old.")
    with pytest.raises(RpcError, match="exists already"):
        memd.call("forget", id="rule", cwd=repo)
    assert (repo / ".memd/archive/rule.md").read_text() == "Old."


def test_restoring_undoes_a_replacement(memd, repo):
    put_memory(repo, "old", "Use pnpm.")
    new = memd.call("write", text="Everything runs on bun.", supersedes="old", cwd=repo)["id"]
    memd.call("forget", id=new, cwd=repo)
    assert not ids(memd.call("list", cwd=repo))
    assert memd.call("restore", id="old", cwd=repo)["state"] == "active"


@pytest.mark.parametrize("method", ["get", "forget", "restore", "purge", "edit", "review.approve", "review.reject"])
@pytest.mark.parametrize("name", ["nope", "../../README"])
def test_an_unknown_id_is_an_error(memd, repo, method, name):
    (repo / "README.md").write_text("Not a memory.")
    put_memory(repo, "rule", "A rule.")
    with pytest.raises(RpcError) as error:
        memd.call(method, id=name, cwd=repo)
    assert error.value.code == -32001


@pytest.mark.parametrize("method", ["get", "purge"])
def test_the_start_of_an_id_is_completed_in_the_error_and_never_acted_on(memd, repo, method):
    kept = put_memory(repo, "use-依赖-k3v9qa", "Use pnpm.")
    put_memory(repo, "useful", "Another rule.")
    with pytest.raises(RpcError, match=r"Did you mean use-依赖-k3v9qa\?"):
        memd.call(method, id="use-", cwd=repo)
    assert kept.exists()


def test_a_renamed_file_is_not_forgotten_or_edited_under_its_old_name(memd, repo):
    path = put_memory(repo, "rule", "A rule.")
    memd.call("reindex", cwd=repo)
    path.rename(path.with_name("renamed.md"))
    for method in ("forget", "edit"):
        with pytest.raises(RpcError, match="vanished"):
            memd.call(method, id="rule", cwd=repo)
    assert memd.call("vanished", cwd=repo)["total"] == 0
    assert [file.name for file in path.parent.iterdir()] == ["renamed.md"]


def test_an_id_in_both_roots_needs_a_scope(memd, repo):
    put_memory(repo, "rule", "Ours.")
    (memd.home / "global/memories").mkdir(parents=True)
    (memd.home / "global/memories/rule.md").write_text("Mine.")
    with pytest.raises(RpcError, match="Name the scope"):
        memd.call("purge", id="rule", cwd=repo)
    assert memd.call("forget", id="rule", cwd=repo, scope="global")["text"] == "Mine."


def test_purge_leaves_no_copy(memd, repo):
    put_memory(repo, "older", "Use the first host.")
    written = memd.call("write", text="The bastion is zanzibar9.", supersedes="older", cwd=repo)
    memd.call("recall", query="bastion zanzibar9", session="s", cwd=repo)
    memd.call("forget", id=written["id"], cwd=repo)
    assert memd.call("purge", id=written["id"], cwd=repo)["in_git"] is False
    assert b"zanzibar9" not in everything_under(memd.home, repo / ".memd")
    assert memd.call("get", id="older", cwd=repo)["state"] == "archived"


def test_an_edit_keeps_what_it_did_not_touch(memd, repo):
    path = put_memory(repo, "rule", "---\n# agreed in March\nowner: ops\ntags: a, b\nbranch: x\n---\nOld text.\n")
    edited = memd.call("edit", id="rule", cwd=repo, text="New text.", priority="P0", branch=None)
    assert (edited["text"], edited["priority"], edited["tags"], edited["branch"]) == ("New text.", "P0", ["a", "b"], "")
    assert path.read_text().startswith("---\n# agreed in March\nowner: ops\ntags: a, b\n")
    assert path.read_text().count("---") == 2


def test_an_edit_never_overwrites_a_newer_change(memd, repo):
    path = put_memory(repo, "rule", "First.")
    revision = memd.call("get", id="rule", cwd=repo)["revision"]
    path.write_text("Other.")
    with pytest.raises(RpcError, match="has changed"):
        memd.call("edit", id="rule", cwd=repo, text="Mine.", revision=revision)
    assert path.read_text() == "Other."


def test_list_pages_across_roots_and_filters(memd, repo):
    written = []
    for n, scope in enumerate(["global", "global", "project", "project"]):
        memd.clock.advance(minutes=1)
        written.append(memd.call("write", text=f"Fact {n}.", cwd=repo, scope=scope, tags=[f"t{n % 2}"])["id"])
    page = memd.call("list", cwd=repo, offset=1, limit=2)
    assert (ids(page), page["total"]) == ([written[2], written[1]], 4)
    assert ids(memd.call("list", cwd=repo, tag="T1")) == [written[3], written[1]]
    assert not ids(memd.call("list", cwd=repo, kind="lesson"))


def test_review_mode_queues_an_agents_write_until_it_is_approved(memd, repo):
    memd.set("learn.mode", "review")
    first, second, repeat = (
        memd.call("write", text=text, cwd=repo) for text in ("Squash merge branches.", "Use tabs.", "Use tabs.")
    )
    assert (first["outcome"], repeat["id"]) == ("queued", second["id"])
    assert not (repo / ".memd").exists()
    assert not ids(memd.call("recall", query="squash merge branches", cwd=repo))
    memd.restart()
    assert memd.call("stats", cwd=repo)["memories"]["pending"] == 2
    assert memd.call("review.approve", id=first["id"], cwd=repo)["id"] == first["id"]
    memd.call("review.reject", id=second["id"], cwd=repo)
    assert memd.call("review.list", cwd=repo)["items"] == []
    assert ids(memd.call("list", cwd=repo)) == [first["id"]]
    assert memd.call("write", text="I wrote this.", source="user", cwd=repo)["outcome"] == "created"


def test_a_bad_setting_saved_later_is_a_fault_until_it_is_mended(memd):
    (memd.home / "config.toml").write_text("[recall]\nlimt = 3\n")
    assert "limt" in memd.call("stats")["faults"][0]["message"]
    (memd.home / "config.toml").write_text("[recall]\nlimit = 3\n")
    assert memd.call("stats")["health"] == "ok"
