import signal

import pytest

from tests.harness import MEMD, eventually
from tests.hosts.codex import Codex
from tests.hosts.model import Memd, Say, Shell
from tests.hosts.story import REASON, REQUEST, RULE


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_the_turn_completes_without_the_daemon(host, daemon, repo, blow):
    daemon.call("write", cwd=repo, **RULE)
    daemon.process.send_signal(blow)

    turn = host.run(REQUEST, repo, Shell("printf '%d-printed' 0x2a"), Say("The library is added."))

    assert REQUEST in turn.first.prompts
    assert REASON not in turn.last.text
    assert "42-printed" in turn.last.tool_results[-1]
    assert "The library is added." in turn.stdout
    assert "Traceback" not in turn.stderr + turn.last.text
    [note] = (daemon.home / "missed").iterdir()
    assert REQUEST not in note.read_text()


@pytest.mark.alone
def test_the_first_prompt_of_the_day_gets_its_memories(host, daemon, repo):
    daemon.call("write", cwd=repo, **RULE)
    daemon.kill()
    del host.env["MEMD_AUTOSTART"]
    try:
        turn = host.run(REQUEST, repo)
    finally:
        eventually(daemon.listening)
        daemon.cli("stop")

    assert turn.first.text.count(REASON) == 1


def test_a_conversation_outlives_the_daemon(host, daemon, repo):
    daemon.call("write", cwd=repo, **RULE)

    with host.live(repo):
        host.resume("Hello.")
        daemon.kill()
        turn = host.resume("Remember the tabs.", Memd("save", {"text": "Indent with tabs."}))
        assert "not running" in turn.last.tool_results[-1]

        daemon.start()
        assert REASON in host.resume(REQUEST).first.text


def test_a_command_inside_a_sandbox_says_what_stops_it(set_up, repo):
    turn = set_up(Codex).run("List the memories.", repo, Shell(f"{MEMD} list"))
    assert "A sandbox keeps this command from memd's socket" in turn.last.tool_results[-1]
