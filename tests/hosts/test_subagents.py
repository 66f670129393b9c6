import pytest

from tests.hosts.claude_code import ClaudeCode
from tests.hosts.codex import Codex
from tests.hosts.model import Memd, Subagent
from tests.hosts.opencode import OpenCode
from tests.hosts.story import REASON, REQUEST, RULE


@pytest.mark.parametrize("runner", [ClaudeCode, Codex, OpenCode])
@pytest.mark.usefixtures("recall_only")
def test_a_subagent_gets_recall_for_its_task_and_only_its_parent_may_save(runner, set_up, daemon, repo):
    daemon.call("write", cwd=repo, **RULE)
    subagent = Subagent(REQUEST, (Memd("save", {"text": "Dates are parsed with dayjs."}),))

    turn = set_up(runner).run("Delegate this.", repo, subagent, Memd("save", {"text": "Indent with tabs."}))

    first, last = turn.subagents[REQUEST]
    assert first.text.count(REASON) == 1
    assert REASON not in turn.last.text
    assert "A subagent cannot change memory." in last.tool_results[-1]
    saved = "".join(file.read_text() for file in daemon.home.glob("projects/*/memories/*.md"))
    assert "dayjs" not in saved
    assert "Indent with tabs." in saved
