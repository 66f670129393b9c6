"""Each agent gets each rule of a linked file once."""

import pytest

from tests.harness import put_memory
from tests.sources.test_linking import OTHER, RULE, link, write

ASKED = "write a reversible migration and test it"
PUSH = "Never run `git push --force` here."


@pytest.fixture
def say(memd, repo):
    def event(kind, host="codex", **fields):
        return memd.call("event", type=kind, **{"session": host, "host": host, "cwd": repo} | fields)["context"]

    return event


def edit(say, path, **fields):
    return say("tool_start", tool="edit", path=path, **fields) + say(
        "tool", tool="edit", path=path, exit_code=0, **fields
    )


def test_a_host_gets_what_it_lacks_and_a_reminder_of_what_it_has(memd, repo, say):
    write(repo / "AGENTS.md", f"- {RULE}\n- {PUSH}\n")
    write(repo / ".cursorrules", OTHER)
    link(memd, repo)
    told = say("session_start") + say("prompt", text=ASKED)
    assert (RULE in told, PUSH in told, told.count(OTHER), "Also saved" in told) == (False, False, 1, False)
    assert PUSH in say("tool_start", tool="shell", command="git push --force")
    assert RULE in say("session_start", host="my-own")


def test_a_rule_written_after_the_host_read_the_file_is_not_withheld(memd, repo, say):
    write(repo / "AGENTS.md", f"- {OTHER}\n")
    link(memd, repo)
    say("session_start")
    write(repo / "AGENTS.md", f"- {OTHER}\n- {RULE}\n")
    assert RULE in say("prompt", text=ASKED)
    assert not say("prompt", text="are prices whole cents outside the templates?")


def test_a_rule_past_the_hosts_limit_is_not_withheld(memd, repo, say):
    write(repo / "AGENTS.md", f"- {OTHER}\n\n<!-- {'x' * 40_000} -->\n\n- Sign every tag.\n- {RULE}\n")
    link(memd, repo)
    assert RULE in say("session_start")


def test_an_earlier_copy_is_withheld_only_while_the_file_says_so(memd, repo, say):
    write(repo / "AGENTS.md", f"## Data\n- {RULE}\n")
    memd.call("init", cwd=repo)
    for name, text in {"a": f"Data: {RULE}", "b": OTHER}.items():
        put_memory(repo, name, f"---\nsource: imported\norigin: rules AGENTS.md\n---\n{text}\n")
    memd.call("reindex", cwd=repo)
    told = say("session_start")
    assert (RULE in told, OTHER in told) == (False, True)


def test_a_folders_rules_come_once_in_order_and_again_after_compaction(memd, repo, say):
    write(repo / "db/AGENTS.md", f"- {RULE}\n- Never store prices as floats.\n- {OTHER}\n")
    link(memd, repo)
    assert RULE not in say("session_start") + edit(say, "web/db.py") + edit(say, "web/db/x.py")
    told = edit(say, "db/a.py")
    assert 0 < told.index(RULE) < told.index("floats") < told.index(OTHER)
    assert told.count(RULE) == 1
    assert not say("prompt", text=ASKED) + edit(say, "db/a.py") + edit(say, "db/b.py")
    say("compact")
    assert RULE in say("tool_start", tool="shell", command="cat db/a.py")


def test_what_does_not_fit_is_pointed_to_and_does_not_drip(memd, repo, say):
    write(repo / "db/AGENTS.md", "".join(f"- Worker {n} owns the queue with the number {n}.\n" for n in range(1, 301)))
    link(memd, repo)
    told = edit(say, "db/a.py")
    given = told.count("owns")
    assert 20 < given < 150
    assert f"{300 - given} more apply here. Read db/AGENTS.md from line {given + 1}." in told
    assert not edit(say, "db/a.py")


def test_a_nested_file_that_came_later_is_found_at_work(memd, repo, say):
    write(repo / "AGENTS.md", OTHER)
    link(memd, repo)
    write(repo / "db/sql/AGENTS.md", RULE)
    assert RULE in edit(say, str(repo / "db/sql/new/a.sql"))


def test_a_glob_has_exceptions_and_its_examples_match_no_prompt(memd, repo, say):
    example = "#### Cards\n\n```\n<Card>Understand rate limits and rate limiting</Card>\n```\n"
    write(repo / ".cursor/rules/a.mdc", f"---\nglobs: docs/**, !docs/old/**\n---\n{RULE}\n\n{example}")
    link(memd, repo)
    assert not say("prompt", text="understand the rate limits and rate limiting") + edit(say, "docs/old/a.md")
    assert RULE in say("prompt", text=ASKED)
    assert "<Card>" in edit(say, "docs/a.md")


def test_a_manual_rule_is_only_found_by_search(memd, repo, say):
    write(repo / ".kiro/steering/a.md", f"---\ninclusion: manual\n---\n{RULE}")
    link(memd, repo)
    assert RULE not in say("session_start") + say("prompt", text=ASKED)
    assert memd.call("search", query=ASKED, cwd=repo)["memories"]
