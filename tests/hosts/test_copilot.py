"""What only Copilot CLI does."""

import json
import os
import shutil
import sys

import pytest

from tests.harness import eventually
from tests.hosts.claude_code import ClaudeCode
from tests.hosts.copilot import Copilot
from tests.hosts.dialects import ToolCall
from tests.hosts.model import Memd, Say, Write
from tests.hosts.story import REASON, REQUEST, RULE
from tests.hosts.test_learning import conversations


@pytest.fixture
def copilot(set_up):
    return set_up(Copilot)


def test_tools_run_when_memd_has_been_deleted(copilot, repo):
    hooks = copilot.folder / "hooks" / "memd.json"
    hooks.write_text(hooks.read_text().replace(sys.executable, str(repo / "gone")))
    assert "/gone " in hooks.read_text()

    copilot.run("Write it.", repo, Write("done.txt"))

    assert (repo / "done.txt").exists()


def test_claude_codes_hooks_do_nothing_here(copilot, set_up, daemon, repo):
    daemon.call("write", cwd=repo, **RULE)
    shutil.copytree(set_up(ClaudeCode).folder, repo / ".claude")
    copilot.options.append("--trust-folder")

    turn = copilot.run(REQUEST, repo)

    assert (len(turn.first.frames("memory")), turn.first.text.count(REASON)) == (1, 1)
    assert "never heard" in next(line for line in daemon.cli("doctor").stdout.splitlines() if "claude-code" in line)


def test_the_start_block_comes_once_in_each_new_process(copilot, daemon, repo):
    daemon.call("write", cwd=repo, **RULE)
    copilot.run("Hello.", repo)
    requests = [copilot.resume("Go on.").first]
    copilot.compact()
    requests += [copilot.resume("And on.").first]

    assert [len(request.frames("memory")) for request in requests] == [1, 1]


def test_a_patch_is_guarded_and_the_users_own_refusal_holds(copilot, daemon, repo):
    daemon.call("write", cwd=repo, text="The SDK is generated.", guard={"paths": ["sdk.md"]})
    copilot.env["COPILOT_MODEL"] = "gpt-5.4"
    copilot.options.append("--deny-tool=memd(save)")

    def patch(*names):
        added = "".join(f"*** Add File: {name}\n+x\n" for name in names)
        return ToolCall("apply_patch", {"input": f"*** Begin Patch\n{added}*** End Patch\n"})

    copilot.run("Write.", repo, patch("a.md", "sdk.md"), patch("b.md"), Memd("save", {"text": "Indent with tabs."}))

    assert [file.name for file in repo.glob("*.md")] == ["b.md"]
    assert not daemon.call("search", query="indent with tabs", cwd=repo)["memories"]


def test_a_turn_is_captured_once_with_its_answer_and_a_notice_is_not(copilot, daemon, repo):
    background = ToolCall("bash", {"command": "sleep 2", "description": "Wait", "mode": "async"})

    turn = copilot.run("Count the ledgers.", repo, background, Say("There are nine."))
    eventually(lambda: "There are nine." in conversations(daemon))
    [transcript] = copilot.folder.glob("session-state/*/events.jsonl")
    daemon.kill()
    note = daemon.home / "missed" / "again.json"
    note.parent.mkdir(exist_ok=True)
    note.write_text(json.dumps({"host": "copilot", "transcript": str(transcript)}))
    os.utime(note, (0, 0))
    daemon.start()
    eventually(lambda: not note.exists())

    assert "<system_notification>" in turn.last.text
    counts = [conversations(daemon).count(text) for text in ("Count the ledgers.", "There are nine.", "shellId")]
    assert counts == [1, 1, 0]
