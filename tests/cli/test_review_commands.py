import json

import pytest

from tests.harness import Daemon


@pytest.fixture
def waiting(sandbox, request, repo):
    (sandbox / ".memd").mkdir(mode=0o700)
    (sandbox / ".memd" / "config.toml").write_text('learn.mode = "review"')
    daemon = request.getfixturevalue("daemon")
    for text in ("Squash merges.", "Deploy on Tuesdays.", "Indent with tabs."):
        daemon.call("write", text=text, cwd=str(repo))
    return [item["id"] for item in daemon.call("review.list", cwd=str(repo))["items"]]


def ids(process, key):
    return [item["id"] for item in json.loads(process.stdout)[key]]


def test_without_a_terminal_the_queue_is_listed_and_decided_by_id(waiting, cli):
    assert [row.split()[0] for row in cli("review").stdout.splitlines()[1:]] == waiting
    cli("review", "approve", waiting[0])
    cli("review", "reject", waiting[1])
    assert ids(cli("review", "--json", "list"), "items") == [waiting[2]]
    assert ids(cli("list", "--json"), "memories") == [waiting[0]]


def test_on_a_terminal_the_queue_is_walked(waiting, cli, on_terminal):
    assert "3 of 3" in on_terminal("review", typed="\nwhat\nr\na\n")
    assert ids(cli("review", "list", "--json"), "items") == [waiting[0]]
    assert ids(cli("list", "--json"), "memories") == [waiting[2]]


def test_all_waiting_memories_can_be_approved_at_once(sandbox, repo):
    with Daemon(sandbox, MEMD_LEARN__MODE="review") as own:
        for text in ("Lint with ruff.", "Deploy on Mondays."):
            own.call("write", text=text, cwd=repo)
        assert own.cli("review", "approve", cwd=repo).returncode == 1
        own.cli("review", "approve", "--all", cwd=repo)
        assert own.call("stats", cwd=repo)["memories"]["active"] == 2


def test_several_or_all_are_rejected_at_once_and_a_mistyped_id_stops_them_all(waiting, cli):
    assert "'nope'" in cli("review", "reject", waiting[0], "nope", status=1).stderr
    cli("review", "reject", status=1)
    assert ids(cli("review", "list", "--json"), "items") == waiting
    cli("review", "reject", *waiting[:2])
    assert ids(cli("review", "list", "--json"), "items") == waiting[2:]
    cli("review", "reject", "--all")
    assert ids(cli("review", "list", "--json"), "items") == ids(cli("list", "--json"), "memories") == []


def test_the_walk_rejects_all_that_is_left_after_asking(waiting, cli, on_terminal):
    assert on_terminal("review", typed="s\nd\nn\nd\ny\n").count("Reject these 2 for good?") == 2
    assert ids(cli("review", "list", "--json"), "items") == waiting[:1]


def test_both_sides_are_shown_in_full(waiting, daemon, repo, cli, on_terminal):
    cli("review", "reject", "--all")
    texts = [
        "Use pnpm for installs.",
        "Never use pnpm for installs.",
        "Release weekly.\nTag first.",
        "Ship daily.\nNo tags.",
    ]
    old = [daemon.call("write", text=text, cwd=repo, source="user")["id"] for text in texts[:3]]
    daemon.call("write", text=texts[3], cwd=repo, supersedes=old[2])
    for shown in (cli("review", "list").stdout, on_terminal("review", typed="s\ns\n")):
        assert all(line in shown for text in texts for line in text.splitlines())
        assert "It would replace" in shown
        assert "It may contradict" in shown
