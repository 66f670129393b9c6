"""The hook dialect that several hosts share. Each of them overrides where it differs."""

import json
import re

from memd.core.conversation import Delegation
from memd.core.digests import hex_digest
from memd.hosts.pure.hooks import Event, HookDialect, HookInput, Outline, Payload, Reply
from memd.hosts.pure.values import text_at

TOOLS = {"Bash": "shell", "Read": "read"} | dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), "edit")
EXIT_CODE = re.compile(r"Exit code:? (-?\d{1,9})\n?")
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
_KEYS = {
    "event": "hook_event_name",
    "session": "session_id",
    "subagent": "agent_id",
    "tool": "tool_name",
    "transcript": "transcript_path",
}
_PATH_CHARS = 4096


class JsonHooks(HookDialect):
    tool_prefix = "mcp__memd__"
    shows_messages = True
    types = _TYPES
    tools = TOOLS
    delegating_tools: tuple[str, ...] = ("Agent", "Task")
    with_context: tuple[str, ...] = ("session_start", "prompt", "tool_start", "tool")
    """The types of event whose reply reaches the agent."""
    transcript_in_home: str | None = None
    """A pattern for a transcript's path from the host's own folder, which tells where that is."""

    def read(self, payload: Payload) -> HookInput:
        name, tool = text_at(payload, "hook_event_name"), text_at(payload, "tool_name")
        if name not in self.types:
            return HookInput()
        event = {
            "type": self.types[name],
            "session": payload.get("session_id"),
            "cwd": payload.get("cwd") or None,
            "subagent": payload.get("agent_id") or None,
            # A top-level agent can have a type too, but loads the same files under any.
            "agent_type": text_at(payload, "agent_type")[:255] or None if payload.get("agent_id") else None,
            "host_home": self._home(text_at(payload, "transcript_path")),
        }
        is_call = event["type"] == "tool_start"
        parent = self.parent(payload) if name == "SessionStart" and payload.get("source") == "fork" else None
        return HookInput(
            [*([event | {"type": "fork", "parent": parent}] if parent else []), *self.events(event, payload)],
            text_at(payload, "transcript_path"),
            own_call=text_at(payload, "tool_use_id") if is_call and tool.startswith(self.tool_prefix) else None,
            delegated=_delegation(payload) if is_call and tool in self.delegating_tools else None,
            starts_subagent=text_at(payload, "agent_type") if name == "SubagentStart" else None,
            takes_context=event["type"] in self.with_context,
        )

    def word(self, reply: Reply, payload: Payload) -> str:
        """No key that is not needed, as a host may drop the whole reply for one."""
        name = text_at(payload, "hook_event_name")
        output: dict[str, object] = {"systemMessage": reply.message} if reply.message else {}
        if reply.context and self.types.get(name) in self.with_context:
            output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": reply.context}
        if reply.decision:
            verdict = {"permissionDecision": reply.decision.action, "permissionDecisionReason": reply.decision.reason}
            output["hookSpecificOutput"] = {"hookEventName": name, **verdict}
        return json.dumps(output) if output else ""

    def outline(self) -> Outline:
        guarded = [name for name, kind in self.tools.items() if kind in ("shell", "edit")]
        message_key = "systemMessage" if self.shows_messages else None
        return Outline(keys=_KEYS, types=self.types, guarded_tools=guarded, message_key=message_key)

    def events(self, event: Event, payload: Payload) -> list[Event]:
        kind = event["type"]
        if kind in ("tool_start", "tool"):
            return [event | self._tool(payload, has_run=kind == "tool")]
        if kind in ("prompt", "turn_end"):
            text = text_at(payload, "prompt" if kind == "prompt" else "last_assistant_message")
            turn = text_at(payload, "prompt_id") or text_at(payload, "turn_id")
            # A turn can hold several prompts, when the user steers it.
            digest = hex_digest(text, 6)
            return [event | {"text": text, "id": f"{turn}:{digest}" if turn else None}]
        if kind == "session_start" and payload.get("source") in ("compact", "clear"):
            return [event | {"type": "compact"}, event]
        return [event]

    def parent(self, payload: Payload) -> str | None:
        """The session that a fork was made from, which its payload does not name."""
        return None

    def command_outcome(self, payload: Payload) -> Event:
        """Of a shell command that was not reported as failed."""
        response = payload.get("tool_response")
        return {"exit_code": 0, "output": text_at(response, "stdout") + text_at(response, "stderr")}

    def _home(self, transcript: str) -> str | None:
        if not self.transcript_in_home or len(transcript) > _PATH_CHARS:
            return None
        found = re.fullmatch(rf"(/[^\0]+)/{self.transcript_in_home}", transcript)
        return found[1] if found else None

    def _tool(self, payload: Payload, *, has_run: bool) -> Event:
        tool, given = self.tools.get(text_at(payload, "tool_name"), "other"), payload.get("tool_input")
        call = {
            "tool": tool,
            "id": text_at(payload, "tool_use_id") or None,
            "command": text_at(given, "command") if tool == "shell" else None,
            "path": text_at(given, "file_path") or text_at(given, "notebook_path") or None,
        }
        if not has_run or tool == "other" or payload.get("is_interrupt"):
            return call
        if payload["hook_event_name"] != "PostToolUseFailure":
            return call | (self.command_outcome(payload) if tool == "shell" else {"exit_code": 0})
        error = text_at(payload, "error")
        if status := EXIT_CODE.match(error):
            return call | {"exit_code": int(status[1]), "output": error[status.end() :]}
        return call | {"exit_code": 1, "output": error}


def _delegation(payload: Payload) -> Delegation:
    given = payload.get("tool_input")
    agent_type = text_at(given, "subagent_type") or "general-purpose"
    return Delegation(text_at(payload, "tool_use_id"), agent_type, text_at(given, "prompt"))
