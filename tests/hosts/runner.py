"""What the runners of all hosts share."""

import json
import os
import shlex
import shutil
import socket
import subprocess
from abc import ABC, abstractmethod
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.harness import MEMD

# Read on import, before a test replaces HOME and drops the MEMD_ variables.
INSTALLED = Path(os.environ.get("MEMD_TEST_HOSTS") or Path.home() / ".cache" / "memd-test-hosts").resolve()


def require_isolation():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError("Hosts run only where there is no network. Use `make test-hosts` or tests/hosts/offline.sh.")


def installed(pattern):
    """The program that install.sh put at this glob."""
    for path in INSTALLED.glob(pattern):
        return path
    raise FileNotFoundError(f"There is no {pattern} in {INSTALLED}. Run tests/hosts/install.sh.")


def run_by_node(program, pattern):
    """Makes `program` run an installed script. In so short a run, Node's optimisers would take half of the time."""
    if not (node := shutil.which("node")):
        raise FileNotFoundError(f"{program.name} needs Node 20 or later on PATH.")
    command = shlex.join([node, "--liftoff-only", "--no-opt", "--expose-gc", str(installed(pattern))])
    program.parent.mkdir(exist_ok=True)
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o755)
    return program


def merge_json(file, **values):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | values))


@dataclass(frozen=True)
class Turn:
    requests: list
    """What the model was sent by the top-level agent, in order."""
    subagents: dict
    """The same for each subagent, by task."""
    asides: list
    stdout: str
    stderr: str

    @property
    def first(self):
        return self.requests[0]

    @property
    def last(self):
        return self.requests[-1]


class Host(ABC):
    """A real host whose HOME is `home`, talking to `model`. A runner is a subclass that takes just these two."""

    name: str
    """As `memd setup` knows it."""
    lent_model: str
    """The one that memd's own questions go to."""
    subagent_type = ""
    """That of a `Subagent` step, if memd hears it."""
    can_ask = False
    """Whether memd leaves a guard's question to the host even in a headless run, which then refuses."""

    def __init__(self, home, model):
        require_isolation()
        self.home, self.model = home, model
        self.cwd, self._begun = home, False
        self.env = {"PATH": os.defpath, "HOME": str(home), "LANG": "C.UTF-8", "MEMD_AUTOSTART": "0"}

    def set_up(self, model="--no-model"):
        """Install memd as a user would. The installed copy comes first on PATH, so that set-up records no other."""
        path = f"{self.program.parent}:{self.env['PATH']}"
        return self.execute([MEMD, "setup", self.name, "--yes", model], self.home, PATH=path)

    def keep_key_in_settings(self, key="dummy"):  # noqa: B027 (a plugin runs inside its host, which has the key)
        """And not in the environment, which the daemon does not share. With None, the host has no key."""

    def run(self, prompt, cwd, *steps):
        """Start a conversation. Fails unless the host exits 0 and every step was taken."""
        self.cwd, self._begun = cwd, True
        return self.play(self.command(prompt, resume=False), steps)

    @contextmanager
    def live(self, cwd):
        """A new conversation, each turn of which is a `resume`. Unlike `run`, this can be continued in every host."""
        self.cwd, self._begun = cwd, False
        yield self

    def resume(self, prompt, *steps):
        """Continue the latest conversation."""
        if not self._begun:
            return self.run(prompt, self.cwd, *steps)
        return self.play(self.command(prompt, resume=True), steps)

    @abstractmethod
    def compact(self):
        """Make the host compact the latest conversation."""

    @abstractmethod
    def command(self, prompt, resume):
        """The command line of one turn."""

    @abstractmethod
    def tool_call(self, step):
        """The ToolCall by which this host takes a Shell, ShellIn, Read, Write, Memd or Subagent step."""

    @abstractmethod
    def skip_permissions(self):
        """From now on the host asks for no permission, and has no sandbox."""

    @abstractmethod
    def shown(self, prompt, cwd, *steps):
        """Like `run`, but gives the messages for the user that the host got from memd's shim."""

    def is_aside(self, request):
        """Whether the host asks for a title or a summary, which must not use up a step."""
        return not request.body.get("tools")

    def is_subagent(self, request, task):
        return task in request.prompts

    def play(self, command, steps=()):
        script = self.model.play(self, steps)
        done = self.execute(command, self.cwd)
        left = [step for agent in (script, *script.subagents.values()) for step in agent.steps]
        assert not left, f"{self.name} never asked for {left}\n{done.stdout}\n{done.stderr}"
        subagents = {task: agent.requests for task, agent in script.subagents.items()}
        return Turn(script.requests, subagents, script.asides, done.stdout, done.stderr)

    def execute(self, command, cwd, **variables):
        env = self.env | variables
        done = subprocess.run(
            command, env=env, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, f"{command} exited {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done
