from playwright.sync_api import expect

from tests.panel.browser.steps import done, press, start, write

RULES = "# Rules\n\n- The SDK is generated.\n- Always squash commits before merging.\n"


def test_a_linked_rule_is_read_only_but_takes_a_guard(page, panel, daemon, repo):
    (repo / "AGENTS.md").write_text(RULES)
    daemon.call("import", path=repo, cwd=repo)
    start(page, panel)
    row = page.locator(".memory", has_text="SDK")
    expect(row.locator("summary code")).to_have_text("AGENTS.md:3")
    row.locator("summary").click()
    expect(row).to_contain_text("read from AGENTS.md:3. To change or remove it, edit that file.")
    expect(row.get_by_role("button")).to_have_text(["Add a guard"])
    press(row, "Add a guard")
    row.get_by_label("Protected paths").fill("docs/sdk/")
    press(row, "Preview")
    done(row, "Save")
    expect(row.get_by_role("button")).to_have_text(["Edit the guard", "Lift"])
    assert daemon.call("guards.test", path="docs/sdk/api.md", cwd=repo)["decision"]["action"] == "deny"
    assert (repo / "AGENTS.md").read_text() == RULES


def test_linked_files_are_listed_and_unlinked(page, panel, daemon, repo):
    (repo / "AGENTS.md").write_text(RULES)
    (repo / "CLAUDE.md").write_text("- Prices are whole cents.\n\n@docs/missing.md\n")
    (repo / ".cursorrules").write_bytes(b"\xff\x00\xfe\x00\x00")
    daemon.call("import", path=repo, cwd=repo)
    start(page, panel)
    page.locator(".sources > summary", has_text="2 not read").click()
    files = page.locator(".sources .note")
    expect(files.filter(has_text="CLAUDE.md:3")).to_contain_text("missing.md")
    expect(files.filter(has_text="AGENTS.md")).to_contain_text("2 rules · Applies always")
    done(files.filter(has_text="AGENTS.md"), "Unlink")
    done(files.filter(has_text=".cursorrules"), "Unlink")
    expect(files.locator("code")).to_have_text(["CLAUDE.md:3", "CLAUDE.md"])
    expect(page.locator(".memory", has_text="SDK")).to_have_count(0)
    assert (repo / "AGENTS.md").read_text() == RULES


def test_review_never_offers_to_drop_a_linked_rule(page, panel, daemon, repo):
    (repo / "AGENTS.md").write_text("- Always squash commits before merging.\n")
    daemon.call("import", path=repo, cwd=repo)
    write(daemon, repo, "Never squash commits before merging.")
    start(page, panel, "review")
    expect(page.locator(".side", has_text="Never")).to_contain_text("take the other out of AGENTS.md:1")
    done(page, "Keep this one")
    assert [one["line"] for one in daemon.call("list", cwd=repo)["memories"]] == [1]
