import pytest

from tests.embedded import ids
from tests.harness import RpcError, git, put_memory

RULE, PROMPT = "Squash merge pull requests.", "squash and merge the pull request"


@pytest.fixture
def work(memd, repo):
    def days(count):
        for _ in range(count):
            memd.live_on(days=1)
            memd.call("event", type="prompt", session="daily", cwd=repo, text="paint the door")
        return memd.call("sweep", cwd=repo)

    return days


@pytest.fixture
def save(memd, repo):
    return lambda text=RULE, **keys: memd.call("write", text=text, cwd=repo, **keys)["id"]


@pytest.fixture
def get(memd, repo):
    return lambda name, key="state": memd.call("get", id=name, cwd=repo)[key]


def test_unused_memories_fade_by_days_of_use(memd, repo, work, save, get):
    slow, fast = save(), save("Lint with ruff.", priority="P2")
    memd.clock.advance(days=100)
    assert work(6)["dormant"] == []
    assert work(1)["dormant"] == [fast]
    memd.restart()
    assert work(23)["dormant"] == [slow]
    assert get(slow, "confidence") == pytest.approx(0.8 * 0.5 ** (30 / 180), abs=0.001)
    assert work(7) == {"dormant": [], "archived": [fast], "deleted": []}
    assert (repo / ".memd/archive" / f"{fast}.md").exists()
    counts = memd.call("stats", cwd=repo)["memories"]
    assert (counts["active"], counts["dormant"], counts["archived"]) == (0, 1, 1)
    assert ids(memd.call("list", cwd=repo, state="dormant")) == [slow]


def test_the_periods_are_settings(memd, work, save):
    for key, value in (
        ("p1_days", 2),
        ("p2_days", 1),
        ("archive_days", 1),
        ("delete_archived_days", 3),
        ("enabled", False),
    ):
        memd.set(f"forgetting.{key}", value)
    slow, fast = save(), save("Lint with ruff.", priority="P2")
    assert not any(work(2).values())
    memd.set("forgetting.enabled", True)
    assert work(0) == {"dormant": [slow], "archived": [fast], "deleted": []}
    assert work(3) == {"dormant": [], "archived": [slow], "deleted": [fast]}


def test_a_forecast_changes_nothing(memd, repo, save, get):
    name = save()
    assert memd.call("sweep", cwd=repo, dry_run=True, after_days=30)["dormant"] == [name]
    assert memd.call("sweep", cwd=repo, dry_run=True, after_days=60)["archived"] == [name]
    assert get(name) == "active"
    with pytest.raises(RpcError, match="dry_run"):
        memd.call("sweep", cwd=repo, after_days=60)


def test_protected_memories_are_never_touched(memd, repo, work, save):
    put_memory(repo, "theirs", "---\nsource: learned\npriority: P2\n---\nTag releases.")
    git(repo, "add", "-A")
    put_memory(repo, "mine", "---\nexpires: 2020-01-01\n---\nUse tabs.")
    save(priority="P0")
    memd.set("forgetting.capacity", 1)
    assert not any(work(70).values())
    assert memd.call("why", id="theirs", cwd=repo)["protected"] == "it came through git"


def test_a_dormant_memory_is_searchable_and_revives_on_a_strong_match_or_an_action(memd, repo, work, save, get):
    by_words, by_action = save(priority="P2"), save("Use pnpm.", priority="P2", commands=["npm"])
    work(7)
    assert ids(memd.call("search", query="squash", cwd=repo)) == [by_words]
    weak = memd.call("recall", query="a request about painting doors and windows", cwd=repo, explain=True)
    assert [candidate["verdict"] for candidate in weak["candidates"]] == ["dormant"]
    assert ids(memd.call("recall", query=PROMPT, session="a", cwd=repo)) == [by_words]
    assert ids(memd.call("event", type="tool_start", command="npm i", session="a", cwd=repo)) == [by_action]
    assert (get(by_words), get(by_action)) == ("active", "active")
    assert work(6)["dormant"] == []


def test_use_in_three_conversations_promotes(memd, repo, save, get):
    name, priorities = save(priority="P2"), []
    for session in "aabc":
        memd.call("get", id=name, session=session, cwd=repo)
        priorities.append(get(name, "priority"))
    assert priorities == ["P2", "P2", "P2", "P1"]
    memd.set("forgetting.promote_after", 4)
    assert get(name, "priority") == "P2"


def test_over_capacity_the_least_useful_rest_first(memd, repo, work, save):
    used, unused, minor = save(), save("Lint with ruff."), save("Tag releases.", priority="P2")
    memd.call("get", id=used, session="a", cwd=repo)
    memd.set("forgetting.capacity", 1)
    assert work(0)["dormant"] == [minor, unused]


def test_an_expiry_date_holds(work, save):
    name = save(expires="2030-01-09T00:00:00Z")
    assert (work(1)["archived"], work(1)["archived"]) == ([], [name])


def test_a_tracked_file_is_only_hidden_and_offered(memd, repo, work, save, get):
    name = save(priority="P2", commands=["gh"])
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Add")
    assert work(37)["archived"] == [name]
    assert (git(repo, "status", "--porcelain"), get(name)) == ("", "archived")
    assert not ids(memd.call("search", query="squash", cwd=repo))
    assert not ids(memd.call("event", type="tool_start", command="gh pr merge", session="a", cwd=repo))
    assert ids(memd.call("list", cwd=repo, state="archived")) == [name]
    assert [item["action"] for item in memd.call("review.list", cwd=repo)["items"]] == ["forget"]
    assert memd.call("restore", id=name, cwd=repo)["state"] == "active"
    assert memd.call("review.list", cwd=repo)["items"] == []


def test_old_journal_entries_become_counts(memd, repo, work, save):
    name = save(source="user")
    memd.call("feedback", id=name, useful=True, reason="an old reason", cwd=repo)
    memd.call("get", id=name, session="a", cwd=repo)
    before = memd.call("get", id=name, cwd=repo)
    memd.set("forgetting.journal_days", 40)
    memd.set("forgetting.enabled", False)
    work(41)
    memd.app.background.tidy()
    memd.set("forgetting.enabled", True)
    memd.restart()
    assert memd.call("get", id=name, cwd=repo) == before
    assert "an old reason" not in str(memd.call("why", id=name, cwd=repo))


def test_forgetting_in_bulk_is_a_dry_run_first_and_keeps_to_one_root(memd, repo, save, get):
    name, shared, mine = save(), save(scope="global"), save("Squash merge each pull request by hand.", source="user")
    for selector in ({}, {"query": " "}):
        with pytest.raises(RpcError, match="Nothing is selected"):
            memd.call("forget.many", cwd=repo, **selector)
    assert not ids(memd.call("forget.many", cwd=repo, unused_days=1))
    with pytest.raises(RpcError, match="changed"):
        memd.call("forget.many", cwd=repo, query=PROMPT, confirm="guess")
    dry = memd.call("forget.many", cwd=repo, query=PROMPT)
    assert (ids(dry), get(name)) == ([name], "active")
    memd.call("forget.many", cwd=repo, query=PROMPT, confirm=dry["token"])
    assert [get(each) for each in (name, shared, mine)] == ["archived", "active", "active"]


def test_consolidation_proposes_and_changes_nothing(memd, repo, get):
    put_memory(repo, "mine", f"---\ncreated: 2020-01-01\n---\n{RULE}")
    put_memory(repo, "copy", f"---\nsource: learned\ntags: [git]\n---\n{RULE}")
    for seconds in (30, 60):
        put_memory(repo, f"t{seconds}", f"The API timeout is {seconds} seconds.")
    assert len(memd.call("consolidate", cwd=repo)["proposed"]) == 2
    assert len(ids(memd.call("list", cwd=repo))) == 4
    items = {item["action"]: item["id"] for item in memd.call("review.list", cwd=repo)["items"]}
    memd.call("review.approve", id=items["merge"], cwd=repo)
    memd.call("review.reject", id=items["resolve"], cwd=repo)
    assert (get("mine"), get("mine", "tags"), get("copy")) == ("active", ["git"], "superseded")
    memd.call("reindex", cwd=repo, rebuild=True)
    assert memd.call("consolidate", cwd=repo)["proposed"] == []


def test_a_correction_counts_against_what_was_just_shown(save, get, turn):
    name = save()
    turn(PROMPT)
    turn("Now paint the door.")
    turn("No, that's wrong.")
    assert get(name, "confidence") == 0.8
    turn(PROMPT, session="t")
    turn("No, that's wrong.", session="t")
    assert get(name, "confidence") < 0.8


def test_a_failure_counts_only_against_what_was_shown_before_it(save, get, turn):
    before, after = save(), save("When the zeppelin lease is stale, delete the lease file.")
    turn(PROMPT, ("make", 2, "error: stale zeppelin lease"), ("make", 0))
    assert get(before, "confidence") == 0.8
    turn(PROMPT, ("make", 2, "error: stale zeppelin lease"), session="t")
    assert get(after, "uses") == 2
    assert (get(before, "confidence") < 0.8, get(after, "confidence")) == (True, 0.8)


def test_a_request_that_proved_useful_becomes_a_personal_cue(memd, repo, save, get, turn):
    name = save()
    memd.call("search", query="land the branch with a merge", session="a", cwd=repo)
    memd.call("get", id=name, session="other", cwd=repo)
    assert not ids(memd.call("recall", query="land this branch", cwd=repo))
    memd.call("get", id=name, session="a", cwd=repo)
    assert ids(memd.call("recall", query="land this branch", cwd=repo)) == [name]
    turn(PROMPT)
    memd.call("feedback", id=name, useful=True, cwd=repo)
    assert (get(name, "personal_cues"), get(name, "cues")) == (["land the branch with a merge", PROMPT], [])


def test_why_tells_the_story(memd, repo, work, save, turn):
    name = save(origin="a review")
    turn(PROMPT)
    memd.call("edit", id=name, tags=["git"], cwd=repo)
    work(4)
    story = memd.call("why", id=name, cwd=repo)
    assert [event["type"] for event in story["events"]] == ["created", "shown", "edited"]
    assert (story["memory"]["origin"], story["dormant_in"], story["archived_in"]) == ("a review", 26, 56)


def test_a_fault_reaches_the_agent_once_with_age_cure_and_file_and_clears(memd, repo, turn):
    path = put_memory(repo, "wide", "Text.".encode("utf-16"))
    memd.call("stats", cwd=repo)
    memd.clock.advance(days=3)
    memd.restart()
    told = turn("Paint the door.")
    assert all(part in told for part in ("3 days", "UTF-8", str(path)))
    assert turn("Paint the wall.") == ""
    assert memd.call("stats", cwd=repo)["parts"]["index"] == "broken"
    assert str(path) in (memd.home / "state" / "status.md").read_text()
    path.write_text("Text.")
    memd.call("reindex", cwd=repo)
    assert turn("Paint the door.", session="t") == ""
    assert memd.call("stats", cwd=repo)["health"] == "ok"
    assert "**ok**" in (memd.home / "state" / "status.md").read_text()


def test_off_idle_and_working_differ_and_the_figures_match_the_journal(memd, repo, save, turn):
    save()
    parts = memd.call("stats", cwd=repo)["parts"]
    assert (parts["semantic"], parts["capture"]) == ("off", "idle")
    for session, prompt in enumerate((PROMPT, "Paint the door.", PROMPT)):
        turn(prompt, session=str(session))
    stats = memd.call("stats", cwd=repo)
    sizes = [int(entry["note"]) for entry in memd.call("journal", cwd=repo)["events"] if entry["type"] == "prompt"]
    assert stats["parts"]["capture"] == "working"
    expected = {
        "days": 30,
        "prompts": 3,
        "injections": 2,
        "rate": 0.667,
        "mean_tokens": sum(sizes) / 2,
        "largest": max(sizes),
    }
    assert stats["roots"][0]["injection"] == expected
