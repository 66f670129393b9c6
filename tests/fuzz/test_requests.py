"""Whatever reaches a real daemon's socket gets an answer that is no internal error."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.hosts.table import HOSTS
from tests.daemon.wire import replies, request, send_all, shared_daemon
from tests.fuzz.damage import FIXTURES, damaged_bytes, damaged_json, texts
from tests.harness import make_repo

PING = request("ping")
SEARCH = request("search", query="pnpm", limit=3)
POST = b"POST / HTTP/1.1\r\nHost: memd\r\nContent-Length: %d\r\n\r\n%s" % (len(SEARCH), SEARCH)
CHUNKED = b"POST / HTTP/1.1\r\nHost: memd\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (
    len(PING),
    PING,
)


@pytest.fixture(scope="module")
def served():
    with shared_daemon() as daemon:
        daemon.repo = str(make_repo(daemon.folder / "shop"))
        daemon.call("write", text="Use `pnpm add`, never npm, in web/*.json.", cwd=daemon.repo)
        yield daemon


def answer(daemon, method, params):
    [reply] = replies(
        daemon.socket, json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    )
    assert reply.get("error", {}).get("code") != -32603, (daemon.folder / "serve.out").read_text()[-1500:]
    return reply


@given(damaged_bytes(SEARCH) | damaged_json([json.loads(SEARCH)]).map(lambda batch: json.dumps(batch).encode()))
def test_a_bad_line_does_not_spoil_the_next(served, line):
    _, *middle, last = replies(served.socket, b"\n".join([PING, line, request("ping", "last")]))
    assert "-32603" not in json.dumps(middle)
    assert (last["id"], "result" in last) == ("last", True)


@given(damaged_bytes(POST) | damaged_bytes(CHUNKED))
def test_bad_http_is_refused_and_the_daemon_carries_on(served, data):
    assert b"-32603" not in send_all(served.socket, data)
    assert send_all(served.socket, POST).startswith(b"HTTP/1.1 200")


@given(texts, st.sampled_from(["search", "recall"]))
def test_a_query_is_only_text(served, query, method):
    assert "result" in answer(served, method, {"query": f"pnpm {query}", "cwd": served.repo})


@pytest.mark.parametrize("host", [host.name for host in HOSTS if host.hooks])
@given(data=st.data())
def test_any_hook_payload_gets_output_or_a_clear_error(served, host, data):
    payloads = json.loads((FIXTURES / f"hooks/{host}.json").read_text())
    good = data.draw(st.sampled_from(payloads)) | {"cwd": served.repo, "transcript_path": f"{served.repo}/none"}
    payload = data.draw(damaged_json(good))
    reply = answer(
        served, "hook", {"host": host, "payload": data.draw(st.sampled_from([payload, json.dumps(payload)]))}
    )
    assert "error" in reply or isinstance(json.loads(reply["result"]["stdout"] or "{}"), dict)


@given(data=st.data())
def test_any_turn_of_events_gets_injections_or_clear_errors(served, data):
    speaker = {"session": "s", "cwd": served.repo, "host": "dsh", "subagent": None}
    turn = [
        {"type": "prompt", "text": "No, always use pnpm."},
        {"type": "tool", "tool": "shell", "command": "npm i web/a.json", "exit_code": 1, "output": "Error: no"},
        {"type": "tool", "tool": "edit", "path": "web/a.json", "exit_code": 0},
        {"type": "turn_end", "text": "Done."},
    ]
    for params in data.draw(damaged_json([speaker | event for event in turn])):
        reply = answer(served, "event", params)
        assert "error" in reply or len(reply["result"]["context"].encode()) <= 9000
