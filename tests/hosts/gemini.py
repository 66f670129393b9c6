"""Gemini CLI, headless."""

from tests.hosts.dialects import ToolCall
from tests.hosts.model import Memd, Overflow, Read, Shell, ShellIn, Subagent, Write
from tests.hosts.runner import Host, merge_json, run_by_node


class Gemini(Host):
    name = "gemini"
    subagent_type = "generalist"

    def __init__(self, home, model):
        super().__init__(home, model)
        self.program = run_by_node(home / ".gemini-bin" / "gemini", "gemini/node_modules/.bin/gemini")
        self.folder = home / ".gemini"
        self.options = ["--approval-mode", "auto_edit", "--allowed-tools", "run_shell_command,invoke_agent"]
        self.env |= {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            # Or it loads twice, the second time with a larger heap.
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        merge_json(
            self.folder / "settings.json",
            security={"auth": {"selectedType": "gemini-api-key"}},
            privacy={"usageStatisticsEnabled": False},
            general={"enableAutoUpdate": False},
        )

    def command(self, prompt, resume):
        latest = ["--resume", "latest"] if resume else []
        return [self.program, "--model", "gemini-2.5-pro", *latest, *self.options, "--prompt", prompt]

    def skip_permissions(self):
        self.options = ["--approval-mode", "yolo"]

    def shown(self, prompt, cwd, *steps):
        return self.run(prompt, cwd, *steps).stderr.splitlines()

    def compact(self):
        """Headless it has no command for that. It keeps the last third of the history, which the command fills."""
        turn = self.resume("Carry on.", Overflow(Shell("true" + " filler" * 3000)))
        assert turn.asides
        return turn

    def is_aside(self, request):
        return not any(tool.get("functionDeclarations") for tool in request.tools)

    def tool_call(self, step):
        match step:
            case Shell(command):
                return ToolCall("run_shell_command", {"command": command})
            case ShellIn(folder, command):
                return ToolCall("run_shell_command", {"command": command, "dir_path": folder})
            case Write(path, line):
                return ToolCall("write_file", {"file_path": path, "content": f"{line}\n"})
            case Read(path):
                return ToolCall("read_file", {"file_path": path})
            case Memd(tool, arguments):
                return ToolCall(f"mcp_memd_{tool}", arguments)
            case Subagent(task):
                return ToolCall("invoke_agent", {"agent_name": self.subagent_type, "prompt": task})
