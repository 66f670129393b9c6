"""Settings that no other test moves from their defaults."""

import json

import pytest

from tests.embedded import ids
from tests.harness import Daemon, put_memory


def test_a_reserve_keeps_a_place_for_the_project(memd, repo):
    for n in range(60):
        put_memory(memd.folder / "global", f"m{n}", f"Kafka consumer lag {n}." if n < 6 else f"Note {n}.")
    (memd.folder / "global/.memd").rename(memd.folder / ".memd/global")
    put_memory(repo, "ours", "I watch Kafka consumer lag on the blue dashboard.")
    assert "ours" not in ids(memd.call("recall", query="kafka consumer lag", cwd=repo))
    memd.set("recall.reserve_project", 0.2)
    assert "ours" in ids(memd.call("recall", query="kafka consumer lag", cwd=repo))


def test_what_was_inferred_waits_for_queue_days(memd, repo, turn):
    memd.set("learn.queue_days", 2)
    turn("We use Alembic for migrations.")
    memd.call("distill", cwd=repo)
    for waiting in (1, 0):
        memd.clock.advance(hours=30)
        assert len(memd.call("review.list", cwd=repo)["items"]) == waiting


def test_confidence_sinks_by_its_half_life(memd, repo):
    memd.set("forgetting.half_life_days", 4)
    name = memd.call("write", text="The mirror is slow.", confidence=0.8, cwd=repo)["id"]
    for day in range(2):
        memd.clock.advance(days=1)
        memd.call("recall", query="paint the door", session=str(day), cwd=repo)
    assert memd.call("get", id=name, cwd=repo)["confidence"] == pytest.approx(0.8 * 0.5 ** (2 / 4), abs=0.001)


@pytest.mark.parametrize(("level", "logged"), [("debug", {"debug", "info"}), ("info", {"info"}), ("error", set())])
def test_the_log_level(sandbox, level, logged):
    with Daemon(sandbox, MEMD_LOG__LEVEL=level) as daemon:
        daemon.cli("show", "absent")
        lines = (daemon.home / "logs/memd.log").read_text().splitlines()
    assert {json.loads(line)["level"] for line in lines} == logged
