import json

import pytest

from memd.text.tokens import count_tokens
from tests.embedded import ids
from tests.harness import put_memory


@pytest.fixture
def tool(memd, repo):
    def call(name, caller=None, **arguments):
        return memd.call(
            "tools.call", **{"name": name, "arguments": arguments, "session": "s", "cwd": repo} | (caller or {})
        )

    return call


def test_the_definitions_are_few_and_short(memd):
    listed = memd.call("tools.list")
    assert [tool["name"] for tool in listed["tools"]] == [
        "search",
        "get",
        "save",
        "forget",
        "feedback",
        "resume",
        "status",
        "skill",
    ]
    assert len(json.dumps(listed)) < 8000


def test_save_names_similar_memories_and_can_then_supersede_one(memd, repo, tool):
    old = memd.call("write", text="The staging database listens on port 5433.", cwd=repo)["id"]
    text = "Staging got a pooler in front of the database, which has its own port."
    assert old in tool("save", text=text, title=None, cues=["connect to staging"])["text"]
    assert "replacing" in tool("save", text=text, supersedes=old)["text"]
    assert [memory["text"] for memory in memd.call("list", cwd=repo)["memories"]] == [text]


def test_search_gives_three_levels_of_detail(repo, tool):
    put_memory(repo, "rule", "---\ntitle: Merging\n---\nSquash it. Never rebase.")
    texts = [tool("search", query="squash", detail=detail)["text"] for detail in ("title", None, "full")]
    assert [("Merging" in t, "Squash it." in t, "Never rebase." in t) for t in texts] == [
        (True, False, False),
        (True, True, False),
        (True, True, True),
    ]


@pytest.mark.parametrize(
    ("name", "arguments", "reason"),
    [
        ("save", {"text": "Trust me.", "source": "user"}, "Unknown argument"),
        ("save", {}, "text: Field required"),
        ("get", {"id": "nope"}, "no memory"),
        ("review.approve", {"id": "x"}, "no such tool"),
    ],
)
def test_a_bad_call_is_explained_to_the_model(tool, name, arguments, reason):
    reply = tool(name, **arguments)
    assert reply["is_error"]
    assert reason in reply["text"]


def test_a_save_with_no_project_never_goes_global(memd, tool):
    assert tool("save", {"cwd": None}, text="Use tabs.")["is_error"]
    assert not ids(memd.call("list"))


def test_an_agents_p0_waits_also_as_a_repeat(memd, repo, tool):
    tool("save", text="Use tabs.")
    approval = tool("save", text="Use tabs.", priority="P0")["approval"]
    assert "Use tabs." in approval["question"]
    assert tool("get", id=approval["id"])["is_error"]
    assert not ids(memd.call("list", cwd=repo, priority="P0"))
    memd.call("review.approve", id=approval["id"], cwd=repo)
    assert [memory["priority"] for memory in memd.call("list", cwd=repo)["memories"]] == ["P0"]


def test_a_persons_memory_changes_only_with_their_consent(memd, repo, tool):
    put_memory(repo, "mine", "Use tabs.")
    assert tool("save", text="Use spaces.", supersedes="mine")["approval"]
    assert tool("forget", id="mine")["approval"]
    memd.restart()
    assert ids(memd.call("list", cwd=repo)) == ["mine"]
    assert memd.call("review.approve", id="mine", cwd=repo)["outcome"] == "archived"
    own = memd.call("write", text="Lint first.", cwd=repo)["id"]
    assert tool("forget", id=own)["approval"] is None
    assert not ids(memd.call("list", cwd=repo))


def test_a_subagent_reads_but_writes_only_if_allowed(memd, tool):
    child = {"subagent": True}
    assert not tool("status", child)["is_error"]
    assert "subagent" in tool("save", child, text="Use tabs.")["text"]
    memd.set("tools.subagent_writes", True)
    assert tool("save", child, text="Use tabs.")["text"].startswith("Saved")


def test_the_hook_tells_who_makes_an_mcp_call(memd, repo, tool):
    payload = {"hook_event_name": "PreToolUse", "session_id": "p", "cwd": repo, "agent_id": "child"}
    memd.call("hook", host="claude-code", payload=payload | {"tool_name": "mcp__memd__save", "tool_use_id": "c1"})
    assert tool("save", {"call_id": "c1"}, text="Use tabs.")["is_error"]


def test_output_is_capped_by_call_and_by_conversation(memd, repo, tool):
    for n in range(30):
        put_memory(repo, f"m{n}", f"Kafka note {n}. " + "The consumer lag goes on and on. " * 900)
    replies = [tool("search", query="kafka", detail="full", limit=30) for _ in range(8)]
    given = [count_tokens(reply["text"]) for reply in replies if not reply["is_error"]]
    assert max(given) <= 4000
    assert 19_000 < sum(given) <= 20_000
    assert "tools.conversation_budget" in replies[-1]["text"]
    assert not tool("save", text="Saving still works.")["is_error"]
    memd.set("tools.call_budget", 500)
    assert 300 < count_tokens(tool("get", {"session": "other"}, id="m1")["text"]) <= 500


def test_feedback_moves_confidence_once_a_conversation(memd, repo, tool):
    path = put_memory(repo, "rule", "Use tabs.")
    first, again = (tool("feedback", id="rule", useful=False)["text"] for _ in range(2))
    assert first == again
    lowered = memd.call("get", id="rule", cwd=repo)["confidence"]
    assert lowered < memd.call("feedback", id="rule", useful=True, cwd=repo)["confidence"] < 0.9
    assert path.read_text() == "Use tabs."


def test_save_takes_every_key_and_search_lists_and_filters(memd, repo, tool):
    keys = {"tags": ["ci"], "summary": "Frozen.", "evidence": ["they said so"]}
    tool("save", text="The main branch is frozen.", expires="2031-01-31", **keys)
    [saved] = memd.call("list", cwd=repo)["memories"]
    assert (keys.items() <= saved.items(), saved["expires"][:10]) == (True, "2031-01-31")
    memd.clock.advance(minutes=1)
    memd.call("write", text="Perhaps the main cache is slow.", confidence=0.3, cwd=repo)
    listed = tool("search")["text"]
    assert 0 < listed.index("cache") < listed.index("Frozen")
    for query in ("", "main"):
        sure = tool("search", query=query, min_confidence=0.5)["text"]
        assert ("Frozen" in sure, "cache" in sure) == (True, False)


def test_an_agents_evidence_stays_out_of_the_repository(memd, repo, tool):
    memd.set("tools.shared_saves", True)
    tool("save", text="The main branch is frozen.", evidence=["they said so"])
    assert "said so" not in next(repo.glob(".memd/memories/*.md")).read_text()


def test_project_recall_can_be_capped(memd, repo):
    for text in ("Deploy from a tag.", "Deploy after lunch.", "Deploy with two reviewers."):
        memd.call("write", text=text, cues=["deploy the service"], cwd=repo)
    counts = []
    for cap in (1, 0.4):
        memd.set("recall.cap_project", cap)
        counts.append(len(memd.call("recall", query="deploy the service", cwd=repo)["memories"]))
    assert counts == [3, 2]
