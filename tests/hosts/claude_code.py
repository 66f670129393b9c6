"""Claude Code, headless."""

import json
import os

from tests.hosts.dialects import ToolCall
from tests.hosts.model import Memd, Read, Shell, ShellIn, Subagent, Write
from tests.hosts.runner import Host, installed, merge_json


class ClaudeCode(Host):
    name = "claude-code"
    lent_model = "claude-haiku-5-5"
    can_ask = True

    def __init__(self, home, model):
        super().__init__(home, model)
        self.program = installed("claude-code/node_modules/@anthropic-ai/claude-code-linux-*/claude")
        self.folder = home / ".claude"
        # Headless, nobody can answer a permission prompt.
        self.options = ["--permission-mode", "default", "--allowedTools", "Bash,Write"]
        self.env |= {
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": model.url,
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def keep_key_in_settings(self, key="dummy"):
        del self.env["ANTHROPIC_API_KEY"]
        if key:
            merge_json(self.folder / "settings.json", env={"ANTHROPIC_API_KEY": key})

    def plant(self, hook, server, rules):
        """A user's own hook, MCP server and instructions."""
        merge_json(
            self.folder / "settings.json", hooks={"SessionStart": [{"hooks": [{"type": "command", "command": hook}]}]}
        )
        merge_json(self.home / ".claude.json", mcpServers={"mine": {"command": server[0], "args": server[1:]}})
        (self.folder / "CLAUDE.md").write_text(rules)

    def command(self, prompt, resume):
        return [self.program, *(["--continue"] if resume else []), "--print", prompt, *self.options]

    def skip_permissions(self):
        """The host refuses its own option for this to root, which gets the nearest mode."""
        nearest = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,Agent"]
        self.options = ["--dangerously-skip-permissions"] if os.geteuid() else nearest

    def shown(self, prompt, cwd, *steps):
        self.options += ["--output-format", "stream-json", "--verbose"]
        lines = map(json.loads, self.run(prompt, cwd, *steps).stdout.splitlines())
        return [line["content"] for line in lines if line.get("subtype") == "informational"]

    def compact(self):
        return self.resume("/compact")

    def is_aside(self, request):
        # The request for a summary keeps the tools, so that the prompt cache still serves it.
        return super().is_aside(request) or "a <summary> block" in request.prompts

    def tool_call(self, step):
        match step:
            case Shell(command):
                return ToolCall("Bash", {"command": command})
            case ShellIn(folder, command):
                return self.tool_call(Shell(f"(cd {folder} && {command})"))
            case Write(path, line):
                return ToolCall("Write", {"file_path": str(self.cwd / path), "content": f"{line}\n"})
            case Read(path):
                return ToolCall("Read", {"file_path": str(self.cwd / path)})
            case Memd(tool, arguments):
                return ToolCall(f"mcp__memd__{tool}", arguments)
            case Subagent(task):
                return ToolCall("Agent", {"description": "Delegated work", "prompt": task, "run_in_background": False})
