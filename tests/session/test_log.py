import pytest

from tests.harness import RpcError, make_repo, put_memory

NEAR = "why is the checkout page so slow on staging for big carts"


@pytest.fixture
def rules(memd, repo):
    put_memory(repo, "pnpm", "---\ncues: [install a package]\nkind: constraint\n---\nNever run `npm install`.")
    put_memory(repo, "reset", "The staging database is reset every night.")
    memd.call("reindex", cwd=repo)
    memd.call("settings.set", values={"recall.min_score": 0.6})


def fates(memd, repo, **params):
    steps = memd.call("log.get", cwd=repo, **params)["steps"]
    return [(step["type"], step["text"], {note["id"]: note["verdict"] for note in step["notes"]}) for step in steps]


def recalled(memd, repo, **params):
    return [memory["id"] for memory in memd.call("recall", cwd=repo, **params)["memories"]]


def test_a_conversation_is_shown_as_it_happened(memd, repo, turn, rules):
    turn(NEAR, host="dsh")
    memd.call("event", type="tool_start", session="s", cwd=repo, tool="shell", command="npm install x")
    memd.call("event", type="tool_start", session="s", cwd=repo, tool="edit", path=repo / "src/a.py")
    memd.call("settings.set", values={"recall.min_score": 0.9})
    assert fates(memd, repo) == [
        ("prompt", NEAR, {"reset": "below_gate"}),
        ("shell", "npm install x", {"pnpm": "passed"}),
        ("edit", "src/a.py", {}),
    ]
    log = memd.call("log.get", cwd=repo)
    [miss], [given] = log["steps"][0]["notes"], log["steps"][1]["notes"]
    assert miss["missed"]
    assert 0 < miss["score"] < miss["threshold"] == 0.6
    assert (given["given"], given["trigger"], log["conversation"]["host"]) == (True, "npm install", "dsh")
    assert memd.call("log.get", cwd=repo, limit=1)["earlier"] == 2


def test_what_the_agent_had_from_the_start_is_no_miss(memd, repo, turn, rules):
    memd.call("event", type="session_start", session="s", cwd=repo)
    memd.call("event", type="compact", session="s", cwd=repo)
    turn(NEAR)
    assert fates(memd, repo)[0][2] == {"pnpm": "in_block", "reset": "in_block"}
    assert fates(memd, repo, limit=1) == [("prompt", NEAR, {"reset": "already_shown"})]


def test_conversations_are_picked_within_their_project(memd, repo, turn, sandbox):
    assert memd.call("log.get", cwd=repo)["conversation"] is None
    for session in ("ab", "abc-1", "abd-2"):
        turn(f"Paint door {session}.", session=session)
    turn("Paint the wall.", session="other", cwd=make_repo(sandbox / "blog"))
    memd.call("event", type="session_start", session="only-opened", cwd=repo)
    listed = memd.call("log.list", cwd=repo)["conversations"]
    assert [each["opening"] for each in listed] == ["Paint door abd-2.", "Paint door abc-1.", "Paint door ab."]
    for given, session in ((None, "abd-2"), ("abc", "abc-1"), ("ab", "ab")):
        assert memd.call("log.get", cwd=repo, conversation=given)["conversation"]["session"] == session
    for given, message in (("a", "3 conversations"), ("other", "no conversation")):
        with pytest.raises(RpcError, match=message):
            memd.call("log.get", cwd=repo, conversation=given)


def test_each_kind_of_step_mends_a_miss_and_changes_no_file(memd, repo, turn, rules):
    files = {file: file.read_bytes() for file in repo.glob(".memd/memories/*")}
    turn(NEAR)
    memd.call("event", type="tool_start", session="s", cwd=repo, tool="shell", command="cd web && yarn add lodash")
    memd.call("event", type="tool_start", session="s", cwd=repo, tool="edit", path=repo / "web/yarn.lock")
    asked = [{"query": NEAR}, {"command": "yarn add react"}, {"path": "web/yarn.lock"}]
    for step, params in zip(memd.call("log.get", cwd=repo)["steps"], asked, strict=True):
        assert recalled(memd, repo, **params) == []
        memd.call("mend", id="pnpm", cwd=repo, step=step["number"])
        assert recalled(memd, repo, **params) == ["pnpm"]
    assert recalled(memd, repo, command="npm install") == ["pnpm"], "what its text names still counts"
    assert recalled(memd, repo, command="yarn test") == []
    assert {file: file.read_bytes() for file in files} == files


def test_a_mend_can_be_taken_back(memd, repo, rules):
    memd.call("mend", id="pnpm", cwd=repo, cues=[NEAR], commands=["yarn add", "bun add"])
    memd.call("mend", id="pnpm", cwd=repo, cues=[NEAR], commands=["yarn add"], remove=True)
    assert recalled(memd, repo, query=NEAR) == recalled(memd, repo, command="yarn add react") == []
    assert recalled(memd, repo, command="bun add react") == ["pnpm"]
    with pytest.raises(RpcError, match="not among your own commands"):
        memd.call("mend", id="pnpm", cwd=repo, commands=["yarn add"], remove=True)


def test_a_memory_with_triggers_of_its_own_gets_more(memd, repo):
    name = memd.call("write", text="Keep the schema sorted.", commands=["psql"], cwd=repo)["id"]
    memd.call("mend", id=name, cwd=repo, paths=[f"{repo}/db/schema.sql"])
    explained = memd.call("recall", cwd=repo, path="db/schema.sql", explain=True)
    assert [(each["id"], each["trigger"]) for each in explained["candidates"]] == [(name, "db/schema.sql")]
    assert recalled(memd, repo, command="psql -l") == [name]


def test_with_nothing_to_add_mending_is_refused(memd, repo, turn, rules):
    memd.call("settings.set", values={"capture.enabled": False})
    turn(NEAR)
    [step] = memd.call("log.get", cwd=repo)["steps"]
    assert (step["text"], step["mend"]) == ("", None)
    cases = {"no text": {"step": step["number"]}, "no step 99": {"step": 99}, "nothing to add": {"cues": [" "]}}
    for message, params in cases.items():
        with pytest.raises(RpcError, match=message):
            memd.call("mend", id="pnpm", cwd=repo, **params)
    with pytest.raises(RpcError, match="query"):
        memd.call("recall", cwd=repo)
