import json
import socket
import threading
from contextlib import contextmanager, suppress

import pytest

from memd.core.errors import ModelError
from memd.core.settings import ModelSettings
from memd.models.openai_api import BusyError, EndpointEmbedder, EndpointModel
from tests.harness import put_memory
from tests.model_service import ModelService


@pytest.fixture
def proxy(monkeypatch):
    with ModelService(lambda *_: {"data": [{"id": "by proxy"}]}) as service:
        monkeypatch.setenv("http_proxy", service.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        yield service


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LOCALHOST"])
def test_a_service_on_this_machine_is_not_reached_through_a_proxy(proxy, host):
    with ModelService(lambda *_: {"data": [{"id": "direct"}]}) as service:
        assert EndpointModel(ModelSettings(url=service.url.replace("127.0.0.1", host))).names() == ["direct"]
    assert proxy.requests == []


def test_any_other_service_is(proxy):
    assert EndpointModel(ModelSettings(url="http://models.invalid/v1")).names() == ["by proxy"]


def test_vectors_follow_their_index_and_a_missing_one_is_zero():
    data = [{"index": 1, "embedding": [0, 1]}, {"embedding": [1, 0]}]
    with ModelService(lambda *_: {"data": data}) as service:
        assert EndpointEmbedder(ModelSettings(url=service.url), 30).embed(["a", "b"]).tolist() == [[1, 0], [0, 1]]


def test_an_ollama_with_no_model_lists_none():
    with ModelService(lambda *_: {"object": "list", "data": None}) as service:
        assert EndpointModel(ModelSettings(url=service.url)).names() == []


def test_a_service_that_takes_ten_texts_and_no_empty_one_embeds_them_all_in_order():
    def strict(_, body):
        if len(body["input"]) > 10 or "" in body["input"]:
            return 400
        return {"data": [{"index": n, "embedding": [len(text.strip())]} for n, text in enumerate(body["input"])]}

    with ModelService(strict) as service:
        vectors = EndpointEmbedder(ModelSettings(url=service.url), 30).embed(["x" * n for n in range(45)])
    assert vectors.tolist() == [[n] for n in range(45)]


THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "[1]"}]}


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ({"content": [THINKING, {"type": "text", "text": "[]"}]}, "[]"),
        ({"content": "[]", "reasoning_content": "[1]"}, "[]"),
        ({"content": None, "refusal": "No."}, ""),
    ],
)
def test_a_reasoning_model_gets_no_option_that_it_refuses_and_only_its_answer_counts(message, text):
    with ModelService(lambda *_: {"choices": [{"message": message}], "usage": None}) as service:
        assert EndpointModel(ModelSettings(url=service.url)).complete("m", "system", "prompt").text == text
    assert set(service.requests[0]) == {"model", "messages", "stream"}


@contextmanager
def answering(status, body, *, endless=False):
    """The address of a service that answers once. An endless answer goes on with blank lines."""

    def answer():
        with listener.accept()[0] as connection, suppress(ConnectionError):
            connection.recv(65536)
            connection.sendall(f"HTTP/1.1 {status}\r\n\r\n{body}".encode())
            while endless and not over.wait(0.01):
                connection.sendall(b"\n")

    over = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=answer, daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        finally:
            over.set()
            thread.join(60)


@pytest.mark.parametrize("status", ["200 OK", "503 Busy"])
def test_a_reply_that_trickles_is_given_up(status):
    with answering(status, "", endless=True) as url, pytest.raises(ModelError, match=r"timed out|503 Busy"):
        EndpointModel(ModelSettings(url=url, timeout=0.3)).names()


@pytest.mark.parametrize(
    ("status", "complaint", "shown", "hidden"),
    [
        ("404 Not Found", "model 'qwen' not found", "model 'qwen' not found", "api_key"),
        ("429 Too Many Requests", "No credit for opensesame", "No credit for", "opensesame"),
        ("401 Unauthorized", "Wrong key: open***ame", "model.api_key_env", "open*"),
        ("400 Bad Request", "word " * 1000, "word word", "word " * 50),
        ("500 Oops", None, "500 Oops.", "None"),
    ],
    ids=range(5),
)
def test_a_refusal_is_given_in_the_services_words_without_the_key(monkeypatch, status, complaint, shown, hidden):
    monkeypatch.setenv("KEY", "opensesame")
    with answering(status, json.dumps({"error": {"message": complaint}})) as url, pytest.raises(ModelError) as raised:
        EndpointModel(ModelSettings(url=url, api_key_env="KEY")).names()
    assert shown in str(raised.value)
    assert hidden not in str(raised.value)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        ("404 Not Found", '{"error": "no such model"}'),
        ("400 Bad Request", '{"object": "error", "message": "no such model"}'),
        ("400 Bad Request", '[{"error": {"code": 400, "message": "no such model"}}]'),
        ("422 Unprocessable", '{"detail": [{"loc": ["body"], "msg": "no such model"}]}'),
        ("404 Not Found", "no such model\n"),
        ("200 OK", '{"error": {"code": 502, "message": "no such model"}}'),
    ],
)
def test_a_complaint_is_found_in_any_shape(status, body):
    with answering(status, body) as url, pytest.raises(ModelError, match="'no such model'"):
        EndpointModel(ModelSettings(url=url)).names()


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("90", 90), ("Fri, 01 Jan 2100 00:00:00 GMT", 86_400), ("Fri, 01 Jan 2010 00:00:00 GMT", None), ("soon", None)],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    with answering(f"429 Slow\r\nRetry-After: {header}", "") as url, pytest.raises(ModelError, match="429") as raised:
        EndpointModel(ModelSettings(url=url)).names()
    assert (raised.value.seconds if isinstance(raised.value, BusyError) else None) == seconds


def ask_for_cues(memd, repo, url):
    for key, value in {"provider": "endpoint", "url": url, "model": "m"}.items():
        memd.set(f"model.{key}", value)
    put_memory(repo, "pnpm", "Use pnpm.")
    memd.call("reindex", cwd=repo)
    assert memd.app.background.models.run_next()


def test_the_queue_waits_as_long_as_the_service_asks(memd, repo):
    with answering("429 Slow\r\nRetry-After: 1800", "") as url:
        ask_for_cues(memd, repo, url)
        memd.clock.advance(minutes=29)
        assert not memd.app.background.models.run_next()
    memd.clock.advance(minutes=2)
    assert memd.app.background.models.run_next()


def test_a_reply_that_was_cut_off_saves_nothing_and_is_paid_for(memd, repo):
    choice = {"message": {"content": '{"1": ["add a library"]}'}, "finish_reason": "length"}
    with ModelService(lambda *_: {"choices": [choice], "usage": {"total_tokens": 5000}}) as service:
        ask_for_cues(memd, repo, service.url)
    stats = memd.call("stats")
    assert ("cut off" in stats["faults"][0]["message"], stats["spend"]["learning"]) == (True, 5000)
    assert memd.call("recall", query="add a library", cwd=repo)["memories"] == []
