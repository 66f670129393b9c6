import pytest

from tests.hosts.model import Read, Shell

pytestmark = pytest.mark.needs("recall")

BY_COMMAND = "Tag releases with the wrapper script."
BY_PATH = "This table is generated, so change its source."
BY_FAILURE = "When the quokka daemon reports a stale zeppelin lease, delete its lease file."


@pytest.mark.usefixtures("recall_only")
def test_a_memory_arrives_in_the_step_that_needs_it(host, daemon, repo):
    (repo / "rates.csv").write_text("1,2\n")
    (repo / "start.sh").write_text("echo 'error: quokka: stale zeppelin lease' >&2; exit 3\n")
    daemon.call("write", cwd=repo, title="One", text=BY_COMMAND, commands=["git tag"])
    daemon.call("write", cwd=repo, title="Two", text=BY_PATH, paths=["*.csv"])
    daemon.call("write", cwd=repo, title="Three", text=BY_FAILURE)

    steps = Shell("cd . && LC_ALL=C git tag --list"), Read(str(repo / "rates.csv")), Shell("sh start.sh")
    turn = host.run("Look around.", repo, *steps)

    seen = [[request.text.count(text) for text in (BY_COMMAND, BY_PATH, BY_FAILURE)] for request in turn.requests]
    assert seen == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]]
