import subprocess
import sys

from memd.api.events import TOOL_NAMES
from memd.api.tools import TOOLS
from tests.harness import Daemon, put_memory

FIRST_ANSWER = """
import sys
from memd.core.home import Home
from memd.daemon.serve import App

[hook] = [each for each in App(Home.from_environment(), print).first_bindings if each.method.name == "hook"]
payload = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": sys.argv[1]}
print(hook.handler(hook.method.params(host="codex", payload=payload, tools=True)).stdout, *sys.modules)
"""
LATER = {"numpy", "yaml", "h11", "watchfiles", "markdown_it", "memd.transfer", "memd.sync", "memd.forgetting"}
LATER |= {"memd.api.admin", "memd.skills", "memd.models.queue", "memd.guards", "memd.metrics", "memd.hosts.loading"}


def test_a_hook_knows_the_name_of_every_tool():
    assert list(TOOL_NAMES) == [tool.name for tool in TOOLS]


def test_the_first_answer_loads_nothing_that_can_wait(sandbox, repo):
    put_memory(repo, "rule", "---\ncues: [merge a pull request]\n---\nSquash merge pull requests.")
    command = [sys.executable, "-P", "-c", FIRST_ANSWER, repo]
    printed = subprocess.check_output(command, env=Daemon(sandbox).env, text=True)
    assert "Squash merge" in printed
    assert LATER & set(printed.split()) == set()
