"""The dsh plugin inside both real versions of dsh."""

import json
import os
import signal
import socketserver
import threading
from contextlib import contextmanager

import pytest

from tests.harness import eventually, make_repo
from tests.hosts.dsh import Dsh, OldDsh
from tests.hosts.model import LAST_WORDS, Memd, Read, Say, Shell, Subagent

PINNED = "Workflows read the token as ${{ secrets.DEPLOY }}, never as {{token}}."
RULE = "Install packages with pnpm, because npm rewrites {{lockfile}}."
ASK = "Install the lodash package"
MIGRATIONS = "Database migrations go through alembic."

# Stands in for the person at dsh's approval prompt.
PERSON = """\
export const apply = (ctx) =>
  void ctx.on("approval/request", async ({ reason }) => (reason.includes("tabs") ? "allowed-once" : "rejected"));
"""


@pytest.fixture(params=[Dsh, OldDsh], ids=lambda runner: runner.version)
def dsh(request, set_up, daemon, repo):
    daemon.call("write", text=PINNED, priority="P0", cwd=repo)
    daemon.call("write", text=RULE, cues=["install a package", "add a library"], cwd=repo)
    return set_up(request.param)


def system_prompt(request):
    return json.dumps([request.body.get("system"), *(m for m in request.messages if m["role"] == "system")])


def saved(daemon, repo, query):
    return [memory["text"] for memory in daemon.call("search", query=query, cwd=repo)["memories"]]


def waiting(daemon, repo):
    return [item["memory"]["text"] for item in daemon.call("review.list", cwd=repo)["items"]]


def pin(text):
    return Memd("save", {"text": text, "priority": "P0"})


@contextmanager
def relay(dsh, daemon, amend=lambda event, result: result):
    """Puts a socket between the plugin and the daemon, and yields the events that pass."""
    events = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            request = json.loads(self.rfile.readline())
            result = daemon.call(request["method"], **request["params"])
            if request["method"] == "event":
                events.append(request["params"])
                result = amend(request["params"], result)
            self.wfile.write(json.dumps({"id": request["id"], "result": result}).encode() + b"\n")

    path = str(daemon.folder / "relay.sock")
    dsh.rows.append({"id": "memd", "config": {"socket": path}})
    with socketserver.ThreadingUnixStreamServer(path, Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield events
        finally:
            server.shutdown()


@pytest.mark.usefixtures("recall_only")
def test_a_conversation_keeps_its_system_prompt_and_recalls_again_after_compaction(dsh, daemon, repo):
    with dsh.live(repo):
        first = dsh.resume(ASK).first
        daemon.call("write", text="Never push to main.", priority="P0", cwd=repo)
        second = dsh.resume(f"{ASK} \ud83d").first
        compacted = dsh.compact().last
        third = dsh.resume(ASK).first

    assert PINNED in system_prompt(first)
    assert "memd_search" in system_prompt(first)
    assert {system_prompt(request) for request in (second, compacted, third)} == {system_prompt(first)}
    assert [request.prompts.count(RULE) for request in (first, second, compacted, third)] == [1, 1, 0, 1]
    assert "Never push to main." in second.prompts


def test_a_headless_run_reports_its_events_and_uses_the_tools(dsh, daemon, repo):
    (repo / "notes.txt").write_text("plain notes")
    steps = [
        Shell("seq 9000; echo boom >&2; exit 3"),
        Read("notes.txt"),
        Memd("save", {"text": MIGRATIONS}),
        Memd("search", {"query": "alembic"}),
        Memd("get"),
        Say("All done."),
    ]

    def hint_after_failure(event, result):
        return result | {"context": "A hint about boom."} if event.get("exit_code") else result

    with relay(dsh, daemon, hint_after_failure) as events:
        turn = dsh.run(ASK, repo, *steps)

    assert (turn.stdout.strip(), turn.stderr) == ("All done.", "")
    assert "A hint about boom." in turn.requests[1].prompts
    *_, save, search, refusal = turn.last.tool_results
    assert "Saved as" in save
    assert MIGRATIONS in search
    assert "id: Field required" in refusal

    kinds = ["session_start", "prompt", "tool_start", *["tool"] * 5, "turn_end", "session_end"]
    assert [event["type"] for event in events] == kinds
    assert {(event["host"], event["cwd"], event.get("subagent")) for event in events} == {("dsh", str(repo), None)}
    start, prompt, _, shell, read, _, own, _, end, _ = events
    assert start["tools"] == [f"memd_{tool['name']}" for tool in daemon.call("tools.list")["tools"]]
    assert (prompt["text"], end["text"]) == (ASK, "All done.")
    assert (shell["tool"], shell["command"], shell["exit_code"]) == ("shell", steps[0].command, 3)
    assert "boom" in shell["output"]
    assert len(shell["output"]) < 16_100
    assert (read["tool"], read["path"]) == ("read", "notes.txt")
    assert "output" not in own
    assert len({event["id"] for event in events[1:-1]}) == 7


@pytest.mark.usefixtures("recall_only")
def test_a_subagent_gets_recall_and_cannot_save(dsh, daemon, repo):
    turn = dsh.run("Delegate the work", repo, Subagent(ASK, (Memd("save", {"text": MIGRATIONS}),)))

    first, last = turn.subagents[ASK]
    assert RULE in first.prompts
    assert RULE not in turn.last.prompts
    assert "A subagent cannot change memory" in last.tool_results[-1]
    assert MIGRATIONS not in saved(daemon, repo, "alembic")


def test_the_person_approves_one_save_and_rejects_another(dsh, daemon, repo, sandbox):
    (sandbox / "person.mjs").write_text(PERSON)
    dsh.rows.append({"insert": [{"id": "person", "name": str(sandbox / "person.mjs")}]})

    allowed, rejected = dsh.run("Remember", repo, pin("Indent with tabs."), pin(MIGRATIONS)).last.tool_results

    assert "approved, and it is done" in allowed
    assert "declined" in rejected
    assert "Indent with tabs." in saved(daemon, repo, "tabs")
    assert MIGRATIONS not in saved(daemon, repo, "alembic")
    assert waiting(daemon, repo) == []


def test_the_person_answers_a_guard_and_a_stopped_call_is_not_reported_as_run(dsh, daemon, repo, sandbox):
    (sandbox / "person.mjs").write_text(PERSON)
    dsh.rows.append({"insert": [{"id": "person", "name": str(sandbox / "person.mjs")}]})
    for name in ("tabs", "spaces"):
        daemon.call("write", cwd=repo, text=f"Ask me about {name}.", guard={"action": "ask", "paths": [name]})
    # The guarded part is in the middle, which a report of the call leaves out.
    long = Shell(f"echo {'a' * 9000}; touch spaces; echo {'z' * 9000}")

    with relay(dsh, daemon) as events:
        turn = dsh.run("Go on.", repo, Shell("touch tabs"), long)

    assert [(repo / name).exists() for name in ("tabs", "spaces")] == [True, False]
    assert "Ask me about spaces." in turn.last.tool_results[-1]
    assert "The user refused." in turn.last.tool_results[-1]
    assert [event["command"] for event in events if event["type"] == "tool"] == ["touch tabs"]


@pytest.mark.parametrize("mode", ["workspace-write", "danger-full-access"])
def test_a_save_stays_queued_when_nobody_can_be_asked(dsh, daemon, repo, mode):
    dsh.env["DSH_PERMISSION_MODE"] = mode

    assert "memd review" in dsh.run("Remember", repo, pin(MIGRATIONS)).last.tool_results[-1]
    assert waiting(daemon, repo) == [MIGRATIONS]


@pytest.mark.parametrize(("stop", "message"), [(signal.SIGKILL, "not running"), (signal.SIGSTOP, "not answering")])
def test_a_turn_completes_without_the_daemon(dsh, daemon, repo, stop, message):
    daemon.process.send_signal(stop)

    turn = dsh.run(ASK, repo, Shell("echo fine"), Memd("search", {"query": "pnpm"}))

    assert (turn.stdout.strip(), turn.stderr) == (LAST_WORDS, "")
    shell, search = turn.last.tool_results
    assert "fine" in shell
    assert f"memd is {message}" in search
    assert "pnpm, because" not in turn.last.text


def test_what_a_hung_daemon_answers_late_arrives_as_messages(dsh, daemon, repo):
    with relay(dsh, daemon) as events, dsh.live(repo):
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            first = dsh.resume(ASK).first
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        eventually(lambda: any(event["type"] == "turn_end" for event in events))
        second = dsh.resume("Thanks").first
        compacted = dsh.compact().last

    assert PINNED not in first.text
    assert system_prompt(second) == system_prompt(first)
    assert RULE in second.prompts
    assert [request.prompts.count(PINNED) for request in (second, compacted)] == [1, 1]


@pytest.mark.alone
def test_an_absent_daemon_is_started_and_delivers_without_changing_the_system_prompt(dsh, daemon, repo):
    daemon.kill()
    del dsh.env["MEMD_AUTOSTART"]
    try:
        with dsh.live(repo):
            first = dsh.resume("Hello").first
            eventually(daemon.listening)
            second = dsh.resume(ASK).first
        assert daemon.listening()
    finally:
        daemon.cli("stop")

    assert system_prompt(second) == system_prompt(first)
    assert second.text.count(PINNED) == second.text.count(RULE) == 1


def test_a_daemon_that_cannot_start_is_not_tried_at_every_event(set_up, daemon, repo):
    dsh = set_up(Dsh)
    daemon.kill()
    del dsh.env["MEMD_AUTOSTART"]
    dsh.rows.append({"id": "memd", "config": {"command": ["/nonexistent/memd"]}})
    attempts = daemon.home / "start-attempts"
    attempts.write_text("." * 6)
    os.utime(attempts, (0, 0))

    turn = dsh.run(ASK, repo, Shell("true"), Shell("true"))

    assert (turn.stdout.strip(), turn.stderr) == (LAST_WORDS, "")
    assert attempts.read_text() == "." * 7


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file away.")
def test_the_socket_of_another_user_is_not_used(set_up, daemon, repo):
    dsh = set_up(Dsh)
    os.chown(daemon.socket, 65534, -1)

    assert "belongs to another user" in dsh.run(ASK, repo, Memd("status")).last.tool_results[-1]


@pytest.mark.usefixtures("recall_only")
def test_recall_follows_the_working_directory(set_up, daemon, repo):
    inner = make_repo(repo / "vendor", {"pnpm": f"---\ncues: [install a package]\n---\n{RULE}"})
    daemon.call("reindex", cwd=inner)
    dsh = set_up(Dsh)
    with dsh.live(repo):
        before = dsh.resume(ASK).first
        dsh.move(inner)
        after = dsh.resume(ASK).first

    assert RULE not in before.text
    assert RULE in after.prompts


def test_a_headless_conversation_resumes_with_the_same_system_prompt(set_up, daemon, repo):
    daemon.call("write", text=PINNED, priority="P0", cwd=repo)
    dsh = set_up(Dsh)
    first = dsh.run("Hello", repo).first
    daemon.call("write", text="Never push to main.", priority="P0", cwd=repo)
    second = dsh.resume(ASK).first

    assert PINNED in system_prompt(first)
    assert system_prompt(second) == system_prompt(first)
    assert "Never push to main." in second.prompts
