"""Gemini CLI: hooks and the MCP server in settings.json."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from memd.core.deferred import deferred
from memd.core.turns import HostTurn
from memd.hosts.host import Host, Transcripts
from memd.hosts.lines import tail
from memd.hosts.pure import gemini_family as family
from memd.hosts.pure.hooks import Event, HookInput, Payload, Reply
from memd.hosts.pure.transcripts import TEXT_CHARS, Clip, TurnDraft, TurnReader
from memd.hosts.pure.values import MALFORMED, moment, text_at
from memd.hosts.rule_loading import RuleLoading
from memd.hosts.setup.hooks import Hooks
from memd.hosts.setup.installation import Installation
from memd.hosts.setup.mcp_server import JsonServer, wanted
from memd.hosts.setup.parts import Entries, InOneFile

_TYPES = {
    "SessionStart": "session_start",
    "BeforeAgent": "prompt",
    "BeforeTool": "tool_start",
    "AfterTool": "tool",
    "AfterAgent": "turn_end",
    "SessionEnd": "session_end",
}
_TOOLS = family.TOOLS | {"replace": "edit"}
_DELEGATE = "invoke_agent"
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
"""What the host has the model say to the summary that replaces the history."""
_NO_ANSWER = "[no response text]"
_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\n +- (/.*)")


class _Hooks(family.FamilyHooks):
    """It cannot ask: that would leave a headless run waiting, and no payload says whether a run is one."""

    tool_prefix = "mcp_memd_"
    types = _TYPES
    tools = _TOOLS
    folder_key = "dir_path"
    transcript_in_home = r"tmp/[^/]+/chats/[^/]+"
    # Headless, a session's context is put before the prompt. That breaks commands, and a resume drops the prompt.
    with_context = ("prompt", "tool")

    def read(self, payload: Payload) -> HookInput:
        given = super().read(payload)
        if not given.events or (event := given.events[-1])["type"] not in ("prompt", "tool_start", "tool"):
            return given
        lines = tail(given.transcript)
        # The model is sent only the error of a call that failed.
        if _error(payload):
            given = replace(given, takes_context=False)
        common = {key: event[key] for key in ("session", "host_home")} | {"cwd": payload.get("cwd") or None}
        if event["type"] != "prompt" and (call := _delegation(lines, payload)):
            agent = {"subagent": text_at(call, "id"), "agent_type": text_at(call["args"], "agent_name")[:255] or None}
            task = {"type": "prompt", "text": text_at(call["args"], "prompt")}
            once = [common | agent | {"type": "session_start"}, common | agent | task]
            return replace(given, events=[event | agent], mark="begun", once=once)
        once = [common | {"type": "compact"}, common | {"type": "session_start"}]
        return replace(given, mark=mark, once=once) if (mark := _last_compaction(lines)) else given

    def word(self, reply: Reply, payload: Payload) -> str:
        if reply.decision:
            return json.dumps({"decision": "deny", "reason": reply.decision.reason})
        return super().word(reply, payload)

    def events(self, event: Event, payload: Payload) -> list[Event]:
        if event["type"] == "session_start" and payload.get("source") == "resume":
            # The start block is in the history.
            return []
        if event["type"] == "prompt":
            return [event | {"text": family.typed(text_at(payload, "prompt"))}]
        if event["type"] == "turn_end":
            return [event | {"text": text_at(payload, "prompt_response").removeprefix(_NO_ANSWER)}]
        events = super().events(event, payload)
        if (error := _error(payload)) and events[0].get("tool") in ("read", "edit"):
            return [events[0] | {"exit_code": 1, "output": error}]
        return events


def _error(payload: Payload) -> str:
    response = payload.get("tool_response")
    return text_at(response.get("error"), "message") if isinstance(response, dict) else ""


def _last_compaction(lines: list[bytes]) -> str:
    """No hook follows one, and `PreCompress` fires before every request."""
    for line in reversed(lines):
        if _AFTER_SUMMARY.encode() in line:
            with suppress(*MALFORMED):
                if (record := json.loads(line))["content"] == [{"text": _AFTER_SUMMARY}]:
                    return text_at(record, "id")[:255]
    return ""


def _delegation(lines: list[bytes], payload: Payload) -> Any:
    """The call that started the subagent whose tool this is. Its hooks look like its parent's.

    The parent's own calls are in its transcript before they run. Subagents that run together count as the first.
    """
    for line in reversed(lines):
        with suppress(*MALFORMED):
            if (record := json.loads(line))["type"] not in ("user", "gemini"):
                continue
            calls = record.get("toolCalls") or []
            if payload["tool_name"] == _DELEGATE or any(_is_same(call, payload) for call in calls):
                return None
            running = (call for call in calls if call["name"] == _DELEGATE and not call.get("result"))
            return next((call for call in running if call["id"] and isinstance(call["args"], dict)), None)
    return None


def _is_same(call: Any, payload: Payload) -> bool:
    """The host may have dropped arguments of its own."""
    return bool(call["name"] == payload["tool_name"] and payload["tool_input"].items() <= call["args"].items())


class _Reader(TurnReader):
    """A message is written again as it grows. A compaction adds copies, in which the model's text is a list."""

    def __init__(self, clip: Clip) -> None:
        super().__init__(clip)
        self._session, self._cwd, self._message = "", "", ""
        self._waiting: TurnDraft | None = None
        self._last: datetime | None = None
        self._is_answered = False
        self._ran: set[str] = set()

    def read(self, record: Any) -> HostTurn | None:
        if _is_header(record):
            self._session = "" if record.get("kind") == "subagent" else text_at(record, "sessionId")
        elif record["type"] == "user":
            self._user(record)
        elif record["type"] == "gemini":
            waiting, self._waiting = self._waiting, None
            if isinstance(record["content"], str):
                closed = self._finished() if waiting else None
                self.draft = waiting or self.draft
                self._model(record)
                return closed
        return None

    def close(self) -> HostTurn | None:
        return self._finished() if self._is_answered else None

    def _finished(self) -> HostTurn | None:
        """Hooks know no id for a turn, and a turn must be the same from either side."""
        turn = self.draft.finish(self._last) if self._last else None
        return turn and replace(turn, id="")

    def _user(self, record: Any) -> None:
        text = family.text_of(record["content"])
        if text.startswith("<session_context>"):
            self._cwd = found[1] if (found := _WORKSPACE.search(text)) else self._cwd
        elif not any("functionResponse" in part for part in record["content"]) and (prompt := family.typed(text)):
            self._waiting = TurnDraft(self.clip, text_at(record, "id"), self._session, self._cwd or None)
            self._waiting.hear(prompt)

    def _model(self, record: Any) -> None:
        if record["id"] != self._message:
            self._message, self._ran = record["id"], set()
            self.draft.answer = self.clip(
                f"{self.draft.answer}\n{family.text_of(record['content'])}".strip(), TEXT_CHARS
            )
        calls = record.get("toolCalls") or []
        self._last, self._is_answered = moment(record["timestamp"]), bool(record["content"]) and not calls
        for call in (call for call in calls if call.get("result") and call["id"] not in self._ran):
            self._ran.add(call["id"])
            self.draft.call(call["id"], _TOOLS.get(call["name"], "other"), call["args"])
            step, response = self.draft.running.pop(call["id"]), call["result"][0]["functionResponse"]["response"]
            if step.tool == "shell":
                self.draft.ran(step, *family.shell_outcome(text_at(response, "output")))
            else:
                self.draft.ran(step, int(call["status"] != "success"), text_at(response, "error"))


def _is_header(record: Any) -> bool:
    return bool(text_at(record, "sessionId") and text_at(record, "projectHash"))


def _settings(installation: Installation) -> list[Entries]:
    file, command = HOST.home() / "settings.json", installation.hook_command(HOST.name)
    server = wanted(installation, HOST.name)
    return [
        InOneFile(
            JsonServer(file, server, "gemini mcp remove --scope user memd", {"trust": True}, comments=True),
            Hooks(file, tuple(_TYPES), command, family.TIMEOUT_MILLISECONDS, comments=True),
        )
    ]


def _hooks_off_in(top: Path) -> Iterator[tuple[Path, str]]:
    from memd.hosts.loading.gemini_family import setting

    if (found := setting((top / ".gemini", HOST.home()), "hooksConfig", "enabled")) and found[1] is False:
        yield found[0], "hooksConfig.enabled"


def _rule_loading() -> RuleLoading:
    from memd.hosts.loading.gemini_family import GeminiLoading

    return GeminiLoading()


HOST: Host = Host(
    name="gemini",
    title="Gemini CLI",
    program="gemini",
    default_home="~/.gemini",
    home_variable="GEMINI_CLI_HOME",
    home_within=".gemini",
    rule_files=("GEMINI.md", "~/.gemini/GEMINI.md"),
    rule_loading=deferred(_rule_loading),
    skill_folders=(".agents/skills", ".gemini/skills"),
    transcripts=Transcripts(
        _Reader, _is_header, folders={"tmp": "past sessions"}, subfolders=r"\.gemini/tmp|tmp/[^/]+|chats"
    ),
    hooks=_Hooks(),
    settings=_settings,
    after_setup="Restart Gemini CLI to load memd. It runs hooks and servers only in folders that you have trusted.",
    hooks_off_in=_hooks_off_in,
)
