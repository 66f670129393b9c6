"""Qwen Code, headless."""

from tests.hosts.dialects import ToolCall
from tests.hosts.model import Memd, Overflow, Read, Shell, ShellIn, Subagent, Write
from tests.hosts.runner import Host, merge_json, run_by_node


class Qwen(Host):
    name = "qwen"
    subagent_type = "general-purpose"
    lent_model = "qwen3-coder-plus"
    can_ask = True

    def __init__(self, home, model):
        super().__init__(home, model)
        self.program = run_by_node(home / ".qwen-bin" / "qwen", "qwen/node_modules/@qwen-code/qwen-code/cli.js")
        self.folder = home / ".qwen"
        self.options = ["--approval-mode", "auto-edit", "--allowed-tools", "run_shell_command,agent"]
        self.env |= {
            "OPENAI_API_KEY": "dummy",
            "OPENAI_BASE_URL": f"{model.url}/v1",
            "OPENAI_MODEL": self.lent_model,
            "QWEN_CODE_NO_RELAUNCH": "true",
        }
        merge_json(
            self.folder / "settings.json",
            security={"auth": {"selectedType": "openai"}},
            privacy={"usageStatisticsEnabled": False},
            # Its own memory asks the model again after each turn.
            memory={"enableManagedAutoMemory": False},
            general={"enableAutoUpdate": False},
        )

    def keep_key_in_settings(self, key="dummy"):
        del self.env["OPENAI_API_KEY"]
        if key:
            merge_json(self.folder / "settings.json", env={"OPENAI_API_KEY": key})

    def plant(self, hook, server, rules):
        """A user's own hook, MCP server and instructions."""
        hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": hook}]}]}
        servers = {"mine": {"command": server[0], "args": server[1:]}}
        merge_json(self.folder / "settings.json", hooks=hooks, mcpServers=servers)
        (self.folder / "QWEN.md").write_text(rules)

    def command(self, prompt, resume):
        return [self.program, *(["--continue"] if resume else []), *self.options, "--prompt", prompt]

    def skip_permissions(self):
        self.options = ["--approval-mode", "yolo"]

    def shown(self, prompt, cwd, *steps):
        return self.run(prompt, cwd, *steps).stderr.splitlines()

    def compact(self):
        """In the middle of a turn. It judges the gain by the tokens that the request for a summary took."""
        self.model.aside = lambda _: Overflow("<state_snapshot>Some work was done.</state_snapshot>", 890_000)
        turn = self.resume("Carry on.", Overflow(Shell("true")), Shell("true"))
        assert turn.asides
        return turn

    def is_aside(self, request):
        return super().is_aside(request) or "<state_snapshot>" in str(request.messages[-1])

    def tool_call(self, step):
        match step:
            case Shell(command):
                return ToolCall("run_shell_command", {"command": command})
            case ShellIn(folder, command):
                return ToolCall("run_shell_command", {"command": command, "directory": str(self.cwd / folder)})
            case Write(path, line):
                return ToolCall("write_file", {"file_path": str(self.cwd / path), "content": f"{line}\n"})
            case Read(path):
                return ToolCall("read_file", {"file_path": str(self.cwd / path)})
            case Memd(tool, arguments):
                return ToolCall(f"mcp__memd__{tool}", arguments)
            case Subagent(task):
                return ToolCall("agent", {"description": "Delegated work", "prompt": task, "run_in_background": False})
