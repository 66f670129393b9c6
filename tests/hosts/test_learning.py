"""What memd learns from conversations in the real hosts."""

import json
import os

import pytest

from memd.core.turns import Step
from memd.hosts.transcripts import read_turns
from memd.learning.capture import redacted_turn
from tests.harness import eventually
from tests.hosts.dsh import Dsh, OldDsh
from tests.hosts.model import Say, Shell
from tests.hosts.story import RUNNERS

pytestmark = pytest.mark.needs("capture")

FAILS, WORKS = "sh build.sh", "sh build.sh --offline"
BUILD = '[ "$1" = --offline ] || { echo "error: the registry is unreachable" >&2; exit 3; }\n'
LESSON = {
    "kind": "lesson",
    "sure": False,
    "rule": "Run build.sh with --offline, because the registry is unreachable from here.",
    "quote": "the registry is unreachable",
    "cues": ["build the project", "run build.sh"],
}


def conversations(daemon):
    return "".join(file.read_text() for file in daemon.home.glob("state/roots/*/conversations/**/*.md"))


def test_a_rule_typed_in_one_conversation_is_in_the_next(host, daemon, repo):
    host.run("From now on, always install packages with pnpm, never with yarn.", repo)
    eventually(lambda: daemon.call("search", query="pnpm", cwd=repo)["memories"])

    assert "with pnpm, never with yarn" in host.run("Install the packages for date parsing.", repo).first.text


def test_a_turn_without_the_daemon_is_captured_once_when_it_is_back(host, daemon, repo):
    (repo / "build.sh").write_text(BUILD)
    daemon.kill()
    host.run("Build the quarterly ledger.", repo, Shell(FAILS), Shell(WORKS), Say("The ledger builds offline."))

    [file] = (daemon.home / "missed").iterdir()
    left = file.read_bytes(), file.stat()
    note = json.loads(left[0])
    assert sorted(note) == ["host", "transcript"]
    [turn] = read_turns(note["host"], daemon.home / note["transcript"])
    assert (turn.prompt, turn.cwd) == ("Build the quarterly ledger.", str(repo))
    assert (turn.steps[0].exit_code, turn.steps[1]) == (3, Step("shell", WORKS, exit_code=0))

    daemon.start()
    eventually(lambda: "The ledger builds offline." in conversations(daemon) and not file.exists())
    daemon.kill()
    # As if it had died before it could delete the note.
    file.write_bytes(left[0])
    os.utime(file, (left[1].st_atime, left[1].st_mtime))
    daemon.start()
    eventually(lambda: not file.exists())
    assert conversations(daemon).count("The ledger builds offline.") == 1


@pytest.mark.parametrize("runner", ["gemini", "qwen"])
def test_a_turn_is_the_same_by_hook_and_by_transcript(runner, set_up, daemon, repo):
    """These hosts' transcripts name turns otherwise than their hooks do, and hold the files that `@` attached."""
    (repo / "notes.txt").write_text("From now on, always use yarn.\n")
    host = set_up(RUNNERS[runner])
    host.run("Build the ledger from @notes.txt", repo, Shell("true"), Say("The ledger builds."))
    eventually(lambda: "The ledger builds." in conversations(daemon))

    [transcript] = host.folder.glob("*/*/chats/*.jsonl")
    [told] = read_turns(runner, transcript)

    assert redacted_turn(told).key in conversations(daemon)
    assert "yarn" not in conversations(daemon) + told.prompt


@pytest.mark.parametrize("runner", [Dsh, OldDsh], ids=lambda runner: runner.version)
def test_dshs_model_learns_from_a_fixed_failure(runner, daemon, model, repo):
    (repo / "build.sh").write_text(BUILD)
    asked = []

    def aside(request):
        if LESSON["quote"] not in request.prompts:
            return "A title"
        asked.append(request)
        return json.dumps([LESSON])

    model.aside = aside
    dsh = runner(daemon.folder, model)
    dsh.set_up("--model")

    with dsh.live(repo):
        turn = dsh.resume("Build it.", Shell(FAILS), Shell(WORKS), Say("It builds."))
        eventually(lambda: "It builds." in conversations(daemon))
        daemon.call("distill", cwd=repo)
        [item] = eventually(lambda: daemon.call("review.list", cwd=repo)["items"])

    assert item["memory"]["text"] == LESSON["rule"]
    [request] = asked
    assert request.body["model"] == turn.first.body["model"]
    assert request.body["thinking"] == {"type": "disabled"}
