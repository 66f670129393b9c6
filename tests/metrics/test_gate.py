import json
from datetime import timedelta
from itertools import count

import pytest

from memd.core.tasks import Baseline, Figures, Task, TaskMetrics
from memd.core.turns import HostTurn, Step
from memd.metrics.recording import record_missed_turn
from memd.metrics.tasks import add_baseline, expire, save_metrics, tasks_of
from tests.harness import RpcError

FAILS, PASSES = ("pytest -q", 1), ("pytest -q", 0)
CORRECTION = "No, that's wrong. Use the other file."


@pytest.fixture
def state(memd, repo):
    """The state, and the project's id in it."""
    return memd.app.store.state, memd.app.store.roots.locate(str(repo), "project").id


@pytest.fixture
def send(memd, repo):
    return lambda kind, **fields: memd.call("event", type=kind, **{"session": "s", "cwd": repo} | fields)


@pytest.fixture
def tasks(memd, repo):
    return lambda **params: memd.call("tasks.list", cwd=repo, **params)["tasks"]


@pytest.fixture
def gate(memd, repo):
    return lambda: memd.call("stats", cwd=repo)["gate"]


@pytest.fixture
def period(memd, repo, state):
    """Adds finished tasks, and with a reason freezes them."""
    numbers = count()

    def add(size=20, failed=0, reason=None, **changes):
        memd.clock.advance(hours=1)
        now, figures = memd.clock.now(), {"active_seconds": 100, "interruptions": 1, "rework": 1} | changes
        outcomes = ["failed"] * failed + ["success"] * (size - failed)
        for outcome in outcomes:
            save_metrics(*state, TaskMetrics(Task(f"t{next(numbers)}", now, now, outcome, **figures)))
        return reason and memd.call("baseline.freeze", cwd=repo, reason=reason)

    return add


@pytest.mark.parametrize(
    ("turns", "outcome", "rework"),
    [
        ([[]], "success", 0),
        ([[FAILS]], "failed", 0),
        ([[FAILS, "a.py", PASSES]], "success", 0),
        ([[FAILS, "a.py", FAILS], [FAILS], ["a.py", ("uv run pytest", 0)]], "success", 2),
        ([[PASSES, "a.py", FAILS], []], "failed", 0),
        ([[FAILS, "a.py", ("git status", 0), ("ruff check", 0), ("pip install pytest", 0)]], "failed", 0),
        ([[FAILS, ("pytest -q || true", 0)]], "failed", 0),
        ([[("npm test", 1), ("pnpm test", 0)]], "success", 0),
        ([[PASSES, ("grep x a.py", 1), ("grep x a.py", 1), ("cat b.py", 1)]], "success", 0),
        ([[("python -c 'import yaml'", 1), "a.py", PASSES]], "success", 0),
        ([[("./deploy.sh", 1), ("ls", 0)]], "failed", 0),
        ([[("./deploy.sh", 1), ("./deploy.sh", 1), "a.py"]], "failed", 1),
        ([[("pytest", 130)]], "success", 0),
    ],
)
def test_outcome_and_rework(memd, turn, tasks, turns, outcome, rework):
    for steps in turns:
        turn("Fix the parser.", *steps)
        memd.restart()
    [task] = tasks()
    assert (task["outcome"], task["rework"], task["turns"]) == (outcome, rework, len(turns))


def test_time_is_the_turns_own_and_interruptions_are_counted_once(memd, send, tasks):
    send("prompt", text="Fix the parser.")
    assert tasks() == []
    memd.clock.advance(seconds=30)
    send("turn_end")
    memd.clock.advance(hours=9)
    send("prompt", text=CORRECTION)
    memd.clock.advance(seconds=10)
    send("tool", command="ls", exit_code=0)
    memd.clock.advance(hours=9)
    send("prompt", text=CORRECTION + " Stop.")
    send("session_end")
    [task] = tasks()
    assert (task["active_seconds"], task["interruptions"], task["turns"], task["outcome"]) == (40, 3, 3, "partial")


def test_steering_and_a_model_error_are_no_interruptions(send, tasks):
    send("prompt", id="1:a", text="Fix the parser.")
    send("prompt", id="1:b", text="And the lexer.")
    send("model_error", text="Overloaded.")
    send("session_end")
    assert [(task["turns"], task["interruptions"], task["outcome"]) for task in tasks()] == [(1, 0, "failed")]


def test_repeats_and_restarts_count_nothing_twice(memd, send, tasks):
    failure = {"command": "pytest", "exit_code": 1}
    events = [
        ("prompt", {"id": "1", "text": "Fix the parser."}),
        ("tool", {"id": "a", **failure}),
        ("turn_end", {"id": "1"}),
        ("prompt", {"id": "2", "text": CORRECTION}),
        ("tool", {"id": "b", **failure}),
        ("turn_end", {"id": "2"}),
    ]
    for kind, fields in events * 2:
        send(kind, **fields)
        memd.restart()
        send(kind, **fields)
        memd.clock.advance(seconds=5)
    [task] = tasks()
    assert (task["turns"], task["active_seconds"], task["interruptions"], task["rework"]) == (2, 20, 1, 1)


def test_a_turn_whose_end_was_missed_is_finished_from_the_transcript(memd, repo, send, tasks):
    send("prompt", id="p1:a", text="Fix the parser.")
    send("tool", command="pytest", exit_code=1)
    memd.clock.advance(seconds=20)
    steps = (Step("shell", "pytest", exit_code=1), Step("shell", "pytest", exit_code=0))
    for _ in range(2):
        memd.restart()
        record_missed_turn(memd.app.store, HostTurn("p1", "s", str(repo), memd.clock.now(), "Fix it.", "", steps))
    [task] = tasks()
    assert (task["turns"], task["active_seconds"], task["outcome"], task["rework"]) == (1, 20, "success", 0)


def test_tasks_are_top_level_per_root_wordless_and_need_no_capture(memd, turn, send, tasks, state):
    memd.set("capture.enabled", False)
    turn("Fix the zebra.", ("pytest zebra", 1, "zebra"), session="zebra", answer="zebra")
    turn("Look around.", session="other", subagent=True)
    turn("What is a monad?", session="elsewhere", cwd=None)
    send("session_start", session="silent")
    send("session_end", session="silent")
    assert [task["outcome"] for task in tasks()] == ["failed"]
    assert [task["outcome"] for task in tasks(scope="global")] == ["success"]
    assert "zebra" not in str(tasks_of(*state).all())


def test_a_task_that_cannot_be_saved_is_a_fault_and_fails_no_event(memd, repo, turn, state):
    with state[0].transaction() as connection:
        connection.execute("pragma query_only = on")
    turn("Fix the parser.")
    assert "tasks" in [fault["kind"] for fault in memd.call("stats", cwd=repo)["faults"]]


@pytest.mark.parametrize(
    ("setting", "wider", "within", "beyond"),
    [
        ("success", 0.1, {"failed": 1}, {"failed": 2}),
        ("time", 0.2, {"active_seconds": 115}, {"active_seconds": 116}),
        ("interruptions", 1, {"interruptions": 0}, {"interruptions": 2}),
        ("rework", 1, {"rework": 0}, {"rework": 2}),
    ],
)
def test_each_tolerance(memd, period, gate, setting, wider, within, beyond):
    period(reason="Typical.")
    period(**within)
    assert gate()["verdict"] == "pass"
    memd.clock.advance(days=31)
    period(**beyond)
    assert gate()["verdict"] == "regression"
    assert setting in gate()["reason"]
    memd.set(f"gate.{setting}_tolerance", wider)
    assert gate()["verdict"] == "pass"


def test_too_few_tasks_on_either_side_is_unknown(memd, period, gate):
    assert (gate()["verdict"], gate()["baseline"]) == ("unknown", None)
    assert period(4, reason="Early.")["baseline"]["flags"] == ["small"]
    period(5)
    assert gate()["verdict"] == "unknown"
    period(1, reason="Later.")
    period(4, failed=4)
    assert gate()["verdict"] == "unknown"
    memd.set("gate.min_tasks", 4)
    assert gate()["verdict"] == "regression"


def test_the_window_has_its_days_and_none_of_the_baselines_tasks(memd, turn, period, gate):
    turn("Fix the parser.")
    period(reason="Typical.")
    period(5)
    turn("Go on.")
    assert (gate()["tasks"], gate()["baseline"]["tasks"]) == (5, 21)
    memd.clock.advance(days=31)
    assert gate()["tasks"] == 0
    memd.set("gate.window_days", 40)
    assert gate()["tasks"] == 5


@pytest.mark.parametrize(
    ("bad", "setting", "lenient"), [({"failed": 17}, "poor_success", 0.1), ({"rework": 4}, "poor_rework", 4)]
)
def test_a_bad_period_frozen_as_the_baseline_lets_nothing_pass(memd, period, gate, bad, setting, lenient):
    assert period(reason="A bad month.", **bad)["baseline"]["flags"] == ["poor"]
    period(**bad)
    assert gate()["verdict"] == "unknown"
    memd.set(f"gate.{setting}", lenient)
    assert gate()["verdict"] == "pass"


def test_an_old_baseline_is_flagged_and_outlives_its_tasks(memd, period, gate, tasks, state):
    period(reason="Typical.")
    memd.clock.advance(days=401)
    period(5)
    expire(*state, memd.clock.now())
    assert len(tasks(days=1000)) == 5
    assert (gate()["verdict"], gate()["baseline"]["flags"]) == ("pass", ["old"])
    memd.set("gate.old_days", 500)
    assert gate()["baseline"]["flags"] == []


def test_freezing_needs_tasks_and_a_reason_and_is_no_tool(memd, repo):
    with pytest.raises(RpcError, match="No task"):
        memd.call("baseline.freeze", cwd=repo, reason="Typical.")
    with pytest.raises(ValueError, match="reason"):
        memd.call("baseline.freeze", cwd=repo, reason=" \n")
    assert "baseline" not in json.dumps(memd.call("tools.list"))


def test_the_latest_baseline_counts_and_missing_figures_are_unknown(memd, state, period, gate):
    then = memd.clock.now() - timedelta(days=3)
    newer, older = Baseline(then, "Newer.", Figures(9)), Baseline(then - timedelta(days=1), "Older.", Figures(9, 1))
    for each in (newer, older):
        add_baseline(*state, each)
    save_metrics(*state, TaskMetrics(Task("old", then, then)))
    period(5)
    assert (gate()["verdict"], gate()["tasks"], gate()["baseline"]["reason"]) == ("unknown", 5, "Newer.")


@pytest.mark.parametrize(
    "text",
    [
        "# 基线\n## 指标定义\n| 字段 | 含义 | 采集 |\n### 1. Login (web)\n- 需求: Add it\n- 验收: A\n- 验收: B\n",
        "\ufeff###1、Login（web）\r\n* **需求**：Add it\r\n* **验收标准：**\r\n\t- A\r\n\t- B\r\n* 备注：x\r\n",
        "### 1. Login (web)\n\n- Requirement: Add\n  it\n- acceptance: A\n- Acceptance: B\n\nA remark.\n## Notes\n- x",
        "```\n### 9. Template\n```\n<!--\n### 8. Gone\n-->\n"
        "## Login (web)\nRequirement: Add it\n\nAcceptance:\n- [ ] A\n- [x] B",
    ],
)
def test_baseline_md_as_people_type_it(memd, repo, text):
    (repo / ".memd").mkdir(exist_ok=True)
    (repo / ".memd/baseline.md").write_bytes(text.encode())
    assert memd.call("baseline.tasks", cwd=repo)["tasks"] == [
        {"number": 1, "name": "Login", "project": "web", "requirement": "Add it", "acceptance": ["A", "B"]}
    ]


def test_baseline_md_is_masked_and_its_faults_are_named(memd, repo):
    path, token = repo / ".memd/baseline.md", "ghp_" + "a1B2" * 9
    assert not memd.call("baseline.tasks", cwd=repo)["exists"]
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"### 1. Login\n- Requirement: use {token}")
    [task] = memd.call("baseline.tasks", cwd=repo)["tasks"]
    assert token not in task["requirement"]
    path.write_bytes("### 1. 登录".encode("gbk"))
    with pytest.raises(RpcError, match="UTF-8"):
        memd.call("baseline.tasks", cwd=repo)


def test_the_commands(daemon, repo):
    for kind in ("prompt", "turn_end"):
        daemon.call("event", type=kind, session="s", cwd=str(repo), text="Fix the parser.")
    (repo / ".memd").mkdir(exist_ok=True)
    (repo / ".memd/baseline.md").write_text("### 1. Login\n- Acceptance: It works")
    assert "[red]Typical" in daemon.cli("baseline", "freeze", "--reason", "[red]Typical", cwd=repo).stdout
    assert json.loads(daemon.cli("baseline", "--json", cwd=repo).stdout)["baseline"]["tasks"] == 1
    assert "[ ] It works" in daemon.cli("baseline", "tasks", cwd=repo).stdout
