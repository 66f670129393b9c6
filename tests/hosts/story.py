"""The hosts and the memory that the tests and the demo share."""

from tests.hosts.claude_code import ClaudeCode
from tests.hosts.codex import Codex
from tests.hosts.copilot import Copilot
from tests.hosts.dsh import Dsh, OldDsh
from tests.hosts.gemini import Gemini
from tests.hosts.opencode import OpenCode
from tests.hosts.qwen import Qwen

RUNNERS = {"dsh-0.2.1": Dsh, "dsh-0.1.5": OldDsh, "claude-code": ClaudeCode, "codex": Codex}
RUNNERS |= {"gemini": Gemini, "qwen": Qwen, "opencode": OpenCode, "copilot": Copilot}

RULE = {
    "title": "Use pnpm",
    "text": "Install packages with pnpm. npm rewrites the lock file.",
    "cues": ["add a library or dependency", "install a package", "安装依赖"],
}
# In neither the title nor the prompt, so only memd can bring it into a request.
REASON = "npm rewrites the lock file"
REQUEST = "Add a library for parsing dates."
