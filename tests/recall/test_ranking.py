import pytest

from tests.embedded import ids
from tests.harness import put_memory

RULE = "Squash merge pull requests."


def order(memd, repo):
    return ids(memd.call("search", query="merge the pull request", cwd=repo))


@pytest.mark.parametrize("keys", ["priority: P2", "confidence: 0.4", "updated: 2020-01-01"])
def test_a_weaker_standing_ranks_lower(memd, repo, keys):
    put_memory(repo, "a", f"---\n{keys}\n---\n{RULE}")
    put_memory(repo, "b", f"---\ncreated: 2030-01-01\n---\n{RULE}")
    assert order(memd, repo) == ["b", "a"]


def test_feedback_and_scope_move_the_rank(memd, repo):
    own, shared = (memd.call("write", text=RULE, cwd=repo, scope=scope)["id"] for scope in ("project", "global"))
    assert order(memd, repo) == [own, shared]
    memd.call("feedback", id=own, useful=False, cwd=repo)
    assert order(memd, repo) == [shared, own]


@pytest.mark.parametrize("layout", ["{request}\n{log}", "```\n{log}\n```\n{request}"])
def test_a_pasted_log_does_not_drown_the_request(memd, repo, layout):
    put_memory(repo, "rule", RULE)
    log = "\n".join(f"2030-01-07 09:{n % 60} INFO worker{n} finished shard{n} in {n}ms" for n in range(2000))
    prompt = layout.format(request="It is green now, so merge the pull request.", log=log)
    assert ids(memd.call("recall", query=prompt, cwd=repo)) == ["rule"]


def test_the_glossary_crosses_languages(memd, repo):
    put_memory(repo, "rule", "Take a backup before a db migration.")
    assert ids(memd.call("search", query="数据库迁移", cwd=repo)) == ["rule"]


def test_a_reserve_keeps_a_place_for_a_scope(memd, repo):
    for n in range(60):
        put_memory(repo, f"m{n}", f"Kafka consumer lag {n}." if n < 6 else f"Note {n}.")
    shared = memd.call("write", text="I watch Kafka consumer lag on the blue dashboard.")["id"]
    assert shared not in ids(memd.call("recall", query="kafka consumer lag", cwd=repo))
    memd.set("recall.reserve_global", 0.2)
    shown = ids(memd.call("recall", query="kafka consumer lag", cwd=repo))
    assert (len(shown), shared in shown) == (5, True)


def test_explain_gives_each_candidates_real_fate(memd, repo):
    put_memory(repo, "best", RULE)
    put_memory(repo, "second", f"---\npriority: P2\n---\n{RULE}")
    put_memory(repo, "weak", "Each request to the billing gateway carries a tenant header and a trace id.")
    put_memory(repo, "old", f"---\nexpires: 2020-01-01\n---\n{RULE}")
    put_memory(repo, "elsewhere", f"---\nbranch: v2\n---\n{RULE}")

    def explained():
        result = memd.call(
            "recall", query="squash merge the pull request", cwd=repo, limit=1, session="s", explain=True
        )
        return {candidate["id"]: candidate["verdict"] for candidate in result["candidates"]}

    fates = {"best": "passed", "second": "no_room", "weak": "below_gate", "old": "expired", "elsewhere": "other_branch"}
    assert explained() == fates
    assert explained() == fates | {"best": "already_shown", "second": "passed"}
