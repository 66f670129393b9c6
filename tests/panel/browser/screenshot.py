"""Retakes docs/panel.png: the real panel, after a few scripted conversations in a throwaway home."""

import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.harness import Daemon, make_repo
from tests.panel.browser.steps import converse, start, write
from tests.panel.running import Panel

PICTURE = Path(__file__).parents[3] / "docs/panel.png"
CONVERSATIONS = (
    ("From now on, use pnpm here, because npm rewrites the lock file.", "Add the date-fns package."),
    ("Remember that prices are whole cents, never floats.", "We always squash commits before merging."),
    ("Remember that the staging database is reset every night.", "Why is the staging database empty?"),
)
GUARDS = {
    "Open a pull request instead.": ("git push main", "git push origin main"),
    "Only CI publishes the package.": ("pnpm publish", "pnpm build && pnpm publish"),
}


def work(daemon, repo):
    for number, prompts in enumerate(CONVERSATIONS):
        converse(daemon, repo, f"s{number}", *prompts)
        daemon.call("distill", cwd=repo)
    for reason, (pattern, command) in GUARDS.items():
        write(daemon, repo, reason, source="user", guard={"commands": [pattern]})
        daemon.call("event", type="tool_start", session="s", cwd=repo, tool="shell", command=command)


def main():
    with tempfile.TemporaryDirectory(prefix="memd-") as folder, Daemon(Path(folder).resolve()) as daemon:
        work(daemon, repo := make_repo(daemon.folder / "shop"))
        with Panel(daemon, repo) as panel, sync_playwright() as playwright:
            env = {"PATH": os.environ["PATH"], "HOME": folder}
            with playwright.chromium.launch(executable_path=shutil.which("chromium"), env=env) as browser:
                page = browser.new_page(locale="en-US", viewport={"width": 1200, "height": 646})
                start(page, panel, "activity")
                page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
