"""dsh: a row in cordis.patch.yml loads the plugin, clients/dsh, in every profile."""

import json
import re
from datetime import UTC, datetime
from typing import Any

from memd.core.deferred import deferred
from memd.core.turns import HostTurn
from memd.hosts.host import Host, Transcripts
from memd.hosts.pure.transcripts import Clip, TurnDraft, TurnReader
from memd.hosts.pure.values import UUID, blocks_of, text_at, words_of
from memd.hosts.rule_loading import RuleLoading
from memd.hosts.setup.installation import Installation
from memd.hosts.setup.parts import Entries

_TOOLS = {"bash": "shell", "pwsh": "shell", "read": "read", "read_image": "read", "edit": "edit", "write": "edit"}
_STATUS = re.compile(r"\n?\[exit code: (-?\d{1,9})\]\s*\Z")
_NO_STATUS = re.compile(r"^\[(?:timed out|killed by signal|still running)", re.MULTILINE)


class _Reader(TurnReader):
    def __init__(self, clip: Clip) -> None:
        super().__init__(clip)
        self._session = ""
        self._cwd: str | None = None
        self._inherited_until = 0
        self._in_background: set[str] = set()

    def read(self, record: Any) -> HostTurn | None:
        if record["type"] == "session":
            self._session = "" if record.get("origin") == "subagent" else text_at(record, "id")
            self._cwd = text_at(record, "cwd") or None
            # A fork begins with a copy of its parent's turns.
            self._inherited_until = record["createdAt"] if record.get("isSeeded") else 0
            return None
        kind, data = record["type"], record["data"]
        if kind == "turn/start":
            self.draft = TurnDraft(self.clip, str(data["turn"]), self._session, self._cwd)
            self._in_background.clear()
        elif kind == "user/message" and data["source"]["kind"] == "user":
            self.draft.hear(words_of(data["content"]))
        elif kind == "assistant/message":
            self.draft.answer = words_of(data["message"]["content"])
        elif kind == "tool/call":
            self._call(data["callId"], data["name"], json.loads(data["arguments"]))
        elif kind == "tool/result":
            self._result(data["message"])
        elif kind == "turn/end":
            reason = data["reason"]["kind"]
            draft, self.draft = self.draft, TurnDraft(self.clip)
            if reason in ("completed", "aborted", "interrupted") and record["time"] >= self._inherited_until:
                return draft.finish(datetime.fromtimestamp(record["time"] / 1000, UTC))
        return None

    def _call(self, call_id: str, name: str, arguments: Any) -> None:
        tool = _TOOLS.get(name, "other")
        if name == "str_replace_editor":
            tool = "read" if text_at(arguments, "command") == "view" else "edit"
        self.draft.call(call_id, tool, arguments)
        if arguments.get("run_in_background") and call_id in self.draft.running:
            self._in_background.add(call_id)

    def _result(self, message: Any) -> None:
        # Version 3 wraps the result in a block.
        [result] = blocks_of(message["content"], "tool-result") or [message]
        step, output = self.draft.running.pop(result["toolCallId"]), words_of(result["content"])
        in_background = result["toolCallId"] in self._in_background
        self._in_background.discard(result["toolCallId"])
        if step.tool != "shell":
            self.draft.ran(step, 1 if result.get("isError") else 0, output)
        elif result.get("isError") or in_background or _NO_STATUS.search(output):
            self.draft.ran(step, None)
        elif status := _STATUS.search(output):
            self.draft.ran(step, int(status[1]), output[: status.start()])
        else:
            self.draft.ran(step, 0)


def _settings(installation: Installation) -> list[Entries]:
    from memd.hosts.setup.cordis_patch import PLUGIN, Patch

    return [Patch(HOST.home() / "cordis.patch.yml", str(installation.package / PLUGIN), installation.plugin_config())]


def _rule_loading() -> RuleLoading:
    from memd.hosts.loading.dsh import DshLoading

    return DshLoading()


HOST: Host = Host(
    name="dsh",
    title="dsh",
    program="dsh",
    default_home="~/.dsh",
    home_variable="DSH_HOME",
    rule_files=("AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md", "~/.dsh/AGENTS.md"),
    rule_loading=deferred(_rule_loading),
    skill_folders=(".agents/skills", ".dsh/skills"),
    transcripts=Transcripts(
        _Reader,
        lambda record: text_at(record, "type") == "session" and "id" in record and "createdAt" in record,
        folders={"sessions": "past sessions"},
        subfolders=rf"sessions|--[^/]*(?:/[^/]+)?|(?:session-)?{UUID}",
        versioned=r"session\.v(\d{1,9})\.jsonl(?:\.zstd)?",
    ),
    lends_model=True,
    settings=_settings,
    after_setup="Restart dsh to load memd.",
)
