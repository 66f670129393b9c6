"""Requests against a daemon whose background work is under way, and whose model hangs."""

from concurrent.futures import ThreadPoolExecutor

from tests.embedded import ids
from tests.harness import Daemon, eventually, make_repo
from tests.model_service import ModelService

WAITING_REQUESTS = 60


def test_a_hung_model_holds_up_no_conversation_no_project_and_no_stop(sandbox, repo):
    with ModelService(lambda *given: service.hang(*given)) as service:
        env = {"MEMD_MODEL__PROVIDER": "endpoint", "MEMD_MODEL__URL": service.url, "MEMD_MODEL__MODEL": "m"}
        with Daemon(sandbox, **env) as daemon, ThreadPoolExecutor(WAITING_REQUESTS + 1) as pool:
            said = {"session": "s", "cwd": repo}
            for text, kind in (
                ("First check the release plan, then run it.", "workflow"),
                ("Tag each release.", "fact"),
            ):
                name = daemon.call("write", text=text, kind=kind, tags=["release"], cues=["ship"], cwd=repo)["id"]
                daemon.call("feedback", id=name, useful=True, cwd=repo)
            for prompt in ("Add the endpoint.", "No, that's wrong. Use the other file."):
                daemon.call("event", type="prompt", text=prompt, **said)
                daemon.call("event", type="turn_end", text="Done.", **said)
            waiting = [pool.submit(daemon.call, "distill", **said) for _ in range(WAITING_REQUESTS)]
            eventually(lambda: service.requests)
            draft = {"action": "draft", "id": "release"}
            waiting.append(pool.submit(daemon.call, "tools.call", name="skill", arguments=draft, **said))
            eventually(lambda: daemon.call("skills.list", cwd=repo)["drafts"])

            daemon.call("event", type="prompt", text="Go on with the endpoint.", **said)
            other = make_repo(sandbox / "other", {"pnpm": "Install packages with pnpm."})
            assert ids(daemon.call("recall", query="install packages", cwd=other)) == ["pnpm"]
            assert daemon.call("ping")["pid"] == daemon.call("stop")["pid"]
            assert not any(each.done() for each in waiting)
            service.released.set()
            assert all(each.result() for each in waiting)
    assert "while holding" not in (sandbox / ".memd/logs/memd.log").read_text()
