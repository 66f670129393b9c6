import json
import subprocess

import pytest

from tests.harness import Forks, git, put_memory

CODE = {
    "src/prices.py": "def format_price(cents):\n    return cents / 100\n",
    "src/cart/items.py": "LIMIT = 3\n",
    "web/app.ts": "start();\n",
    "package.json": '{"scripts": {"build:css": "sass", "test": "jest"}}',
    "Makefile": "deploy:\n\ttrue\nlint:\n\ttrue\n",
    "justfile": "seed rows='9':\n    true\n",
}
ALWAYS, NEVER = "Always squash commits before merging.", "Never squash commits before merging."


def commit(repo, files):
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).unlink() if text is None else (repo / name).write_text(text)
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Change")


def run(*args, cwd):
    return subprocess.run([Forks.memd, "check", *args], cwd=cwd, capture_output=True, text=True)


def check(folder):
    done = run("--json", cwd=folder)
    findings = json.loads(done.stdout)["findings"]
    assert done.returncode == any(each["severity"] == "error" for each in findings)
    return [f"{each['file']}:{each['line']} {each['severity']} {each['message']}" for each in findings]


def test_what_is_gone_is_reported_at_its_line_though_the_file_was_edited_since(repo):
    rules = (
        "# Shop\n\n## Cart (`src/cart/`)\n- Mind the limit.\n- Keep it small.\n\n## Work\n"
        "1. Build:\n\n   ```sh\n   make lint\n   make deploy\n   npm run build:css\n   just seed\n   ```\n\n"
        "## 金额\n- 用 format_price 显示。\n"
    )
    commit(repo, {**CODE, "AGENTS.md": rules})
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    assert check(repo / "src") == []
    git(repo, "mv", "src/cart", "src/basket")
    commit(repo, {"Makefile": "lint:\n\ttrue\n", "package.json": "{}", "justfile": None, "src/prices.py": ""})
    commit(repo, {"AGENTS.md": rules.replace("- ", "* ")})
    assert check(repo) == [
        "AGENTS.md:3 error src/cart is now src/basket.",
        'AGENTS.md:12 error make target "deploy" is gone.',
        'AGENTS.md:13 error script "build:css" is gone.',
        'AGENTS.md:14 error just recipe "seed" is gone.',
        'AGENTS.md:18 error symbol "format_price" is gone.',
    ]
    assert not (repo / ".memd").exists()


def test_a_rule_written_too_late_is_stale_but_a_namesake_an_example_and_a_plan_are_not(repo):
    commit(repo, {**CODE, "notes/plan.md": "x", "web/Old.tsx": "y"})
    gone = ("src/cart/items.py", "notes/plan.md", "web/Old.tsx", "Makefile", "src/prices.py")
    commit(repo, dict.fromkeys(gone))
    (repo / "AGENTS.md").write_text(
        "- See src/cart/items.py.\n- Run `make deploy`.\n- Each plugin has a prices.py.\n"
        "- Capitalise components (e.g. `web/Old.tsx`).\n- Write your plan to notes/plan.md.\n"
        "- Mind src/never.py, `make tea` and CI/CD.\n"
    )
    assert check(repo) == [
        "AGENTS.md:1 error src/cart/items.py is gone.",
        'AGENTS.md:2 error make target "deploy" is gone.',
    ]


def scoped(globs, rule):
    return f"---\npaths: [{globs}]\n---\n{rule}"


@pytest.mark.parametrize(
    "files",
    [
        {"AGENTS.md": f"# Shop\n## Git\n- {ALWAYS}", "CLAUDE.md": f"# Our shop\n## Workflow\n- {NEVER}"},
        {"web/AGENTS.md": ALWAYS, "web/CLAUDE.md": NEVER},
        {"AGENTS.md": "## 代码风格\n- 缩进用 4 个空格", ".cursorrules": "缩进用 2 个空格"},
        {
            ".claude/rules/style.md": scoped("src/**", ALWAYS),
            ".claude/rules/git.md": scoped("src/*.py, web/**", NEVER),
        },
    ],
)
def test_files_of_one_scope_may_not_contradict(repo, files):
    commit(repo, {**CODE, **files})
    [found] = check(repo)
    assert "error It contradicts" in found
    assert all(f"{name}:{len(text.splitlines())}" in found for name, text in files.items())


@pytest.mark.parametrize(
    "files",
    [
        {"AGENTS.md": ALWAYS, "web/AGENTS.md": NEVER},
        {"src/AGENTS.md": ALWAYS, "web/AGENTS.md": NEVER},
        {"src/AGENTS.md": ALWAYS, "src/cart/AGENTS.md": NEVER},
        {"AGENTS.md": ALWAYS, "AGENTS.override.md": NEVER},
        {"AGENTS.md": ALWAYS, ".claude/rules/git.md": scoped("web/**", NEVER)},
        {"AGENTS.md": f"## Backend\n- {ALWAYS}", "CLAUDE.md": f"## Frontend\n- {NEVER}"},
        {"AGENTS.md": "## ❌\n- Squash commits before merging.", "CLAUDE.md": NEVER},
        {".claude/rules/backend.md": ALWAYS, ".claude/rules/frontend.md": NEVER},
        {"AGENTS.md": "- Use pnpm.\n- Use tabs.", "CLAUDE.md": "- Use ruff.\n- Use pytest."},
    ],
)
def test_an_exception_or_another_part_is_no_contradiction(repo, files):
    commit(repo, {**CODE, **files})
    assert check(repo) == []


def test_broken_includes_and_files_are_named_beside_a_root(repo):
    includes = "@docs/style.md\n@mine.md\n@~/own.md\nAsk @maria about @types/node.\n"
    commit(repo, {"CLAUDE.md": includes, "docs/style.md": ALWAYS, ".gitignore": "mine.md", "GEMINI.md": "\0"})
    commit(repo, {"docs/style.md": None})
    put_memory(repo, "logs", "Logs are kept for a week.")
    assert [each.split()[:2] for each in check(repo)] == [
        ["../CLAUDE.md:1", "error"],
        ["../GEMINI.md:None", "error"],
        ["../CLAUDE.md:3", "warning"],
    ]
    assert f"{repo}/CLAUDE.md:1: error: broken: @docs/style.md" in run(cwd=repo).stdout


def test_what_a_host_cuts_off_in_a_nested_folder_is_a_warning(repo):
    def rules(word):
        return "".join(f"- Keep {word} {number:04} tidy.".ljust(99) + "\n" for number in range(200))

    commit(repo, {"AGENTS.md": rules("shelf"), "web/AGENTS.md": rules("page")})
    [found] = check(repo)
    assert found.startswith("web/AGENTS.md:128 warning Codex, started in web,")


def test_a_folder_outside_git_needs_a_rule_file(sandbox):
    (folder := sandbox / "plain").mkdir()
    assert "no root and no rule file" in run(cwd=folder).stderr
    (folder / "AGENTS.md").write_text(ALWAYS)
    done = run(cwd=folder)
    assert (done.returncode, "needs a git repository" in done.stderr) == (0, True)
