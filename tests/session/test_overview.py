import shutil

import pytest

from memd.core.usage import UsageEvent
from tests.harness import RpcError, make_repo
from tests.model_service import ModelService


def test_projects_that_are_gone_are_not_listed(memd, repo, sandbox):
    for folder in (repo, make_repo(sandbox / "gone")):
        memd.call("stats", cwd=folder)
    shutil.rmtree(sandbox / "gone")
    assert [project["folder"] for project in memd.call("projects")["projects"]] == [str(repo)]


def test_activity(memd, repo, turn):
    name = memd.call("write", text="Squash merge pull requests.", priority="P2", cwd=repo)["id"]
    turn("merge the pull request", host="codex")
    memd.clock.advance(days=1)
    turn("Paint the door.", session="later")
    activity = memd.call("activity", cwd=repo, days=3)
    assert [(day["prompts"], day["injections"]) for day in activity["days"]] == [(0, 0), (1, 1), (1, 0)]
    assert [(each["host"], [shown["id"] for shown in each["shown"]]) for each in activity["conversations"]] == [
        ("", []),
        ("codex", [name]),
    ]
    assert [(each["becomes"], each["in_days"]) for each in activity["fading"]] == [("dormant", 6)]


def test_settings_change_together_or_not_at_all(memd):
    with pytest.raises(RpcError, match="Nothing was changed"):
        memd.call("settings.set", values={"learn.mode": "review", "recall.limit": 0})
    assert memd.call("settings.get")["values"]["learn.mode"] == "balanced"
    values = memd.call(
        "settings.set", values={"learn.mode": "review", "model.url": "https://me:s3cr3t-Pw@llm.test/v1"}
    )["values"]
    assert (values["learn.mode"], "s3cr3t" in values["model.url"]) == ("review", False)
    assert memd.call("settings.set", values={"learn.mode": None})["values"]["learn.mode"] == "balanced"


def test_models_come_from_dsh_or_the_endpoint(memd):
    assert memd.call("models")["problem"]
    memd.call("model.take", host="dsh", models=["deepseek/flash"])
    assert memd.call("models")["models"] == ["deepseek/flash"]
    with ModelService(lambda path, _: {"data": [{"id": "b"}, {"id": "a"}]} if path == "/v1/models" else 404) as service:
        memd.call("settings.set", values={"model.provider": "endpoint", "model.url": service.url})
        assert memd.call("models")["models"] == ["a", "b"]


def test_repeats_are_summed_by_week_over_the_project_and_the_global_root(memd, repo, turn):
    def record(scope, *types):
        name = memd.call("write", text="Squash merges.", cwd=repo, scope=scope, source="learned")["id"]
        roots = memd.app.store.roots
        with roots.borrow(roots.locate(str(repo), scope)) as root:
            root.journal.append([UsageEvent(memd.clock.now(), each, name) for each in types])
        return memd.call("get", id=name, cwd=repo)

    record("project", "repeated")
    memd.clock.advance(days=6)
    record("global", "repeated", "ignored")
    memd.clock.advance(days=1)
    turn("Paint the door.")
    view = record("project", "ignored", "ignored", "pinned")
    assert (view["repeated"], view["ignored"], view["pinned"]) == (1, 2, True)
    weeks = [tuple(week.values()) for week in memd.call("stats", cwd=repo)["weeks"]]
    assert (len(weeks), weeks[-2:]) == (8, [("2030-01-07", 0, 2, 2, 1), ("2030-01-14", 1, 0, 0, 2)])
    assert not memd.call("edit", id=view["id"], cwd=repo, priority="P1")["pinned"]
