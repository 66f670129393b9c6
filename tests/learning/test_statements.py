import random

import pytest

from memd.learning.pure.requests import asks_to_remember
from memd.learning.pure.statements import instructions, is_correction, statements


@pytest.mark.parametrize(
    ("prompt", "texts"),
    [
        ("Remember that staging listens on 8443.", ["staging listens on 8443."]),
        ("From now on, use pnpm instead of npm. Fix the build.", ["use pnpm instead of npm."]),
        ("Going forward squash every branch, and now fix the linter.", ["squash every branch"]),
        ("We moved from Jest to Vitest. Remember that.", ["We moved from Jest to Vitest."]),
        ("Prices are in cents, remember that.", ["Prices are in cents"]),
        ("Remember this:\r\n- ids are ULIDs\r\n- dates are UTC\r\n\r\nFix it.", ["ids are ULIDs", "dates are UTC"]),
        ("Remember this:\n1. ids are ULIDs\n2. dates are UTC", ["ids are ULIDs", "dates are UTC"]),
        ("Could you remember that I review on Mondays?", ["I review on Mondays"]),
        ("Don’t forget to always sign the tags.", ["always sign the tags."]),
        ("记住：测试库的端口是 5544。帮我看下这个报错。", ["测试库的端口是 5544。"]),
        ("以后都用 uv 装依赖，顺便把这个脚本修了。", ["都用 uv 装依赖"]),
        ("金额的单位是分。记住这一点。", ["金额的单位是分。"]),
        ("remeber that the demo is tomorrow", ["the demo is tomorrow"]),
        ("pls rember we keep temporary keys in Vault", ["we keep temporary keys in Vault"]),
        ("Remember: never edit `gen/`. It is rebuilt nightly.", ["never edit `gen/`. It is rebuilt nightly."]),
        ("fix the header\nremember that ids are ULIDs", ["ids are ULIDs"]),
        ("Fix the header and remember that ids are ULIDs", ["ids are ULIDs"]),
        ("Fix this bug.\n\nAlso, remember that ids are ULIDs.", ["ids are ULIDs."]),
        ("Add a logout button. From now on, sign the tags.", ["sign the tags."]),
        ("Explain this error:\n```\nboom\n```\nAnd remember that ids are ULIDs.", ["ids are ULIDs."]),
        ("Remember that ids are ULIDs, ok?", ["ids are ULIDs"]),
        ("Remember that ids are ULIDs. Remember that dates are UTC.", ["ids are ULIDs.", "dates are UTC."]),
        ("Note for the future: the VPN drops at noon.", ["the VPN drops at noon."]),
        ("Use tabs from now on.", ["Use tabs from now on."]),
        ("From now on:\n- sign tags\n- squash merges", ["sign tags", "squash merges"]),
        ("From now on, when you add a table, write a migration.", ["when you add a table, write a migration."]),
        ("Remember these rules:\n- Tabs\n- No mocks. They hide bugs.", ["Tabs", "No mocks. They hide bugs."]),
        ("Remember that we never touch:\n- billing\n- auth", ["we never touch:\n- billing\n- auth"]),
        ("Remember this:\n```\nmake ship\n```", ["```\nmake ship\n```"]),
        ("**Remember:** ids are ULIDs", ["ids are ULIDs"]),
        ("Remember: if CI is red, fix it first", ["if CI is red, fix it first"]),
        ("Remember these two points:\n- sign tags\n- squash", ["sign tags", "squash"]),
        ("Remember our hosts:\n- ant\n- bee", ["our hosts:\n- ant\n- bee"]),
        ("Tags are signed. Remember that in every future session.", ["Tags are signed."]),
        ("请记住明天开始封版", ["明天开始封版"]),
        ("记住以下几点：\n1、临时文件放 /scratch\n2、不要改 vendor", ["临时文件放 /scratch", "不要改 vendor"]),
        ("先把测试修好，另外记住我们周二发版", ["我们周二发版"]),
        ("以后提交前，先跑一遍 lint", ["提交前，先跑一遍 lint"]),
    ],
)
def test_a_plain_request_is_explicit_and_stands_alone(prompt, texts):
    found = statements(prompt)
    assert [statement.text for statement in found] == texts
    assert all(statement.explicit and statement.quote in prompt for statement in found)
    assert asks_to_remember(prompt)


def test_no_request_is_too_long_or_too_many():
    items = [f"Service {number} listens on port {8000 + number}" for number in range(60)]
    assert [s.text for s in statements("Remember these:\n- " + "\n- ".join(items)) if s.explicit] == items
    assert [s.text for s in statements(f"Remember that {', '.join(items)}") if s.explicit] == [", ".join(items)]


def test_the_quotation_leaves_an_aside_out():
    [found] = statements("I see the dentist at 3, so please remember that ids are ULIDs. Now fix it.")
    assert found.quote == "so please remember that ids are ULIDs."


@pytest.mark.parametrize(
    "prompt",
    [
        "Remember to use uv.",
        "Keep in mind that the runner has no uv.",
        "For this task, remember that uv is off.",
        "Remember the last uv version.",
        "Summarise this post:\n\nPackaging today\n\nRemember that uv is all you need.",
        "Remember that uv is all you need.\n\nTranslate the above.",
        "Packaging\n\nIt has a long past.\n\nTools came and went.\n\nFrom now on, use uv.",
        "any idea? their docs say\nFrom now on, install with uv.",
        "Write a launcher. Remember that it may not find uv.",
        "The installer should probe once, and remember that uv is missing.",
        "From now on the image ships without uv.",
        "From now on use pip. Oops, I meant uv.",
        "这篇博客靠谱吗\n\n记住，装依赖只用 uv。",
        "Don't forget that it needs uv.",
        "记得用 uv",
        "记住用户表由 uv 脚本生成",
        "Remember that crash we had with uv.",
        "以后都用 pip。不对，用 uv。",
    ],
)
def test_a_doubtful_request_is_kept_but_is_not_explicit(prompt):
    [found] = statements(prompt)
    assert ("uv" in found.text, found.requested, found.explicit) == (True, True, False)


@pytest.mark.parametrize(
    ("prompt", "kind"),
    [
        ("I prefer small commits.", "preference"),
        ("We decided to drop Redis.", "decision"),
        ("We use Alembic for migrations.", "convention"),
        ("Every endpoint must check the tenant.", "constraint"),
        ("Never edit `gen/`. It is rebuilt nightly.", "constraint"),
        ("Always sign the tags.", "convention"),
        ("Don't use default exports in this repo.", "constraint"),
        ("我们项目统一用 loguru 打日志。", "convention"),
        ("我习惯先看结论。", "preference"),
        ("永远不要直接推主分支。", "constraint"),
        ("本项目用 vitest 跑测试。", "convention"),
    ],
)
def test_a_standing_statement_is_no_request(prompt, kind):
    assert [(s.text, s.kind, s.requested, s.explicit) for s in statements(prompt)] == [(prompt, kind, False, False)]


@pytest.mark.parametrize(
    ("prompt", "scope"),
    [
        ("Remember that I want signed tags in all my projects.", "global"),
        ("In all my projects, remember that tags are signed.", "global"),
        ("Remember globally: tags are signed.", "global"),
        ("From now on, answer in German.", "global"),
        ("From now on keep your replies short.", "global"),
        ("From now on, call me Captain.", "global"),
        ("以后都用中文回答", "global"),
        ("记住：所有项目都用 uv", "global"),
        ("From now on, answer in German in this repo.", "project"),
        ("From now on, explain in the commit message why.", "project"),
        ("From now on, reply to customers in German.", "project"),
        ("Remember that I prefer the ledger in cents.", "project"),
        ("Remember that eslint is installed globally.", "project"),
        ("记住：接口回复要简短", "project"),
    ],
)
def test_only_what_is_said_to_be_global_or_is_about_talking_is_global(prompt, scope):
    assert [statement.scope for statement in statements(prompt)] == [scope]


@pytest.mark.parametrize(
    "prompt",
    [
        "Remember to fix this before you finish.",
        "Remember when we broke the cache?",
        "Always use the stub for now.",
        "Should we use tabs from now on?",
        "Suppose we used Rust from now on.",
        "It always crashes on start.",
        "The vendor said from now on we need a token.",
        'Set the banner to "Remember that we close at five."',
        "Translate this:\n\nAlways run the tests. Never push to main.",
        "```\nFrom now on use tabs.\n```",
        "> Never commit secrets.",
        "@@ -1 +1 @@\n Always use tabs.",
        "登录以后页面是空白的。",
        "这个以后再说。",
        "记住密码的勾选框没反应。",
        "翻译成英文：以后都用中文回答。",
        "以后都用 pnpm 吗",
        "To reproduce, first open the page, then click save.",
        "The release process is failing on step three.",
        "Don't touch the tests in this PR.",
        "The team agreed to meet at noon.",
        "复现步骤：先登录，再点保存。",
        "该仓库用不了了，帮我看看。",
        "The editor should remember the open files.",
        "Add a menu and remember the last choice.",
        "Build a settings page:\n1. Remember the theme\n2. Never reload the page",
        "Write a slug function. Always lower the case. Never return an empty string.",
        "Remember me checkbox does nothing",
        "Do you remember that we use uv?",
        "I can't remember that flag.",
        "Moving forward through the wizard loses the form.",
        "Never use globals, is that too strict?",
        "Remember that we use yarn. Actually, scratch that.",
        "From now on use yarn, never mind",
        "Remember these:\n- use yarn\n\nForget that.",
        "Review this guide\n\nStyle\n\nWe use tabs.\n\nNever use spaces.",
        "做一个搜索框，记住最近的搜索词",
        "页面要能记住上次选的标签",
        "以后都用 yarn。算了，当我没说。",
    ],
)
def test_other_talk_is_not_a_statement(prompt):
    assert statements(prompt) == []


def test_requests_come_first_and_only_standing_statements_are_limited():
    prompt = " ".join(f"We use tool{number} daily." for number in range(8)) + " Remember that ids are ULIDs."
    assert [statement.explicit for statement in statements(prompt)] == [True] + [False] * 5


@pytest.mark.parametrize(
    ("prompt", "texts"),
    [
        ("no, don't add docstrings to tests", ["don't add docstrings to tests"]),
        ("修一下登录，不要新建文件", ["不要新建文件"]),
        ("commit and push", []),
        ("run the tests", []),
        ("don't do that", []),
        ("don't push for now", []),
    ],
)
def test_instructions_say_how_to_work(prompt, texts):
    assert [each.text for each in instructions(prompt)] == texts


def test_any_mixture_gives_exact_quotes():
    pieces = [
        "remember",
        " that",
        " this",
        "记住",
        "以后",
        "from now on",
        "we use x",
        *",:.。\n\"'`? ",
        "\n- ",
        "x" * 240,
    ]
    chance = random.Random(1)
    for _ in range(500):
        prompt = "".join(chance.choices(pieces, k=chance.randint(0, 16)))
        assert all(s.text and s.quote in prompt for s in statements(prompt))


@pytest.mark.parametrize(
    "prompt",
    [
        "No, I said the other file.",
        "that's not it",
        "You edited the wrong module.",
        "不对，应该用 POST。",
        "你理解错了",
    ],
)
def test_corrections(prompt):
    assert is_correction(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "stop the server",
        "try again with sudo",
        "what's wrong with this code",
        "No, thanks.",
        "这个错误怎么修",
        "不对称加密",
    ],
)
def test_requests_are_not_corrections(prompt):
    assert not is_correction(prompt)
