"""dsh, headless or as a server that stays up between turns."""

import json
import re
import subprocess
import threading
from contextlib import contextmanager

from tests.hosts.dialects import ToolCall
from tests.hosts.model import Memd, Overflow, Read, Shell, ShellIn, Subagent, Write
from tests.hosts.runner import Host, Turn, installed

# dsh keeps the newest tokens as they are, and by default a test's whole conversation is among them.
_COMPACT_ALL = {"id": "compaction-basic", "config": {"retainTokens": 1}}
_LIVE_SECONDS = 120


class Dsh(Host):
    name = "dsh"
    lent_model = "deepseek-v4-flash"
    version = "0.2.1rc2"
    patches = (_COMPACT_ALL,)

    def __init__(self, home, model):
        super().__init__(home, model)
        self.program = installed(f"dsh-{self.version}/bin/dsh")
        self.rows = list(self.patches)
        """Changes to dsh's configuration, beside the user's own."""
        self.env |= {
            "DSH_HOME": str(home / ".dsh"),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": "dummy",
            "DEEPSEEK_BASE_URL": model.url,
        }
        self._server = None

    def command(self, prompt, resume):
        session = []
        if resume:
            logs = (self.home / ".dsh" / "sessions").glob("*/session-*/session.*")
            session = ["--session-id", max(logs, key=lambda log: log.stat().st_mtime).parent.name]
        return [*self._profile("headless"), *session, prompt]

    @contextmanager
    def live(self, cwd):
        """One process and one conversation for every `resume` and `compact` inside, as under dsh's SDK."""
        self.cwd = cwd
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(self._profile("sdk"), env=self.env, cwd=cwd, text=True, **pipes) as self._server:
            watchdog = threading.Timer(_LIVE_SECONDS, self._server.kill)
            watchdog.start()
            try:
                self._ask("initialize", cwd=str(cwd), provider="deepseek-official", model="deepseek-v4-flash")
                yield self
                self._ask("shutdown")
                self._server.wait()
            finally:
                watchdog.cancel()
                self._server.kill()
        self._server = None

    def resume(self, prompt, *steps):
        if not self._server:
            return super().resume(prompt, *steps)
        script = self.model.play(self, steps)
        self._send("session/prompt", sessionId="live", contentBlocks=[{"type": "text", "text": prompt}])
        ended = self._await(lambda message: _event(message).get("type") == "turn/end")
        assert _event(ended)["data"]["reason"] == {"kind": "completed"}
        self._await(lambda message: message.get("params") == {"sessionId": "live", "status": "idle"})
        assert not script.steps, f"dsh never asked for {script.steps}"
        subagents = {task: agent.requests for task, agent in script.subagents.items()}
        return Turn(script.requests, subagents, script.asides, "", "")

    def move(self, cwd):
        """Change the working directory of the live conversation."""
        self._ask("session/working-directory/set", sessionId="live", path=str(cwd))

    def skip_permissions(self):
        self.env["DSH_PERMISSION_MODE"] = "danger-full-access"

    def shown(self, prompt, cwd, *steps):
        """A plugin reaches the user only through the agent."""
        return re.findall(r"Tell the user this, briefly:\n(.*)", self.run(prompt, cwd, *steps).last.prompts)

    def compact(self):
        return self.resume("Go on.", Overflow(Shell("true")))

    def tool_call(self, step):
        match step:
            case Shell(command):
                return ToolCall("bash", {"command": command, "description": "Run a command"})
            case ShellIn(folder, command):
                return ToolCall("bash", {"command": command, "description": "Run a command", "workdir": folder})
            case Write(path, line):
                return ToolCall("write", {"file_path": path, "content": f"{line}\n"})
            case Read(path):
                return ToolCall("read", {"file_path": str(path)})
            case Memd(tool, arguments):
                return ToolCall(f"memd_{tool}", arguments)
            case Subagent(task):
                return ToolCall("subagent", {"description": "Delegated work", "prompt": task})

    def is_aside(self, request):
        # The request for a summary repeats the tools, to hit the prompt cache.
        return super().is_aside(request) or "acting as a compaction engine" in request.prompts

    def _profile(self, profile):
        patch = self.home / "test.patch.yml"
        patch.write_text(json.dumps(self.rows))
        return [self.program, "--profile", profile, "--patch", patch]

    def _send(self, method, **params):
        request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
        print(json.dumps(request), file=self._server.stdin, flush=True)

    def _ask(self, method, **params):
        self._send(method, **params)
        self._await(lambda message: message.get("id") == method)

    def _await(self, wanted):
        for message in map(json.loads, self._server.stdout):
            assert "error" not in message, message
            if wanted(message):
                return message
        raise AssertionError("dsh ended early")


class OldDsh(Dsh):
    """It cannot resume a headless run, so `resume` and `compact` work only inside `live`."""

    version = "0.1.5rc1"
    # The wheel lacks a package that this row imports.
    patches = (*Dsh.patches, {"id": "session-title-llm", "disabled": True})


def _event(message):
    params = message.get("params", {})
    return params.get("event", {}) if params.get("sessionId") == "live" else {}
