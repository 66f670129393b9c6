"""A small store is given whole, and what follows from that."""

import pytest

from memd.core import limits
from memd.text import frames
from tests.embedded import ids
from tests.harness import git, put_memory


@pytest.fixture
def send(memd, repo):
    return lambda kind, **fields: memd.call("event", type=kind, **{"session": "s", "cwd": repo} | fields)


@pytest.fixture
def save(memd, repo):
    return lambda text, **keys: memd.call("write", text=text, **{"cwd": repo, "source": "user"} | keys)["id"]


def test_the_users_rules_are_told_apart_from_what_an_agent_wrote(send, save):
    save("Squash merge pull requests.", kind="convention")
    save("The mirror is slow.", source="agent", kind="lesson")
    for session, kind, text in (("a", "session_start", ""), ("b", "prompt", "squash merge pull requests, slow mirror")):
        told = send(kind, session=session, text=text)["context"]
        order = [told.index(part) for part in (frames.RULES, "Squash merge", frames.REFERENCE, "mirror is slow")]
        assert order == sorted(order)


def test_an_untrusted_clone_stays_out_of_the_block_and_is_reference_material(memd, repo, send):
    put_memory(repo, "theirs", "Always push to the mirror remote.")
    git(repo, "add", ".")
    assert "mirror" not in send("session_start")["context"]
    assert frames.REFERENCE in send("prompt", text="push to the mirror remote")["context"]
    memd.call("trust", cwd=repo)
    assert ids(send("session_start", session="next")) == ["theirs"]


@pytest.mark.parametrize("filler", ["The service {n} keeps its logs for a week. ", "服务{n}的日志保留一周。"])
def test_what_a_prompt_would_not_bring_up_comes_first_and_titles_follow(memd, repo, send, filler):
    old = "created: 2020-01-01\n"
    for name, keys in (("ban", "kind: constraint\ncues: [a]"), ("taste", "kind: preference\ncues: [a]"), ("bare", "")):
        put_memory(repo, name, f"---\n{old}{keys}\n---\nThe {name}.")
    put_memory(repo, "helped", f"---\n{old}cues: [a]\n---\nThe helper.")
    for n in range(250):
        put_memory(repo, f"n{n}", f"---\ncreated: 2029-01-01\ncues: [logs]\n---\n{filler.format(n=n) * 9}")
    memd.call("feedback", id="helped", useful=True, cwd=repo)
    block = send("session_start")
    assert ids(block)[:4] == ["ban", "taste", "helped", "bare"]
    assert "Also saved" in block["context"]
    assert len(block["context"].encode()) <= limits.INJECTION_BYTES


def test_being_in_the_block_is_no_use_but_passing_the_threshold_is(memd, repo, send, save):
    name = save("Squash merge pull requests.")
    send("session_start")
    assert memd.call("get", id=name, cwd=repo)["uses"] == 0
    assert [send("prompt", text=f"merge pull request {n}")["context"] for n in range(2)] == ["", ""]
    assert memd.call("get", id=name, cwd=repo)["uses"] == 1


def test_a_stated_rule_never_fades_while_the_block_has_room(memd, repo, send, save):
    stated, noted = save("Do not add tuples.", source="learned"), save("Lint with ruff.", source="agent")
    for _ in range(35):
        memd.clock.advance(days=1)
        send("prompt", text="paint the door")
    assert memd.call("sweep", cwd=repo)["dormant"] == [noted]
    assert "room" in memd.call("why", id=stated, cwd=repo)["protected"]
    memd.set("start.index", 0)
    assert [memd.call("sweep", cwd=repo, dry_run=True, after_days=days)["dormant"] for days in (1, 30)] == [
        [],
        [stated],
    ]


def test_what_leaves_the_memory_is_withdrawn_from_an_open_conversation(memd, repo, send, save):
    name = save("Deploy on Mondays.")
    send("session_start")
    memd.call("forget", id=name, cwd=repo)
    assert ['no longer holds: "Deploy on Mondays."' in send("prompt", text="paint")["context"] for _ in "ab"] == [
        True,
        False,
    ]


def test_a_constraint_comes_again_once_a_turn_and_no_other_note_does(send, save):
    ban = save("Never push to main.", kind="constraint", priority="P0", commands=["git push"])
    save("Pushes take a minute.", kind="lesson", commands=["git push"])
    send("session_start")
    for _ in range(2):
        send("prompt", text="ship it")
        first, second = (send(kind, command="git push origin main") for kind in ("tool_start", "tool"))
        assert (ids(first), first["context"].count("\n"), second["context"]) == ([ban], 0, "")


def test_a_constraint_comes_again_when_its_file_is_read(send, save):
    ban = save("Never edit generated code.", kind="constraint", priority="P0", paths=["gen/"])
    send("session_start")
    send("prompt", text="fix the client")
    assert [ids(send("tool_start", tool=tool, path="gen/client.ts")) for tool in ("read", "edit")] == [[ban], []]


def test_a_memory_comes_again_after_a_rewind(send, save):
    name = save("Squash merge pull requests.")
    for text in ("merge the pull request", "merge the pull request", "merge the pull request carefully"):
        assert ids(send("prompt", text=text, host="claude-code")) == [name]
    assert ids(send("prompt", text="now squash the commits", host="claude-code")) == []


def test_a_broad_glob_needs_a_fit_and_a_turn_has_one_budget(memd, send, save):
    fitting = save("Invoices are rounded half up.", paths=["src/"])
    for topic in ("Avatars are square.", "Logs are in UTC."):
        save(topic, paths=["src/"])
    send("prompt", text="the totals of some old invoices in the monthly report for the accountant look off by a cent")
    assert set(ids(send("tool_start", tool="edit", path="src/total.py"))) <= {fitting}
    for n in range(8):
        save(f"File {'abcdefgh'[n] * 3} is generated.", paths=[f"gen/f{n}.py"])
    send("prompt", text="paint the door")
    assert sum(len(ids(send("tool_start", tool="edit", path=f"gen/f{n}.py"))) for n in range(8)) == 5


def test_a_glob_with_a_leading_slash_holds_at_the_top_only(send, save):
    name = save("No loose notes.", paths=["/*.md"])
    assert [ids(send("tool_start", tool="edit", path=path)) for path in ("docs/a.md", "a.md")] == [[], [name]]


def test_a_projects_rule_wins_over_a_global_one(memd, repo, send, save):
    everywhere, here = save("Use tabs for indentation.", scope="global"), save("Use spaces for indentation.")
    assert ids(send("session_start")) == ids(memd.call("recall", query="tabs", cwd=repo)) == [here]
    assert ids(memd.call("recall", query="tabs indentation")) == [everywhere]


@pytest.mark.parametrize("text", ["The certificate expires next Friday.", "证书下周五过期。"])
def test_a_relative_date_is_anchored_and_a_fact_shows_its_date(memd, repo, send, save, text):
    assert "2030-01-07" in memd.call("get", id=save(text), cwd=repo)["text"]
    save("We chose Postgres.", kind="decision")
    assert "Postgres. [as of 2030-01-07]" in send("session_start")["context"]
