"""What the page does when something changes under it, and with what is typed."""

from playwright.sync_api import expect

from tests.harness import put_memory
from tests.panel.browser.steps import confirm, done, go, press, release_group, skill_group, start, write


def test_a_deletion_never_takes_a_text_that_was_not_seen(page, panel, daemon, repo):
    name = write(daemon, repo, "Deploy on Mondays.", priority="P2")
    start(page, panel)
    page.locator("summary").click()
    done(page, "Pin")
    done(page, "Unpin")
    assert daemon.call("get", id=name, cwd=repo)["priority"] == "P2"
    confirm(page, "Delete")
    file = put_memory(repo, name, "Deploy on Tuesdays.")
    press(page, "Delete for good")
    expect(page.locator("#toast")).to_contain_text("Nothing was done")
    expect(page.locator(".text")).to_have_text("Deploy on Tuesdays.")
    assert file.exists()


def test_drafts_are_kept_and_meet_a_newer_file(page, panel, daemon, repo):
    name = write(daemon, repo, "Deploy on Mondays.", tags=["ops"])
    page.on("dialog", lambda question: question.accept())
    start(page, panel)
    everywhere, row = page.locator(".root.global"), page.locator(".memory")
    press(everywhere, "Add a memory")
    everywhere.get_by_label("Text").fill("Half a thought")
    row.locator("summary").click()
    press(row, "Edit")
    row.get_by_label("Tags").fill("ops, mine")
    go(page, "settings")
    page.get_by_label("Review mode").select_option("auto")
    put_memory(repo, name, "---\ntags: [ops, theirs]\ncues: [ship it]\n---\nDeploy on Mondays.")
    page.reload()
    expect(page.get_by_label("Review mode")).to_have_value("auto")
    go(page, "memories")
    expect(everywhere.get_by_label("Text")).to_have_value("Half a thought")
    expect(row.get_by_label("Tags")).to_have_value("ops, mine")
    done(row, "Save")
    expect(row.locator(".notice")).to_contain_text("ship it")
    done(row, "Save")
    saved = daemon.call("get", id=name, cwd=repo)
    assert (saved["tags"], saved["cues"]) == (["ops", "mine", "theirs"], ["ship it"])
    press(everywhere, "Cancel")
    page.reload()
    expect(row).to_be_visible()
    expect(page.locator(".form")).to_have_count(0)


def test_a_card_says_what_approving_does(page, panel, daemon, repo):
    jest = write(daemon, repo, "We use Jest for unit tests.", source="user")
    write(daemon, repo, "The database listens on port 5432.")
    daemon.call("settings.set", values={"learn.mode": "review"})
    write(daemon, repo, "We no longer use Jest, we use Vitest.", supersedes=jest)
    port = write(daemon, repo, "The database listens on port 5433.")
    start(page, panel, "review")
    cards = page.get_by_role("article")
    expect(cards.filter(has_text="Vitest").locator(".effect")).to_contain_text("It replaces “We use Jest")
    expect(cards.filter(has_text="5433")).to_contain_text("It may contradict")
    expect(cards.filter(has_text="5433").get_by_role("button", name="Merge")).to_have_count(0)
    daemon.call("review.reject", id=port, cwd=repo)
    expect(cards).to_have_count(1)


def test_skills_of_one_name_stay_apart_and_a_mask_is_seen_first(page, panel, daemon, repo):
    release_group(daemon, repo)
    skill_group(daemon, None, "release", "To release, sign the tag, then announce it.", "Release on weekdays.")
    start(page, panel, "review")
    ours, everyones = (page.locator(f'article[data-key^="{scope}/"]') for scope in ("project", "global"))
    assert ours.get_attribute("data-key").split("/")[1] == everyones.get_attribute("data-key").split("/")[1]
    done(ours, "Write a draft")
    source = ours.get_by_label("SKILL.md")
    source.fill(f"{source.input_value()}\nAPI_TOKEN=changeme1234\n")
    ours.get_by_label("Codex").uncheck()
    done(everyones, "No, thanks")
    expect(everyones).to_have_count(0)
    done(ours, "Install")
    expect(page.locator("#toast")).to_contain_text("a secret was masked")
    assert "API_TOKEN=[redacted:" in source.input_value()
    expect(ours.get_by_label("Codex")).not_to_be_checked()
    assert list(repo.rglob("SKILL.md")) == []


def test_pages_follow_a_broken_file_in_chinese_too(page, panel, daemon, repo):
    write(daemon, repo, "Prices are whole cents.")
    page.goto(panel.link)
    press(page, "中文")
    expect(page.locator("main")).to_contain_text("没有故障")
    file = put_memory(repo, "broken", b"\xff\x00\xfe")
    expect(page.locator(".notice.bad")).to_contain_text("有记忆文件无法读取")
    expect(page.get_by_text("cannot be read")).to_be_hidden()
    go(page, "memories")
    expect(page.locator(".notice.bad")).to_be_visible()
    file.write_text("Mended by hand.")
    expect(page.locator(".notice.bad")).to_have_count(0)
    expect(page.locator(".memory")).to_have_count(2)


def test_filters_reach_past_the_best_matches(page, panel, daemon, repo):
    for number in range(230):
        put_memory(repo, f"note-{number}", f"Makefile {number}.")
    put_memory(
        repo, "rare", "---\nkind: lesson\n---\nOf all the many things that broke the build, one was the Makefile."
    )
    daemon.call("reindex", cwd=repo)
    start(page, panel)
    page.get_by_label("Search").fill("zebra")
    expect(page.locator(".memory")).to_have_count(0)
    page.get_by_label("Kind").select_option("lesson")
    page.get_by_label("Search").fill("makef")
    expect(page.locator(".memory")).to_contain_text("broke the build")
