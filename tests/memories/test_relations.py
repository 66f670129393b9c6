import random

import pytest

from memd.core.memory import Memory
from memd.text.relations import relate, relate_memories

RESTATED = [
    ("Never force-push to a shared branch.", "Please don't force-push to a shared branch"),
    ("Use poetry to add libraries.", "Always add libraries with poetry."),
    ("Run `make fmt` before a commit.", "Remember to run make fmt prior to a commit."),
    ("提交之前必须执行 make lint。", "提交前运行 make lint"),
    ("禁止使用全局变量。", "不要用全局变量"),
]
CHANGED = [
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
    ("Lint with flake8.", "Ruff has replaced flake8."),
    ("Use pnpm for everything, because npm rewrites the lock file.", "We moved from pnpm to bun."),
    ("Bundle the assets with webpack.", "The project has migrated from webpack to Vite."),
    ("Keep fixtures small. Use faker.", "I changed my mind about faker, we use mimesis now."),
    ("The timeout is 30 seconds.", "The timeout was raised from 30 to 60 seconds."),
    ("日志用 log4j 输出。", "我们从 log4j 换成 logback 了。"),
    ("前端：Vue + Vuex + Vite。", "状态库已切换：从 Vuex 换到 Pinia。"),
    ("镜像放在 Harbor。", "Harbor 已下线。"),
]
CONFLICTING = [
    ("The metrics port is 9100.", "The metrics port is 9200."),
    ("Commit the lockfile.", "Do not commit the lockfile."),
    ("Indent with tabs.", "Indent with spaces."),
    ("Use tabs for indentation.", "Use spaces for indentation."),
    ("Use yarn, not npm.", "Use npm, not yarn."),
    ("Use yarn for installs.", "From now on, don't use yarn."),
    ("Style: Wrap lines at 80 columns.", "Style: Wrap lines at 100 columns."),
    ("用中文回复。", "用英文回复。"),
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
    ("Search job: `jobs/search.py`", "Export job: `jobs/export.py`"),
    ("`AnyStr()` - matches a string", "`AnyList()` - matches a list"),
    ("View rules (app/views/**): Keep them thin.", "View rules (app/views/**): Escape all output."),
    ("View rules (app/views/**): Never query the database.", "Model rules (app/models/**): Query the database."),
    ("Server: Logs: Keep them for 7 days.", "Server: Backups: Keep them for 30 days."),
    ("Prohibitions: Use eval.", "Never use eval."),
    ("Prohibitions: Push to `main`.", "Prohibitions: Push to `stable`."),
    ("禁止事项：使用 eval", "不要使用 eval"),
    ("Never log with print.", "Never log with pprint."),
    ("Use tabs in Go.", "Use tabs in Makefiles."),
    ("Never use npm, yarn.", "We moved from yarn to bun."),
    ("Use type hints.", "Use type guards."),
    ("Stage 1 is optional.", "Stage 2 is optional."),
    ("The lockfile is not committed.", "Do not commit the lockfile."),
    ("Run lint before tests.", "Never run tests before lint."),
    ("Use bun, not pnpm.", "We moved from pnpm to bun."),
    ("Use pnpm.", "We have not moved from pnpm to bun."),
    ("Use pnpm.", "We might use bun instead of pnpm."),
    ("Use pnpm.", "Never use npm instead of pnpm."),
    ("Use Redis for locks.", "We moved from Redis to NATS, but only for events."),
    ("Write unit tests with Jest.", "We moved the mobile app from Jest to Vitest."),
    ("Jest snapshots must be reviewed by a person.", "We moved from Jest to Vitest."),
]
BOTH_KEPT = [
    ("Run lint before tests.", "Run tests before lint."),
    ("Copy with cp -r.", "Copy with cp -R."),
    ("Keep coverage > 80.", "Keep coverage < 80."),
    ("Use tabs.", "Use tabs in Makefiles."),
    ("Use tabs.", "Use tabs?"),
    ("Query the user table.", "Query the users table."),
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
            ("conflicts", CHANGED),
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
    pieces = " ".join(text for pair in RESTATED + CHANGED for text in pair).split() + list("`(?-。🙂\n")
    for _ in range(200):
        text = " ".join(chance.choices(pieces, k=chance.randrange(12)))
        assert relate(text, f"{text} 42") != "restates"


@pytest.mark.parametrize(("old", "new"), CHANGED + CONFLICTING)
def test_a_conflict_does_not_depend_on_which_came_first(old, new):
    assert relate(new, old) == "conflicts"


@pytest.mark.parametrize(
    ("old", "new", "apart"),
    [
        ({"source": "imported", "origin": "rules A.md"}, {"source": "imported", "origin": "rules A.md"}, True),
        ({"source": "imported", "origin": "rules A.md"}, {"source": "imported", "origin": "rules B.md"}, False),
        ({"source": "imported"}, {"source": "imported"}, False),
        ({"source": "learned", "origin": "a talk"}, {"source": "learned", "origin": "a talk"}, False),
        ({"branch": "next"}, {}, True),
    ],
)
@pytest.mark.parametrize(("text", "relation"), [("Never sign tags.", "conflicts"), ("Always sign tags.", "restates")])
def test_one_imported_file_or_two_branches_keep_memories_apart(old, new, apart, text, relation):
    found = relate_memories(Memory("a", "Sign tags.", **old), Memory("b", text, **new))
    assert found == ("distinct" if apart else relation)
