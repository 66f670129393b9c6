"""The transcripts of Claude Code, Codex and dsh, reduced to the turns that a person began, once they are over.

The formats are the hosts' own and change without notice, so a line that is torn or has another shape is passed over.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Protocol

from memd.core.turns import HostTurn, Step

TEXT_CHARS = 32_000
STEP_CHARS = 4000
MOST_STEPS = 500

Clip = Callable[[str, int], str]
"""Shortens a text to about that many characters. A plain cut would leave half a secret, which no pattern finds."""

_CLAUDE_TOOLS = {"Bash": "shell", "Read": "read"} | dict.fromkeys(
    ("Edit", "MultiEdit", "Write", "NotebookEdit"), "edit"
)
_CLAUDE_STATUS = re.compile(r"Exit code:? (-?\d{1,9})\n?")
_CLAUDE_INTERRUPTED = "[Request interrupted"
_CLAUDE_NOT_TYPED = ("<command-", "<local-command-", "<bash-", "<task-notification", _CLAUDE_INTERRUPTED)
_DSH_TOOLS = {"bash": "shell", "pwsh": "shell", "read": "read", "read_image": "read", "edit": "edit", "write": "edit"}
_DSH_STATUS = re.compile(r"\n?\[exit code: (-?\d{1,9})\]\s*\Z")
_DSH_NO_STATUS = re.compile(r"^\[(?:timed out|killed by signal|still running)", re.MULTILINE)


@dataclass(slots=True)
class _Draft:
    clip: Clip
    id: str = ""
    session: str = ""
    cwd: str | None = None
    prompt: str = ""
    answer: str = ""
    steps: list[Step] = field(default_factory=list)
    running: dict[str, Step] = field(default_factory=dict)

    def hear(self, text: str) -> None:
        """A turn holds several prompts when the user steers it."""
        self.prompt = self.clip(f"{self.prompt}\n\n{text}".strip(), TEXT_CHARS)

    def call(self, call_id: str, tool: str, arguments: object) -> None:
        if len(self.running) < MOST_STEPS:
            path = _text(arguments, "file_path") or _text(arguments, "notebook_path") or _text(arguments, "path")
            self.running[call_id] = Step(
                tool,
                command=self.clip(_text(arguments, "command"), STEP_CHARS) if tool == "shell" else "",
                path=self.clip(path, STEP_CHARS) if tool in ("read", "edit") else "",
            )

    def ran(self, step: Step, exit_code: int | None, output: str = "") -> None:
        self.steps.append(replace(step, exit_code=exit_code, output=self.clip(output, STEP_CHARS) if exit_code else ""))
        del self.steps[:-MOST_STEPS]

    def finish(self, ended: datetime) -> HostTurn | None:
        if not (self.id and self.session and self.prompt):
            return None
        answer = self.clip(self.answer, TEXT_CHARS)
        return HostTurn(self.id, self.session, self.cwd, ended, self.prompt, answer, tuple(self.steps))


class _Reader(Protocol):
    def read(self, record: Any) -> HostTurn | None: ...

    def close(self) -> HostTurn | None: ...


class _ClaudeCode:
    """No line marks a turn's end, and the last message takes a line for each block, so the next one closes it."""

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._draft = _Draft(self._clip)
        self._message = ""
        self._ended: datetime | None = None
        self._last_active = ""

    def read(self, record: Any) -> HostTurn | None:
        if record.get("isSidechain") or record.get("isMeta") or record.get("isCompactSummary"):
            return None
        if record["type"] == "assistant" and not record.get("isApiErrorMessage"):
            self._last_active = record["timestamp"]
            return self._assistant(record["message"], _moment(record["timestamp"]))
        if record["type"] == "user":
            return self._user(record, record["message"]["content"])
        if record["type"] == "attachment" and not self._ended:
            queued = record["attachment"]
            typed = queued.get("commandMode") == "prompt" and _is_human(queued)
            if queued["type"] == "queued_command" and typed:
                self._draft.hear(_words(queued["prompt"]))
        return None

    def close(self) -> HostTurn | None:
        turn = self._draft.finish(self._ended) if self._ended else None
        self._draft, self._ended = _Draft(self._clip), None
        return turn

    def _assistant(self, message: Any, at: datetime) -> HostTurn | None:
        text, calls = _words(message["content"]), _blocks(message["content"], "tool_use")
        closed = None
        if message["id"] != self._message:
            closed = self.close() if self._ended else None
            self._message, self._draft.answer = message["id"], ""
        self._draft.answer = self._clip(f"{self._draft.answer}\n{text}".strip(), TEXT_CHARS)
        for call in calls:
            self._draft.call(_text(call, "id"), _CLAUDE_TOOLS.get(_text(call, "name"), "other"), call.get("input"))
        if message.get("stop_reason") in ("end_turn", "stop_sequence"):
            self._ended = at
        return closed

    def _user(self, record: Any, content: Any) -> HostTurn | None:
        if results := _blocks(content, "tool_result"):
            for result in results:
                self._result(result, record.get("toolUseResult"))
            return None
        text = _words(content).strip()
        # A turn that is still open here was interrupted, whether or not a line says so.
        at = _text(record, "timestamp")
        if not self._ended and (last := at if text.startswith(_CLAUDE_INTERRUPTED) else self._last_active):
            self._ended = _moment(last)
        closed, self._last_active = self.close(), at
        if _is_human(record) and not text.startswith(_CLAUDE_NOT_TYPED):
            turn_id = _text(record, "promptId") or _text(record, "uuid")
            self._draft = _Draft(self._clip, turn_id, _text(record, "sessionId"), _text(record, "cwd") or None)
            self._draft.hear(text)
        return closed

    def _result(self, result: Any, details: object) -> None:
        step, output = self._draft.running.pop(result["tool_use_id"]), _words(result.get("content", ""))
        if not result.get("is_error"):
            self._draft.ran(step, None if _text(details, "backgroundTaskId") else 0)
        elif status := _CLAUDE_STATUS.match(output):
            self._draft.ran(step, int(status[1]), output[status.end() :])
        else:
            # A command that was denied or interrupted has no status.
            self._draft.ran(step, None if step.tool == "shell" else 1, output)


class _Codex:
    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._draft = _Draft(self._clip)
        self._session: str | None = None
        self._cwd: str | None = None

    def read(self, record: Any) -> HostTurn | None:
        payload = record["payload"]
        if record["type"] == "session_meta" and self._session is None:
            source = payload.get("source")
            self._session = "" if isinstance(source, dict) and "subagent" in source else _text(payload, "id")
        if record["type"] in ("session_meta", "turn_context"):
            self._cwd = _text(payload, "cwd") or self._cwd
        if record["type"] != "event_msg":
            return None
        if payload["type"] == "task_started":
            self._draft = _Draft(self._clip, _text(payload, "turn_id"), self._session or "")
        elif payload["type"] == "item_completed" and payload["turn_id"] == self._draft.id:
            self._item(payload["item"])
        elif payload["type"] in ("task_complete", "turn_aborted") and payload["turn_id"] == self._draft.id:
            draft, self._draft = self._draft, _Draft(self._clip)
            draft.cwd, draft.answer = self._cwd, _text(payload, "last_agent_message")
            # A turn that the model's service failed also completes, but without an answer.
            if payload["type"] == "turn_aborted" or (draft.answer and not payload.get("error")):
                return draft.finish(_moment(record["timestamp"]))
        return None

    def close(self) -> None:
        return None

    def _item(self, item: Any) -> None:
        if item["type"] == "UserMessage":
            self._draft.hear(_words(item["content"]))
        elif item["type"] == "CommandExecution":
            words, status = item["command"], item.get("exit_code")
            command = " ".join(words[2:] if words[1:2] in (["-lc"], ["-c"]) else words)
            known = isinstance(status, int) and item.get("status") != "declined"
            step = Step("shell", self._clip(command, STEP_CHARS))
            self._draft.ran(step, status if known else None, _text(item, "aggregated_output"))
        elif item["type"] == "FileChange":
            status = {"completed": 0, "failed": 1}.get(item["status"])
            for path in item["changes"].keys():  # noqa: SIM118 (any other shape has to fail)
                self._draft.ran(Step("edit", path=self._clip(path, STEP_CHARS)), status, _text(item, "stderr"))


class _Dsh:
    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._draft = _Draft(self._clip)
        self._session = ""
        self._cwd: str | None = None
        self._inherited_until = 0
        self._in_background: set[str] = set()

    def read(self, record: Any) -> HostTurn | None:
        if record["type"] == "session":
            self._session = "" if record.get("origin") == "subagent" else _text(record, "id")
            self._cwd = _text(record, "cwd") or None
            # A fork begins with a copy of its parent's turns.
            self._inherited_until = record["createdAt"] if record.get("isSeeded") else 0
            return None
        kind, data = record["type"], record["data"]
        if kind == "turn/start":
            self._draft = _Draft(self._clip, str(data["turn"]), self._session, self._cwd)
            self._in_background.clear()
        elif kind == "user/message" and data["source"]["kind"] == "user":
            self._draft.hear(_words(data["content"]))
        elif kind == "assistant/message":
            self._draft.answer = _words(data["message"]["content"])
        elif kind == "tool/call":
            self._call(data["callId"], data["name"], json.loads(data["arguments"]))
        elif kind == "tool/result":
            self._result(data["message"])
        elif kind == "turn/end":
            reason = data["reason"]["kind"]
            draft, self._draft = self._draft, _Draft(self._clip)
            if reason in ("completed", "aborted", "interrupted") and record["time"] >= self._inherited_until:
                return draft.finish(datetime.fromtimestamp(record["time"] / 1000, UTC))
        return None

    def close(self) -> None:
        return None

    def _call(self, call_id: str, name: str, arguments: Any) -> None:
        tool = _DSH_TOOLS.get(name, "other")
        if name == "str_replace_editor":
            tool = "read" if _text(arguments, "command") == "view" else "edit"
        self._draft.call(call_id, tool, arguments)
        if arguments.get("run_in_background") and call_id in self._draft.running:
            self._in_background.add(call_id)

    def _result(self, message: Any) -> None:
        # Version 3 wraps the result in a block.
        [result] = _blocks(message["content"], "tool-result") or [message]
        step, output = self._draft.running.pop(result["toolCallId"]), _words(result["content"])
        in_background = result["toolCallId"] in self._in_background
        self._in_background.discard(result["toolCallId"])
        if step.tool != "shell":
            self._draft.ran(step, 1 if result.get("isError") else 0, output)
        elif result.get("isError") or in_background or _DSH_NO_STATUS.search(output):
            self._draft.ran(step, None)
        elif status := _DSH_STATUS.search(output):
            self._draft.ran(step, int(status[1]), output[: status.start()])
        else:
            self._draft.ran(step, 0)


READERS: dict[str, Callable[[Clip], _Reader]] = {"claude-code": _ClaudeCode, "codex": _Codex, "dsh": _Dsh}


def parse_turns(host: str, lines: Iterable[bytes], clip: Clip) -> Iterator[HostTurn]:
    """Holds one turn at a time, and of a very long turn its last steps."""
    reader = READERS[host](clip)
    for line in lines:
        turn = None
        with suppress(ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            turn = reader.read(json.loads(line))
        if turn:
            yield turn
    if turn := reader.close():
        yield turn


def claude_sent_itself(lines: Iterable[bytes], prompt_id: str, prompt: str) -> bool:
    """Whether the transcript marks the prompt as no person's, as it does a scheduled one."""
    for line in lines:
        if prompt_id.encode() in line:
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                record = json.loads(line)
                if record["type"] == "user" and record["promptId"] == prompt_id:
                    # The host's later additions to a person's turn bear the same id, so the words must agree too.
                    return not _is_human(record) and prompt.strip()[:200] in _words(record["message"]["content"])
    return False


def _is_human(record: Any) -> bool:
    by_host = record.get("isMeta") or record.get("promptSource") == "system"
    return not by_host and _text(record.get("origin"), "kind") in ("", "human")


def _moment(timestamp: str) -> datetime:
    return datetime.fromisoformat(timestamp).astimezone(UTC)


def _blocks(content: object, kind: str) -> list[Any]:
    return [block for block in content if _text(block, "type") == kind] if isinstance(content, list) else []


def _words(content: object) -> str:
    text = content if isinstance(content, str) else "\n".join(_text(b, "text") for b in _blocks(content, "text"))
    return _well_formed(text)


def _text(values: object, key: str) -> str:
    value = values.get(key) if isinstance(values, dict) else None
    return _well_formed(value) if isinstance(value, str) else ""


def _well_formed(text: str) -> str:
    """A JavaScript host may cut text in the middle of a character, and half of one cannot be saved."""
    return text.encode(errors="replace").decode()
