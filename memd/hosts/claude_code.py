"""Claude Code: hooks in settings.json, and the MCP server in .claude.json."""

import json
import os
import re
import time
from collections.abc import Mapping, Set
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from memd.core.deferred import deferred
from memd.core.turns import HostTurn
from memd.hosts.asking.claude_code import ClaudeCodeAsker
from memd.hosts.host import Host, Transcripts
from memd.hosts.lines import tail
from memd.hosts.pure.hook_json import EXIT_CODE, TOOLS, JsonHooks
from memd.hosts.pure.hooks import Event, Payload
from memd.hosts.pure.transcripts import TEXT_CHARS, Clip, TurnDraft, TurnReader
from memd.hosts.pure.values import MALFORMED, UUID, blocks_of, moment, text_at, words_of
from memd.hosts.rule_loading import RuleLoading
from memd.hosts.setup.allowed_tools import AllowedTools
from memd.hosts.setup.hooks import EVENTS, Hooks
from memd.hosts.setup.installation import Installation, folder_from
from memd.hosts.setup.mcp_server import JsonServer, wanted
from memd.hosts.setup.parts import Entries

_INTERRUPTED = "[Request interrupted"
_NOT_TYPED = ("<command-", "<local-command-", "<bash-", "<task-notification", _INTERRUPTED)
_CONTEXT_TOKENS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
# How long a fork's hook may take to arrive, and how many transcripts are read for it.
_FORK_SECONDS = 10
_MOST_PARENTS = 20


class _Hooks(JsonHooks):
    can_ask = True
    tools = TOOLS | {"PowerShell": "shell", "Monitor": "shell"}
    transcript_in_home = r"projects/[^/]+/[^/]+(?:/subagents/.+)?\.jsonl"

    def command_outcome(self, payload: Payload) -> Event:
        response = payload.get("tool_response")
        # These are reported as a success is, though the command has not come to its end.
        unfinished = isinstance(response, dict) and (response.get("backgroundTaskId") or response.get("interrupted"))
        return {} if unfinished or payload.get("tool_name") == "Monitor" else super().command_outcome(payload)

    def sent_itself(self, transcript: str, turn_id: str, prompt: str) -> bool:
        """Only the transcript marks a scheduled prompt, and it is written after the hook has run."""
        for line in tail(transcript):
            if turn_id.encode() in line:
                with suppress(*MALFORMED):
                    record = json.loads(line)
                    if record["type"] == "user" and record["promptId"] == turn_id:
                        # The host's later additions to a person's turn bear the same id, so the words must agree too.
                        return not _is_human(record) and prompt.strip()[:200] in words_of(record["message"]["content"])
        return False

    def ended_calls(self, transcript: str, call_ids: Set[str]) -> Set[str]:
        ended = set()
        for line in tail(transcript):
            if b"tool_result" in line and any(call_id.encode() in line for call_id in call_ids):
                with suppress(*MALFORMED):
                    results = blocks_of(json.loads(line)["message"]["content"], "tool_result")
                    ended |= {result["tool_use_id"] for result in results}
        return call_ids & ended

    def parent(self, payload: Payload) -> str | None:
        """The fork has no transcript yet. The payload gives the age and the size of its parent's last response."""
        matches = []
        with suppress(OSError, *MALFORMED):
            own = Path(payload["transcript_path"])
            answered = time.time() - payload["seconds_since_last_response"]
            changed = sorted((file.stat().st_mtime, file) for file in own.parent.glob("*.jsonl") if file != own)
            for file in [file for at, file in changed if at > answered - _FORK_SECONDS][:_MOST_PARENTS]:
                at, tokens = _last_response(file)
                if tokens == payload["context_tokens"] and abs(at - answered) < _FORK_SECONDS:
                    matches.append((abs(at - answered), file.stem))
        return min(matches)[1] if matches else None


def _last_response(transcript: Path) -> tuple[float, int | None]:
    """When it came, and the tokens of its context."""
    for line in reversed(tail(str(transcript))):
        with suppress(*MALFORMED):
            record = json.loads(line)
            if record["type"] == "assistant" and not record.get("isSidechain") and not record.get("isApiErrorMessage"):
                usage = record["message"]["usage"]
                return moment(record["timestamp"]).timestamp(), sum(usage.get(key) or 0 for key in _CONTEXT_TOKENS)
    return 0, None


class _Reader(TurnReader):
    """No line marks a turn's end, and the last message takes a line for each block, so the next one closes it."""

    def __init__(self, clip: Clip) -> None:
        super().__init__(clip)
        self._message = ""
        self._ended: datetime | None = None
        self._last_active = ""

    def read(self, record: Any) -> HostTurn | None:
        if record.get("isSidechain") or record.get("isMeta") or record.get("isCompactSummary"):
            return None
        if record["type"] == "assistant" and not record.get("isApiErrorMessage"):
            self._last_active = record["timestamp"]
            return self._assistant(record["message"], moment(record["timestamp"]))
        if record["type"] == "user":
            return self._user(record, record["message"]["content"])
        if record["type"] == "attachment" and not self._ended:
            queued = record["attachment"]
            typed = queued.get("commandMode") == "prompt" and _is_human(queued)
            if queued["type"] == "queued_command" and typed:
                self.draft.hear(words_of(queued["prompt"]))
        return None

    def close(self) -> HostTurn | None:
        turn = self.draft.finish(self._ended) if self._ended else None
        self.draft, self._ended = TurnDraft(self.clip), None
        return turn

    def _assistant(self, message: Any, at: datetime) -> HostTurn | None:
        text, calls = words_of(message["content"]), blocks_of(message["content"], "tool_use")
        closed = None
        if message["id"] != self._message:
            closed = self.close() if self._ended else None
            self._message, self.draft.answer = message["id"], ""
        self.draft.answer = self.clip(f"{self.draft.answer}\n{text}".strip(), TEXT_CHARS)
        for call in calls:
            self.draft.call(text_at(call, "id"), TOOLS.get(text_at(call, "name"), "other"), call.get("input"))
        if message.get("stop_reason") in ("end_turn", "stop_sequence"):
            self._ended = at
        return closed

    def _user(self, record: Any, content: Any) -> HostTurn | None:
        if results := blocks_of(content, "tool_result"):
            for result in results:
                self._result(result, record.get("toolUseResult"))
            return None
        text = words_of(content).strip()
        # A turn that is still open here was interrupted, whether or not a line says so.
        at = text_at(record, "timestamp")
        if not self._ended and (last := at if text.startswith(_INTERRUPTED) else self._last_active):
            self._ended = moment(last)
        closed, self._last_active = self.close(), at
        if _is_human(record) and not text.startswith(_NOT_TYPED):
            turn_id = text_at(record, "promptId") or text_at(record, "uuid")
            self.draft = TurnDraft(self.clip, turn_id, text_at(record, "sessionId"), text_at(record, "cwd") or None)
            self.draft.hear(text)
        return closed

    def _result(self, result: Any, details: object) -> None:
        step, output = self.draft.running.pop(result["tool_use_id"]), words_of(result.get("content", ""))
        if not result.get("is_error"):
            self.draft.ran(step, None if text_at(details, "backgroundTaskId") else 0)
        elif status := EXIT_CODE.match(output):
            self.draft.ran(step, int(status[1]), output[status.end() :])
        else:
            # A command that was denied or interrupted has no status.
            self.draft.ran(step, None if step.tool == "shell" else 1, output)


def _is_human(record: Any) -> bool:
    by_host = record.get("isMeta") or record.get("promptSource") == "system"
    return not by_host and text_at(record.get("origin"), "kind") in ("", "human")


def _is_message(record: Any) -> bool:
    has_keys = (
        text_at(record, "sessionId") and isinstance(record.get("message"), dict) and "content" in record["message"]
    )
    return bool(has_keys) and record.get("type") in ("user", "assistant")


def _mcp_caller(meta: Mapping[str, Any]) -> dict[str, Any]:
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    return {
        "session": os.environ.get("CLAUDE_CODE_SESSION_ID"),
        "cwd": project and str(Path(project).absolute()),
        "call_id": meta.get("claudecode/toolUseId"),
    }


def _settings(installation: Installation) -> list[Entries]:
    state = folder_from(HOST.home_variable, "~") / ".claude.json"
    hooks = Hooks(HOST.home() / "settings.json", (*EVENTS, "PostToolUseFailure"), installation.hook_command(HOST.name))
    return [
        JsonServer(state, wanted(installation, HOST.name), "claude mcp remove --scope user memd"),
        AllowedTools(hooks, "mcp__memd"),
    ]


def _hooks_off_in(top: Path) -> list[tuple[Path, str]]:
    from memd.hosts.loading.files import disabling_hooks

    return disabling_hooks(top / ".claude")


def _skill_text(text: str) -> str:
    """It puts a skill's arguments in the place of `$1`, and runs a command that follows `!` as it loads the skill."""
    head, rule, body = text.partition("\n---\n")
    return head + rule + re.sub(r"(?<!\S)!(?=`)|(?<=```)!", r"\\!", re.sub(r"(?<!\\)\$(?=\d)", r"\\$", body))


def _rule_loading() -> RuleLoading:
    from memd.hosts.loading.claude_code import ClaudeCodeLoading

    return ClaudeCodeLoading()


HOST: Host = Host(
    name="claude-code",
    title="Claude Code",
    program="claude",
    default_home="~/.claude",
    home_variable="CLAUDE_CONFIG_DIR",
    rule_files=(
        "CLAUDE.md",
        "CLAUDE.local.md",
        ".claude/CLAUDE.md",
        ".claude/rules/**/*.md",
        "~/.claude/CLAUDE.md",
        "~/.claude/rules/**/*.md",
    ),
    rule_loading=deferred(_rule_loading),
    skill_folders=(".claude/skills",),
    transcripts=Transcripts(
        _Reader,
        _is_message,
        folders={"projects": "past sessions, with its auto-memory"},
        subfolders=rf"projects|subagents|-[^/]*|{UUID}",
    ),
    hooks=_Hooks(),
    mcp_caller=_mcp_caller,
    asker=ClaudeCodeAsker(),
    settings=_settings,
    hooks_off_in=_hooks_off_in,
    skill_text=_skill_text,
    after_setup="Restart Claude Code to load memd. Its own memory is left as it is.",
)
