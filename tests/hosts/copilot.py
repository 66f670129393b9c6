"""GitHub Copilot CLI: headless, or for a live conversation through the Agent Client Protocol."""

import json
import subprocess
import threading
from contextlib import contextmanager

from tests.hosts.dialects import ToolCall
from tests.hosts.model import Memd, Read, Shell, ShellIn, Subagent, Write
from tests.hosts.runner import INSTALLED, Host, Turn, installed


class Copilot(Host):
    name = "copilot"
    can_ask = True
    subagent_type = "general-purpose"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.program = installed("copilot/node_modules/@github/copilot-linux-*/copilot")
        self.folder = home / ".copilot"
        self._session = None
        # Headless, nobody can answer a permission prompt.
        self.options = ["--allow-tool=shell", "--allow-tool=write", "--allow-tool=memd"]
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
            "COPILOT_MODEL": "scripted",
            # It would unpack 235 MB into each new home.
            "COPILOT_PKG_CACHE_HOME": str(INSTALLED / "copilot" / "unpacked"),
        }

    def command(self, prompt, resume):
        return [self.program, *(["--continue"] if resume else []), "--prompt", prompt, *self.options]

    def skip_permissions(self):
        self.options = ["--allow-all"]

    def shown(self, prompt, cwd, *steps):
        return self.run(prompt, cwd, *steps).stdout.replace("\n  ", " ").splitlines()

    @contextmanager
    def live(self, cwd):
        self.cwd, pipe = cwd, subprocess.PIPE
        with subprocess.Popen(
            [self.program, "--acp", *self.options], env=self.env, cwd=cwd, stdin=pipe, stdout=pipe, text=True
        ) as self._agent:
            deadline = threading.Timer(120, self._agent.kill)
            deadline.start()
            try:
                self._call("initialize", protocolVersion=1, clientCapabilities={})
                self._session = self._call("session/new", cwd=str(cwd), mcpServers=[])["sessionId"]
                yield self
            finally:
                self._session = None
                deadline.cancel()
                self._agent.terminate()

    def resume(self, prompt, *steps):
        if not self._session:
            return super().resume(prompt, *steps)
        script = self.model.play(self, steps)
        self._call("session/prompt", sessionId=self._session, prompt=[{"type": "text", "text": prompt}])
        assert not script.steps
        return Turn(script.requests, {}, script.asides, "", "")

    def _call(self, method, **params):
        """The user refuses whatever they are asked."""
        self._send(id=method, method=method, params=params)
        for message in map(json.loads, self._agent.stdout):
            if message.get("method") == "session/request_permission":
                self._send(id=message["id"], result={"outcome": {"outcome": "selected", "optionId": "reject_once"}})
            elif message.get("id") == method:
                assert "result" in message, message
                return message["result"]
        raise AssertionError(f"Copilot ended during {method}")

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._agent.stdin, flush=True)

    def is_aside(self, request):
        return super().is_aside(request) or "respond only with the summary text" in request.prompts

    def compact(self):
        return self.resume("/compact")

    def tool_call(self, step):
        match step:
            case Shell(command):
                return ToolCall("bash", {"command": command, "description": "Run it"})
            case ShellIn(folder, command):
                return self.tool_call(Shell(f"(cd {folder} && {command})"))
            case Write(path, line):
                return ToolCall("create", {"path": str(self.cwd / path), "file_text": f"{line}\n"})
            case Read(path):
                return ToolCall("view", {"path": str(self.cwd / path)})
            case Memd(tool, arguments):
                return ToolCall(f"memd-{tool}", arguments)
            case Subagent(task):
                given = {"name": "work", "description": "Delegated work", "prompt": task, "mode": "sync"}
                return ToolCall("task", given | {"agent_type": "general-purpose"})
            case ToolCall():
                return step
