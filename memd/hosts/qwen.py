"""Qwen Code: hooks and the MCP server in settings.json."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from memd.core.deferred import deferred
from memd.core.turns import HostTurn
from memd.hosts.asking.qwen import QwenAsker
from memd.hosts.host import Host, Transcripts
from memd.hosts.pure import gemini_family as family
from memd.hosts.pure.hooks import Event, HookInput, Outline, Payload
from memd.hosts.pure.transcripts import Clip, TurnDraft, TurnReader
from memd.hosts.pure.values import moment, text_at
from memd.hosts.rule_loading import RuleLoading
from memd.hosts.setup.hooks import EVENTS, Hooks
from memd.hosts.setup.installation import Installation
from memd.hosts.setup.mcp_server import JsonServer, wanted
from memd.hosts.setup.parts import Entries, InOneFile

_TOOLS = family.TOOLS | {"edit": "edit", "notebook_edit": "edit", "monitor": "shell"}


class _Hooks(family.FamilyHooks):
    can_ask = True
    # It shows a hook's message only at a turn's end.
    shows_messages = False
    tools = _TOOLS
    folder_key = "directory"
    delegating_tools = ("agent",)
    transcript_in_home = r"projects/[^/]+/chats/[^/]+"
    # It documents context before a tool, but drops it.
    with_context = ("session_start", "prompt", "tool")

    def read(self, payload: Payload) -> HookInput:
        given, name = super().read(payload), payload.get("hook_event_name")
        if name == "SubagentStart":
            # Its context reaches only an agent whose own prompt has a place for it.
            return replace(given, takes_context=False)
        if name != "UserPromptSubmit":
            return given
        # This also fires with tool results and other hooks' feedback. A prompt from the history is not marked as typed.
        given = replace(given, mark=text_at(payload, "prompt_id")[:255])
        return given if text_at(payload, "submitted_prompt") else replace(given, events=[], once=given.events)

    def outline(self) -> Outline:
        return replace(super().outline(), message_key="systemMessage", message_at=["turn_end"])

    def events(self, event: Event, payload: Payload) -> list[Event]:
        if event["type"] == "session_start" and payload.get("source") == "compact":
            # The start block is in the system prompt, which stays.
            return []
        if event["type"] == "prompt":
            from memd.text.prompts import own_words

            prompt = text_at(payload, "submitted_prompt") or own_words(family.typed(text_at(payload, "prompt")))
            return super().events(event, {**payload, "prompt": prompt}) if prompt else []
        events = super().events(event, payload)
        if events[0].get("tool") == "shell" and events[0].get("exit_code") and "error" in payload:
            status, output = family.shell_outcome(text_at(payload, "error"))
            return [events[0] | {"exit_code": status, "output": output}]
        return events


class _Reader(TurnReader):
    def __init__(self, clip: Clip) -> None:
        super().__init__(clip)
        self._last: datetime | None = None
        self._has_prompt_id = False

    def read(self, record: Any) -> HostTurn | None:
        kind, subtype = record["type"], record.get("subtype")
        if record.get("isSidechain"):
            return None
        if subtype == "ui_telemetry" and not self._has_prompt_id:
            # The id that hooks give the turn. Subagents and the host's own requests have other forms.
            if "########" in (turn_id := text_at(record["systemPayload"]["uiEvent"], "prompt_id")):
                self.draft.id, self._has_prompt_id = turn_id, True
        elif kind == "user" and subtype == "mid_turn_user_message":
            if self.draft.prompt:
                self.draft.hear(_prompt(record))
        elif kind == "user":
            return self._begin(record, is_typed=not subtype and record.get("provenance") in (None, "real_user"))
        elif kind == "assistant" and not subtype:
            return self._model(record["message"]["parts"], moment(record["timestamp"]))
        elif kind == "tool_result":
            for part in record["message"]["parts"]:
                self._result(part["functionResponse"])
        return None

    def _begin(self, record: Any, *, is_typed: bool) -> HostTurn | None:
        """A turn that is still open here was interrupted."""
        closed = self.draft.finish(self._last) if self._last else None
        turn_id, session, cwd = (text_at(record, key) for key in ("uuid", "sessionId", "cwd"))
        self.draft = TurnDraft(self.clip, turn_id, session, cwd or None)
        self._last, self._has_prompt_id = None, False
        if is_typed:
            self.draft.hear(_prompt(record))
        return closed

    def _model(self, parts: Any, at: datetime) -> HostTurn | None:
        self._last, self.draft.answer = at, family.text_of(parts)
        calls = [part["functionCall"] for part in parts if "functionCall" in part]
        for call in calls:
            self.draft.call(call["id"], _TOOLS.get(call["name"], "other"), call.get("args"))
        if calls or not self.draft.answer:
            return None
        draft, self.draft = self.draft, TurnDraft(self.clip)
        return draft.finish(at)

    def _result(self, result: Any) -> None:
        step, error = self.draft.running.pop(result["id"]), text_at(result["response"], "error")
        if step.tool == "shell":
            self.draft.ran(step, *family.shell_outcome(error or text_at(result["response"], "output")))
        else:
            self.draft.ran(step, int(bool(error)), error)


def _prompt(record: Any) -> str:
    return family.typed(
        text_at(record.get("systemPayload"), "displayText") or family.text_of(record["message"]["parts"])
    )


def _is_message(record: Any) -> bool:
    return (
        bool(text_at(record, "sessionId")) and isinstance(record.get("message"), dict) and "parts" in record["message"]
    )


def _settings(installation: Installation) -> list[Entries]:
    file, command = HOST.home() / "settings.json", installation.hook_command(HOST.name)
    # Or the agent would have to search for the tools, and the user confirm each call.
    server, options = wanted(installation, HOST.name), {"trust": True, "alwaysLoadTools": True}
    return [
        InOneFile(
            JsonServer(file, server, "qwen mcp remove --scope user memd", options, comments=True),
            # Older versions count in milliseconds, and newer ones still do from 1000 up.
            Hooks(file, (*EVENTS, "PostToolUseFailure"), command, family.TIMEOUT_MILLISECONDS, comments=True),
        )
    ]


def _hooks_off_in(top: Path) -> Iterator[tuple[Path, str]]:
    from memd.hosts.loading.gemini_family import setting

    if (found := setting((top / ".qwen",), "disableAllHooks")) and found[1] is True:
        yield found[0], "disableAllHooks"


def _rule_loading() -> RuleLoading:
    from memd.hosts.loading.gemini_family import QwenLoading

    return QwenLoading()


HOST: Host = Host(
    name="qwen",
    title="Qwen Code",
    program="qwen",
    default_home="~/.qwen",
    home_variable="QWEN_HOME",
    rule_files=("QWEN.md", "AGENTS.md", ".qwen/QWEN.local.md", "~/.qwen/QWEN.md", "~/.qwen/AGENTS.md"),
    rule_loading=deferred(_rule_loading),
    skill_folders=(".agents/skills", ".qwen/skills"),
    transcripts=Transcripts(
        _Reader, _is_message, folders={"projects": "past sessions"}, subfolders=r"projects|-[^/]*|chats"
    ),
    hooks=_Hooks(),
    asker=QwenAsker(),
    settings=_settings,
    after_setup="Restart Qwen Code to load memd. Its own memory is left as it is.",
    hooks_off_in=_hooks_off_in,
)
