import json
from datetime import UTC, datetime

import pytest

from memd.core.turns import Turn
from memd.learning.learner import proposals
from tests.embedded import everything_under, ids
from tests.harness import RpcError, eventually, put_memory

ASKED = "From now on, run the linter before every commit in this repo."
VARIANT = ("pytest -q", 2, "ModuleNotFoundError: No module named 'shop'"), ("uv run pytest -q", 0, "3 passed")


def outcomes(memd, **params):
    return [item["outcome"] for item in memd.call("distill", session="s", **params)["learned"]]


def queue(memd, repo):
    return memd.call("review.list", cwd=repo)["items"]


def test_the_daemon_learns_in_the_background(daemon, repo):
    daemon.call("event", type="prompt", session="s", cwd=repo, text=ASKED)
    daemon.call("event", type="turn_end", session="s", cwd=repo, text="Will do.")
    eventually(lambda: ids(daemon.call("recall", query="commit it after the linter", cwd=repo)))
    assert "Took back" in daemon.cli("undo", cwd=repo).stdout


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("balanced", ["saved", "queued"]), ("review", ["queued", "queued"]), ("auto", ["saved", "saved"]), ("off", [])],
)
def test_the_four_modes(memd, repo, turn, mode, expected):
    memd.set("learn.mode", mode)
    turn(ASKED, *VARIANT)
    assert outcomes(memd) == outcomes(memd, cwd=repo) == expected
    assert len(ids(memd.call("list", cwd=repo))) == expected.count("saved")
    assert memd.call("search", query="linter", cwd=repo, include=["conversations"])["turns"]


@pytest.mark.parametrize(
    ("said", "saved", "expected"),
    [
        ("Remember that we use pnpm.", "Use pnpm to install packages. npm rewrites the lock file.", []),
        ("Remember that we use pnpm.", "Never use pnpm.", ["saved"]),
        ("Remember that staging runs on port 3000.", "Staging runs on port 8080.", ["saved"]),
        ("From now on, answer me in French in all my projects.", "Answer me in French in all my projects.", ["saved"]),
        ("never touch anything in vendor/, its synced", "Never touch vendor/**: it is synced by a job.", []),
        ("记住：装依赖都用 pnpm", "本项目用 pnpm 安装依赖。", []),
        ("Remember that we use pnpm and lint with biome.", "Use pnpm.", ["saved"]),
        (
            "Remember that staging deploys need a signed tag. Remember that preview deploys need a signed tag.",
            "Staging deploys need a signed tag.",
            ["saved"],
        ),
    ],
    ids=["the same", "the opposite", "another value", "another scope", "reworded", "Chinese", "half", "a sibling"],
)
def test_what_the_agent_saved_in_the_turn_is_not_learned_again(memd, repo, said, saved, expected):
    common = {"session": "s", "cwd": repo}
    memd.call("event", type="prompt", text=said, **common)
    assert not memd.call("tools.call", name="save", arguments={"text": saved}, **common)["is_error"]
    memd.call("event", type="turn_end", text="Saved.", **common)
    assert outcomes(memd) == expected


def test_a_request_is_saved_with_its_words_however_much_the_conversation_has_yielded(memd, turn):
    turn("Remember these:\n" + "".join(f"- shard{n} holds tenant{n}\n" for n in range(35)))
    turn("We use tabs. Remember that the freeze starts tomorrow. Fix the build.")
    learned = memd.call("distill", session="s")["learned"]
    assert [item["outcome"] for item in learned] == ["saved"] * 36
    assert learned[-1]["evidence"] == "Remember that the freeze starts tomorrow."


@pytest.mark.parametrize(
    ("first", "second", "session", "expected"),
    [
        ("don't add docstrings to tests", "Tidy the parser. Do not add docstrings in the tests", "t", ["queued"]),
        ("修复登录，不要新建文件", "优化首页，别新建文件", "t", ["queued"]),
        ("don't add docstrings to tests", "do not add docstrings in the tests", "s", []),
        ("use mocks in the tests", "don't use mocks in the tests", "t", []),
        ("commit and push", "commit and push", "t", []),
    ],
)
def test_an_instruction_given_in_two_conversations_waits(memd, turn, first, second, session, expected):
    turn(first)
    assert outcomes(memd) == []
    turn(second, session=session)
    assert [item["outcome"] for item in memd.call("distill", session=session)["learned"]] == expected


def test_only_a_statement_about_this_branch_gets_the_branch():
    prompt = "Remember that on this branch the cache is off. Remember that ids are ULIDs."
    found = proposals(Turn("k", datetime.now(UTC), prompt, branch="spike"))
    assert [candidate.memory.branch or None for candidate in found] == ["spike", None]


@pytest.mark.parametrize("closer", ["Stop", "UserPromptSubmit", "SessionEnd"])
@pytest.mark.parametrize("mark", [{"isMeta": True}, {"promptSource": "system"}, {"origin": {"kind": "peer"}}])
def test_a_prompt_that_the_transcript_shows_to_be_the_hosts_teaches_nothing(memd, repo, tmp_path, mark, closer):
    transcript = tmp_path / "transcript.jsonl"

    def hook(name, **fields):
        common = {"hook_event_name": name, "session_id": "s", "cwd": repo, "transcript_path": str(transcript)}
        memd.call("hook", host="claude-code", payload=common | fields)

    def prompt(key, text, *marks):
        hook("UserPromptSubmit", prompt_id=key, prompt=text)
        lines = ({"type": "user", "promptId": key, "message": {"content": text}} | each for each in marks)
        transcript.write_text("\n".join(map(json.dumps, lines)))

    prompt("typed", "Remember that ids are ULIDs.", {}, mark)
    hook("Stop", prompt_id="typed")
    prompt("scheduled", "From now on, skip the slow tests.", mark)
    hook(closer, prompt_id="scheduled" if closer == "Stop" else "next", prompt="Go on.")
    assert [item["text"] for item in memd.call("distill", session="s")["learned"]] == ["ids are ULIDs."]


def test_a_dry_run_changes_nothing(memd, repo, turn):
    turn(ASKED)
    assert outcomes(memd, dry_run=True) == ["saved"]
    assert not (repo / ".memd").exists()


def test_scopes(memd, repo, sandbox, turn):
    turn("From now on, answer me in French in all my projects.")
    turn(ASKED, cwd=sandbox)
    learned = memd.call("distill", session="s")["learned"]
    assert sorted((item["scope"], item["outcome"]) for item in learned) == [("global", "queued"), ("global", "saved")]


@pytest.mark.parametrize(
    "steps",
    [
        [("pytest", 1, "failed"), "app.py", ("pytest", 0)],
        [("pytest", 1, "failed"), ("pytest tests/test_a.py", 0)],
        [("pytest", 1, "failed"), ("pytest || true", 0)],
        [("python app.py", 1, "failed"), ("cat app.py", 0)],
        [("git push", 1, "rejected"), ("git status", 0)],
        [("git commit -m x", 1, "hook failed"), ("git commit -m x --no-verify", 0)],
    ],
)
def test_what_is_no_fix_teaches_nothing(memd, turn, steps):
    turn("Go ahead with the work.", *steps)
    assert outcomes(memd) == []


def test_an_approved_variant_arrives_when_the_wrong_command_is_next_run(memd, repo, turn):
    turn("Run the tests.", *VARIANT)
    outcomes(memd)
    memd.call("review.approve", id=queue(memd, repo)[0]["id"], cwd=repo)
    assert (
        "uv run pytest" in memd.call("event", type="tool_start", session="t", cwd=repo, command="pytest -q")["context"]
    )


def test_a_save_is_announced_once_and_undoing_it_leaves_the_old_rule(memd, repo, turn):
    old = memd.call("write", text="Use pnpm to install packages.", cwd=repo)["id"]
    turn("From now on, use bun instead of pnpm to install packages.")
    outcomes(memd)
    assert len(ids(memd.call("list", cwd=repo))) == 2
    assert ["memd drop 1" in turn("Paint the door.", session=name) for name in "ab"] == [True, False]
    memd.call("undo", cwd=repo)
    assert ids(memd.call("list", cwd=repo)) == [old]


def test_one_line_in_a_conversation_says_that_something_waits(memd, turn):
    turn("Run the tests.", *VARIANT)
    outcomes(memd)
    assert "memd keep 1" in turn("Paint the door.", session="first")
    assert ["1 item waits" in turn("Paint the door.", session=name) for name in "aab"] == [True, False, True]


def test_a_rejected_item_does_not_return(memd, repo, turn):
    for session in "st":
        turn("Run the tests.", *VARIANT, session=session)
        memd.call("distill", session=session)
        for item in queue(memd, repo):
            memd.call("review.reject", id=item["id"], cwd=repo)
        memd.restart()
    assert memd.call("stats")["dropped"] == {"rejected_before": 1}


def test_a_rejected_rule_stays_out_in_other_words(memd, repo, turn):
    turn("We never deploy on Fridays.", session="s")
    memd.call("distill", session="s")
    [item] = queue(memd, repo)
    memd.call("review.reject", id=item["id"], cwd=repo)
    turn("We never deploy on a Friday.", session="t")
    memd.call("distill", session="t")
    assert (queue(memd, repo), memd.call("list", cwd=repo)["memories"]) == ([], [])


def test_an_item_can_be_edited_or_merged(memd, repo):
    put_memory(repo, "lint", "---\ntags: [style]\n---\nLint with ruff.")
    memd.set("learn.mode", "review")
    first, second = (
        memd.call("write", text=text, cwd=repo)["id"] for text in ("Deploy on Mondays.", "Sort imports too.")
    )
    memd.call("review.approve", id=first, text="Deploy on Tuesdays.", priority="P2", cwd=repo)
    memd.call("review.approve", id=second, merge_into="lint", cwd=repo)
    saved = {
        (memory["text"], memory["priority"], *memory["tags"]) for memory in memd.call("list", cwd=repo)["memories"]
    }
    assert saved == {("Deploy on Tuesdays.", "P2"), ("Lint with ruff.\nSort imports too.", "P1", "style")}


def test_the_queue_caps_ranks_and_expires_only_what_was_learned(memd, repo, turn):
    memd.set("learn.mode", "review")
    memd.set("learn.queue_size", 2)
    own = memd.call("write", text="An agent proposed this.", cwd=repo)["id"]
    turn(ASKED)
    for name in ("alpha", "beta", "gamma"):
        turn(f"Run {name}.", (f"{name} build", 1, "no display"), (f"{name} build --headless", 0))
    outcomes(memd)
    assert [item["memory"]["confidence"] for item in queue(memd, repo)] == [0.9, 0.8, 0.75, 0.75]
    memd.live_on(days=31)
    asked_for, proposed = queue(memd, repo)
    assert (asked_for["memory"]["confidence"], proposed["id"]) == (0.9, own)
    assert memd.call("stats")["dropped"] == {"queue_full": 1, "queue_expired": 2}


def test_replaying_injections_adds_nothing_and_raises_no_confidence(memd, repo, turn):
    memd.set("learn.mode", "auto")
    rule = "From now on, always squash merge pull requests."
    memd.call("write", text=rule, cwd=repo)
    memd.call("write", text="Remember that we never force-push.", priority="P0", cwd=repo)

    def store():
        return sorted((memory["id"], memory["confidence"]) for memory in memd.call("list", cwd=repo)["memories"])

    before = store()
    for n in range(100):
        block = memd.call("event", type="session_start", session=f"s{n}", cwd=repo)["context"]
        injected = turn("merge the pull request", session=f"s{n}")
        unframed = "\n".join(line for line in (block + injected).splitlines() if line.startswith("- ") and "[" in line)
        turn(f"{block}\n{injected}\n{unframed}", answer=injected, session=f"s{n}")
        for text in (rule, injected):
            memd.call("tools.call", name="save", arguments={"text": text}, session=f"s{n}", cwd=repo)
        assert memd.call("distill", session=f"s{n}", cwd=repo)["learned"] == []
    assert store() == before
    assert not queue(memd, repo)


def test_purging_reaches_the_capture(memd, repo, turn):
    turn("From now on, always deploy through the bastion zanzibar9.")
    memd.call("purge", id=memd.call("distill", session="s")["learned"][0]["id"], cwd=repo)
    assert b"zanzibar9" not in everything_under(memd.home, repo / ".memd")


def test_a_restatement_reinforces_with_history(memd, repo):
    first = memd.call("write", text="Run the linter before every commit.", cwd=repo)["id"]
    assert memd.call("write", text="Always run the linter before every commit.", cwd=repo)["id"] == first
    assert "Always run" in memd.call("get", id=first, cwd=repo)["history"][0]


def test_a_change_is_asked_about_and_retires_nothing(memd, repo):
    old = memd.call("write", text="Use pnpm to install packages.", cwd=repo)["id"]
    new = memd.call("write", text="We moved from pnpm to bun.", cwd=repo)["id"]
    assert {*ids(memd.call("recall", query="use pnpm to install packages", cwd=repo))} == {old, new}
    [item] = queue(memd, repo)
    memd.call("review.approve", id=item["id"], cwd=repo)
    assert ids(memd.call("recall", query="use pnpm to install packages", cwd=repo)) == [new]


@pytest.mark.parametrize("decision", ["newer", "older", "both"])
def test_a_contradiction_keeps_both_marks_them_and_asks(memd, repo, decision):
    old, new = (memd.call("write", text=f"The API timeout is {n} seconds.", cwd=repo)["id"] for n in (30, 60))
    assert memd.call("recall", query="API timeout of 30 seconds", cwd=repo)["context"].count("may conflict") == 2
    [item] = queue(memd, repo)
    if decision == "both":
        memd.call("review.reject", id=item["id"], cwd=repo)
    else:
        memd.call("review.approve", id=item["id"], keep=old if decision == "older" else None, cwd=repo)
    result = memd.call("recall", query="API timeout in seconds", cwd=repo)
    assert {*ids(result)} == {"newer": {new}, "older": {old}, "both": {old, new}}[decision]
    assert "may conflict" not in result["context"]


def test_look_alikes_both_survive(memd, repo):
    for text in ("The staging database listens on port 5433.", "The production database listens on port 5432."):
        assert memd.call("write", text=text, cwd=repo)["outcome"] == "created"
    assert not queue(memd, repo)


def test_priority_and_confidence_come_from_the_wording(memd):
    def saved(text, **keys):
        memory = memd.call("get", id=memd.call("write", text=text, **keys)["id"])
        return memory["priority"], memory["confidence"]

    assert saved("The mirror is down for now.") == ("P2", 0.8)
    assert saved("The cache is probably per branch.") == ("P1", 0.6)
    assert saved("Builds need 8 GB.", evidence=["It was killed at 4."]) == ("P1", 0.85)
    assert saved("Skip uploads today.", priority="P1", confidence=0.3) == ("P1", 0.3)
    for text in ("ok thanks", "it is what it is", "TODO"):
        with pytest.raises(RpcError, match="says nothing"):
            saved(text)
