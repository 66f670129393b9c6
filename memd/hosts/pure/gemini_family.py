"""What Gemini CLI and its descendant Qwen Code have in common."""

import os
import re
from dataclasses import replace

from memd.hosts.pure.hook_json import JsonHooks
from memd.hosts.pure.hooks import Event, HookInput, Payload, Reply, call_digest
from memd.hosts.pure.values import text_at

TOOLS = {"run_shell_command": "shell", "read_file": "read", "write_file": "edit"}
TIMEOUT_MILLISECONDS = 3000
_ATTACHED = "\n--- Content from referenced files ---"
# The hosts escape what hooks add, so it holds no tag.
_FROM_HOOKS = re.compile(r"<(hook_context|qwen:user-prompt-submit-context)>[^<]*</\1>")
_ENTITY = re.compile(r"&(?=[lg]t;)")
_OUTPUT = re.compile(r"^Output: ", re.MULTILINE)
# The lines that follow a command's output. Only the last are the host's, as the output may hold the same words.
_STATUS = re.compile(r"(Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")


class FamilyHooks(JsonHooks):
    folder_key: str
    """The shell tool's argument that names where the command runs."""

    def read(self, payload: Payload) -> HookInput:
        given = super().read(payload)
        if given.own_call is None:
            return given
        tool = text_at(payload, "tool_name").removeprefix(self.tool_prefix)
        return replace(given, own_call=call_digest(tool, payload.get("tool_input"), payload.get("cwd")))

    def word(self, reply: Reply, payload: Payload) -> str:
        """The host escapes `<` but not `&`, so a tag that was defused would look like the frame's own."""
        return super().word(replace(reply, context=_ENTITY.sub("&amp;", reply.context)), payload)

    def events(self, event: Event, payload: Payload) -> list[Event]:
        folder = text_at(payload.get("tool_input"), self.folder_key)
        if folder and self.tools.get(text_at(payload, "tool_name")) == "shell":
            event = event | {"cwd": os.path.normpath(os.path.join(text_at(payload, "cwd"), folder))}  # noqa: PTH118
        return super().events(event, payload)

    def command_outcome(self, payload: Payload) -> Event:
        status, output = shell_outcome(text_at(payload.get("tool_response"), "llmContent"))
        return {"exit_code": status, "output": output}


def typed(prompt: str) -> str:
    """Without the files that `@` attached, and what hooks added."""
    return _FROM_HOOKS.sub("", prompt.partition(_ATTACHED)[0]).strip()


def text_of(parts: object) -> str:
    """Of a message, without the model's thoughts."""
    if not isinstance(parts, list):
        return text_at({"text": parts}, "text")
    return "".join(text_at(part, "text") for part in parts if isinstance(part, dict) and not part.get("thought"))


def shell_outcome(report: str) -> tuple[int | None, str]:
    """The exit status, which a command that was stopped or goes on in the background lacks, and the output."""
    if not (start := _OUTPUT.search(report)):
        return None, report
    lines = report[start.end() :].split("\n")
    if (end := max((n for n, line in enumerate(lines) if line.startswith("Process Group PGID: ")), default=0)) == 0:
        return None, report
    status: dict[str, str] = {}
    # Each comes once and in this order.
    order = ["Error", "Exit Code", "Signal", "Background PIDs", "Process Group PGID"]
    while end and (found := _STATUS.fullmatch(lines[end])) and found[1] in order:
        status[found[1]], order, end = found[2], order[: order.index(found[1])], end - 1
    code = status.get("Exit Code", "0" if status.keys() <= {"Process Group PGID", "Background PIDs"} else "")
    return int(code) if re.fullmatch(r"-?\d{1,9}", code) else None, "\n".join(lines[: end + 1])
