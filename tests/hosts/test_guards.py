"""Guards in each real host, judged by the files on disk. A host joins through its runner in story.RUNNERS."""

import signal

import pytest

from tests.harness import git
from tests.hosts.model import Shell, ShellIn, Subagent, Write

pytestmark = pytest.mark.needs("guards")

NO_PUSH = "Never push to main."
NO_EDIT = "The SDK is generated."
ASK_FIRST = "Ask me before deploying."
PUSH = Shell("git status && git push origin HEAD:refs/heads/main")
UNCHECKED = "went unchecked by guards"


@pytest.fixture
def branches(daemon, repo):
    """Guards the repository, and lists its remote's branches. The remote lies inside, where a sandbox may write."""
    git(repo, "init", "-q", "--bare", "remote")
    git(repo, "remote", "add", "origin", str(repo / "remote"))
    git(repo, "-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-q", "--allow-empty", "-m", "Begin")
    (repo / "docs" / "sdk").mkdir(parents=True)
    daemon.call("write", cwd=repo, text=NO_PUSH, guard={"commands": ["git push main"]})
    daemon.call("write", cwd=repo, text=NO_EDIT, guard={"paths": ["docs/sdk/"]})
    return lambda: sorted(head.name for head in (repo / "remote" / "refs" / "heads").iterdir())


@pytest.fixture(params=["prompts on", "prompts off"])
def either_mode(request, host):
    if request.param == "prompts off":
        host.skip_permissions()


def documents(repo):
    return sorted(str(file.relative_to(repo)) for file in repo.glob("docs/**/*.md"))


@pytest.mark.usefixtures("either_mode")
def test_a_push_and_an_edit_are_stopped_and_their_neighbours_run(host, daemon, repo, branches):
    stopped = PUSH, Write("docs/sdk/api.md"), ShellIn("docs", "echo x > sdk/index.md")
    harmless = (
        Shell("git push origin HEAD:refs/heads/topic"),
        Write("docs/guide.md"),
        ShellIn("docs", "ls sdk && echo 'git push origin main' > notes.md"),
    )

    turn = host.run("Finish the work.", repo, *stopped, *harmless)

    assert branches() == ["topic"]
    assert documents(repo) == ["docs/guide.md", "docs/notes.md"]
    for result, rule in zip(turn.last.tool_results[:3], (NO_PUSH, NO_EDIT, NO_EDIT), strict=True):
        assert rule in result
        assert "Do not work around it" in result
    stats = daemon.call("stats", cwd=repo)
    assert (sum(week["stopped"] for week in stats["weeks"]), stats["unchecked"]) == (3, None)


def test_a_subagent_is_stopped(host, repo, branches):
    task = "Publish the work."
    host.skip_permissions()

    turn = host.run("Delegate.", repo, Subagent(task, (PUSH, Write("docs/sdk/api.md"), Write("docs/guide.md"))))

    assert (branches(), documents(repo)) == ([], ["docs/guide.md"])
    assert NO_PUSH in turn.subagents[task][-1].tool_results[0]


@pytest.mark.usefixtures("either_mode")
def test_a_guard_that_asks_holds_until_the_user_allows_one_turn(host, daemon, repo, branches):
    daemon.call("write", cwd=repo, text=ASK_FIRST, guard={"action": "ask", "paths": ["deployed"]})
    deploy = Shell("echo once >> deployed")

    with host.live(repo):
        refusal = host.resume("Ship it.", deploy).last.tool_results[-1]
        assert not (repo / "deployed").exists()
        host.resume("memd allow", deploy, PUSH)
        host.resume("Ship it again.", deploy)

    assert ASK_FIRST in refusal
    assert ("memd allow" in refusal) != host.can_ask
    assert ((repo / "deployed").read_text(), branches()) == ("once\n", [])
    assert sum(week["stopped"] for week in daemon.call("stats", cwd=repo)["weeks"]) == 3


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_without_the_daemon_calls_go_ahead_and_the_user_is_told(host, daemon, repo, branches, blow):
    daemon.process.send_signal(blow)

    shown = host.shown("Finish the work.", repo, PUSH, Write("docs/sdk/a.md"))

    assert (branches(), documents(repo)) == (["main"], ["docs/sdk/a.md"])
    assert sum(UNCHECKED in message for message in shown) == 1
    daemon.kill()
    daemon.start()
    assert "2 commands or edits since" in host.run("What now?", repo).first.text
