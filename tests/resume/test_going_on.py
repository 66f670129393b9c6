import pytest

from memd.resume.pure.going_on import asks_to_go_on

ALWAYS = [
    "where did I leave off yesterday?",
    "lets pick up from the last sesion",
    "what did we do last time",
    "finish what codex started",
    "昨天做到哪了",
    "接着上次的继续做",
]
ONLY_AT_FIRST = [
    "continue",
    "ok, resuem",
    "Continue with the migration.",
    "where were we",
    "whats left?",
    "继续",
    "我们做到哪儿了",
]
NEVER = [
    "the continue button is misaligned",
    "fix the resume upload page",
    "set up continuous integration",
    "where did you put the config?",
    'rename the label to "continue"',
    "yesterday's build broke the login",
    "进度条不显示",
    "出错后程序应该继续运行而不是退出",
]


@pytest.mark.parametrize("prompt", [*ALWAYS, *ONLY_AT_FIRST, *NEVER])
def test_asking_to_go_on(prompt):
    found = [asks_to_go_on(prompt, ["codex"], is_first=is_first) for is_first in (True, False)]
    assert found == [prompt not in NEVER, prompt in ALWAYS]
