from playwright.sync_api import expect

from tests.panel.browser.steps import MARKUP, converse, done, go, press, start, write

PROMPT = "why is the checkout page so slow on staging for big carts"


def test_misses_are_seen_and_mended_in_the_log(page, panel, daemon, repo):
    reset = write(daemon, repo, "The staging database is reset every night.")
    daemon.call("settings.set", values={"recall.min_score": 0.6})
    pnpm = write(daemon, repo, "Use pnpm.")
    converse(daemon, repo, "s1", MARKUP)
    converse(daemon, repo, "s2", PROMPT)
    start(page, panel, "log")
    expect(page.locator(".note")).to_contain_text("threshold 0.60")
    done(page.locator(".note"), "Add as a cue")
    assert daemon.call("get", id=reset, cwd=repo)["personal_cues"] == [PROMPT]

    daemon.call("event", type="tool_start", session="s2", cwd=repo, tool="shell", command="yarn add lodash")
    step = page.locator(".step", has_text="yarn add lodash")
    press(step, "Missing a memory?")
    expect(step.get_by_label("When the agent runs")).to_have_value("yarn add")
    step.get_by_label("Bring up this memory").fill("pnp")
    expect(step.locator(".note")).to_have_count(1)
    done(step, "Choose")
    assert [one["id"] for one in daemon.call("recall", command="yarn add x", cwd=repo)["memories"]] == [pnpm]

    page.get_by_label("Conversation").select_option("s1")
    expect(page.locator(".step strong")).to_have_text(MARKUP)


def test_a_tried_prompt_is_mended_and_kept(page, panel, daemon, repo):
    write(daemon, repo, "Use uv, never pip.")
    start(page, panel, "prompt")
    page.get_by_label("Text").fill("add requests")
    press(page, "Try it")
    expect(page.locator("main")).to_contain_text("1 memory is given at the start")
    press(page, "Missing a memory?")
    done(page, "Choose")
    go(page, "memories")
    go(page, "prompt")
    expect(page.locator("pre")).to_contain_text("Use uv")
    page.get_by_label("What to try").select_option("command")
    page.get_by_label("Text").fill("pip install requests")
    press(page, "Try it")
    expect(page.locator(".candidate")).to_contain_text("It names “pip”")
