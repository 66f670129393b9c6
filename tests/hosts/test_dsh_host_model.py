"""The dsh plugin's side of the host model, against a socket that hands out set jobs."""

import json
import socketserver
import threading
from contextlib import contextmanager

import pytest

from tests.harness import eventually
from tests.hosts.dsh import Dsh, OldDsh
from tests.hosts.model import LAST_WORDS, Shell

JOB = {"system": "Be brief.", "prompt": "A quick job.", "max_tokens": 50, "seconds": 100, "model": ""}


@pytest.fixture(params=[Dsh, OldDsh], ids=lambda runner: runner.version)
def dsh(request, set_up, model):
    """Its model never answers a slow job."""
    over = threading.Event()

    def aside(request):
        if "A slow job." in request.prompts:
            over.wait()
        return f"Answered by {request.body['model']}"

    model.aside = aside
    yield set_up(request.param)
    over.set()


@contextmanager
def handing_out(dsh, *jobs):
    """Yields the parameters of each call, by method."""
    waiting = [JOB | job | {"id": str(number)} for number, job in enumerate(jobs)]
    calls = {"event": [], "model.take": [], "model.give": []}

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            request = json.loads(self.rfile.readline())
            calls[request["method"]].append(request["params"])
            job = waiting.pop(0) if waiting and request["method"] == "model.take" else None
            self.wfile.write(json.dumps({"result": {"job": job}}).encode() + b"\n")

    path = str(dsh.home / "jobs.sock")
    dsh.rows.append({"id": "memd", "config": {"socket": path}})
    with socketserver.ThreadingUnixStreamServer(path, Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield calls
        finally:
            server.shutdown()


def test_each_job_gets_a_text_or_an_error(dsh, repo):
    slow = {"prompt": "A slow job.", "seconds": 0.3}
    jobs = [slow, {}, {"model": "deepseek-official/deepseek-v4-pro"}, {"model": "absent/model"}]
    with handing_out(dsh, *jobs) as calls, dsh.live(repo):
        turn = dsh.resume("Hello.")
        eventually(lambda: len(calls["model.give"]) == len(jobs))

    late, own, named, absent = calls["model.give"]
    assert late == {"id": "0", "error": "The model did not answer in 0.3 s."}
    assert own == {"id": "1", "text": f"Answered by {turn.first.body['model']}"}
    assert named == {"id": "2", "text": "Answered by deepseek-v4-pro"}
    assert "absent" in absent["error"]
    assert "deepseek-official/deepseek-v4-pro" in calls["model.take"][0]["models"]


def test_a_headless_run_ends_without_its_job_and_gives_it_back(dsh, repo):
    with handing_out(dsh, {"prompt": "A slow job."}) as calls:
        turn = dsh.run("Hello.", repo, Shell("sleep 0.5"))

    assert (turn.stdout.strip(), turn.stderr) == (LAST_WORDS, "")
    assert calls["model.give"] == [{"id": "0", "abandoned": True}]


def test_a_turn_that_the_model_fails_is_reported(dsh, model, repo):
    dsh.env["DEEPSEEK_BASE_URL"] = f"{model.url}/absent"
    with handing_out(dsh) as calls, pytest.raises(AssertionError, match="exited 1"):
        dsh.run("Hello.", repo)

    [ended] = [event for event in calls["event"] if event["type"] in ("model_error", "turn_end")]
    assert (ended["type"], ended["id"]) == ("model_error", "1")
    assert "404" in ended["text"]
