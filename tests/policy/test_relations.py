import random

import pytest

from memd.policy.relations import relate

RESTATED = [
    ("Never force-push to a shared branch.", "Please don't force-push to a shared branch"),
    ("Use poetry to add libraries.", "Always add libraries with poetry."),
    ("Run `make fmt` before a commit.", "Remember to run make fmt prior to a commit."),
    ("提交之前必须执行 make lint。", "提交前运行 make lint"),
    ("禁止使用全局变量。", "不要用全局变量"),
]
REPLACED = [
    ("Use pnpm to install packages.", "We moved from pnpm to bun."),
    ("Format Python with black.", "Format Python with ruff instead of black."),
    ("The metrics port is 9100.", "The metrics port is now 9200."),
    ("Emails are sent with Mailgun.", "Emails are no longer sent with Mailgun."),
    ("The queue runs on RabbitMQ.", "We switched the queue from RabbitMQ to NATS."),
    ("Use yarn, not npm.", "We switched from yarn to npm."),
    ("消息队列用 RabbitMQ。", "消息队列改用 Kafka。"),
    ("代码托管在 GitLab。", "代码托管从 GitLab 迁到 Gitea 了。"),
    ("构建用 Maven。", "构建不再用 Maven。"),
    ("模板引擎用 Velocity。", "模板引擎改用 Thymeleaf，Velocity 别再用了。"),
    ("Lint with flake8.", "Ruff has replaced flake8 as the linter."),
]
CONFLICTING = [
    ("The metrics port is 9100.", "The metrics port is 9200."),
    ("Commit the lockfile.", "Do not commit the lockfile."),
    ("Indent with tabs.", "Indent with spaces."),
    ("日志保留 7 天。", "日志保留 30 天。"),
    ("可以直接推送主干。", "不可以直接推送主干。"),
]
DISTINCT = [
    ("Staging listens on 5433.", "Production listens on 5432."),
    ("Run tools/task7.py for invoices.", "Run tools/task8.py for refunds."),
    ("Run tools/task7.py for step 7.", "Run tools/task8.py for step 8."),
    ("The mail worker uses Redis.", "The image worker moved from Redis to SQS."),
    ("图片服务的超时是 3 秒。", "邮件服务的超时改为 9 秒。"),
    ("", "Use tabs."),
]
BOTH_KEPT = [
    ("Run lint before tests.", "Run tests before lint."),
    ("Copy with cp -r.", "Copy with cp -R."),
    ("Keep coverage > 80.", "Keep coverage < 80."),
    ("Use tabs.", "Use tabs in Makefiles."),
    ("Use tabs.", "Use tabs?"),
    ("Query the user table.", "Query the users table."),
    ("Use bun, not pnpm.", "We moved from pnpm to bun."),
    ("pnpm leaves a large store in the home folder.", "We moved from pnpm to bun."),
    ("Delete old pnpm lockfiles.", "We moved from pnpm to bun."),
    ("In site/, use pnpm.", "We moved from pnpm to bun."),
    ("Use pnpm.", "In site/, we moved from pnpm to bun."),
    ("Use pnpm.", "We moved the dashboard from pnpm to bun."),
    ("Use pnpm.", "Use bun instead of pnpm for benchmarks."),
    ("Use pnpm.", "We have not moved from pnpm to bun."),
    ("Use pnpm.", "We might use bun instead of pnpm."),
    ("Use pnpm. Tag every release.", "We moved from pnpm to bun."),
    ("Use Redis for rate limits.", "We moved sessions from Redis to Postgres."),
    ("Use Redis to count requests.", "We moved sessions from Redis to Postgres."),
    ("The exporter supports CSV.", "The exporter now supports XML."),
    ("The docs site uses webpack.", "We moved from webpack to Vite."),
    ("Use Redis to count requests.", "We no longer use Redis for sessions."),
    ("Use Redis to count requests.", "We no longer use Redis to store sessions."),
    ("Use Redis.", "We dropped Redis from the image worker."),
    ("Use Redis.", "We no longer use Redis in the image worker."),
    ("Use pnpm.", "Use bun instead of pnpm in site/."),
    ("Use pnpm.", "Use bun instead of pnpm in scripts."),
    ("Use Redis for queues.", "Redis is no longer started by hand."),
    ("构建用 Maven。", "构建打算改用 Gradle。"),
    ("构建用 Maven。", "构建不要改用 Gradle。"),
    ("Use pnpm.", "We no longer use pnpm workspaces."),
    ("Use pnpm.", "From now on, don't use pnpm with sudo."),
    ("缓存用 Redis。", "缓存不再用 Redis 集群。"),
    ("The API is served with TLS.", "The API is now served with HSTS."),
    ("You must not restart.", "You do not have to restart."),
    ("Do not always retry.", "Never retry."),
    ("Logs are encrypted.", "Logs must be encrypted."),
    ("Use plan a for this.", "Use plan for this."),
    ("不需要重启。", "不要重启。"),
    ("先备份再迁移。", "先迁移再备份。"),
]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (*pair, relation)
        for relation, pairs in (
            ("restates", RESTATED),
            ("conflicts", REPLACED),
            ("conflicts", CONFLICTING),
            ("distinct", DISTINCT),
        )
        for pair in pairs
    ],
)
def test_relation(old, new, expected):
    assert relate(old, new) == expected


@pytest.mark.parametrize(("old", "new"), BOTH_KEPT)
def test_doubt_hides_neither_memory(old, new):
    assert relate(old, new) in {"conflicts", "distinct"}


def test_long_texts_are_the_same_or_distinct():
    text = "The metrics port is 9100. " * 5000
    assert relate(text, text) == "restates"
    assert relate(text, text + "It is now 9200.") == "distinct"


def test_an_added_number_is_never_a_restatement():
    chance = random.Random(5)
    pieces = " ".join(text for pair in RESTATED + REPLACED for text in pair).split() + list("`(?-。🙂\n")
    for _ in range(200):
        text = " ".join(chance.choices(pieces, k=chance.randrange(12)))
        assert relate(text, f"{text} 42") != "restates"


@pytest.mark.parametrize(
    ("old", "new", "retired"),
    [
        ("Use pnpm for everything, because npm rewrites the lock file.", "We moved from pnpm to bun.", True),
        ("Bundle the assets with webpack.", "The project has migrated from webpack to Vite.", True),
        ("Format Python code with Black.", "We replaced Black with Ruff.", True),
        ("日志用 log4j 输出。", "我们从 log4j 换成 logback 了。", True),
        ("Write unit tests with Jest.", "We moved the mobile app from Jest to Vitest.", False),
        ("Write unit tests with Jest.", "We moved from Jest to Vitest for the frontend.", False),
        ("Tests under tools/old run with Jest.", "We moved from Jest to Vitest.", False),
        ("Jest snapshots must be reviewed by a person.", "We moved from Jest to Vitest.", False),
    ],
)
def test_a_move_of_the_whole_project_retires_only_the_choice_of_that_tool(old, new, retired):
    assert (relate(old, new) == "replaces") == retired
