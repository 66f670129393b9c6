"""Codex, headless."""

import json
import shlex
import subprocess
import threading
from contextlib import contextmanager

from tests.hosts.dialects import ToolCall
from tests.hosts.model import Memd, Overflow, Read, Shell, ShellIn, Subagent, Write
from tests.hosts.runner import Host, installed

CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
sandbox_mode = "workspace-write"
# Codex goes ahead without an MCP server that is still starting, and a script calls a tool at once.
mcp_optional_startup_grace_ms = 30000

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
"""
# Codex hides the environment from MCP servers, and `memd mcp` would start a daemon that outlives the test.
NO_AUTOSTART = ("--config", 'mcp_servers.memd.env.MEMD_AUTOSTART="0"')


class Codex(Host):
    name = "codex"
    lent_model = "gpt-6-luna"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.program = installed("codex/node_modules/@openai/codex-linux-*/vendor/*/bin/codex")
        self.env["SCRIPTED_KEY"] = "dummy"
        self.folder = home / ".codex"
        self.folder.mkdir()
        (self.folder / "config.toml").write_text(CONFIG.format(url=model.url))

    def set_up(self, *flags):
        done = super().set_up(*flags)
        self.trust_hooks()
        return done

    def keep_key_in_settings(self, key="dummy"):
        del self.env["SCRIPTED_KEY"]
        if key:
            self._change('env_key = "SCRIPTED_KEY"', f'experimental_bearer_token = "{key}"')

    def plant(self, hook, server, rules):
        """A user's own hook, MCP server and instructions, and a feature that brings tools."""
        hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": hook}]}]}
        (self.folder / "hooks.json").write_text(json.dumps({"hooks": hooks}))
        self.trust_hooks()
        table = f'[mcp_servers."my.own"]\ncommand = "{server[0]}"\nargs = {json.dumps(server[1:])}\n'
        self._change("[features]", f"{table}\n[features]\nrequest_permissions_tool = true")
        (self.folder / "AGENTS.md").write_text(rules)

    def _change(self, old, new):
        config = self.folder / "config.toml"
        config.write_text(config.read_text().replace(old, new))

    @contextmanager
    def _app_server(self, *options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        command = [self.program, *options, "app-server"]
        with subprocess.Popen(command, env=self.env, cwd=self.home, text=True, **pipes) as server:
            watchdog = threading.Timer(120, server.kill)
            watchdog.start()
            try:
                _ask(server, "initialize", clientInfo={"name": "memd-tests", "version": "0"})
                print(json.dumps({"method": "initialized"}), file=server.stdin)
                yield server
            finally:
                watchdog.cancel()

    def trust_hooks(self):
        """What a user does with /hooks."""
        with self._app_server() as server:
            hooks = _ask(server, "hooks/list", cwds=[str(self.home)])["data"][0]["hooks"]
            assert hooks, "Codex found no hooks"
            state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
            edit = {"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": state}
            _ask(server, "config/batchWrite", edits=[edit])

    def command(self, prompt, resume):
        return [self.program, *NO_AUTOSTART, "exec", *(["resume", "--last"] if resume else []), prompt]

    def skip_permissions(self):
        self._change(
            'sandbox_mode = "workspace-write"', 'sandbox_mode = "danger-full-access"\napproval_policy = "never"'
        )

    def shown(self, prompt, cwd, *steps):
        """`codex exec` shows none, so this is a client of the server that Codex's own interfaces use."""
        self.cwd, script, entries = cwd, self.model.play(self, steps), []
        with self._app_server(*NO_AUTOSTART) as server:
            thread = _ask(server, "thread/start", cwd=str(cwd))["thread"]["id"]
            _ask(server, "turn/start", threadId=thread, input=[{"type": "text", "text": prompt}])
            for message in map(json.loads, server.stdout):
                if message.get("method") == "hook/completed":
                    entries += message["params"]["run"]["entries"]
                if message.get("method") == "turn/completed":
                    break
        assert not script.steps
        return [entry["text"] for entry in entries if entry["kind"] == "warning"]

    def compact(self):
        return self.resume("Go on.", Overflow(Shell("true")))

    def tool_call(self, step):
        match step:
            case Shell(command):
                return ToolCall("exec_command", {"cmd": command})
            case ShellIn(folder, command):
                return ToolCall("exec_command", {"cmd": command, "workdir": folder})
            case Write(path, line):
                return ToolCall("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\n")
            case Read(path):
                return self.tool_call(Shell(f"cat {shlex.quote(str(path))}"))
            case Memd(tool, arguments):
                return ToolCall(tool, arguments, namespace="mcp__memd")
            case Subagent(task):
                return ToolCall("spawn_agent", {"message": task}, namespace="multi_agent_v1")


def _ask(server, method, **params):
    print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
    reply = next(message for message in map(json.loads, server.stdout) if message.get("id") == method)
    assert "result" in reply, reply
    return reply["result"]
