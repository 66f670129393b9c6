"""A question for Claude Code's model, through `claude -p`."""

import json
from collections.abc import Iterable
from pathlib import Path

from memd.core.protocols import Completion
from memd.hosts.asking.asker import OPENING, Asker, HostError
from memd.hosts.asking.process import Call
from memd.hosts.pure.values import json_lines, text_at, tokens_in

# Not --bare, which also leaves out the user's login.
_ISOLATED = (
    "--safe-mode",
    "--tools",
    "",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
)
_VARIABLES = {
    # Or `@path` attaches that file, tools or no tools.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    # It would retry a spent quota for three minutes. memd has its own back-off.
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
}
_USAGE = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


class ClaudeCodeAsker(Asker):
    small_model = "haiku"
    log_in = "claude auth login"
    signs_of_use = (".credentials.json", "history.jsonl", "session-env", "backups")
    variables = (
        *("ANTHROPIC_*_URL", "ANTHROPIC_*MODEL", "ANTHROPIC_*_PROJECT_ID", "ANTHROPIC_*_RESOURCE"),
        *("CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*_AUTH", "CLAUDE_CODE_DISABLE_*", "CLAUDE_CODE_CLIENT_CERT"),
        *("AWS_PROFILE", "AWS_*REGION", "AWS_*_FILE", "CLOUD_ML_REGION", "VERTEX_REGION_*"),
        "GOOGLE_APPLICATION_CREDENTIALS",
    )
    hooks_file = "settings.json"

    def keys(self, home: Path) -> Iterable[str]:
        return (
            *("ANTHROPIC_*KEY", "ANTHROPIC_*TOKEN", "ANTHROPIC_CUSTOM_HEADERS"),
            *("CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_CLIENT_KEY*"),
            *("AWS_*ACCESS_KEY*", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"),
        )

    def ask(self, call: Call, model: str, system: str, prompt: str, *options: str) -> Completion:
        output = call.run(
            *("-p", *_ISOLATED, "--effort", "low", "--output-format", "json", *options),
            *("--system-prompt-file", str(call.file("system.md", system)), *([f"--model={model}"] if model else [])),
            stdin=OPENING + prompt,
            **_VARIABLES,
        )
        results = [record for record in json_lines(output.stdout) if record.get("type") == "result"]
        if not results:
            raise HostError(output.stderr or f"It ended with status {output.status} and no answer.")
        result, text = results[-1], text_at(results[-1], "result")
        if result.get("is_error") or output.status:
            status = 401 if result.get("api_error") == "no_credential" else result.get("api_error_status")
            raise HostError(text or output.stderr or text_at(result, "subtype"), status)
        return Completion(text, tokens_in(result.get("usage"), _USAGE), result.get("stop_reason") == "max_tokens")

    def stage(self, home: Path, url: str, server: list[str]) -> dict[str, str]:
        servers = {"rehearsal": {"type": "stdio", "command": server[0], "args": server[1:]}}
        (home / ".claude.json").write_text(json.dumps({"mcpServers": servers}))
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "rehearsal"}
