import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.api.method import Method, Params, Result, bind
from memd.api.table import METHODS
from memd.core.errors import NotFoundError
from tests.daemon.wire import TOKEN, connect, listening, read_all, replies, request, send_all, text_binding


class Operands(Params):
    minuend: int
    subtrahend: int


class Difference(Result):
    value: int


def missing(text):
    raise NotFoundError(f"No {text}.", f"Look for {text}.")


def crash(text):
    raise RuntimeError(f"private {text}")


ECHO = text_binding("echo", str)
SUBTRACT = bind(
    Method("subtract", "", Operands, Difference, "read"),
    lambda given: Difference(value=given.minuend - given.subtrahend),
)
BINDINGS = [
    ECHO,
    SUBTRACT,
    text_binding("get_data", lambda _: "hello"),
    text_binding("missing", missing),
    text_binding("crash", crash),
    text_binding("file_name", lambda _: b"caf\xe9.md".decode(errors="surrogateescape")),
]


@pytest.fixture(scope="module")
def path():
    with listening(BINDINGS) as (path, _):
        yield path


def outcome(reply):
    if isinstance(reply, list):
        return [outcome(member) for member in reply]
    assert reply["jsonrpc"] == "2.0"
    assert set(reply) in ({"jsonrpc", "id", "result"}, {"jsonrpc", "id", "error"})
    return reply["id"], reply["result"] if "result" in reply else reply["error"]["code"]


def call(method, **members):
    return {"jsonrpc": "2.0", "method": method, **members}


INVALID = (None, -32600)
# The examples of the specification's section 7, in its order. Parameters by position are refused.
SPECIFICATION = [
    (call("subtract", params=[42, 23], id=1), (1, -32602)),
    (call("subtract", params=[23, 42], id=2), (2, -32602)),
    (call("subtract", params={"subtrahend": 23, "minuend": 42}, id=3), (3, {"value": 19})),
    (call("subtract", params={"minuend": 42, "subtrahend": 23}, id=4), (4, {"value": 19})),
    (call("update", params=[1, 2, 3, 4, 5]), None),
    (call("foobar"), None),
    (call("foobar", id="1"), ("1", -32601)),
    ('{"jsonrpc": "2.0", "method": "foobar, "params": "bar", "baz]', (None, -32700)),
    (call(1, params="bar"), INVALID),
    (
        '[{"jsonrpc": "2.0", "method": "sum", "params": [1,2,4], "id": "1"}, {"jsonrpc": "2.0", "method"]',
        (None, -32700),
    ),
    ([], INVALID),
    ([1], [INVALID]),
    ([1, 2, 3], [INVALID] * 3),
    (
        [
            call("echo", params={"text": "7"}, id="1"),
            call("notify_hello", params=[7]),
            call("subtract", params={"minuend": 42, "subtrahend": 23}, id="2"),
            {"foo": "boo"},
            call("foo.get", params={"name": "myself"}, id="5"),
            call("get_data", id="9"),
        ],
        [("1", {"text": "7"}), ("2", {"value": 19}), INVALID, ("5", -32601), ("9", {"text": "hello"})],
    ),
    ([call("notify_sum", params=[1, 2, 4]), call("notify_hello", params=[7])], None),
]
EDGES = [
    (call("echo", id=None), (None, {"text": ""})),
    (call("echo", id=0, params=[]), (0, {"text": ""})),
    (call("echo", id=1.5), (1.5, {"text": ""})),
    (call("echo", id=True), INVALID),
    (call("echo", id=[1]), INVALID),
    (call("echo", id=1, params=None), (1, -32600)),
    (call("echo", id=1, text="misplaced"), (1, -32600)),
    (call("echo", id=1, jsonrpc="1.0"), (1, -32600)),
    (call("echo", id=1, params={"text": "\ud83d"}), (1, -32602)),
    (call("echo", id=1, params={"text": "安装😀\n"}), (1, {"text": "安装😀\n"})),
    (call("file_name", id=1), (1, {"text": "caf\udce9.md"})),
    (call("crash"), None),
    ("null", INVALID),
    ('{"jsonrpc": "2.0", "method": "echo", "id": NaN}', (None, -32700)),
    ('{"jsonrpc": "2.0", "method": "echo", "id": 1e999}', (None, -32700)),
    ("9" * 5000, (None, -32700)),
    ("Hello", (None, -32700)),
]


@pytest.mark.parametrize(("message", "expected"), SPECIFICATION + EDGES, ids=range(len(SPECIFICATION + EDGES)))
def test_both_framings_follow_the_specification(path, message, expected):
    body = (message if isinstance(message, str) else json.dumps(message)).encode()
    line = send_all(path, body + b"\n")
    assert (outcome(json.loads(line)) if line else None) == expected

    response = send_all(path, b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
    head, _, answer = response.partition(b"\r\n\r\n")
    assert (head.split()[1], answer) == (b"200" if expected else b"204", line)


def test_lines_may_have_a_bom_crlf_blanks_and_no_last_break(path):
    data = b"\xef\xbb\xbf" + request("echo", 1) + b"\r\n\r\n\n\xff\n" + request("echo", 2)
    assert outcome(replies(path, data)) == [(1, {"text": ""}), (None, -32700), (2, {"text": ""})]


def test_an_error_names_its_cure_and_holds_no_secret(path):
    [reply] = replies(path, request("missing", text="tea"))
    assert reply["error"] == {"code": -32001, "message": "No tea. Look for tea.", "data": {"cure": "Look for tea."}}
    for message in (request("missing", text=TOKEN), request(TOKEN), request("echo", **{TOKEN: 1})):
        [reply] = replies(path, message)
        assert TOKEN[:20] not in json.dumps(reply["error"])


def test_bad_parameters_are_named_without_their_values(path):
    [reply] = replies(path, request("subtract", minuend="private", self="private"))
    assert reply["error"]["code"] == -32602
    assert all(f"`{name}`" in reply["error"]["message"] for name in ("minuend", "subtrahend", "self"))
    assert "private" not in json.dumps(reply)


def test_a_crash_is_opaque(path):
    [reply] = replies(path, request("crash"))
    assert reply["error"]["code"] == -32603
    assert "private" not in json.dumps(reply)


@given(st.binary().filter(lambda junk: b"\n" not in junk))
def test_no_line_harms_the_next(path, junk):
    assert outcome(replies(path, b" " + junk + b"\n" + request("echo", 7))[-1]) == (7, {"text": ""})


def test_each_method_is_bound_once(memd):
    bound = [binding.method.name for binding in (*memd.app.first_bindings, *memd.app.other_bindings())]
    assert sorted(bound) == sorted(method.name for method in METHODS)


def test_slow_work_holds_up_nobody_and_is_answered_after_a_stop():
    begun, release = threading.Event(), threading.Event()

    def slow(_):
        begun.set()
        release.wait(60)
        return "done"

    with listening([ECHO, text_binding("slow", slow)]) as (path, stop), connect(path) as connection:
        connection.sendall(request("slow") + b"\n")
        assert begun.wait(60)
        assert outcome(replies(path, request("echo"))) == [(1, {"text": ""})]
        stop()
        release.set()
        assert outcome(json.loads(read_all(connection))) == (1, {"text": "done"})


def test_a_client_that_leaves_early_harms_nobody(path):
    with connect(path) as connection:
        connection.sendall(request("echo", text="x" * 1_000_000) + b"\n")
    assert outcome(replies(path, request("echo"))) == [(1, {"text": ""})]
