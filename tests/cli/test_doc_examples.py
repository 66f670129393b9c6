"""The manual's examples, run as they are printed. test_guide.py plays the guide, and tests/daemon the API page."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.embedded import Embedded
from tests.harness import Forks, git, make_repo, put_memory

PROJECT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text() for path in (*PROJECT.glob("README*.md"), *PROJECT.glob("docs/*.md"))}
# These lines are left out, as they need a network or take minutes. tests/install runs the installer.
INSTALLS = re.compile(r"^(make|export PATH|sh install.sh|memd uninstall|memd model pull)\b.*", re.MULTILINE)
PNPM = "use-pnpm-k3v9qa"

# What each page's shell examples must print, besides ending well.
PRINTED = {
    "README.md": ['"id":1', '"id":2', "- Install with pnpm."],
    "README.zh.md": ['"id":1', '"id":2', "- Install with pnpm."],
    "api.md": ['"pid"'],
    "cli.md": ["replaces the old memory", f"Changed {PNPM}"],
    "dsh.md": ["imported"],
    "figures.md": [],
    "guards.md": ["It would be stopped", "stop changes to docs/sdk/"],
    "hosts.md": ["hook.py codex"],
    "import.md": ["imported"],
    "recall.md": ["semantic.provider"],
    "rule-files.md": ["AGENTS.md", ".cursorrules"],
    "sync.md": [f"{PNPM}.md"],
    "troubleshooting.md": ["active", "A typical month", "Add a login page"],
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def pages_with(language):
    return sorted(page for page in PAGES if blocks(page, language))


@pytest.fixture
def repo(sandbox):
    """A project with a remote and one memory, as the examples assume."""
    repo = make_repo(
        sandbox / "code/shop", {PNPM: "---\ncues: [add lodash, install a package]\n---\nInstall with pnpm.\n"}
    )
    for name in ("origin.git", "global.git"):
        git(sandbox, "init", "-q", "--bare", name)
    (sandbox / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n[core]\npager = cat\n")
    git(repo, "commit", "-q", "--allow-empty", "-m", "Start")
    git(repo, "remote", "add", "origin", sandbox / "origin.git")
    git(repo, "push", "-q", "-u", "origin", "main")
    return repo


@pytest.fixture
def shell(daemon, repo, sandbox):
    """Runs a script on a terminal whose user says yes to each question and quits a review.

    PATH holds no host and no systemctl.
    """
    (tools := sandbox / "bin").mkdir()
    for tool in (Forks.memd, "git", "curl", "socat", "sh", "cat", "true"):
        (tools / Path(tool).name).symlink_to(shutil.which(tool))

    def run(script):
        on_terminal = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))"
        done = subprocess.run(
            [sys.executable, "-c", on_terminal, "/bin/sh", "-ec", script],
            env=daemon.env | {"PATH": str(tools), "EDITOR": "true", "NO_COLOR": "1", "COLUMNS": "200"},
            cwd=repo,
            input="y\nq\n" * 9,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    return run


def prepare(page, daemon, repo):
    match page:
        case "cli.md":
            (repo / "note.md").write_text("Logs are kept in UTC.")
            (repo / "better.md").write_text("Use pnpm 9.")
        case "troubleshooting.md":
            (repo / ".memd/baseline.md").write_text(blocks(page, "markdown")[0])
            daemon.call("event", type="prompt", session="s", cwd=repo, text="Paint the door.")
            daemon.call("event", type="turn_end", session="s", cwd=repo, text="Done.")
        case "guards.md":
            daemon.call("write", cwd=repo, text="Never publish the package.", guard={"commands": ["npm publish"]})
        case "rule-files.md":
            (repo / "AGENTS.md").write_text("- Keep the logs in UTC, on every server.\n")
            (repo / ".cursorrules").write_text("- Squash the commits of a pull request when you merge it.\n")
        case "sync.md":
            daemon.call("settings.set", values={"sync.checkpoints": True})
            # The daemon would make the first checkpoint only at its next tick.
            daemon.kill()
            with Embedded(daemon.folder) as memd:
                memd.clock.moment = datetime.now(UTC)
                memd.call("list", cwd=repo)
                memd.app.background.tidy()
            daemon.start()
            assert git(repo, "for-each-ref", "refs/memd/checkpoints")
        case "import.md":
            for owner in (daemon.folder, repo):
                shutil.copytree(PROJECT / "tests/fixtures/stores/dsh-memory", owner / ".dsh/memory")
        case "dsh.md":
            stores = PROJECT / "tests/fixtures/stores"
            shutil.copytree(stores / "my-memory", daemon.folder / ".dsh")
            shutil.copytree(stores / "memfuse", daemon.folder / ".dsh/memory", dirs_exist_ok=True)
            shutil.copytree(stores / "dsh-memory", repo / ".dsh/memory")


@pytest.mark.parametrize("page", pages_with("sh"))
def test_shell_examples_run(daemon, repo, shell, page):
    prepare(page, daemon, repo)
    script = INSTALLS.sub("", "".join(blocks(page, "sh")))
    if page == "guards.md":
        script = script.replace("lift ID", f"lift {next(repo.glob('.memd/memories/never-publish-*')).stem}")
    printed = shell(script.replace("URL", str(daemon.folder / "global.git")).replace("ID.md", f"{PNPM}.md"))
    assert [words for words in PRINTED[page] if words not in printed] == [], printed


@pytest.mark.parametrize("page", pages_with("toml"))
def test_settings_examples_take_effect(daemon, page):
    for block in blocks(page, "toml"):
        (daemon.home / "config.toml").write_text(block)
        wanted = {f"{part}.{key}": value for part, keys in tomllib.loads(block).items() for key, value in keys.items()}
        assert wanted.items() <= daemon.call("settings.get")["values"].items()


def test_the_sample_memory_is_read_whole(daemon, repo):
    put_memory(repo, "uv", blocks("file-format.md", "markdown")[0])
    memory = daemon.call("get", id="uv", cwd=repo)
    assert (memory["kind"], memory["commands"], len(memory["cues"])) == ("convention", ["pip install"], 2)


def test_the_sample_cases_are_scored(daemon, repo):
    put_memory(repo, "workspace-deps-7hd2mx", "Dependencies belong to a workspace.")
    (repo / "cases.jsonl").write_text(blocks("recall.md", "json")[0])
    scores = json.loads(daemon.cli("eval", "cases.jsonl", "--json", cwd=repo).stdout)
    assert (scores["lexical"]["found"], scores["lexical"]["silent"]) == (1, 1)


def test_the_python_example_recalls(daemon, repo):
    code = blocks("api.md", "python")[0].replace("/home/me/shop", str(repo))
    assert "pnpm" in subprocess.check_output([sys.executable, "-c", code], env=daemon.env, text=True)
