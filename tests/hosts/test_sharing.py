import pytest

from tests.harness import make_repo
from tests.hosts.model import Memd
from tests.hosts.story import REASON, REQUEST, RULE, RUNNERS


@pytest.mark.parametrize("saver", RUNNERS)
def test_a_memory_saved_in_one_host_arrives_in_the_others_in_its_project_only(saver, set_up, sandbox, repo):
    hosts = {name: set_up(runner) for name, runner in RUNNERS.items()}
    namesake = make_repo(sandbox / "elsewhere" / repo.name)

    turn = hosts.pop(saver).run("Remember that we use pnpm.", repo, Memd("save", RULE))

    [file] = sandbox.glob(".memd/projects/*/memories/*.md")
    assert f"Saved as {file.stem} (project)" in turn.last.tool_results[-1]
    for name, host in hosts.items():
        assert REASON in host.run(REQUEST, repo).first.text, name
        apart = host.run(REQUEST, namesake).first.text
        assert "<memd-memory>" in apart, name
        assert REASON not in apart, name
        assert RULE["title"] not in apart, name


def test_the_tools_use_the_project_of_the_conversation(host, daemon, sandbox, repo):
    daemon.call("write", cwd=repo, **RULE)
    other = make_repo(sandbox / "blog")
    daemon.call("write", cwd=other, text="Install packages with yarn.")
    (repo / "src").mkdir()

    turn = host.run("Look it up.", repo / "src", Memd("search", {"query": "install packages", "detail": "full"}))

    assert REASON in turn.last.tool_results[-1]
    assert "yarn" not in turn.last.text
