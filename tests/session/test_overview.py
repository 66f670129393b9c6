import shutil

import pytest

from memd.core.errors import SettingsError
from memd.core.usage import UsageEvent
from memd.store import config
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
    assert (len(weeks), weeks[-2:]) == (8, [("2030-01-07", 0, 2, 2, 1, 0), ("2030-01-14", 1, 0, 0, 2, 0)])
    assert not memd.call("edit", id=view["id"], cwd=repo, priority="P1")["pinned"]


@pytest.mark.parametrize(
    "address", ["banana", "http://", "http://a b/v1", "http://llm.test:x", "https://me:[redacted:password]@llm.test"]
)
def test_what_is_no_address_is_not_stored(memd, address):
    with pytest.raises(RpcError, match=r"model\.url"):
        memd.call("settings.set", values={"model.url": address})
    with pytest.raises(SettingsError):
        config.set_setting(memd.app.store.home.config, "semantic.url", address)
    assert memd.call("settings.get")["values"]["model.url"] == ""


def test_a_decision_on_an_outdated_version_changes_nothing(memd, repo):
    old = memd.call("write", text="Always squash commits before merging.", cwd=repo)["id"]
    memd.call("write", text="Never squash commits before merging.", cwd=repo)
    seen, [item] = memd.call("get", id=old, cwd=repo), memd.call("review.list", cwd=repo)["items"]
    memd.call("edit", id=old, cwd=repo, tags=["git"])
    for shown, methods in ((seen, "forget restore purge unshare"), (item, "review.approve review.reject")):
        for method in methods.split():
            with pytest.raises(RpcError, match="has changed"):
                memd.call(method, id=shown["id"], cwd=repo, revision=shown["revision"])
    assert memd.call("list", cwd=repo)["total"] == 2


def test_days_count_what_was_learned_repeated_and_stopped_in_both_roots(memd, repo):
    roots = memd.app.store.roots
    for scope, types in (("project", ["stopped", "repeated"]), ("global", ["stopped", "stopped", "ignored"])):
        name = memd.call("write", text="Squash merges.", cwd=repo, scope=scope, source="learned")["id"]
        with roots.borrow(roots.locate(str(repo), scope)) as root:
            root.journal.append([UsageEvent(memd.clock.now(), each, name) for each in types])
    [day] = memd.call("activity", cwd=repo, days=1)["days"]
    assert (day["learned"], day["repeated"], day["stopped"]) == (2, 2, 3)
