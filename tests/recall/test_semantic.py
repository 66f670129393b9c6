import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from memd.store.vectors import vector_files
from tests.embedded import ids
from tests.harness import Daemon, eventually, make_repo, put_memory
from tests.model_service import ModelService

TOPICS = (("pastry", "croissant"), ("kitten", "feline"))
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def embeddings(path, body):
    assert (path, body["model"][:4]) == ("/v1/embeddings", "tiny")
    vectors = [[float(any(word in text for word in topic)) for topic in TOPICS] for text in body["input"]]
    data = [{"index": n, "embedding": [*vector, float(not any(vector))]} for n, vector in enumerate(vectors)]
    return {"data": data[::-1]}


@pytest.fixture
def service(memd, repo):
    put_memory(repo, "baking", "The pastry needs cold butter.")
    put_memory(repo, "pets", "The kitten sleeps all afternoon.")
    with ModelService(embeddings) as running:
        for key, value in (("provider", "endpoint"), ("url", running.url), ("model", "tiny"), ("timeout", 30)):
            memd.set(f"semantic.{key}", value)
        memd.call("reindex", cwd=repo)
        yield running


def faults(memd):
    return [f"{fault['message']} {fault['cure']}" for fault in memd.call("stats")["faults"]]


def test_meaning_finds_what_words_miss(memd, repo, service):
    assert ids(memd.call("recall", query="a croissant", cwd=repo)) == ["baking"]
    assert not ids(memd.call("recall", query="a croissant", cwd=repo, semantic=False))
    assert not ids(memd.call("recall", query="a bicycle", cwd=repo))
    stats = memd.call("stats", cwd=repo)
    assert (stats["roots"][0]["unembedded"], stats["spend"]["embeddings"] > 0) == (0, True)


@pytest.mark.parametrize("status", [400, 413])
def test_a_text_that_the_service_refuses_holds_up_no_other(memd, repo, service, status):
    def small_model(path, body):
        refused = any(len(text) > 300 or "forbidden" in text for text in body["input"])
        return status if refused else embeddings(path, body)

    service.answer = small_model
    put_memory(repo, "long", "Rest the pastry. " + "面团要冷藏一整夜。" * 200)
    put_memory(repo, "odd", "A forbidden word.")
    put_memory(repo, "short", "Feed the kitten twice.")
    memd.call("reindex", cwd=repo)
    assert (memd.call("stats", cwd=repo)["roots"][0]["unembedded"], faults(memd)) == (0, [])
    assert sorted(ids(memd.call("recall", query="a croissant", cwd=repo))) == ["baking", "long"]
    assert sorted(ids(memd.call("recall", query="a feline, " + "and so on " * 60, cwd=repo))) == ["pets", "short"]


def test_the_sketch_finds_one_memory_among_many(memd, repo, service):
    for n in range(400):
        put_memory(repo, f"m{n}", f"The kitten number {n}.")
    put_memory(repo, "baking", "Fold the pastry three times.")
    memd.call("reindex", cwd=repo)
    assert [m["text"] for m in memd.call("recall", query="a croissant", cwd=repo)["memories"]] == [
        "Fold the pastry three times."
    ]


def test_vectors_are_cached_by_content_and_model(memd, repo, sandbox, service):
    def embedded():
        return json.dumps(service.requests).count("cold butter")

    memd.restart()
    memd.call("reindex", cwd=repo, rebuild=True)
    memd.call("reindex", cwd=make_repo(sandbox / "clone", {"other-name": "The pastry needs cold butter."}))
    assert ids(memd.call("recall", query="a croissant", cwd=sandbox / "clone")) == ["other-name"]
    assert embedded() == 1
    memd.set("semantic.model", "tiny-2")
    memd.call("reindex", cwd=repo)
    assert embedded() == 2


@pytest.mark.parametrize(
    "reply", [500, 400, 401, 429, b"<html>", {"data": []}, {"data": [{"index": 0, "embedding": [1]}]}, None]
)
def test_any_failure_leaves_lexical_recall_and_a_fault_that_clears(memd, repo, service, reply):
    service.answer = service.hang if reply is None else lambda *_: reply
    if reply is None:
        service.answer = embeddings
        memd.set("semantic.timeout", 0.5)
        memd.call("reindex", cwd=repo)
        service.answer = service.hang
    assert ids(memd.call("recall", query="cold butter pastry", cwd=repo)) == ["baking"]
    assert "semantic." in faults(memd)[0] or "size" in faults(memd)[0]
    asked = len(service.requests)
    memd.call("recall", query="cold butter pastry", cwd=repo)
    assert len(service.requests) == asked
    service.answer = embeddings
    memd.clock.advance(minutes=1)
    assert ids(memd.call("recall", query="a croissant", cwd=repo)) == ["baking"]
    assert not faults(memd)


def test_the_daily_cap_holds_across_a_restart(memd, repo, service):
    memd.set("semantic.daily_tokens", memd.call("stats")["spend"]["embeddings"])
    memd.restart()
    asked = len(service.requests)
    memd.call("reindex", cwd=repo)
    assert len(service.requests) == asked
    assert "semantic.daily_tokens" in faults(memd)[0]
    memd.clock.advance(days=1)
    memd.call("reindex", cwd=repo)
    assert ids(memd.call("recall", query="a croissant", cwd=repo)) == ["baking"]


def test_the_service_can_be_asked_only_when_words_find_little(memd, repo, service):
    memd.set("semantic.only_below_hits", 1)
    memd.call("reindex", cwd=repo)
    assert not memd.call("recall", query="cold butter pastry", cwd=repo)["semantic"]
    assert memd.call("recall", query="a croissant", cwd=repo)["semantic"]


def test_the_service_gets_the_key_and_no_secret(memd, repo, sandbox, service):
    (sandbox / "key").write_text("the-key\n")
    memd.set("semantic.api_key_file", "~/key")
    put_memory(repo, "ci", f"CI pushes with {TOKEN}.")
    memd.call("reindex", cwd=repo)
    assert memd.call("recall", query=f"push with {TOKEN}", cwd=repo)["semantic"]
    assert service.keys[-1] == "Bearer the-key"
    assert TOKEN not in json.dumps(service.requests)


def test_a_ruined_vector_cache_is_filled_again(memd, repo, service):
    memd.app.close()
    next((memd.home / "index" / "vectors").glob("*.sqlite")).write_text("junk" * 999)
    memd.start()
    memd.call("reindex", cwd=repo)
    assert ids(memd.call("recall", query="a croissant", cwd=repo)) == ["baking"]


def test_a_missing_local_model_names_its_cure(memd, repo):
    memd.set("semantic.provider", "local")
    memd.call("reindex", cwd=repo)
    assert "memd model pull" in faults(memd)[0]
    memd.set("semantic.provider", "off")
    assert not faults(memd)


def test_the_setting_chooses_the_local_model(memd, repo):
    memd.set("semantic.provider", "local")
    for model in ("english", "multilingual"):
        memd.set("semantic.local_model", model)
        memd.call("reindex", cwd=repo)
        [fault] = faults(memd)
        assert f"The {model} model is not on this machine" in fault


def test_the_daemon_embeds_in_the_background_and_eval_compares(sandbox, repo):
    cases = sandbox / "cases.jsonl"
    cases.write_text(
        '\ufeff{"query": "a croissant", "relevant": "baking"}\r\n\r\n{"prompt": "a bicycle", "expected": []}'
    )
    put_memory(repo, "baking", "The pastry needs cold butter.")
    with ModelService(embeddings) as service:
        env = {"PROVIDER": "endpoint", "URL": service.url, "MODEL": "tiny", "TIMEOUT": "30"}
        with Daemon(sandbox, **{f"MEMD_SEMANTIC__{key}": value for key, value in env.items()}) as daemon:
            eventually(lambda: ids(daemon.call("recall", query="a croissant", cwd=repo)))
            rows = [line.split() for line in daemon.cli("eval", cases, cwd=repo).stdout.splitlines()]
            assert ["found", "0.00", "1.00"] in rows
            assert ["silent", "1.00", "1.00"] in rows
            assert "passed" in daemon.cli("recall", "--explain", "a croissant", cwd=repo).stdout
            shutil.copy(repo / ".memd/memories/baking.md", cases)
            assert "line 1" in daemon.cli("eval", cases, cwd=repo).stderr


def test_old_vectors_are_dropped(memd, repo, service):
    def held():
        files = (memd.home / "index" / "vectors").glob("*.sqlite")
        counts = []
        for path in files:
            with closing(sqlite3.connect(path)) as connection:
                counts += connection.execute("select count(*) from vectors").fetchone()
        return counts

    memd.set("semantic.model", "tiny-2")
    memd.call("reindex", cwd=repo)
    (repo / ".memd/memories/pets.md").unlink()
    memd.call("reindex", cwd=repo)
    assert held() == [3, 3]
    memd.clock.moment = datetime.now(UTC) + timedelta(days=31)
    memd.app.background.tidy()
    assert held() == [2]


def test_a_former_models_vectors_are_kept_for_vector_days(memd, repo, service):
    def files_after(days):
        memd.clock.moment = datetime.now(UTC) + timedelta(days=days)
        memd.app.background.tidy()
        return len(list(vector_files(memd.app.store.roots.home.index)))

    memd.set("semantic.model", "tiny2")
    memd.set("forgetting.vector_days", 3)
    memd.call("reindex", cwd=repo)
    assert [files_after(2), files_after(4)] == [2, 1]
