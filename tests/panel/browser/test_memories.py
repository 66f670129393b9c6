from pathlib import Path

from playwright.sync_api import expect

from tests.harness import eventually, git, make_repo, put_memory
from tests.panel.browser.steps import MARKUP, confirm, done, press, start, write


def test_a_memory_from_adding_to_deleting(page, panel, daemon, repo):
    def stored():
        return daemon.call("list", cwd=repo, state="all")["memories"]

    start(page, panel)
    project = page.get_by_role("region", name="Project: shop")
    expect(project).to_contain_text("Nothing yet")
    assert panel.token not in page.url
    press(project, "Add a memory")
    project.get_by_label("Text").fill("word " * 200)
    expect(project).to_contain_text("about 250 tokens, and recall cuts a memory at 200")
    project.get_by_label("Text").fill(MARKUP)
    project.get_by_label("Cues").fill("show a picture\n显示图片")
    press(project, "Save")
    assert stored() == []
    press(project, "Confirm")
    row = project.locator(".memory")
    row.locator("summary").click()
    expect(row.locator(".text")).to_have_text(MARKUP)
    expect(row).to_contain_text("显示图片")
    expect(row).to_contain_text("Created")
    assert page.locator("main img, main script, main b").count() == 0
    assert [(one["source"], one["scope"]) for one in stored()] == [("user", "project")]

    done(row, "Pin")
    assert stored()[0]["priority"] == "P0"
    done(row, "Unpin")
    done(row, "Archive")
    expect(row).to_have_count(0)
    page.get_by_label("State").select_option("archived")
    done(row, "Revive")
    assert [(one["state"], one["priority"]) for one in stored()] == [("active", "P1")]
    page.get_by_label("State").select_option("")
    confirm(row, "Delete")
    assert len(stored()) == 1
    press(row, "Delete for good")
    expect(project).to_contain_text("Nothing yet")
    assert stored() == []


def test_an_edit_by_keyboard_never_overwrites_a_newer_change(page, panel, daemon, repo):
    file = Path(daemon.call("write", text="Deploy on Mondays.", cwd=repo)["path"])
    start(page, panel)
    summary, edit = page.locator("summary"), page.get_by_role("button", name="Edit")
    summary.press("Enter")
    expect(edit).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Text")).to_be_focused()
    page.keyboard.press("Escape")
    expect(edit).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_label("Text").fill("Deploy on Fridays.")
    file.write_text(file.read_text().replace("Mondays", "Tuesdays"))
    save = page.get_by_role("button", name="Save")
    for key in ("Enter", "Escape", "Enter", "Enter"):
        (save if save.is_visible() else page.locator(":focus")).press(key)
    expect(page.locator(".notice")).to_contain_text("Deploy on Tuesdays.")
    expect(page.get_by_label("Text")).to_have_value("Deploy on Fridays.")
    assert "Fridays" not in file.read_text()

    expect(save).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(summary).to_contain_text("Fridays")
    expect(summary).to_be_focused()
    assert "Fridays" in file.read_text()


def test_projects_and_global_memories_stay_apart(page, panel, daemon, repo, sandbox):
    write(daemon, repo, "Prices are whole cents.", kind="decision")
    write(daemon, repo, "提交信息一律使用中文。", scope="global")
    write(daemon, make_repo(sandbox / "blog"), "Drafts live in their own folder.")
    start(page, panel)
    project, everywhere = page.locator(".root.project .title"), page.locator(".root.global .title")
    expect(project).to_have_text(["Prices are whole cents."])
    page.get_by_label("Search").fill("提交")
    expect(project).to_have_count(0)
    expect(everywhere).to_have_text(["提交信息一律使用中文。"])
    page.get_by_label("Search").fill("")
    page.get_by_label("Kind").select_option("decision")
    expect(everywhere).to_have_count(0)
    expect(project).to_have_count(1)
    page.get_by_label("Project", exact=True).select_option(label="blog")
    expect(project).to_have_text(["Drafts live in their own folder."])
    page.reload()
    expect(project).to_have_text(["Drafts live in their own folder."])
    page.get_by_label("Project", exact=True).select_option(label="No project")
    expect(page.locator(".root h2")).to_have_text(["Global"])


def test_a_memory_that_names_a_lost_file_is_flagged(page, panel, daemon, repo, monkeypatch):
    (repo / "src").mkdir()
    (repo / "src/prices.py").write_text("CENTS = 100\n")
    for year, change in ((2020, "add"), (2022, "rm")):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-01-01T00:00:00Z")
        git(repo, change, "src/prices.py")
        git(repo, "commit", "-qm", "Change")
    put_memory(repo, "prices", "---\ncreated: 2021-06-01\n---\nPrices are formatted in `src/prices.py`.")
    daemon.call("sweep", cwd=repo)
    eventually(lambda: daemon.call("get", id="prices", cwd=repo)["stale"])
    start(page, panel)
    page.locator("summary", has_text="Stale").click()
    expect(page.locator(".notice")).to_contain_text("src/prices.py")


def test_ten_thousand_memories_come_a_page_at_a_time(page, panel, daemon, repo):
    for number in range(10_000):
        put_memory(repo, f"note-{number}", f"Service s{number} listens on its own port.")
    eventually(lambda: daemon.call("stats", cwd=repo)["memories"]["active"] == 10_000, seconds=180)
    start(page, panel)
    expect(page.locator(".pager")).to_contain_text("1–20 of 10,000")
    press(page, "Next")
    expect(page.locator(".pager")).to_contain_text("21–40 of 10,000")
    expect(page.get_by_role("button", name="Next")).to_be_focused()
    press(page, "Last")
    expect(page.locator(".pager")).to_contain_text("9,981–10,000 of 10,000")
    expect(page.locator(".memory")).to_have_count(20)
    page.get_by_label("Search").fill("s7421")
    expect(page.locator(".memory").first).to_contain_text("Service s7421 listens")


def test_sharing_shows_the_file_first_and_leaves_the_quotation_behind(page, panel, daemon, repo):
    name = write(daemon, repo, "Deploy on Mondays.", shared=False, evidence=["my manager insists"])
    start(page, panel)
    row = page.locator(".memory")
    row.locator("summary").click()
    press(row, "Share")
    expect(row.locator("pre")).to_contain_text("Deploy on Mondays.")
    expect(row.locator("pre")).not_to_contain_text("manager")
    assert not (repo / ".memd").exists()
    done(row, "Share")
    assert "manager" not in (repo / f".memd/memories/{name}.md").read_text()
    done(row, "Make private")
    assert daemon.call("get", id=name, cwd=repo)["evidence"] == ["my manager insists"]
