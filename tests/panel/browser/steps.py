"""What a person does on the page, and invented content to do it to."""

from playwright.sync_api import expect

MARKUP = '<img src=x onerror="console.error(1)"><script>console.error(2)</script> & <b>bold</b>'
SCREENS = ("memories", "guards", "review", "timeline", "log", "prompt", "activity", "settings")


def press(place, label):
    place.get_by_role("button", name=label, exact=True).click()


def confirm(place, label):
    press(place, label)
    press(place, "Confirm")


def done(place, label):
    """Confirms an action, and waits until the page has been redrawn."""
    confirm(place, label)
    expect(getattr(place, "page", place).locator(".confirm")).to_have_count(0)


def go(page, screen):
    page.locator(f'nav a[href="#{screen}"]').click()
    expect(page.locator(f"main > .{screen}")).to_be_visible()
    expect(page.locator(".loading")).to_have_count(0)


def start(page, panel, screen="memories"):
    page.goto(panel.link)
    go(page, screen)


def write(daemon, repo, text, **keys):
    return daemon.call("write", text=text, cwd=repo, **keys)["id"]


def skill_group(daemon, repo, tag, procedure, note):
    ids = [
        write(daemon, repo, procedure, kind="workflow", tags=[tag], cues=[f"do the {tag}"]),
        write(daemon, repo, note, tags=[tag]),
    ]
    for name in ids:
        daemon.call("feedback", id=name, cwd=repo, useful=True)
    return ids


def release_group(daemon, repo):
    procedure = "To release, bump the version, tag the commit and run make publish."
    return skill_group(daemon, repo, "release", procedure, "Release notes go in CHANGES.md, newest first.")


def converse(daemon, repo, session, *prompts):
    for prompt in prompts:
        daemon.call("event", type="prompt", session=session, cwd=repo, host="dsh", text=prompt)
        daemon.call("event", type="turn_end", session=session, cwd=repo, host="dsh", text="Done.")
    daemon.call("event", type="session_end", session=session, cwd=repo, host="dsh")
