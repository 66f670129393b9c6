import pytest

from memd.resume.pure.going_on import asks_to_go_on

ALWAYS = [
    "where did I leave off yesterday?",
    "lets pick up from the last sesion",
    "what did we do last time",
    "finish what codex started",
    "any leftovers from yday?",
    "wher did i leave of",
    "how far did codex get",
    "回到昨天的任务",
    "继绪上次的",
    "昨天做到哪了",
    "接着上次的继续做",
]
ONLY_AT_FIRST = [
    "continue",
    "ok, resuem",
    "Continue with the migration.",
    "where were we",
    "whats left?",
    "hi, how do things stand?",
    "现在什么情况",
    "继续",
    "继续完成支付模块",
    "我们做到哪儿了",
]
NEVER = [
    "the continue button is misaligned",
    "fix the resume upload page",
    "set up continuous integration",
    "where did you put the config?",
    'rename the label to "continue"',
    "yesterday's build broke the login",
    "hi, how are you",
    "pick up the env vars from .env",
    "don't continue yesterday's work",
    "the script should pick up where it left off",
    "what is the state of the socket here",
    "先建表，接着写接口",
    "这个函数写在哪",
    "进度条不显示",
    "出错后程序应该继续运行而不是退出",
]


@pytest.mark.parametrize("prompt", [*ALWAYS, *ONLY_AT_FIRST, *NEVER])
def test_asking_to_go_on(prompt):
    found = [asks_to_go_on(prompt, ["codex"], is_first=is_first) for is_first in (True, False)]
    assert found == [prompt not in NEVER, prompt in ALWAYS]
