import pytest

from memd.core import limits
from memd.hosts.table import loaded_file
from memd.sources.pure.rule_file import parse
from memd.sources.pure.splitter import split
from memd.transfer.importers import rules
from memd.transfer.pure.records import ImportedMemory, Skipped

RULE = "Keep every migration reversible, and test it both ways."
OTHER = "Prices are whole cents everywhere outside the templates."


@pytest.fixture(autouse=True)
def _default_host_folders(monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "DSH_HOME"):
        monkeypatch.delenv(name, raising=False)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def memories(path):
    return [record.memory for record in rules.read(path) if isinstance(record, ImportedMemory)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"- {RULE}\n  - Even data ones.\n- {OTHER}", [f"{RULE}\n- Even data ones.", OTHER]),
        (f"- {RULE}\n\n```sh\n# both\n- x\n```\n- {OTHER}", [f"{RULE}\n\n```sh\n# both\n- x\n```", OTHER]),
        (
            f"Before a release:\n- tag it\n- sign it\n\n{RULE}",
            ["Before a release: tag it", "Before a release: sign it", RULE],
        ),
        ("## Release\n1. Tag it.\n2. Push it.", ["Release:\n\n1. Tag it.\n2. Push it."]),
        ("## Release\n### Step 1\nTag.\n### Step 2\nPush.", ["Release:\n\n### Step 1\n\nTag.\n\n### Step 2\n\nPush."]),
        (f"## Rules\n1. {RULE}\n2. {OTHER}", [RULE, OTHER]),
        ("## Frontend\n- Use pnpm.", ["Frontend: Use pnpm."]),
        (
            "## Don't\n- Edit the generated client by hand to fix a type.",
            ["Don't: Edit the generated client by hand to fix a type."],
        ),
        ("##禁止\n-手动修改生成的代码\n-提交密钥", ["禁止: 手动修改生成的代码", "禁止: 提交密钥"]),
        ("## 发布\n1、打标签\n2、推送", ["发布:\n\n1、打标签\n2、推送"]),
        (f"• {RULE}\n• {OTHER}", [RULE, OTHER]),
        (f"This file provides guidance to agents.\n\n<!-- draft -->\n\n{RULE}", [RULE]),
        (f"This file provides guidance to agents. {RULE}", [f"This file provides guidance to agents. {RULE}"]),
        (f"{RULE}\n<!-- memd:begin -->\n- Ours.\n<!-- memd:end -->\n{OTHER}", [RULE, OTHER]),
    ],
)
def test_each_rule_stands_alone(text, expected):
    assert [rule.text for rule in parse(text).rules] == expected


@pytest.mark.parametrize(
    ("above", "context"),
    [
        ("# Off the table\n", "Off the table"),
        ("# CLAUDE.md\n## Backend\n### Jobs (app/jobs/**)\n", "Backend > Jobs (app/jobs/**)"),
        ("## Cursor\n", "Cursor"),
        ("红线\n====\n", "红线"),
        ("## ❌\n", "❌"),
        ("🚫 **Taboo:**\n", "🚫 Taboo"),
        ("**Backend**\n\nTaboo:\n", "Backend > Taboo"),
        ("Taboo:\n\nIn scripts:\n", "Taboo > In scripts"),
        ("Taboo\n\n", "Taboo"),
        ("二、红线\n", "红线"),
        ("1. Taboo\n", "Taboo"),
        ("<off_limits>\n", "off limits"),
        ("<details>\n<summary>Taboo</summary>\n\n", "Taboo"),
        (
            "## Ops\nNobody here does any of these things:\n### Data\n",
            "Ops > Nobody here does any of these things > Data",
        ),
    ],
)
def test_whatever_stands_above_a_rule_stays_in_its_text_and_title(above, context):
    found = parse(f"{above}- {RULE}\n- {OTHER}").rules
    assert [rule.text for rule in found] == [f"{context}: {RULE}", f"{context}: {OTHER}"]
    assert [rule.shown_title for rule in found] == [rule.text for rule in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Do:\n- rebase\nDon't:\n- merge", ["Do: rebase", "Don't: merge"]),
        ("**Don't:**\n- merge\n\nDo:\n- rebase", ["Don't: merge", "Do: rebase"]),
        (f"**Taboo**\n- merge\n\n{RULE}", ["Taboo: merge", RULE]),
        (f"Taboo:\n\nIn git:\n- merge\n\n{RULE}", ["Taboo > In git: merge", RULE]),
        (f"<taboo>\n- merge\n</taboo>\n{RULE}", ["taboo: merge", RULE]),
        (f"Taboo\n\n{RULE}\n\n{OTHER}", [f"Taboo: {RULE}", f"Taboo: {OTHER}"]),
        ("## Taboo\n- merge\n## Step 1\nTag.", ["Taboo: merge", "## Step 1\n\nTag."]),
        ("## Do not edit\n- CHANGELOG.md", ["Do not edit: CHANGELOG.md"]),
        ("## Pin every version\n## Git\n- rebase", ["Pin every version", "Git: rebase"]),
        ("@AGENTS.md\n\n- rebase", ["rebase"]),
        (
            "| Command | Allowed |\n|-|-|\n| ls | yes |\n| rm | `a | b` |",
            ["Command: ls; Allowed: yes", "Command: rm; Allowed: `a | b`"],
        ),
    ],
)
def test_a_heading_reaches_as_far_as_a_reader_takes_it(text, expected):
    assert [rule.text for rule in parse(text).rules] == expected


@pytest.mark.parametrize(
    "text",
    [
        "Each of these has caused an outage.\n\n- Deploy on a Friday\n- Skip the canary",
        "We have agreed to stop doing all these:\n\n- Sleep in tests\n\n```\nsleep(1)\n```\n\n- Retry in tests",
        "We have agreed to stop doing all these:\n\nSleep in tests.\n\nRetry in tests.",
        f"{RULE}\n\nconst up = () => {{\n  run();\n}};\n\n# then back\n\ndown(db)".replace("back\n", "back"),
        f"{RULE}\n\n    make migrate\n\n**Bad:**\n\n```\ndrop()\n```",
        f"{RULE}\n\n<plugin>\n<id>flyway</id>\n</plugin>",
        f'{RULE}\n\n<Tab title="Up">\nApply it.\n</Tab>\n\n<Tab title="Down">\nRevert it.\n</Tab>',
    ],
)
def test_a_lead_in_keeps_its_items_and_prose_its_code(text):
    [rule] = parse(text).rules
    assert rule.text.split() == text.split()


def test_a_list_too_long_to_stay_whole_repeats_its_lead_in_and_parents():
    items = [f"Restart the worker number {number} while it still holds a lease" for number in range(30)]
    text = "Each of these has caused an outage.\n\n- In staging:\n" + "".join(f"  - {item}\n" for item in items)
    assert [(rule.line, rule.memory.text) for rule in split(text)] == [
        (line, f"Each of these has caused an outage. > In staging: {item}") for line, item in enumerate(items, 4)
    ]


def test_titles_differ_and_keep_a_long_path_that_has_a_full_stop():
    path = "Read this. It matters > " + "Services that take payments or refunds " * 3 + "> Taboo"
    headings = "".join(f"{'#' * level} {title}\n" for level, title in enumerate(path.split(" > "), 1))
    found = parse(f"{headings}- {RULE} Mondays.\n- {RULE} Fridays.\n- {OTHER}").rules
    assert len({rule.shown_title for rule in found}) == 3
    assert all(rule.shown_title.startswith(path) and rule.shown_summary.startswith(path) for rule in found)


def test_a_prohibition_is_a_constraint_and_a_condition_is_not():
    found = parse("- Don't push to main.\n- If you don't have uv, install it.").rules
    assert [rule.kind for rule in found] == ["constraint", "convention"]


def test_headings_become_tags_and_steps_a_workflow():
    [rule] = parse("# AGENTS.md\n## 2. Web app\n### Release\n1. Tag it.\n2. Push it.").rules
    assert (rule.tags, rule.kind, rule.source) == (("web-app", "release"), "workflow", "imported")


@pytest.mark.parametrize(
    "text", ["@AGENTS.md", "# CLAUDE.md\nSee [the rules](AGENTS.md).", "AGENTS.md", "详见 AGENTS.md。"]
)
def test_a_file_that_only_points_to_another_is_passed_over(text):
    parsed = parse(text)
    assert not parsed.rules
    assert "only links" in parsed.passed_over[0][1]


@pytest.mark.parametrize("globs", ["*.{ts,tsx},api/**", '"*.{ts,tsx}, api/**"', '\n  - "*.{ts,tsx}"\n  - api/**'])
def test_cursors_keys_become_paths_and_a_cue(globs):
    [rule] = parse(f"---\ndescription: Schema changes\nglobs: {globs}\nalwaysApply: false\n---\n{RULE}").rules
    assert (rule.paths, rule.cues) == (("*.{ts,tsx}", "api/**"), ("Schema changes",))


def test_a_repository_gives_each_rule_its_origin_and_paths(repo):
    for name in ("AGENTS.md", "web/AGENTS.md", ".cursorrules", "node_modules/x/AGENTS.md", "README.md"):
        write(repo / name, RULE)
    write(repo / ".claude/rules/db.md", f"---\npaths: [db/**]\n---\n{RULE}")
    write(repo / "web/.cursor/rules/css.mdc", f"---\nglobs: *.css\n---\n{RULE}")
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    assert {memory.origin: memory.paths for memory in memories(repo)} == {
        "rules AGENTS.md": (),
        "rules .cursorrules": (),
        "rules .claude/rules/db.md": ("db/**",),
        "rules web/AGENTS.md": ("web/**",),
        "rules web/.cursor/rules/css.mdc": ("web/**/*.css",),
    }
    assert not rules.recognises(repo / "README.md")


def test_a_hosts_own_rules_are_found_and_global(sandbox, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(sandbox / "moved"))
    names = [".claude/CLAUDE.md", ".claude/rules/git.md", "moved/AGENTS.md", ".dsh/AGENTS.md"]
    for name in [*names, ".claude/plugins/x/CLAUDE.md"]:
        write(sandbox / name, RULE)
    found = [r for source in rules.find(None) for r in rules.read(sandbox / source.path)]
    assert sorted((record.provenance.scope, record.memory.origin) for record in found) == [
        ("global", f"rules ~/{name.replace('moved', '.codex')}") for name in names
    ]
    assert len(memories(sandbox / ".claude")) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RULE.encode("utf-16"), "UTF-8"),
        (b"x" * (limits.FILE_BYTES + 1), "larger than"),
        (b"- a\n<<<<<<< HEAD\n- b\n=======\n- c\n>>>>>>> other\n", "conflict"),
        (b"<!-- memd:begin -->\n- Ours.", "no end"),
        (None, "leads out"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_harms_no_other(repo, sandbox, content, cause):
    if content:
        write(repo / "AGENTS.md", content)
    else:
        (repo / "AGENTS.md").symlink_to(write(sandbox / "elsewhere.md", OTHER))
    write(repo / "CLAUDE.md", f"\ufeff- {RULE}\r\n")
    bad, good = rules.read(repo)
    assert isinstance(bad, Skipped)
    assert cause in bad.reason
    assert good.memory.text == RULE


@pytest.mark.parametrize(
    ("path", "hosts"),
    [
        ("AGENTS.md", ["codex", "dsh"]),
        ("CLAUDE.md", ["claude-code", "dsh"]),
        ("~/.claude/rules/git.md", ["claude-code"]),
        ("~/.codex/AGENTS.md", ["codex"]),
        ("web/AGENTS.md", []),
        (".cursorrules", []),
    ],
)
def test_which_hosts_load_a_file(path, hosts):
    assert [host for host in ("claude-code", "codex", "dsh") if loaded_file(host, f"rules {path}") == path] == hosts
    assert loaded_file("dsh", path) is None
