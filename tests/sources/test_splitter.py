import pytest

from memd.sources.pure.splitter import split

RULE = "Keep every migration reversible, and test it both ways."
OTHER = "Prices are whole cents everywhere outside the templates."


def rules(text):
    return [rule.memory for rule in split(text) if rule.role in ("rule", "heading")]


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
        (f"－ {RULE}\n－{OTHER}", [RULE, OTHER]),
        (f"This file provides guidance to agents.\n\n<!-- draft -->\n\n{RULE}", [RULE]),
        (f"This file provides guidance to agents. {RULE}", [f"This file provides guidance to agents. {RULE}"]),
    ],
)
def test_each_rule_stands_alone(text, expected):
    assert [rule.text for rule in rules(text)] == expected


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
    found = rules(f"{above}- {RULE}\n- {OTHER}")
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
    assert [rule.text for rule in rules(text)] == expected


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
    [rule] = rules(text)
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
    found = rules(f"{headings}- {RULE} Mondays.\n- {RULE} Fridays.\n- {OTHER}")
    assert len({rule.shown_title for rule in found}) == 3
    assert all(rule.shown_title.startswith(path) and rule.shown_summary.startswith(path) for rule in found)


def test_a_prohibition_is_a_constraint_and_a_condition_is_not():
    found = rules("- Don't push to main.\n- If you don't have uv, install it.")
    assert [rule.kind for rule in found] == ["constraint", "convention"]


def test_headings_become_tags_and_steps_a_workflow():
    [rule] = rules("# AGENTS.md\n## 2. Web app\n### Release\n1. Tag it.\n2. Push it.")
    assert (rule.tags, rule.kind, rule.source) == (("web-app", "release"), "workflow", "imported")


PANELS = """<Panels>
<Panel title="Linux">
    ```sh
    apt install tool
    ```
</Panel>

<Panel title="News">
## Mended
- The pager skips no row.
</Panel>
</Panels>"""


def test_markup_is_one_example_and_heads_nothing_after_it():
    found = split(f"## Panels\n\n{PANELS}\n\n## Hints\n\n<Hint>\nSome text here.\n</Hint>\n\n## Data\n- {RULE}")
    assert [(rule.line, rule.role) for rule in found] == [(3, "example"), (18, "example"), (23, "rule")]
    assert (found[0].words, found[2].memory.text) == (PANELS, f"Data: {RULE}")


@pytest.mark.parametrize(
    "text",
    [
        f"Put each system in a panel.\n\n{PANELS}",
        f"## Never nest panels\n\n{PANELS}",
        f'<Rule id="1">\n{RULE}\n</Rule>',
        f"{RULE}\n<bad-example>\nuser: drop it\n\n- done\n</bad-example>",
        f"## Data\n{RULE}\n\n### Example\n\n```\ndown()\n```",
        "## 提交\n提交说明用中文。\n\n## 提交示例\n\n```\n修复登录\n```",
    ],
)
def test_an_example_stays_with_its_rule(text):
    [rule] = rules(text)
    assert rule.text.replace(":", "").split() == text.removeprefix("## ").replace(":", "").split()


def test_a_section_tag_keeps_its_rules_beside_markup():
    found = rules(f"<Taboo>\n- {RULE}\n- {OTHER}\n\n{PANELS}\n</Taboo>")
    assert [rule.text.partition("\n")[0] for rule in found] == [f"Taboo: {RULE}", f"Taboo: {OTHER}"]


@pytest.mark.parametrize(
    "words",
    [
        "| Path | Holds |\n|-|-|\n| `app/` | the code |\n| `├─ web/` | pages |\n| `│ └─ auth/` | the login |",
        "- Go to the site first: `cd site`\n- Then build it with `npm run build`",
        "Run these:\n\n```sh\nlint\ntest\n```\n\n**Both must pass** before a push.",
        "先运行：\n\n```sh\nlint\n```\n\n以上命令必须通过。",
    ],
)
def test_what_means_nothing_alone_stays_with_what_it_needs(words):
    assert [(rule.line, rule.words) for rule in split(f"## Work\n\n{words}")] == [(3, words)]


def test_sample_sentences_are_not_a_rule_each():
    assert len(rules('# Shop\n## Reply examples\n"Thanks, fixed."\n\n"Why not a set?"')) == 1


def test_points_after_a_numbered_group_with_its_own_are_not_part_of_it():
    found = rules(f"## Rules\n1. Git\n   - Rebase often\n2. Tests\n   - Run them all\n\n- {RULE}")
    assert [rule.text for rule in found] == ["Git\n- Rebase often", "Tests\n- Run them all", RULE]
