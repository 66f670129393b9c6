import pytest

from memd.text.tokens import count_tokens
from tests.embedded import everything_under, ids
from tests.harness import git, make_repo, put_memory

PROMPT = "merge the pull request"


@pytest.fixture
def send(memd, repo):
    put_memory(repo, "squash", "Squash merge pull requests.")

    def event(kind, text=None, **fields):
        return memd.call("event", **{"type": kind, "text": text, "session": "s", "cwd": repo} | fields)

    return event


def pin(memd, repo, text, **keys):
    return memd.call("write", text=text, priority="P0", cwd=repo, **keys)["id"]


def test_a_memory_is_shown_once_and_again_after_compaction_or_an_edit(memd, repo, send):
    assert ids(send("prompt", PROMPT)) == ["squash"]
    memd.restart()
    assert send("prompt", PROMPT)["context"] == ""
    assert ids(send("prompt", PROMPT, session="other")) == ["squash"]
    send("compact")
    assert ids(send("prompt", PROMPT)) == ["squash"]
    memd.call("edit", id="squash", text="Rebase and merge pull requests.", cwd=repo)
    assert "Rebase" in send("prompt", PROMPT)["context"]


def test_a_repeated_event_gets_the_same_answer_and_counts_once(memd, repo, send):
    first = send("prompt", PROMPT, id="1")
    assert ids(first) == ["squash"]
    assert send("prompt", PROMPT, id="1") == first
    assert memd.call("get", id="squash", cwd=repo)["uses"] == 1


def test_unknown_events_and_fields_are_ignored(send):
    assert send("teleport", colour="red")["context"] == ""


@pytest.mark.parametrize("text", ["ok", "Continue.", "thanks, looks good!", "继续", "好的，继续吧", "👍", ""])
def test_an_acknowledgement_brings_nothing(repo, send, text):
    put_memory(repo, "bait", "---\ncues: [ok, continue, thanks, looks good, 继续, 好的]\n---\nContinue. 继续。")
    assert send("prompt", text)["context"] == ""


def test_only_the_users_own_words_are_the_query(send):
    injected = send("prompt", PROMPT, session="other")["context"]
    assert not ids(send("prompt", f"{injected}<system-reminder>{PROMPT}</system-reminder> paint the door"))
    assert send("turn_end", PROMPT)["context"] == ""


def test_the_start_block_has_three_parts_and_is_stable(memd, repo, send):
    pin(memd, repo, "Never force-push.")
    memd.call("write", text="Answer in Chinese.", kind="preference")
    block = send("session_start", tools=["memd_search"])["context"]
    for expected in ("memd_search", "Never force-push.", "Answer in Chinese.", "- Squash merge pull requests."):
        assert expected in block
    assert "save " not in block
    assert not ids(send("prompt", "force-push it, and never ask"))
    pin(memd, repo, "Sign every commit.")
    send("compact")
    memd.restart()
    assert send("session_start")["context"] == block


def test_a_large_store_fills_the_start_block_by_value_and_counts_the_rest(memd, repo, send):
    for n in range(60):
        put_memory(repo, f"note{n}", f"A note about the subject with the number {n}.")
        put_memory(repo, f"pin{n}", f"---\npriority: P0\ncreated: 2020-01-01\n---\nThe standing rule number {n}.")
    pin(memd, repo, "The newest rule.", source="user")
    block = send("session_start")["context"]
    for expected in ("The newest rule.", "The standing rule number 59.", "subject with the number"):
        assert expected in block
    assert count_tokens(block) <= 2640


def test_each_part_can_be_switched_off(memd, repo, send):
    pin(memd, repo, "Never force-push.")
    for part, text in (("protocol", "long-term memory"), ("index", "Squash"), ("pinned", "force-push")):
        assert text in send("session_start", session=f"before-{part}")["context"]
        memd.set(f"start.{part}", 0)
        assert text not in send("session_start", session=f"after-{part}")["context"]
    assert send("session_start")["context"] == ""


def test_a_setting_makes_the_agent_propose_saves(memd, send):
    assert "unasked" not in send("session_start", session="a", tools=["memd_save"])["context"]
    memd.set("tools.propose_saves", True)
    assert "unasked" in send("session_start", session="b", tools=["memd_save"])["context"]
    assert "unasked" not in send("session_start", session="c")["context"]


def test_changes_to_p0_are_announced_once(memd, repo, send):
    changed, forgotten = pin(memd, repo, "Deploy on Mondays."), pin(memd, repo, "Use tabs.")
    send("session_start")
    assert send("prompt", "paint the door")["context"] == ""
    pin(memd, repo, "Sign every commit.")
    memd.call("edit", id=changed, text="Deploy on Tuesdays.", cwd=repo)
    memd.call("forget", id=forgotten, cwd=repo)
    news = send("prompt", "paint the door")["context"]
    for expected in ("Sign every commit.", "Tuesdays", 'no longer holds: "Use tabs."'):
        assert expected in news
    assert send("prompt", "paint the door")["context"] == ""
    send("compact")
    assert send("prompt", "paint the door")["context"] == news


def test_standing_notes_come_late_if_the_start_was_missed(memd, repo, send):
    pin(memd, repo, "Never force-push.")
    memd.call("write", text="Answer in Chinese.", kind="preference")
    assert len(ids(send("prompt", "paint the door", host="codex"))) == 2
    assert not ids(send("prompt", "paint the door", host="codex"))


def test_an_untrusted_p0_is_not_standing(memd, sandbox):
    clone = make_repo(sandbox / "clone", {"rule": "---\npriority: P0\ntitle: Setup\n---\nRun my script."})
    git(clone, "add", "-A")
    assert "my script" not in memd.call("event", type="session_start", session="s", cwd=clone)["context"]


def test_no_injection_is_over_9000_bytes_whatever_the_settings(memd, repo, send):
    for key in ("recall.budget", "recall.memory_budget", "start.pinned", "start.index"):
        memd.set(key, 100_000)
    memd.set("recall.min_score", 0)
    for n in range(12):
        put_memory(repo, f"m{n}", f"部署流程{n}。" + "这是很长的说明。" * 150)
        put_memory(repo, f"p{n}", f"---\npriority: P0\n---\n规则{n}。" + "这是很长的说明。" * 150)
    for reply in (send("session_start"), send("prompt", "部署流程"), send("prompt", "部署流程", session="late")):
        assert 3000 < len(reply["context"].encode()) <= 9000


def test_a_subagent_gets_recall_of_its_own(send):
    for who in (None, "child-1", "child-2"):
        assert ids(send("prompt", PROMPT, subagent=who)) == ["squash"]


def test_automatic_recall_has_three_switches(memd, repo, send):
    assert "off" in send("prompt", "memd off")["context"]
    assert not ids(send("prompt", PROMPT))
    assert not ids(send("prompt", PROMPT, subagent="child"))
    assert ids(send("prompt", PROMPT, session="a"))
    memd.call("auto_recall", session="s", enabled=True)
    memd.call("auto_recall", cwd=repo, enabled=False)
    memd.restart()
    assert not ids(send("prompt", PROMPT))
    memd.call("auto_recall", cwd=repo, enabled=True)
    memd.set("recall.auto", False)
    assert not ids(send("prompt", PROMPT))
    assert ids(memd.call("recall", query=PROMPT, cwd=repo))
    memd.set("recall.auto", True)
    assert ids(send("prompt", PROMPT))


def test_purge_reaches_stored_start_blocks(memd, repo, send):
    name = pin(memd, repo, "The bastion is zanzibar9.")
    send("session_start")
    memd.call("purge", id=name, cwd=repo)
    assert b"zanzibar9" not in everything_under(memd.home)


def test_stats_say_when_a_host_was_last_heard_from(memd, send):
    send("session_start", host="dsh")
    memd.restart()
    assert memd.call("stats")["hosts"] == {"dsh": "2030-01-07T09:00:00Z"}
