"""The limits of events, capture and the review queue."""

import json

from tests.bench.trials.measures import (
    HOSTILE,
    QUICK_SECONDS,
    filled,
    prose,
    steady,
    within,
)


def captured_bytes(daemon):
    return sum(path.stat().st_size for path in daemon.home.glob("state/**/conversations/*.md"))


def converse(daemon, turns, repeats):
    for turn in turns:
        for kind in ("prompt", "turn_end"):
            daemon.call("event", type=kind, id=str(turn), text=prose(turn) * repeats, session="s", cwd=daemon.repo)
        daemon.call("distill", session="s", cwd=daemon.repo)


def huge_events(daemon):
    daemon.call("write", text="Deploy with helm.", commands=["helm"], paths=["*.yaml"], cwd=daemon.repo)
    for number, unit in enumerate(HOSTILE):
        text, speaker = filled(unit, 4_000_000), {"session": f"s{number}", "cwd": daemon.repo}
        for event in (
            {"type": "prompt", "text": f"Hello. {text}"},
            {"type": "tool_start", "tool": "shell", "command": text},
            {"type": "tool", "tool": "shell", "command": text, "exit_code": 1},
            {"type": "tool", "tool": "edit", "path": text, "exit_code": 0},
            {"type": "tool", "tool": "shell", "command": "make", "output": text, "exit_code": 1},
            {"type": "turn_end", "text": text},
        ):
            with within(daemon, QUICK_SECONDS, f"{event['type']} {[*event]} of {unit!r}"):
                daemon.call("event", **speaker, **event)
        # No hook waits for this, and a prompt that asks to remember is read to 100,000 characters.
        with within(daemon, 3 * QUICK_SECONDS, f"learning from {unit!r}"):
            daemon.call("distill", **speaker)
        payload = {"hook_event_name": "UserPromptSubmit", "session_id": f"h{number}", "cwd": daemon.repo}
        with within(daemon, QUICK_SECONDS, f"a hook of {unit!r}"):
            daemon.call("hook", host="codex", payload=json.dumps(payload | {"prompt": text[: len(text) // 2]}))


def long_turn(daemon):
    speaker = {"session": "s", "cwd": daemon.repo}

    def steer_and_fail(number):
        for step in range(number * 400, (number + 1) * 400):
            daemon.call("event", type="prompt", id=f"turn:{step}", text=prose(step) * 500, **speaker)
            daemon.call("event", type="tool", command=f"job{step} run", exit_code=1, output="Error: no", **speaker)

    steady(daemon, "a turn's steps", steer_and_fail, rounds=5)
    with within(daemon, QUICK_SECONDS, "ending the turn"):
        daemon.call("event", type="turn_end", id="turn", text="Done.", **speaker)
    assert 8000 < captured_bytes(daemon) < 100_000


def long_conversation(daemon):
    steady(daemon, "turns", lambda n: converse(daemon, range(n * 200, (n + 1) * 200), 20), rounds=5)


def full_conversation(daemon):
    converse(daemon, range(400), 200)
    # Each prompt and each answer is cut to 8,000 characters, and no turn is left out.
    assert 400 * 16_000 < captured_bytes(daemon) < 400 * 17_000


def long_queue(daemon):
    def propose(number):
        for item in range(number * 300, (number + 1) * 300):
            arguments = {"text": prose(item), "priority": "P0"}
            daemon.call("tools.call", name="save", arguments=arguments, session=f"s{item}", cwd=daemon.repo)

    steady(daemon, "queued items", propose, rounds=5)
    with within(daemon, 10, "listing the queue"):
        assert len(daemon.call("review.list", cwd=daemon.repo)["items"]) == 1500
    with within(daemon, 0.2, "a prompt beside the queue"):
        daemon.call("event", type="prompt", text=prose(1), session="s", cwd=daemon.repo)


TRIALS = [huge_events, long_turn, long_conversation, full_conversation, long_queue]
