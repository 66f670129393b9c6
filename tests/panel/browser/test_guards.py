from playwright.sync_api import expect

from tests.harness import put_memory
from tests.panel.browser.steps import MARKUP, confirm, done, go, press, start, write

PUSH = {"commands": ["git push main"]}


def run(daemon, repo, *commands):
    for command in commands:
        daemon.call("event", type="tool_start", session="s1", host="dsh", cwd=repo, tool="shell", command=command)


def fate(daemon, repo, command):
    decision = daemon.call("guards.test", command=command, cwd=repo)["decision"]
    return decision and decision["action"]


def put_guard(daemon, repo, name, command):
    put_memory(repo, name, f"---\nguard:\n  commands: [{command}]\n---\nThe {name} rule.\n")
    daemon.call("reindex", cwd=repo)


def test_a_guard_is_previewed_made_tried_lifted_and_accepted(page, panel, daemon, repo):
    run(daemon, repo, "ls", f"git push origin main # {MARKUP}", "git push origin topic")
    start(page, panel, "guards")
    press(page, "Make a guard")
    page.get_by_label("Rule", exact=True).fill("Main takes pull requests only.")
    page.get_by_label("Commands").fill("git push | tee")
    press(page, "Preview")
    expect(page.get_by_role("alert").filter(has_text="one command")).to_be_visible()
    page.get_by_label("Commands").fill("git push")
    press(page, "Preview")
    expect(page.locator(".preview")).to_contain_text("stopped 2 of your last 3 commands")
    page.get_by_label("Commands").fill(" git push main \n\n")
    expect(page.get_by_role("button", name="Save")).to_have_count(0)
    go(page, "review")
    go(page, "guards")
    press(page, "Preview")
    expect(page.locator(".preview li")).to_have_text(f"git push origin main # {MARKUP}")
    done(page, "Save")

    page.get_by_label("Command or path").fill("make\ngit push origin main")
    page.keyboard.press("Enter")
    expect(page.locator(".notice.bad")).to_contain_text("It would be stopped.")
    run(daemon, repo, "git push upstream main")
    expect(page.locator(".guard summary")).to_contain_text("Stopped 1 call")
    page.locator(".guard summary").click()
    done(page, "Lift")
    expect(page.locator(".notice.good")).to_have_text("It would pass.")
    expect(page.locator(".preview")).to_contain_text("2 of your last 4")
    done(page, "Accept")
    assert fate(daemon, repo, "git push origin main") == "deny"

    go(page, "activity")
    expect(page.locator("[data-key=stopped] strong")).to_have_text("1")
    expect(page.get_by_role("row").filter(has_text="pull requests only").locator("td").nth(1)).to_have_text("1")
    go(page, "log")
    expect(page.locator(".step", has_text="upstream")).to_contain_text("Stopped the call")
    go(page, "prompt")
    page.get_by_label("What to try").select_option("command")
    page.get_by_label("Text").fill("git push origin main")
    press(page, "Try it")
    expect(page.locator(".notice.bad")).to_contain_text("It would be stopped.")


def test_a_memory_is_given_a_guard_over_a_newer_version(page, panel, daemon, repo):
    name = write(daemon, repo, "Deploys are announced.")
    start(page, panel)
    page.locator(".memory summary").click()
    press(page, "Add a guard")
    page.get_by_label("Commands").fill("make deploy")
    page.get_by_label("On a match").select_option("ask")
    daemon.call("edit", id=name, cwd=repo, text="Deploys are announced a day ahead.")
    go(page, "guards")
    go(page, "memories")
    press(page, "Preview")
    done(page, "Save")
    expect(page.locator(".notice.warn")).to_contain_text("a day ahead")
    assert fate(daemon, repo, "make deploy") is None
    done(page, "Save")
    assert fate(daemon, repo, "make deploy") == "ask"

    press(page, "Edit the guard")
    page.get_by_label("Only on the branch").fill("release")
    press(page, "Preview")
    done(page, "Save")
    assert fate(daemon, repo, "make deploy") is None
    assert fate(daemon, repo, "git switch release && make deploy") == "ask"
    press(page, "Archive")
    expect(page.locator(".confirm")).to_contain_text("Its guard ends too.")


def test_a_guard_that_changed_unseen_is_neither_accepted_nor_lifted(page, panel, daemon, repo):
    put_guard(daemon, repo, "publish", "npm publish")
    start(page, panel, "guards")
    page.locator(".guard summary").click()
    press(page, "Accept")
    put_guard(daemon, repo, "publish", "npm")
    press(page, "Confirm")
    expect(page.locator("#toast")).to_contain_text("Nothing was done")
    assert fate(daemon, repo, "npm publish") is None
    done(page, "Accept")
    press(page, "Lift")
    daemon.call("edit", id="publish", cwd=repo, guard={"commands": ["npm unpublish"]})
    press(page, "Confirm")
    expect(page.locator("#toast")).to_contain_text("Nothing was done")
    assert fate(daemon, repo, "npm unpublish") == "deny"


def test_guards_from_files_are_decided_in_review(page, panel, daemon, repo):
    run(daemon, repo, "make clean")
    for name in ("changed", "gone"):
        put_guard(daemon, repo, name, f"make {name}")
        daemon.call("guards.accept", id=name, cwd=repo)
    (repo / ".memd/memories/gone.md").unlink()
    put_guard(daemon, repo, "changed", "make other")
    put_guard(daemon, repo, "arrived", "make clean")
    start(page, panel, "guards")
    for name in ("changed", "gone"):
        row = page.locator(".guard", has_text=f"The {name} rule")
        row.locator("summary").click()
        expect(row).to_contain_text("Its file no longer says this")
        expect(row.get_by_role("button")).to_have_text(["Lift"])
    go(page, "review")
    arrived, changed, gone = (
        page.get_by_role("article").filter(has_text=f"The {name} rule") for name in ("arrived", "changed", "gone")
    )
    expect(arrived.locator(".preview li")).to_have_text("make clean")
    expect(changed.locator(".side code")).to_have_text(["make changed", "make other"])
    expect(gone.locator(".side code")).to_have_text("make gone")
    done(arrived, "Accept")
    done(changed, "Keep the guard in force")
    done(gone, "Lift")
    fates = [fate(daemon, repo, f"make {target}") for target in ("clean", "changed", "other", "gone")]
    assert fates == ["deny", "deny", None, None]


def test_offered_and_proposed_guards_are_shown_before_they_act(page, panel, daemon, repo):
    run(daemon, repo, "terraform destroy")
    write(daemon, repo, "Never run `npm publish`.", source="user")
    arguments = {"text": "The cluster is shared.", "guard": {"commands": ["terraform destroy"]}}
    daemon.call("tools.call", name="save", arguments=arguments, session="s1", cwd=repo)
    start(page, panel, "review")
    offered = page.get_by_role("article").filter(has_text="Enforce this rule?")
    expect(offered.locator(".effect")).to_contain_text("saved in the repository")
    press(offered, "Edit")
    offered.get_by_label("Exceptions").fill("npm publish --dry-run")
    press(offered, "Preview")
    done(offered, "Save")
    assert [fate(daemon, repo, f"npm publish {option}") for option in ("", "--dry-run")] == ["deny", None]

    proposed = page.get_by_role("article").filter(has_text="It comes with a guard")
    press(proposed, "Edit")
    expect(proposed.locator(".form .preview li")).to_have_text("terraform destroy")
    press(proposed, "Approve")
    expect(proposed.locator(".confirm")).to_contain_text("The guard is put in force")
    press(proposed, "Confirm")
    expect(proposed).to_have_count(0)
    assert fate(daemon, repo, "terraform destroy") == "deny"


def test_a_card_says_that_a_guard_would_end(page, panel, daemon, repo):
    name = write(daemon, repo, "Main takes pull requests only.", source="user", guard=PUSH)
    daemon.call("tools.call", name="forget", arguments={"id": name}, session="s1", cwd=repo)
    start(page, panel, "review")
    expect(page.locator(".effect")).to_contain_text("The guard of “Main takes pull requests only")
    confirm(page, "Archive")
    expect(page.get_by_role("article")).to_have_count(0)
    assert fate(daemon, repo, "git push origin main") is None
