import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memd.skills.pure import skill_file
from tests.harness import RpcError
from tests.model_service import ModelService


@pytest.fixture
def prove(memd, repo):
    def save(text, **keys):
        name = memd.call("write", text=text, cwd=repo, **keys)["id"]
        for session in "abc":
            memd.call("get", id=name, session=session, cwd=repo)
        return name

    return save


@pytest.fixture
def members(prove):
    prove("The mascot is an otter.")
    return [
        prove("First bump the version, then tag it.", kind="workflow", tags=["release"], cues=["cut a release"]),
        prove("Publish the wheel from CI: never by hand.", tags=["release"]),
    ]


@pytest.fixture
def skill(memd, repo):
    return lambda verb, **params: memd.call(
        f"skills.{verb}", cwd=repo, **params | ({} if verb == "list" else {"id": "release"})
    )


def test_only_proven_related_memories_are_suggested(memd, repo, members, skill):
    memd.call("write", text="Announce it afterwards.", tags=["release"], cwd=repo)
    [suggestion] = skill("list")["suggestions"]
    assert (suggestion["id"], [memory["id"] for memory in suggestion["members"]]) == ("release", members)
    assert suggestion["when"][0] == "cut a release"
    memd.set("skills.proven_after", 4)
    assert skill("list")["suggestions"] == []


def test_conversations_that_begin_together_get_one_suggestion_between_them(memd, repo, members):
    def prompt(session):
        return memd.call("event", type="prompt", session=session, cwd=repo, text="Paint it.")["context"]

    with ThreadPoolExecutor(8) as pool:
        assert sum("suggests a skill" in told for told in pool.map(prompt, "stuvwxyz")) == 1


def test_a_suggestion_comes_once_but_again_if_it_was_never_delivered(memd, repo, members, turn):
    memd.set("skills.suggest", False)
    assert turn("Paint the door.") == ""
    memd.set("skills.suggest", True)
    assert (
        "suggests a skill"
        in memd.call("event", type="prompt", session="cut-off", cwd=repo, text="Paint it.")["context"]
    )
    assert turn("Paint the door.") == ""
    memd.clock.advance(hours=2)
    assert "suggests a skill" in turn("Paint the door.")
    memd.restart()
    assert turn("Paint the door.", session="t") == ""


def test_a_card_counts_as_shown_only_when_the_host_says_so(memd, repo, members, turn):
    def offered(**params):
        return memd.call("skills.offer", cwd=repo, session="s", **params)["suggestion"]

    for _ in range(2):
        assert turn("Paint the door.", cards=True) == ""
        assert offered()["id"] == "release"
    offered(shown="release")
    assert offered() is None


def test_no_lasts_until_the_group_grows(members, prove, skill):
    skill("decline")
    assert skill("list")["suggestions"] == []
    prove("Write the changelog before the tag.", tags=["release"])
    assert len(skill("list")["suggestions"][0]["members"]) == 3


def test_a_draft_is_hidden_until_a_person_accepts_what_they_read(memd, repo, sandbox, members, skill, turn):
    draft = skill("draft")
    assert (draft["author"], draft["problems"], "No model" in draft["why"]) == ("template", [], True)
    assert not list(sandbox.rglob("SKILL.md"))
    edited = skill("revise", text="\ufeff" + draft["text"].replace("\n", "\r\n") + "Then celebrate.")
    with pytest.raises(RpcError, match="has changed"):
        skill("accept", revision=draft["revision"])
    paths = skill("accept", revision=edited["revision"])["paths"]
    assert paths == [f"{repo}/{folder}/skills/release/SKILL.md" for folder in (".agents", ".claude")]
    text = (repo / ".claude/skills/release/SKILL.md").read_text()
    assert all(part in text for part in ("Then celebrate.", *members))
    assert memd.call("get", id=members[0], cwd=repo)["skill"] == "release"
    assert skill("list")["suggestions"] == []
    memd.call("write", text="A bot publishes the wheel.", supersedes=members[1], cwd=repo)
    assert skill("list")["installed"][0]["outdated"] == [members[1]]
    assert ["out of date" in turn("Paint the door.") for _ in range(2)] == [True, False]


def test_a_skill_never_lands_on_another_or_outside_the_project(repo, sandbox, members, skill):
    revision = skill("draft")["revision"]
    (repo / ".claude/skills/release").mkdir(parents=True)
    with pytest.raises(RpcError, match="exists already"):
        skill("accept", revision=revision)
    assert not (repo / ".agents").exists()
    (repo / ".agents").symlink_to(sandbox)
    with pytest.raises(RpcError, match="link"):
        skill("accept", revision=revision, hosts=["codex"])
    assert skill("accept", revision=revision, hosts=["codex"], target="user")["paths"] == [
        f"{sandbox}/.agents/skills/release/SKILL.md"
    ]


@pytest.mark.parametrize(
    "text",
    [
        "No front matter.",
        "---\nname: ../up\ndescription: d\n---\nBody",
        "---\nname: a\n---\nBody",
        "---\nname: a\ndescription: d\n---",
        "---\nname: a\ndescription: a: b\n---\nBody",
    ],
)
def test_an_invalid_draft_is_kept_but_not_installed(members, skill, text):
    skill("draft")
    revised = skill("revise", text=text)
    assert revised["problems"]
    with pytest.raises(RpcError, match="not a valid skill"):
        skill("accept", revision=revised["revision"])


@pytest.mark.parametrize(
    ("reply", "author"),
    [({"description": "Releases: how.", "body": "1. Tag."}, "model"), ({}, "template"), (None, "template")],
)
def test_the_model_writes_the_draft_or_the_user_hears_why_not(memd, members, skill, reply, author):
    answer = {"choices": [{"message": {"content": json.dumps(reply)}}]} if reply is not None else 500
    with ModelService(lambda *_: answer) as service:
        for key, value in (("provider", "endpoint"), ("url", service.url), ("model", "main")):
            memd.set(f"model.{key}", value)
        draft = skill("draft")
    assert (draft["author"], draft["problems"], "model" in draft["why"]) == (author, [], True)


def test_an_agent_can_write_the_draft_but_not_accept_it(memd, repo, members, skill):
    def tool(**arguments):
        return memd.call("tools.call", name="skill", arguments=arguments, session="s", cwd=repo)

    assert "release" in tool(action="list")["text"]
    assert tool(action="draft", id="other")["is_error"]
    assert "action `write`" in tool(action="draft", id="release")["text"]
    tool(action="write", id="release", text=skill_file.render("release", "Cut a release.", "1. Tag."))
    assert "agent wrote" in skill("list")["drafts"][0]["why"]
    assert tool(action="accept", id="release")["is_error"]


def test_the_commands(daemon, repo):
    for text, kind in (("First bump the version, then tag it.", "workflow"), ("Publish from CI.", "fact")):
        name = daemon.call("write", text=text, kind=kind, tags=["release"], cwd=repo)["id"]
        daemon.call("feedback", id=name, useful=True, cwd=repo)
    assert "memd skill draft release" in daemon.cli("skill", cwd=repo).stdout
    daemon.cli("skill", "draft", "release", cwd=repo)
    daemon.cli("skill", "edit", "release", cwd=repo, EDITOR="sed -i s/Publish/Upload/")
    unasked = daemon.cli("skill", "accept", "release", cwd=repo)
    assert (unasked.returncode, "Upload from CI." in unasked.stdout) == (1, True)
    assert (
        ".claude/skills" in daemon.cli("skill", "accept", "release", "--host", "claude-code", "--yes", cwd=repo).stdout
    )


def test_a_skill_comes_from_one_memory(memd, repo):
    name = memd.call("write", text="Rotate keys: run `make keys`, then restart.", cwd=repo)["id"]
    draft = memd.call("skills.draft", id=name, cwd=repo)
    assert memd.call("skills.draft", id=name, cwd=repo) == draft
    done = memd.call("skills.accept", id=draft["id"], revision=draft["revision"], cwd=repo)
    assert (done["members"], "make keys" in Path(done["paths"][0]).read_text()) == ([name], True)


def test_an_installed_skill_is_revised_and_keeps_what_the_user_wrote(memd, repo, members, skill):
    paths = [*map(Path, skill("accept", revision=skill("draft")["revision"])["paths"])]
    paths[0].write_text(paths[0].read_text().replace("# Release", "# Release\n\nOnly on weekdays."))
    os.utime(paths[0], (time.time() + 5,) * 2)
    memd.call("edit", id=members[0], text="First bump the version, then sign the tag.", cwd=repo)
    successor = memd.call("write", text="Publish from the release branch.", supersedes=members[1], cwd=repo)["id"]
    assert skill("list")["installed"][0]["outdated"] == members

    draft = skill("draft")
    before = paths[-1].read_text()
    paths[-1].write_text(f"{before}Meanwhile.")
    with pytest.raises(RpcError, match="has changed since"):
        skill("accept", revision=draft["revision"])
    paths[-1].write_text(before)
    revised = skill("accept", revision=draft["revision"])

    assert (revised["members"], revised["outdated"]) == ([members[0], successor], [])
    for body in (path.read_text().partition("# Release")[2] for path in paths):
        found = [words in body for words in ("Only on weekdays", "sign the tag", "release branch", "never by hand")]
        assert (found, body.count("<!--")) == ([True, True, True, False], 1)
