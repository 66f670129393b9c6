"""OpenCode: headless, and as the server that its terminal interface talks to."""

import json
import re
import subprocess
import urllib.request
from contextlib import contextmanager

from tests.hosts.dialects import ToolCall
from tests.hosts.model import Memd, Read, Shell, ShellIn, Subagent, Write
from tests.hosts.runner import Host, Turn, installed


class OpenCode(Host):
    name = "opencode"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.program = installed("opencode/node_modules/opencode-linux-*/bin/opencode")
        self.folder = home / ".config" / "opencode"
        self.options, self.url, self.session = [], None, None
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model.url}/v1", "apiKey": "dummy"},
            "models": {name: {"limit": {"context": 200_000, "output": 8000}} for name in ("scripted", "gpt-5")},
        }
        # Or the last turns would outlive a compaction.
        config = {"provider": {"mock": provider}, "model": "mock/scripted", "compaction": {"tail_turns": 0}}
        self.env |= {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
        }

    def command(self, prompt, resume):
        return [self.program, "run", *(["--continue"] if resume else []), *self.options, prompt]

    def skip_permissions(self):
        self.env["OPENCODE_PERMISSION"] = '{"*": "allow"}'

    @contextmanager
    def live(self, cwd):
        """One process for all turns, as each takes seconds to start."""
        options = {"env": self.env, "cwd": cwd, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([self.program, "serve", "--hostname", "127.0.0.1", "--port", "0"], **options) as server:
            try:
                self.cwd = cwd
                self.url = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
                self.session = self.post("/session")["id"]
                yield self
            finally:
                self.url = None
                server.kill()

    def post(self, path, **body):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as reply:
            return json.load(reply)

    def send(self, action, *steps, **body):
        """Something that the user does in the live conversation."""
        script = self.model.play(self, steps)
        reply = self.post(f"/session/{self.session}/{action}", **body)
        assert not script.steps, reply
        return Turn(script.requests, {}, script.asides, json.dumps(reply), "")

    def resume(self, prompt, *steps):
        if not self.url:
            return super().resume(prompt, *steps)
        return self.send("message", *steps, parts=[{"type": "text", "text": prompt}])

    def shown(self, prompt, cwd, *steps):
        """The plugin has the agent pass them on."""
        return re.findall(r"<memd-notice>(.*?)</memd-notice>", self.run(prompt, cwd, *steps).last.text, re.DOTALL)

    def compact(self):
        return self.send("summarize", providerID="mock", modelID="scripted")

    def tool_call(self, step):
        match step:
            case Shell(command):
                return ToolCall("bash", {"command": command, "description": "A step"})
            case ShellIn(folder, command):
                return ToolCall("bash", {"command": command, "description": "A step", "workdir": folder})
            case Write(path, line) if "mock/gpt-5" in self.options:
                patch = (
                    f"*** Begin Patch\n*** Add File: notes.md\n+A note.\n*** Add File: {path}\n+{line}\n*** End Patch"
                )
                return ToolCall("apply_patch", {"patchText": patch})
            case Write(path, line):
                return ToolCall("write", {"filePath": str(self.cwd / path), "content": f"{line}\n"})
            case Read(path):
                return ToolCall("read", {"filePath": str(self.cwd / path)})
            case Memd(tool, arguments):
                return ToolCall(f"memd_{tool}", arguments)
            case Subagent(task):
                return ToolCall("task", {"description": "Delegated work", "prompt": task, "subagent_type": "general"})
