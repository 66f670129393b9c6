import pytest

from memd.hosts import skill_folders
from tests.hosts.proven import prove
from tests.hosts.story import RUNNERS

pytestmark = pytest.mark.needs("skills")

DESCRIPTION = "Use when shipping the quarterly lighthouse build."


def test_a_skill_is_offered_to_the_model_once_accepted_and_not_as_a_draft(host, daemon, repo):
    prove(daemon, "release", "Tag the commit, then publish", "The changelog is written by hand", cwd=repo)
    [suggestion] = daemon.call("skills.list", cwd=repo)["suggestions"]
    which = {"cwd": repo, "id": suggestion["id"]}
    daemon.call("skills.draft", **which)
    text = f"---\nname: ship-it\ndescription: {DESCRIPTION}\n---\nTag the commit, then publish.\n"
    draft = daemon.call("skills.revise", **which, text=text)
    # Codex lists each skill by its name and file alone.
    listed = "ship-it/SKILL.md" if host.name == "codex" else DESCRIPTION

    assert listed not in str(host.run("Hello.", repo).first.body)

    daemon.call("skills.accept", **which, revision=draft["revision"], hosts=[host.name])

    assert listed in host.run("Hello.", repo).first.text


def test_claude_code_neither_substitutes_nor_runs_a_skills_text(set_up, repo):
    host = set_up(RUNNERS["claude-code"])
    text = "---\nname: sum-up\ndescription: Sums.\n---\nRun awk '{print $1}' there. Careful !`touch ran`\n"
    skill_folders.install("sum-up", text, ["claude-code"], repo)
    assert "awk '{print $1}' there" in host.run("/sum-up first second", repo).first.text
    assert not (repo / "ran").exists()
