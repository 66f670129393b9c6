from itertools import pairwise

import pytest

from tests.harness import make_repo
from tests.hosts.model import Memd
from tests.hosts.story import REASON, REQUEST, RULE, RUNNERS

pytestmark = pytest.mark.needs("tools")


@pytest.mark.parametrize(("saver", "reader"), list(pairwise([*RUNNERS, next(iter(RUNNERS))])))
def test_a_memory_saved_in_one_host_arrives_in_the_next_in_its_project_only(saver, reader, set_up, sandbox, repo):
    saving, reading = set_up(RUNNERS[saver]), set_up(RUNNERS[reader])
    namesake = make_repo(sandbox / "elsewhere" / repo.name)

    turn = saving.run("Remember that we use pnpm.", repo, Memd("save", RULE))

    [file] = sandbox.glob(".memd/projects/*/memories/*.md")
    assert f"Saved as {file.stem} (project)" in turn.last.tool_results[-1]
    assert REASON in reading.run(REQUEST, repo).first.text
    apart = reading.run(REQUEST, namesake).first
    assert apart.frames("memory")
    assert REASON not in apart.text
    assert RULE["title"] not in apart.text


def test_the_tools_use_the_project_of_the_conversation(host, daemon, sandbox, repo):
    daemon.call("write", cwd=repo, **RULE)
    other = make_repo(sandbox / "blog")
    daemon.call("write", cwd=other, text="Install packages with yarn.")
    (repo / "src").mkdir()

    turn = host.run("Look it up.", repo / "src", Memd("search", {"query": "install packages", "detail": "full"}))

    assert REASON in turn.last.tool_results[-1]
    assert "yarn" not in turn.last.text
