"""What only OpenCode has. All its tests also show that the plugin loads with no network."""

import json

import pytest

from memd.hosts.transcripts import read_turns
from tests.harness import MEMD, eventually
from tests.hosts.model import Read, Say, Shell, Write
from tests.hosts.opencode import OpenCode
from tests.hosts.story import REASON, REQUEST, RULE
from tests.hosts.test_learning import conversations


@pytest.fixture
def host(set_up):
    return set_up(OpenCode)


def test_a_guard_meets_each_file_of_a_patch_until_a_later_run_allows_it(host, daemon, repo):
    daemon.call("write", cwd=repo, text="The SDK is generated.", guard={"action": "ask", "paths": ["sdk/"]})
    host.options = ["--model", "mock/gpt-5"]

    first = host.run("Finish the work.", repo, Write("sdk/api.md"))
    assert "The SDK is generated." in first.last.tool_results[0]
    assert not (repo / "notes.md").exists()
    assert ["<memd-memory>" in title.text for title in first.asides] == [False]
    tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in first.first.tools}
    assert tools["memd_save"]["required"] == ["text"]

    second = host.resume("memd allow", Write("sdk/api.md"))
    assert (repo / "sdk/api.md").exists()
    assert second.last.text.count("<memd-memory>") == 1


@pytest.mark.usefixtures("recall_only")
def test_only_the_users_words_are_captured_and_the_database_gives_the_same(daemon, model, repo):
    host = OpenCode(daemon.folder, model)
    host.env |= {"XDG_CONFIG_HOME": str(host.home / "config"), "XDG_DATA_HOME": str(host.home / "data")}
    (host.home / ".opencode").mkdir()
    (settings := host.home / "config/opencode/opencode.jsonc").parent.mkdir(parents=True)
    command = {"ship": {"template": "From now on, always deploy on Fridays. $ARGUMENTS"}}
    settings.write_text(f'{{\n  // Mine\n  "command": {json.dumps(command)},\n}}\n')
    host.set_up()
    daemon.call("write", cwd=repo, **RULE)

    with host.live(repo):
        assert REASON in host.resume(REQUEST, Read("missing"), Shell("exit 3"), Say("It is added.")).first.text
        host.send("shell", agent="build", command="echo mine")
        assert "Fridays" in host.send("command", Say("Shipped."), command="ship", arguments="now").first.text
        host.compact()
        host.resume("Thank the reviewers.", Say("They are thanked."))
        eventually(lambda: "They are thanked." in conversations(daemon))
        host.post(f"/session/{host.session}/fork")
        turns = list(read_turns("opencode", host.home / "data/opencode/opencode.db"))

    assert [(turn.prompt, turn.answer, [step.exit_code for step in turn.steps]) for turn in turns] == [
        (REQUEST, "It is added.", [1, 3]),
        ("/ship now", "Shipped.", []),
        ("Thank the reviewers.", "They are thanked.", []),
    ]
    captured = conversations(daemon)
    assert [text in captured for text in ("It is added.", "Fridays", REASON)] == [True, False, False]
    assert (
        "3 conversation turns" in host.execute([MEMD, "import", host.home / "data/opencode", "--dry-run"], repo).stdout
    )
