"""The command hooks of Claude Code and Codex: their input reduced to events, and the reply that both accept."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

MCP_PREFIX = "mcp__memd__"

_TYPES = {
    "SessionStart": "session_start",
    "SubagentStart": "session_start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool_start",
    "PostToolUse": "tool",
    "PostToolUseFailure": "tool",
    "Stop": "turn_end",
    "PreCompact": "compact",
    "PostCompact": "compact",
    "SessionEnd": "session_end",
}
_TAKES_CONTEXT = {"session_start", "prompt", "tool_start", "tool"}
_TOOLS = {"Bash": "shell", "Read": "read"} | dict.fromkeys(
    ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch"), "edit"
)
_DELEGATING_TOOLS = ("Agent", "Task")
_EXIT_CODE = re.compile(r"Exit code:? (-?\d{1,9})\n?")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_MOST_PATCHED_FILES = 20


@dataclass(frozen=True, slots=True)
class HookInput:
    name: str
    events: list[dict[str, Any]] = field(default_factory=list)
    """Parameters for `event`."""
    own_call: str | None = None
    """The id of a call to one of memd's tools that is about to run."""
    delegated: str | None = None
    """The task of a subagent that is about to start. Its own start event does not say."""
    status_in: str | None = None
    """The transcript that holds the command's exit status, which Codex's hook is not given."""


def read_hook(host: str, payload: Mapping[str, Any]) -> HookInput:
    """An event that memd does not know gives none."""
    name = _text(payload, "hook_event_name")
    if name not in _TYPES:
        return HookInput(name)
    kind = _TYPES[name]
    event: dict[str, Any] = {
        "type": kind,
        "host": host,
        "session": payload.get("session_id"),
        "cwd": payload.get("cwd") or None,
        "subagent": payload.get("agent_id") or None,
    }
    if kind in ("tool_start", "tool"):
        return _tool_input(name, event, payload)
    if kind in ("prompt", "turn_end"):
        event["text"] = _text(payload, "prompt" if kind == "prompt" else "last_assistant_message")
        if turn := _text(payload, "prompt_id") or _text(payload, "turn_id"):
            # A turn can hold several prompts, when the user steers it.
            event["id"] = f"{turn}:{hashlib.blake2b(event['text'].encode(), digest_size=6).hexdigest()}"
    if name == "SessionStart" and payload.get("source") in ("compact", "clear"):
        return HookInput(name, [event | {"type": "compact"}, event])
    if name == "SessionStart" and payload.get("source") in ("resume", "fork") and host == "codex":
        # The start block is in the history. Claude Code drops a second copy, but Codex would add one each time.
        return HookInput(name)
    return HookInput(name, [event])


def hook_output(name: str, context: str) -> str:
    """Never a decision, so that nothing is blocked, and no other key, for which Codex would drop it all."""
    if not context or _TYPES.get(name) not in _TAKES_CONTEXT:
        return ""
    return json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}})


def codex_exit_code(transcript: Sequence[bytes], call_id: str) -> int | None:
    for line in reversed(transcript):
        if b"CommandExecution" in line and call_id.encode() in line:
            with suppress(ValueError, KeyError, TypeError):
                item = json.loads(line)["payload"]["item"]
                if item["id"] == call_id:
                    return int(item["exit_code"])
    return None


def _tool_input(name: str, event: dict[str, Any], payload: Mapping[str, Any]) -> HookInput:
    tool, given, call_id = _text(payload, "tool_name"), payload.get("tool_input"), _text(payload, "tool_use_id")
    event |= {"tool": _TOOLS.get(tool, "other"), "id": call_id or None}
    if name == "PreToolUse" and tool.startswith(MCP_PREFIX):
        return HookInput(name, [event], own_call=call_id)
    if name == "PreToolUse" and tool in _DELEGATING_TOOLS:
        return HookInput(name, [event], delegated=_text(given, "prompt"))
    if event["tool"] == "shell":
        event["command"] = _text(given, "command")
    if event["type"] == "tool" and event["tool"] != "other":
        event |= _outcome(name, event, payload)
    if (event["host"], event["type"], event["tool"]) == ("codex", "tool", "shell") and call_id:
        return HookInput(name, [event], status_in=_text(payload, "transcript_path"))
    if tool == "apply_patch":
        paths = _PATCHED_FILE.findall(_text(given, "command"))[:_MOST_PATCHED_FILES]
        ids = [f"{call_id}:{number}" if call_id else None for number in range(len(paths))]
        return HookInput(name, [event | {"path": path.strip(), "id": i} for path, i in zip(paths, ids, strict=True)])
    return HookInput(name, [event | {"path": _text(given, "file_path") or _text(given, "notebook_path") or None}])


def _outcome(name: str, event: Mapping[str, Any], payload: Mapping[str, Any]) -> dict[str, Any]:
    if name == "PostToolUseFailure":
        error = _text(payload, "error")
        if payload.get("is_interrupt"):
            return {}
        status = _EXIT_CODE.match(error)
        return (
            {"exit_code": int(status[1]), "output": error[status.end() :]}
            if status
            else {"exit_code": 1, "output": error}
        )
    if event["tool"] != "shell":
        return {"exit_code": 0}
    response = payload.get("tool_response")
    if event["host"] == "codex":
        # Codex reports a failed command in the same way, and without its status.
        return {"output": response if isinstance(response, str) else ""}
    if isinstance(response, Mapping) and (response.get("backgroundTaskId") or response.get("interrupted")):
        # Claude Code reports these as it does a success, though the command has not come to its end.
        return {}
    return {"exit_code": 0, "output": _text(response, "stdout") + _text(response, "stderr")}


def _text(values: object, key: str) -> str:
    value = values.get(key) if isinstance(values, Mapping) else None
    return value if isinstance(value, str) else ""
