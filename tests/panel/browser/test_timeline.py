from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.embedded import Embedded
from tests.harness import git
from tests.panel.browser.steps import MARKUP, converse, press, start

TASK = "Add a token bucket to the rate limiter."
# An id that an address has to escape.
SESSION = "a&b?c#d"


def test_conversations_are_filtered_opened_and_followed_to_their_log(page, panel, daemon, repo):
    daemon.kill()
    git(repo, "commit", "--allow-empty", "-m", "First")
    (repo / "limit.py").write_text("a")
    then = datetime.now(UTC) - timedelta(days=3)
    with Embedded(daemon.folder) as memd:
        memd.clock.moment = then
        common = {"session": SESSION, "cwd": repo, "host": "codex"}
        memd.call("event", type="prompt", text=TASK, **common)
        memd.call("event", type="tool", tool="edit", path="limit.py", **common)
        memd.call("event", type="turn_end", text="The bucket is in. Refilling is still to do.", **common)
        memd.call("event", type="prompt", text="Now the refill. Never touch the public API.", **common)
        memd.call("event", type="tool", tool="shell", command="pytest", exit_code=1, output="FAILED", **common)
    daemon.start()
    converse(daemon, repo, "s2", MARKUP)
    (repo / "limit.py").write_text("b")
    git(repo, "commit", "--allow-empty", "-m", "Later")

    start(page, panel, "timeline")
    titles = page.locator(".title")
    expect(titles).to_have_text([MARKUP, TASK])
    expect(page.locator("main h2")).to_have_count(2)
    day = then.astimezone().date()
    for label, value, shown in (
        ("Changed file", "limit", TASK),
        ("To", day, TASK),
        ("From", day + timedelta(1), MARKUP),
    ):
        page.get_by_label(label, exact=True).fill(str(value))
        expect(titles).to_have_text([shown])
        page.get_by_label(label, exact=True).fill("")
        expect(titles).to_have_count(2)
    page.get_by_label("Agent").select_option("Claude Code")
    expect(page.locator(".empty")).to_contain_text("No conversation matches")
    page.get_by_label("Agent").select_option("Codex")
    expect(page.locator(".badge")).to_have_text(["1 command fails", "Unfinished", "Codex"])

    titles.click()
    since = ["Its branch has 1 new commit.", "Changed here: limit.py"]
    expect(page.locator("dd li")).to_have_text(["Never touch the public API.", "pytest", "limit.py", *since])
    press(page, "中文")
    page.get_by_text(TASK).click()
    expect(page.locator("dl")).to_contain_text("它的分支上有 1 个新提交")
    page.get_by_role("link", name="查看对话日志").click()
    expect(page.locator(".step strong").first).to_have_text(TASK)


def test_a_long_history_is_paged(page, panel, daemon, repo):
    for number in range(31):
        daemon.call("event", type="prompt", session=f"s{number}", cwd=repo, host="mine", text=f"Write part {number}.")
    start(page, panel, "timeline")
    expect(page.locator(".title")).to_have_count(30)
    expect(page.get_by_label("Agent").locator("option").last).to_have_text("mine")
    press(page, "Older")
    expect(page.locator(".title")).to_have_text(["Write part 0."])
