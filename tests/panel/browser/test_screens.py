from playwright.sync_api import expect

from tests.harness import put_memory
from tests.model_service import ModelService
from tests.panel.browser.steps import MARKUP, SCREENS, converse, done, go, press, release_group, start, write


def test_a_prompt_is_explained_and_use_is_shown(page, panel, daemon, repo):
    name = write(daemon, repo, f"Use pnpm, not {MARKUP}", cues=["install a package"])
    put_memory(repo, "broken", b"\xff\x00\xfe")
    daemon.call("reindex", cwd=repo)
    start(page, panel, "prompt")
    page.get_by_label("Text").fill("install a package")
    page.keyboard.press("Enter")
    expect(page.locator("pre")).to_contain_text("Use pnpm")
    expect(page.locator(".candidate")).to_contain_text("Given")
    page.get_by_label("Text").fill("zebra")
    press(page, "Try it")
    expect(page.locator("main")).to_contain_text("No memory shares a word")
    assert daemon.call("get", id=name, cwd=repo)["uses"] == 0

    converse(daemon, repo, "s1", "install a package", "zebra")
    go(page, "activity")
    expect(page.locator(".notice.bad")).to_contain_text(daemon.call("stats", cwd=repo)["faults"][0]["cure"])
    expect(page.get_by_role("img", name="Prompts by day")).to_contain_text("Prompts 2, Got memories 1")
    expect(page.get_by_role("figure", name="Setbacks by task")).to_contain_text("None so far")
    expect(page.locator("main")).to_contain_text("The gate's verdict: unknown")
    expect(page.get_by_role("row").filter(has_text="Use pnpm")).to_contain_text("Dormant after")
    daemon.call("settings.set", values={"gate.min_tasks": 1})
    daemon.call("baseline.freeze", cwd=repo, reason="A quiet week.")
    page.reload()
    expect(page.locator(".notice", has_text="verdict")).to_contain_text("A quiet week.")


def test_settings_show_only_what_matters(page, panel, daemon):
    daemon.call("model.take", host="dsh", models=["acme/large", "acme/small"])
    start(page, panel, "settings")
    banner, model = page.locator(".banner h2"), page.get_by_label("Model", exact=True)
    expect(banner).to_have_text("Learning is on, with no model")
    expect(model).to_have_count(0)
    page.get_by_label("Model source").select_option("endpoint")
    expect(page.get_by_label("Address")).to_be_visible()
    page.get_by_label("Model source").select_option("host")
    expect(page.get_by_label("Address")).to_have_count(0)
    page.get_by_label("Review mode").select_option("review")
    page.get_by_label("Suggest skills").uncheck()
    done(page, "Save")
    expect(banner).to_have_text("Learning is on, but its model fails")
    daemon.call("event", type="session_start", session="s1", host="dsh")
    expect(banner).to_have_text("Learning is on")
    expect(model.locator("option")).to_have_text(["Follow the conversation's model", "acme/large", "acme/small"])
    model.select_option("acme/large")
    page.get_by_label("Fallback model").select_option("acme/small")
    done(page, "Save")
    wanted = {
        "model.model": "acme/large",
        "model.fallback": "acme/small",
        "learn.mode": "review",
        "skills.suggest": False,
    }
    assert wanted.items() <= daemon.call("settings.get")["values"].items()
    done(page, "Turn learning off")
    expect(banner).to_have_text("Learning is off")
    expect(page.get_by_label("Model source")).to_have_count(0)
    done(page, "Turn learning on")
    expect(banner).to_have_text("Learning is on")
    assert daemon.call("settings.get")["values"]["learn.mode"] == "review"

    with ModelService(lambda *_: {"data": [{"id": "local-7b"}]}) as service:
        page.get_by_label("Model source").select_option("endpoint")
        page.get_by_label("Address").fill(service.url)
        done(page, "Save")
        expect(banner).to_have_text("Learning is on, with no model")
        expect(model.locator("option")).to_have_text(["Not chosen", "local-7b"])


def test_every_screen_fits_a_phone_in_both_languages_and_themes(page, panel, daemon, repo):
    release_group(daemon, repo)
    write(daemon, repo, "x" * 900)
    converse(daemon, repo, "s1", "do the release")
    page.set_viewport_size({"width": 375, "height": 700})
    start(page, panel)
    backgrounds = set()
    for theme, heading, other in (("light", "Settings", "中文"), ("dark", "设置", "English")):
        page.locator("[data-key=theme]").select_option(theme)
        backgrounds.add(page.locator("html").evaluate("root => getComputedStyle(root).backgroundColor"))
        for screen in SCREENS:
            go(page, screen)
            assert page.locator("html").evaluate("root => root.scrollWidth") <= 375, screen
        expect(page.locator("h1")).to_have_text(heading)
        press(page, other)
    assert len(backgrounds) == 2


def test_outages_are_explained_and_the_page_recovers(page, panel, daemon, repo, errors):
    write(daemon, repo, "Prices are whole cents.")
    daemon.kill()
    start(page, panel)
    outage = page.locator("#outage")
    expect(outage).to_contain_text("memd serve")
    daemon.start()
    expect(page.locator(".memory")).to_contain_text("Prices are whole cents.")
    expect(outage).to_be_empty()
    assert errors == []

    page.goto(f"{panel.link}x")
    expect(outage).to_contain_text("This link is old")
    panel.stop()
    expect(outage).to_contain_text("Run “memd ui” again")
    page.close()
    errors[:] = [error for error in errors if not error.startswith("Failed to load resource")]


def test_repeats_are_shown_by_week_and_on_their_memory(page, panel, daemon, repo):
    write(daemon, repo, "Never add tuples.")
    for session in ("s1", "s2"):
        converse(daemon, repo, session, "Remember that: never add tuples.")
        daemon.call("distill", cwd=repo)
    start(page, panel)
    page.locator("summary", has_text="tuples").click()
    expect(page.locator("dl")).to_contain_text("The agent did not have it 2 times · Pinned for you")
    expect(page.locator("dl")).to_contain_text("Said again: the agent did not have it")
    done(page, "Unpin")
    expect(page.locator(".badge", has_text="Pinned for you")).to_have_count(0)
    go(page, "activity")
    expect(page.get_by_role("img", name="Repeats by week")).to_contain_text("did not have it 2, The agent ignored it 0")
    expect(page.locator("a.tile strong")).to_have_text(["0", "2", "0", "0"])
