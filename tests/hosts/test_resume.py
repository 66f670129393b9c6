import re

import pytest

from tests.hosts.interrupting import TASK, killed_at_work
from tests.hosts.model import Memd
from tests.hosts.story import RUNNERS

pytestmark = pytest.mark.needs("resume")

INSTRUCTION = "Keep the old flag names working."


def records(request):
    return request.frames("resume")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("claude-code", "codex"),
        ("codex", "dsh-0.2.1"),
        ("dsh-0.2.1", "claude-code"),
        ("dsh-0.1.5", "gemini"),
        ("gemini", "qwen"),
        ("qwen", "copilot"),
        ("copilot", "opencode"),
        ("opencode", "codex"),
    ],
)
def test_work_that_was_killed_in_one_host_is_taken_up_in_another(first, second, set_up, daemon, repo):
    dying, taking = set_up(RUNNERS[first]), set_up(RUNNERS[second])
    killed_at_work(dying, repo, daemon)

    [record] = records(taking.run("where did I leave off?", repo).first)

    assert TASK in record
    assert "Its last turn did not finish" in record
    assert "Files changed: limit.py" in record
    assert re.search(r"Still failing: `python3 .*refill", record)


def test_other_work_gets_a_line_and_the_tool_gives_the_rest(host, daemon, repo):
    common = {"session": "earlier", "cwd": repo, "host": "another"}
    daemon.call("event", type="prompt", text=TASK, **common)
    daemon.call("event", type="turn_end", text="The bucket is in. Refilling is still to do.", **common)

    turn = host.run("Fix the typo in the footer.", repo, Memd("resume"))

    assert turn.first.text.count("Latest work here") == 1
    assert "Refilling" not in turn.first.text
    assert "Refilling" in turn.last.tool_results[-1]


def test_the_users_instructions_come_back_once_after_compaction(host, repo):
    with host.live(repo):
        host.resume("Tidy the command line.")
        assert not records(host.resume(f"Now the help text. {INSTRUCTION}").first)
        host.compact()
        requests = [host.resume("Now the exit codes.").first, host.resume("Now the colours.").first]

    # These keep the user's latest messages beside their summary.
    kept = host.name in ("codex", "copilot")
    for request in requests:
        [recap] = records(request)
        assert (recap.count(INSTRUCTION), request.text.count(INSTRUCTION)) == (1, 1 + kept)
