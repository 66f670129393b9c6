from playwright.sync_api import expect

from tests.panel.browser.steps import MARKUP, done, press, release_group, skill_group, start, write


def texts(daemon, repo):
    return {memory["text"] for memory in daemon.call("list", cwd=repo)["memories"]}


def test_candidates_are_approved_edited_merged_and_rejected(page, panel, daemon, repo):
    write(daemon, repo, "The staging database is reset every night.")
    daemon.call("settings.set", values={"learn.mode": "review"})
    write(daemon, repo, "Squash before merging.", evidence=[MARKUP])
    for text in ("Icons are SVG.", "Tabs beat spaces.", "The staging database is seeded every night from fixtures."):
        write(daemon, repo, text)
    start(page, panel, "review")
    cards = page.get_by_role("article")
    expect(page.locator("blockquote")).to_contain_text(MARKUP)
    icons = cards.filter(has_text="Icons are SVG.")
    press(icons, "Edit")
    icons.get_by_label("Text").fill("Icons are inline SVG.")
    done(cards.filter(has_text="Squash"), "Approve")
    done(cards.filter(has_text="Tabs"), "Reject")
    done(cards.filter(has_text="fixtures"), "Merge with this")
    done(cards, "Approve")
    expect(page.locator("main")).to_contain_text("Nothing waits")
    assert texts(daemon, repo) == {
        "Squash before merging.",
        "Icons are inline SVG.",
        "The staging database is reset every night.\nThe staging database is seeded every night from fixtures.",
    }


def test_contradictions_and_requests_to_forget_are_decided(page, panel, daemon, repo):
    for rule in ("squash commits before merging", "run migrations during deploys"):
        write(daemon, repo, f"Always {rule}.", source="user")
        write(daemon, repo, f"Never {rule}.")
    start(page, panel)
    page.locator("summary", has_text="Conflict").first.click()
    page.get_by_role("link", name="Decide in Review").click()
    sides = page.locator(".side", has_text="squash")
    expect(sides).to_have_count(2)
    assert sides.first.bounding_box()["y"] == sides.last.bounding_box()["y"]
    done(sides.filter(has_text="Always"), "Keep this one")
    done(page, "Keep both")
    expect(page.locator("main")).to_contain_text("Nothing waits")
    assert {text for text in texts(daemon, repo) if "squash" in text} == {"Always squash commits before merging."}
    assert len(texts(daemon, repo)) == 3

    for text in ("Indent with tabs.", "Logos are purple."):
        arguments = {"id": write(daemon, repo, text, source="user")}
        daemon.call("tools.call", name="forget", arguments=arguments, session="s1", cwd=repo)
    page.reload()
    done(page.get_by_role("article").filter(has_text="tabs"), "Archive")
    done(page, "Keep")
    assert texts(daemon, repo) & {"Indent with tabs.", "Logos are purple."} == {"Logos are purple."}


def test_a_skill_from_suggestion_to_outdated(page, panel, daemon, repo):
    members = release_group(daemon, repo)
    skill_group(daemon, repo, "backup", "For a backup, stop the queue, then dump the tables.", "Backups are encrypted.")
    start(page, panel, "review")
    card = page.get_by_role("article")
    done(card.filter(has_text="encrypted"), "No, thanks")
    done(card, "Write a draft")
    expect(card).to_contain_text("No model is set up")
    source = card.get_by_label("SKILL.md")
    draft = source.input_value()
    source.fill("No front matter.")
    done(card, "Save the draft")
    expect(card.locator(".notice.bad")).to_be_visible()
    done(card, "Install")
    expect(card.get_by_role("alert")).to_contain_text("not a valid skill")
    assert list(repo.rglob("SKILL.md")) == []

    source.fill(f"{draft}\nTell the team afterwards.\n")
    for host in card.get_by_role("checkbox").all():
        host.uncheck()
    card.get_by_label("Claude Code").check()
    done(card, "Install")
    expect(card).to_contain_text("Installed")
    [file] = repo.rglob("SKILL.md")
    assert file.relative_to(repo).parts[0] == ".claude"
    assert "Tell the team afterwards." in file.read_text()
    write(daemon, repo, "Release notes are generated.", supersedes=members[1], source="user")
    page.reload()
    expect(card.filter(has_text="Outdated").locator(".notice")).to_contain_text(members[1])
    done(card, "Write a revision")
    done(card.filter(has_text="Draft"), "Install")
    expect(card).not_to_contain_text("Outdated")
    assert list(repo.rglob("SKILL.md")) == [file]
    assert "Release notes are generated." in file.read_text()


def test_a_skill_from_one_memory(page, panel, daemon, repo):
    write(daemon, repo, "To release, sign the tag, then announce it.", kind="workflow")
    start(page, panel, "memories")
    (row := page.locator("details.memory")).locator("summary").click()
    done(row, "Make a skill")
    [draft] = daemon.call("skills.list", cwd=repo)["drafts"]
    assert "sign the tag" in draft["text"]
