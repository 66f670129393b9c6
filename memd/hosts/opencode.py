"""OpenCode: a file in its folder of plugins loads clients/opencode. Its own settings are never edited."""

import re
from datetime import UTC, datetime
from typing import Any

from memd.core.deferred import deferred
from memd.core.turns import HostTurn, Step
from memd.hosts.database import Database
from memd.hosts.host import Host, Transcripts
from memd.hosts.pure.transcripts import STEP_CHARS, Clip, TurnDraft, TurnReader
from memd.hosts.pure.values import text_at
from memd.hosts.rule_loading import RuleLoading
from memd.hosts.setup.installation import Installation, user_path
from memd.hosts.setup.parts import Entries

_TOOLS = {"bash": "shell", "read": "read", "edit": "edit", "write": "edit", "apply_patch": "edit"}
# A fork begins with a copy of its parent's messages, which keep their times.
_RECORDS = """
    SELECT json_object(
        'session', s.id, 'cwd', s.directory, 'id', m.id,
        'message', json_remove(m.data, '$.summary.diffs'),
        'part', json_remove(p.data, '$.url', '$.state.attachments')
    )
    FROM session s JOIN message m ON m.session_id = s.id LEFT JOIN part p ON p.message_id = m.id
    WHERE s.id = :session AND s.parent_id IS NULL AND m.time_created >= s.time_created
        AND json_valid(m.data) AND json_valid(coalesce(p.data, '0'))
    ORDER BY m.time_created, m.id, p.id
"""


class _Reader(TurnReader):
    """A record is one part, with its message."""

    def __init__(self, clip: Clip) -> None:
        super().__init__(clip)
        self._prompts: set[str] = set()
        self._reply: dict[str, Any] = {}

    def read(self, record: Any) -> HostTurn | None:
        message, part = record["message"] | {"id": record["id"]}, record["part"] or {"type": None}
        if message["role"] == "user":
            is_said = part["type"] == "text" and not part.get("synthetic") and not part.get("ignored")
            return self._hear(record, part) if is_said else None
        if message["id"] != self._reply.get("id"):
            # A shell command of the user's own is kept as a reply, after the turn's answer.
            is_unprompted = self._is_answered() and message["parentID"] not in self._prompts
            if record["session"] != self.draft.session or message.get("summary") or is_unprompted:
                return None
            self._reply, self.draft.answer = message, ""
        if part["type"] == "text":
            self.draft.answer = f"{self.draft.answer}\n{text_at(part, 'text')}".strip()
        elif part["type"] == "tool" and part["state"]["status"] in ("completed", "error"):
            self._step(part["tool"], part["state"])
        return None

    def close(self) -> HostTurn | None:
        return self._finish() if self._is_answered() or self._reply.get("error") else None

    def _hear(self, record: Any, part: Any) -> HostTurn | None:
        ended, is_same = None, record["session"] == self.draft.session
        steers = is_same and record["message"]["time"]["created"] < self._completed()
        if not steers and record["id"] not in self._prompts:
            ended = self._finish() if is_same else self.close()
            turn_id, session, cwd = (text_at(record, key) for key in ("id", "session", "cwd"))
            self.draft = TurnDraft(self.clip, turn_id, session, cwd or None)
            self._prompts, self._reply = set(), {}
        self._prompts.add(record["id"])
        self.draft.hear(text_at(part.get("metadata"), "typed") or _unquoted(text_at(part, "text")))
        return ended

    def _is_answered(self) -> bool:
        return self._reply.get("finish") not in (None, "tool-calls", "unknown")

    def _completed(self) -> int:
        """In milliseconds. Zero while the reply is being written."""
        times = self._reply.get("time")
        completed = times.get("completed") if isinstance(times, dict) else None
        return completed if isinstance(completed, int) and 0 < completed < 2**47 else 0

    def _finish(self) -> HostTurn | None:
        if not self._completed() or text_at(self._reply.get("error"), "name") not in ("", "MessageAbortedError"):
            return None
        return self.draft.finish(datetime.fromtimestamp(self._completed() / 1000, UTC))

    def _step(self, name: str, state: Any) -> None:
        from memd.text.patches import patched_files

        tool, given = _TOOLS.get(name, "other"), state["input"]
        output = text_at(state, "output") or text_at(state, "error")
        if tool == "shell":
            status = state.get("metadata", {}).get("exit")
            step = Step(tool, self.clip(text_at(given, "command"), STEP_CHARS))
            self.draft.ran(step, status if isinstance(status, int) else None, output)
            return
        for path in patched_files(text_at(given, "patchText")) or [text_at(given, "filePath")]:
            step = Step(tool, path=self.clip(path, STEP_CHARS) if tool != "other" else "")
            self.draft.ran(step, int(state["status"] == "error"), output)


def _unquoted(text: str) -> str:
    """`opencode run` puts an argument that has a space in quotes."""
    return re.sub(r'\A"((?:\\"|[^"])*)"(?=\n|\Z)', lambda quoted: quoted[1].replace('\\"', '"'), text)


def _settings(installation: Installation) -> list[Entries]:
    from memd.hosts.setup.plugin_file import NpmSettings, PluginFile

    # OPENCODE_CONFIG_DIR adds a folder, and this one is still read.
    usual = user_path(HOST.default_home)
    # It installs a package into each of these at its start, and loads no plugin until that has ended.
    folders = dict.fromkeys([usual, *(each for each in (HOST.home(), user_path("~/.opencode")) if each.is_dir())])
    plugin = PluginFile(
        usual / "plugins" / "memd.js", installation.package / "clients/opencode/index.js", installation.plugin_config()
    )
    return [*(NpmSettings(folder / ".npmrc") for folder in folders), plugin]


def _rule_loading() -> RuleLoading:
    from memd.hosts.loading.opencode import OpenCodeLoading

    return OpenCodeLoading()


HOST: Host = Host(
    name="opencode",
    title="OpenCode",
    program="opencode",
    default_home="~/.config/opencode",
    home_variable="OPENCODE_CONFIG_DIR",
    rule_files=("AGENTS.md", "CLAUDE.md", "~/.config/opencode/AGENTS.md"),
    rule_loading=deferred(_rule_loading),
    skill_folders=(".agents/skills", ".opencode/skills"),
    transcripts=Transcripts(
        _Reader,
        lambda _: False,
        folders={"~/.local/share/opencode": "past sessions"},
        subfolders="share/opencode",
        database=Database("SELECT id FROM session ORDER BY time_created", _RECORDS),
    ),
    settings=_settings,
    after_setup="Restart OpenCode to load memd.",
)
