import pytest

from tests.hosts.capabilities import TABLE
from tests.hosts.model import Memd, Shell, Subagent
from tests.hosts.story import REASON, REQUEST, RULE

pytestmark = pytest.mark.needs("subagents")


@pytest.mark.usefixtures("recall_only")
def test_a_subagent_gets_recall_for_its_task_and_only_its_parent_may_save(host, daemon, repo):
    daemon.call("write", cwd=repo, **RULE)
    subagent = Subagent(REQUEST, (Shell("true"), Memd("save", {"text": "Dates are parsed with dayjs."})))

    turn = host.run("Delegate this.", repo, subagent, Memd("save", {"text": "Indent with tabs."}))

    requests = turn.subagents[REQUEST]
    is_late = TABLE[host.name]["subagents"] == "yes, late"
    assert [request.text.count(REASON) for request in requests[:3]] == [0 if is_late else 1, 1, 1]
    assert REASON not in turn.last.text
    assert "A subagent cannot change memory." in requests[-1].tool_results[-1]
    saved = "".join(file.read_text() for file in daemon.home.glob("projects/*/memories/*.md"))
    assert "dayjs" not in saved
    assert "Indent with tabs." in saved
