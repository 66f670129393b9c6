from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.embedded import everything_under, ids
from tests.harness import RpcError, git, put_memory

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def test_a_write_is_a_file_that_survives_kill(daemon, repo):
    written = daemon.call("write", text="Use pnpm, never npm.", cues=["install a package"], cwd=repo)
    daemon.kill()
    assert Path(written["path"]).parent == repo / ".memd" / "memories"
    assert written["id"].startswith("use-pnpm-never-npm-")
    daemon.start()
    assert ids(daemon.call("recall", query="install the lodash package", cwd=repo)) == [written["id"]]


def test_a_first_write_makes_a_versioned_root_with_an_ignored_overview(memd, repo):
    written = memd.call("write", text="Deploy from the [release] branch.", cwd=repo)
    assert (repo / ".memd" / "format").read_text() == "1\n"
    assert (
        f"Deploy from the \\[release\\] branch.](memories/{written['id']}.md)" in (repo / ".memd/MEMORY.md").read_text()
    )
    assert "MEMORY.md" not in git(repo, "status", "--porcelain", "-uall")


def test_an_overview_that_a_person_wrote_is_kept(memd, repo):
    put_memory(repo, "a", "Something.")
    (repo / ".memd" / "MEMORY.md").write_text("My own index.")
    memd.call("write", text="Use tabs.", cwd=repo)
    assert (repo / ".memd" / "MEMORY.md").read_text() == "My own index."


def test_every_key_comes_back(memd, repo):
    keys = {
        "title": 'Quotes " and \\, commas: all',
        "summary": "Short.",
        "kind": "constraint",
        "priority": "P0",
        "source": "imported",
        "confidence": 0.55,
        "tags": ["a, b", "no"],
        "cues": ["安装依赖"],
        "paths": ["**/*.py"],
        "commands": ["git push"],
        "created": "2029-01-02T03:04:05Z",
        "updated": "2029-02-02T03:04:05Z",
        "expires": "2039-01-02T03:04:05Z",
        "evidence": ["said so"],
        "origin": "notes",
        "history": ["first"],
        "branch": "main",
        "skill": "release",
    }
    written = memd.call("write", text="Body.", cwd=repo, **keys)
    memd.restart()
    memory = memd.call("get", id=written["id"], cwd=repo)
    assert {name: memory[name] for name in keys} == keys


def test_one_title_gives_two_files(memd, repo):
    written = {memd.call("write", title="构建", text=text, cwd=repo)["id"] for text in ("Use make.", "Use ninja.")}
    assert len(written) == 2
    assert all(name.startswith("构建-") for name in written)


def test_an_exact_repeat_reinforces(memd, repo):
    first = memd.call("write", text="Use pnpm for installs.", cwd=repo)
    before = memd.call("get", id=first["id"], cwd=repo)["confidence"]
    again = memd.call("write", text="use  pnpm for installs", cues=["add a library"], cwd=repo)
    assert (again["id"], again["outcome"]) == (first["id"], "reinforced")
    memd.restart()
    memory = memd.call("get", id=first["id"], cwd=repo)
    assert (memory["reinforced"], memory["cues"]) == (1, ["add a library"])
    assert memory["confidence"] > before


def test_a_flag_in_another_case_is_no_repeat(memd, repo):
    memd.call("write", text="Copy with cp -r.", cwd=repo)
    assert memd.call("write", text="Copy with cp -R.", cwd=repo)["outcome"] == "created"


def test_an_agents_repeat_leaves_a_persons_file_alone(memd, repo):
    path = put_memory(repo, "tabs", "Indent with tabs.")
    assert memd.call("write", text="Indent with tabs.", tags=["style"], cwd=repo)["id"] == "tabs"
    assert path.read_text() == "Indent with tabs."


def test_similar_names_neighbours_nearest_first(memd, repo):
    far = memd.call("write", text="The staging database is restored every night from a dump.", cwd=repo)
    near = memd.call("write", text="The staging database listens on port 5433.", cwd=repo)
    memd.call("write", text="Write commit messages in English.", cwd=repo)
    similar = memd.call("write", text="The staging database pooler listens on port 6432.", cwd=repo)["similar"]
    assert [memory["id"] for memory in similar] == [near["id"], far["id"]]


def test_superseding_is_one_new_file_and_serves_the_old_wording(memd, repo):
    old = put_memory(repo, "pnpm", "Install packages with pnpm.")
    new = memd.call("write", text="Everything runs on bun now.", supersedes="pnpm", cwd=repo)
    assert new["outcome"] == "superseded"
    assert old.read_text() == "Install packages with pnpm."
    retired = memd.call("get", id="pnpm", cwd=repo)
    assert (retired["state"], retired["superseded_by"]) == ("superseded", new["id"])
    assert ids(memd.call("recall", query="install packages with pnpm", cwd=repo)) == [new["id"]]
    assert "pnpm" in ids(memd.call("search", query="pnpm", include=["superseded"], cwd=repo))
    assert memd.call("stats", cwd=repo)["memories"]["superseded"] == 1


def test_superseding_an_outdated_id_leaves_one_rule(memd, repo):
    put_memory(repo, "npm", "Use npm.")
    memd.call("write", text="Use pnpm.", supersedes="npm", cwd=repo)
    last = memd.call("write", text="Use bun.", supersedes="npm", cwd=repo)
    assert ids(memd.call("list", cwd=repo)) == [last["id"]]


def test_superseding_an_unknown_id_saves_nothing(memd, repo):
    with pytest.raises(RpcError, match="no project memory 'nope'"):
        memd.call("write", text="Use bun.", supersedes="nope", cwd=repo)
    assert not (repo / ".memd").exists()


def test_memories_that_replace_each_other_both_stay(memd, repo):
    put_memory(repo, "a", "---\nsupersedes: b\n---\nOne.")
    put_memory(repo, "b", "---\nsupersedes: a\n---\nTwo.")
    put_memory(repo, "c", "---\nsupersedes: c\n---\nThree.")
    assert sorted(ids(memd.call("list", cwd=repo))) == ["a", "b", "c"]


def test_a_secret_reaches_no_file(daemon, repo):
    written = daemon.call("write", text=f"CI pushes with {TOKEN} to GitHub.", title=TOKEN, cues=[TOKEN], cwd=repo)
    daemon.call("recall", query=f"CI pushes {TOKEN}", session=TOKEN, cwd=repo)
    assert written["masked"]
    assert TOKEN[4:].lower().encode() not in everything_under(daemon.home, repo / ".memd").lower()


def test_a_secret_can_be_refused_instead(memd, repo):
    memd.set("privacy.on_secret", "refuse")
    with pytest.raises(RpcError, match="holds a secret") as refusal:
        memd.call("write", text=f"CI pushes with {TOKEN}.", cwd=repo)
    assert TOKEN not in str(refusal.value)


def test_a_secret_typed_into_a_file_does_not_come_out(memd, repo):
    path = put_memory(repo, "ci", f"The release pipeline pushes tags with {TOKEN}.")
    answers = [memd.call("recall", query="release pipeline tags", cwd=repo), memd.call("get", id="ci", cwd=repo)]
    assert "[redacted:" in answers[0]["context"]
    assert TOKEN not in str(answers)
    assert TOKEN[4:].lower().encode() not in everything_under(memd.home).lower()
    assert TOKEN in path.read_text()


@pytest.mark.parametrize("text", ["", "  \n", "...", TOKEN])
def test_text_that_says_nothing_is_refused(memd, text):
    with pytest.raises(RpcError, match="says nothing"):
        memd.call("write", text=text)


def test_writers_at_once_lose_nothing(daemon, repo):
    texts = [f"Service number {n % 20} has its own queue." for n in range(60)]
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda text: daemon.call("write", text=text, cwd=repo), texts))
    assert [memory["reinforced"] for memory in daemon.call("list", cwd=repo)["memories"]] == [2] * 20
    assert len(list((repo / ".memd" / "memories").iterdir())) == 20


def test_an_expiry_date_holds_through_its_day_as_in_a_file(memd, repo):
    saved = memd.call("write", text="Deploys are frozen.", expires="2039-01-02", cwd=repo)
    assert memd.call("get", id=saved["id"], cwd=repo)["expires"] == "2039-01-02T23:59:59Z"
