"""What memd holds a host to have loaded, against what the host sends to its model."""

from dataclasses import replace

import pytest

from memd.hosts.table import require_host
from tests.harness import MEMD
from tests.hosts.claude_code import ClaudeCode
from tests.hosts.dialects import ToolCall
from tests.hosts.model import Read, Shell, Subagent
from tests.hosts.rule_layouts import LAYOUTS, Layout, additions, markers
from tests.hosts.story import RUNNERS

pytestmark = pytest.mark.needs("rule files")

TASK = "Look into the parser."


class TypedClaudeCode(ClaudeCode):
    agent_type = None

    def tool_call(self, step):
        call = super().tool_call(step)
        is_typed = isinstance(step, Subagent)
        return ToolCall(call.name, call.arguments | {"subagent_type": self.agent_type}) if is_typed else call


def sent(requests):
    return additions(markers(request.text) for request in requests)


@pytest.mark.parametrize(
    ("runner", "name"),
    [(runner, name) for name, layout in LAYOUTS.items() for runner in RUNNERS if RUNNERS[runner].name == layout.host],
)
def test_memd_claims_just_what_the_host_sends(runner, name, set_up):
    layout, host = LAYOUTS[name], set_up(RUNNERS[runner])
    start = layout.make(host.home)

    turn = host.run("Look around.", start.cwd, *(Read(str(start.cwd / path)) for path in layout.reads))

    assert sent(turn.requests) == layout.claimed(start) == layout.expected()


@pytest.mark.parametrize(
    ("agent_type", "at_start"), [("general-purpose", True), ("own", True), ("Explore", False), ("Plan", False)]
)
def test_a_claude_subagent_has_what_its_type_gives(agent_type, at_start, set_up):
    own = {".claude/agents/mine.md": "---\nname: own\ndescription: Mine\n---\nWork."}
    layout, host = Layout("claude-code", "CLAUDE.md", "", own, {"api/x.py": "api/CLAUDE.md"}), set_up(TypedClaudeCode)
    start, host.agent_type = layout.make(host.home), agent_type

    turn = host.run("Delegate this.", start.cwd, Subagent(TASK, (Read("api/x.py"),)))

    given = [names - set(own) for names in sent(turn.subagents[TASK])]
    assert given == layout.claimed(replace(start, agent_type=agent_type))
    assert given == [{"CLAUDE.md"} if at_start else set(), {"api/CLAUDE.md"}]


@pytest.mark.parametrize("runner", ["codex", "dsh-0.2.1", "gemini", "qwen", "opencode", "copilot"])
def test_other_hosts_subagents_have_their_parents_files(runner, set_up):
    host = set_up(RUNNERS[runner])
    layout = Layout(host.name, require_host(host.name).rule_files[0])
    start = layout.make(host.home)

    turn = host.run("Delegate this.", start.cwd, Subagent(TASK))

    assert (
        sent(turn.subagents[TASK][:1])
        == layout.claimed(replace(start, agent_type=host.subagent_type))
        == layout.expected()
    )


AT_TOP = {
    "AGENTS.md": "Invoices are rendered by the typesetting worker.",
    "CLAUDE.md": "Prices are whole cents.",
    ".cursorrules": "Dates are stored in UTC.",
}
NESTED = {"api/AGENTS.md": "Handlers return problem details.", "api/CLAUDE.md": "Cursors are opaque strings."}


def link_rules(host, repo):
    (repo / "api").mkdir()
    (repo / "api" / "routes.py").write_text("pass\n")
    for name, rule in (AT_TOP | NESTED).items():
        (repo / name).write_text(f"- {rule}\n")
    host.execute([MEMD, "import", ".", "--yes"], repo)


def counts(request, rules):
    return {name: request.text.count(rule) for name, rule in rules.items()}


def test_each_linked_rule_reaches_the_model_once(host, repo):
    link_rules(host, repo)

    turn = host.run("How are invoices rendered, and prices stored?", repo, *[Read("api/routes.py")] * 2)

    assert counts(turn.first, AT_TOP | NESTED) == dict.fromkeys(AT_TOP, 1) | dict.fromkeys(NESTED, 0)
    for request in turn.requests[1:]:
        assert counts(request, AT_TOP | NESTED) == dict.fromkeys(AT_TOP | NESTED, 1)


def test_a_folders_rules_come_after_a_read_that_failed(host, repo):
    """In some hosts only with the next result."""
    link_rules(host, repo)

    turn = host.run("Look around.", repo, Read("api/missing.py"), Shell("true"))

    assert counts(turn.last, NESTED) == dict.fromkeys(NESTED, 1)


@pytest.mark.parametrize("runner", ["claude-code", "codex", "dsh-0.2.1", "opencode"])
def test_the_rules_in_a_moved_home_come_once(runner, daemon, model, repo):
    host = RUNNERS[runner](daemon.folder, model)
    known, moved = require_host(host.name), daemon.folder / "moved"
    usual = daemon.folder / known.default_home[2:]
    usual.mkdir(parents=True, exist_ok=True)
    host.folder = usual.rename(moved)
    host.env[known.home_variable] = str(moved)
    host.set_up()
    own = moved / ("CLAUDE.md" if host.name == "claude-code" else "AGENTS.md")
    own.write_text("- Answer in short sentences.\n")
    host.execute([MEMD, "import", own, "--yes", "--global"], repo)
    assert "short sentences" in host.execute([MEMD, "list", "--global"], repo).stdout

    assert host.run("Answer in sentences.", repo).last.text.count("Answer in short sentences.") == 1
