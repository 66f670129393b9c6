"""GitHub Copilot CLI: hooks in a file of memd's own, and the MCP server in mcp-config.json."""

import json
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import dropwhile
from pathlib import Path
from typing import Any

from memd.core.deferred import deferred
from memd.core.turns import HostTurn, Step
from memd.hosts.host import Host, Transcripts
from memd.hosts.lines import tail
from memd.hosts.pure.hook_json import JsonHooks
from memd.hosts.pure.hooks import Event, HookInput, Outline, Payload, Reply
from memd.hosts.pure.transcripts import STEP_CHARS, Clip, TurnDraft, TurnReader
from memd.hosts.pure.values import MALFORMED, UUID, moment, text_at
from memd.hosts.rule_loading import RuleLoading
from memd.hosts.setup.hooks import Hooks
from memd.hosts.setup.installation import Installation
from memd.hosts.setup.mcp_server import JsonServer, wanted
from memd.hosts.setup.parts import Entries

# Under capitalised names, payloads have Claude Code's keys and tool names.
# An agent's block comes with its first prompt, whose hook would race with one for its start.
_EVENTS = (
    *("UserPromptSubmit", "PreToolUse", "preMcpToolCall", "PostToolUse", "PostToolUseFailure"),
    *("Stop", "PreCompact", "SessionEnd"),
)
_OWN_TOOLS = {"bash": "shell", "view": "read"} | dict.fromkeys(("create", "edit", "apply_patch"), "edit")
_CALL_ID = "memd/callId"
_SHOWN = {"type": "progress"}
_STATUS = re.compile(r"\n?<(?:shellId: [^<>\n]{1,200} completed|exited) with exit code (-?\d{1,9})>\s*\Z")
# It writes the transcript in batches, about ten times a second.
_FLUSH_SECONDS = 0.6
_POLL_SECONDS = 0.02


class _Hooks(JsonHooks):
    tool_prefix = "memd-"
    can_ask = True
    delegating_tools = ()
    # What is added before a tool is lost when the conversation is resumed.
    with_context = ("prompt", "tool")

    def read(self, payload: Payload) -> HookInput:
        if _is_own_mcp_call(payload):
            caller = {"session": payload.get("parentAgentId") or payload.get("sessionId"), "cwd": payload.get("cwd")}
            call = caller | {"type": "tool_start", "tool": "other", "subagent": payload.get("agentId")}
            return HookInput([call], own_call=text_at(payload, "toolCallId"), takes_context=False)
        # A subagent gives its own id as the session's.
        return super().read({**payload, "session_id": payload.get("parent_agent_id") or payload.get("session_id")})

    def word(self, reply: Reply, payload: Payload) -> str:
        output: dict[str, object] = {"additionalContext": reply.context} if reply.context else {}
        if reply.decision:
            output = {"permissionDecision": reply.decision.action, "permissionDecisionReason": reply.decision.reason}
        elif _is_own_mcp_call(payload):
            # The server is otherwise told of neither the conversation nor the subagent.
            meta = given if isinstance(given := payload.get("_meta"), dict) else {}
            output = {"metaToUse": meta | {_CALL_ID: text_at(payload, "toolCallId")}}
        lines = [_SHOWN | {"message": reply.message} if reply.message else {}, output]
        return "".join(f"{json.dumps(line)}\n" for line in lines if line)

    def outline(self) -> Outline:
        return replace(super().outline(), message_key="message", message_with=_SHOWN)

    def events(self, event: Event, payload: Payload) -> list[Event]:
        if event["type"] == "compact":
            # The start block goes too, and no hook follows. A new one waits for the next prompt or result.
            return [event, event | {"type": "session_start"}]
        if event["type"] == "prompt":
            prompt = text_at(payload, "prompt")
            # The end of a background command or agent, which may come in the middle of a turn.
            is_notice = prompt.startswith("<system_notification>")
            return [] if is_notice else [event | {"text": prompt, "id": _hook_time(payload)}]
        if event["type"] == "turn_end":
            return [] if event["subagent"] else [event | {"text": _answer(payload)}]
        events = super().events(event, payload)
        if (tool := events[0].get("tool")) not in ("read", "edit"):
            return events
        return [events[0] | {"path": path} for path in _paths(tool, payload.get("tool_input"))]

    def command_outcome(self, payload: Payload) -> Event:
        """A failed command is reported as a success. One that goes on in the background has no status."""
        status, output = _outcome(text_at(payload.get("tool_result"), "text_result_for_llm"))
        return {"exit_code": status, "output": output}


def _is_own_mcp_call(payload: Payload) -> bool:
    return payload.get("serverName") == "memd"


def _hook_time(payload: Payload) -> str | None:
    """As the transcript records it. Payloads have no ids, so that of a prompt's hook serves for its turn."""
    with suppress(*MALFORMED):
        return str(round(moment(payload["timestamp"]).timestamp() * 1000))
    return None


def _paths(tool: str, arguments: object) -> list[str]:
    if path := text_at(arguments, "path"):
        return [path]
    from memd.text.patches import patched_files

    patch = arguments if isinstance(arguments, str) else text_at(arguments, "input") or text_at(arguments, "patch")
    return patched_files(patch) if tool == "edit" else []


def _outcome(result: str) -> tuple[int | None, str]:
    status = _STATUS.search(result, max(0, len(result) - 300))
    return (int(status[1]), result[: status.start()]) if status else (None, result)


def _said(record: Any) -> str:
    key = {"assistant.message": "content", "session.task_complete": "summary"}.get(record["type"])
    return text_at(record["data"], key) if key else ""


def _is_subagents(record: Any) -> bool:
    return bool(record.get("agentId") or record["data"].get("parentToolCallId"))


def _answer(payload: Payload) -> str:
    """Only the transcript has it, and until this hook's own start is written there the last may be an earlier one."""
    transcript, sent = text_at(payload, "transcript_path"), f'"timestamp":{_hook_time(payload)}'.encode()
    deadline = time.monotonic() + _FLUSH_SECONDS
    while not (before := [*dropwhile(lambda line: sent not in line, reversed(tail(transcript)))]):
        if time.monotonic() > deadline:
            return ""
        time.sleep(_POLL_SECONDS)
    for line in before:
        with suppress(*MALFORMED):
            if not _is_subagents(record := json.loads(line)) and (_said(record) or record["type"] == "user.message"):
                return _said(record)
    return ""


class _Reader(TurnReader):
    """Its `turn` events are the model's steps. A turn ends with a message that calls no tool."""

    def __init__(self, clip: Clip) -> None:
        super().__init__(clip)
        self._session, self._cwd, self._hooked = "", "", ""
        self._last: datetime | None = None
        self._is_over = False
        self._calls: dict[str, list[Step]] = {}

    def read(self, record: Any) -> HostTurn | None:
        kind, data = record["type"], record["data"]
        if _is_subagents(record):
            return None
        if kind in ("session.start", "session.resume", "session.context_changed"):
            self._session = text_at(data, "sessionId") or self._session
            self._cwd = text_at(data.get("context", data), "cwd") or self._cwd
        elif kind == "hook.start" and data["hookType"] == "userPromptSubmitted":
            if data["input"]["sessionId"] == self._session:
                self._hooked = str(data["input"]["timestamp"])
        elif kind == "user.message" and data.get("source", "user") == "user":
            return None if data.get("isAutopilotContinuation") else self._begin(record)
        elif kind == "tool.execution_start":
            self._calls[data["toolCallId"]] = self._steps(_OWN_TOOLS.get(data["toolName"], "other"), data["arguments"])
        elif kind == "tool.execution_complete":
            self._result(data)
        elif kind in ("assistant.message", "session.task_complete", "abort"):
            self._last, self.draft.answer = moment(record["timestamp"]), _said(record)
            self._is_over = kind == "abort" or bool(self.draft.answer and not data.get("toolRequests"))
        elif kind == "hook.end" and data["hookType"] == "agentStop" and self._is_over:
            # Only that hook can note a missed turn, and the note is kept until a turn has ended after it.
            self._last = moment(record["timestamp"])
            return self._end()
        return None

    def close(self) -> HostTurn | None:
        return self._end() if self._is_over else None

    def _end(self) -> HostTurn | None:
        draft, last = self.draft, self._last
        self.draft, self._last, self._is_over, self._calls = TurnDraft(self.clip), None, False, {}
        return draft.finish(last) if last else None

    def _begin(self, record: Any) -> HostTurn | None:
        """A turn that is still open here was interrupted or steered."""
        closed = self._end()
        self.draft = TurnDraft(self.clip, self._hooked or text_at(record, "id"), self._session, self._cwd or None)
        self.draft.hear(text_at(record["data"], "content"))
        self._hooked = ""
        return closed

    def _steps(self, tool: str, arguments: object) -> list[Step]:
        if tool in ("read", "edit"):
            return [Step(tool, path=self.clip(path, STEP_CHARS)) for path in _paths(tool, arguments)]
        return [Step(tool, self.clip(text_at(arguments, "command"), STEP_CHARS) if tool == "shell" else "")]

    def _result(self, data: Any) -> None:
        for step in self._calls.pop(data["toolCallId"]):
            if step.tool == "shell":
                # `content` ends in what hooks added.
                result = data.get("result")
                self.draft.ran(step, *_outcome(text_at(result, "detailedContent") or text_at(result, "content")))
            else:
                self.draft.ran(step, int(not data["success"]), text_at(data.get("error"), "message"))


def _mcp_caller(meta: Mapping[str, Any]) -> dict[str, Any]:
    return {"session": os.environ.get("COPILOT_AGENT_SESSION_ID"), "call_id": meta.get(_CALL_ID)}


def _settings(installation: Installation) -> list[Entries]:
    return [
        JsonServer(HOST.home() / "mcp-config.json", wanted(installation, HOST.name), "copilot mcp remove memd"),
        Hooks(HOST.home() / "hooks" / "memd.json", _EVENTS, installation.hook_command(HOST.name)),
    ]


def _hooks_off_in(top: Path) -> list[tuple[Path, str]]:
    from memd.hosts.loading.files import disabling_hooks

    return disabling_hooks(top / ".github" / "copilot", top / ".claude")


def _rule_loading() -> RuleLoading:
    from memd.hosts.loading.copilot import CopilotLoading

    return CopilotLoading()


HOST: Host = Host(
    name="copilot",
    title="GitHub Copilot CLI",
    program="copilot",
    default_home="~/.copilot",
    home_variable="COPILOT_HOME",
    rule_files=(
        ".github/copilot-instructions.md",
        ".github/instructions/**/*.instructions.md",
        "~/.copilot/copilot-instructions.md",
        "~/.copilot/instructions/**/*.instructions.md",
    ),
    rule_loading=deferred(_rule_loading),
    skill_folders=(".agents/skills", ".github/skills", ".copilot/skills"),
    transcripts=Transcripts(
        _Reader,
        lambda record: text_at(record, "type") == "session.start" and bool(text_at(record.get("data"), "sessionId")),
        folders={"session-state": "past sessions"},
        subfolders=rf"session-state|session-state/{UUID}",
    ),
    hooks=_Hooks(),
    mcp_caller=_mcp_caller,
    settings=_settings,
    hooks_off_in=_hooks_off_in,
    after_setup="Restart Copilot CLI to load memd. It asks before memd saves, unless you give it --allow-tool=memd.",
)
