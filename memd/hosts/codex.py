"""Codex: hooks in hooks.json, and the MCP server in config.toml, which also records the user's trust in hooks."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from memd.core.deferred import deferred
from memd.core.turns import HostTurn, Step
from memd.hosts.asking.codex import CodexAsker
from memd.hosts.host import Host, Transcripts
from memd.hosts.lines import lines_of, tail
from memd.hosts.pure.hook_json import TOOLS, JsonHooks
from memd.hosts.pure.hooks import Event, Payload
from memd.hosts.pure.transcripts import STEP_CHARS, Clip, TurnDraft, TurnReader
from memd.hosts.pure.values import MALFORMED, moment, text_at, words_of
from memd.hosts.rule_loading import RuleLoading
from memd.hosts.setup.hooks import EVENTS, Hooks, own_hooks
from memd.hosts.setup.installation import Installation
from memd.hosts.setup.mcp_server import FORWARDED, wanted
from memd.hosts.setup.parts import Entries

_TRUST_STEP = "Start Codex, enter /hooks, and trust the hooks that run memd/clients/hook.py."


class _Hooks(JsonHooks):
    tools = TOOLS | {"apply_patch": "edit"}
    transcript_in_home = r"sessions/\d{4}/\d\d/\d\d/[^/]+"

    def events(self, event: Event, payload: Payload) -> list[Event]:
        if event["type"] == "session_start" and payload.get("source") in ("resume", "fork"):
            # The start block is in the history, and Codex would add a copy each time.
            return []
        events = super().events(event, payload)
        if payload.get("tool_name") != "apply_patch" or "tool" not in (call := events[0]):
            return events
        from memd.text.patches import patched_files

        paths = patched_files(text_at(payload.get("tool_input"), "command"))
        return [call | {"path": path, "id": call["id"] and f"{call['id']}:{n}"} for n, path in enumerate(paths)]

    def parent(self, payload: Payload) -> str | None:
        with suppress(OSError, *MALFORMED):
            if (transcript := Path(text_at(payload, "transcript_path"))).is_file():
                with closing(lines_of(transcript)) as lines:
                    return text_at(json.loads(next(lines, b""))["payload"], "forked_from_id")
        return None

    def command_outcome(self, payload: Payload) -> Event:
        """A failed command is reported in the same way, and only the transcript has its status."""
        outcome, call_id = {"output": text_at(payload, "tool_response")}, text_at(payload, "tool_use_id")
        for line in reversed(tail(text_at(payload, "transcript_path")) if call_id else []):
            if b"CommandExecution" in line and call_id.encode() in line:
                with suppress(*MALFORMED):
                    item = json.loads(line)["payload"]["item"]
                    if item["id"] == call_id:
                        return outcome | {"exit_code": int(item["exit_code"])}
        return outcome


class _Reader(TurnReader):
    def __init__(self, clip: Clip) -> None:
        super().__init__(clip)
        self._session: str | None = None
        self._cwd: str | None = None

    def read(self, record: Any) -> HostTurn | None:
        payload = record["payload"]
        if record["type"] == "session_meta" and self._session is None:
            source = payload.get("source")
            self._session = "" if isinstance(source, dict) and "subagent" in source else text_at(payload, "id")
        if record["type"] in ("session_meta", "turn_context"):
            self._cwd = text_at(payload, "cwd") or self._cwd
        if record["type"] != "event_msg":
            return None
        if payload["type"] == "task_started":
            self.draft = TurnDraft(self.clip, text_at(payload, "turn_id"), self._session or "")
        elif payload["type"] == "item_completed" and payload["turn_id"] == self.draft.id:
            self._item(payload["item"])
        elif payload["type"] in ("task_complete", "turn_aborted") and payload["turn_id"] == self.draft.id:
            draft, self.draft = self.draft, TurnDraft(self.clip)
            draft.cwd, draft.answer = self._cwd, text_at(payload, "last_agent_message")
            # A turn that the model's service failed also completes, but without an answer.
            if payload["type"] == "turn_aborted" or (draft.answer and not payload.get("error")):
                return draft.finish(moment(record["timestamp"]))
        return None

    def _item(self, item: Any) -> None:
        if item["type"] == "UserMessage":
            self.draft.hear(words_of(item["content"]))
        elif item["type"] == "CommandExecution":
            words, status = item["command"], item.get("exit_code")
            command = " ".join(words[2:] if words[1:2] in (["-lc"], ["-c"]) else words)
            known = isinstance(status, int) and item.get("status") != "declined"
            step = Step("shell", self.clip(command, STEP_CHARS))
            self.draft.ran(step, status if known else None, text_at(item, "aggregated_output"))
        elif item["type"] == "FileChange":
            status = {"completed": 0, "failed": 1}.get(item["status"])
            for path in item["changes"].keys():  # noqa: SIM118 (any other shape has to fail)
                self.draft.ran(Step("edit", path=self.clip(path, STEP_CHARS)), status, text_at(item, "stderr"))


def _settings(installation: Installation) -> list[Entries]:
    from memd.hosts.setup.toml_server import TomlServer

    server = wanted(installation, HOST.name) | {"env_vars": [FORWARDED]}
    return [
        TomlServer(HOST.home() / "config.toml", server, "codex mcp remove memd"),
        Hooks(HOST.home() / "hooks.json", EVENTS, installation.hook_command(HOST.name)),
    ]


def _hooks_off_in(top: Path) -> Iterator[tuple[Path, str]]:
    import tomllib

    from memd.hosts.loading.files import settings

    for folder in (top / ".codex", HOST.home()):
        features = (settings(folder, "config.toml", tomllib.loads) or {}).get("features")
        if isinstance(features, dict) and "hooks" in features:
            if features["hooks"] is False:
                yield folder / "config.toml", "features.hooks"
            return


def _untrusted_hooks(texts: Mapping[Path, str]) -> tuple[str, str] | None:
    """Those for which config.toml records no trust. Only Codex can tell whether a recorded hash is current."""
    from memd.hosts.setup.toml_server import parse, table

    config, hooks = texts
    states = table(table(parse(texts[config]), "hooks"), "state")

    def is_trusted(place: str) -> bool:
        known = (table(states, f"{path}:{place}") for path in (hooks, hooks.resolve()))
        return any(state.get("trusted_hash") and state.get("enabled") is not False for state in known)

    events = [
        hook.event
        for hook in own_hooks(texts[hooks])
        if not is_trusted(f"{re.sub('(?<=.)(?=[A-Z])', '_', hook.event).lower()}:{hook.group}:{hook.index}")
    ]
    return (f"Not trusted yet, so not run: {', '.join(events)}.", _TRUST_STEP) if events else None


def _rule_loading() -> RuleLoading:
    from memd.hosts.loading.codex import CodexLoading

    return CodexLoading()


HOST: Host = Host(
    name="codex",
    title="Codex",
    program="codex",
    default_home="~/.codex",
    home_variable="CODEX_HOME",
    rule_files=("AGENTS.md", "AGENTS.override.md", "~/.codex/AGENTS.md", "~/.codex/AGENTS.override.md"),
    rule_loading=deferred(_rule_loading),
    skill_folders=(".agents/skills",),
    transcripts=Transcripts(
        _Reader,
        lambda record: text_at(record, "type") == "session_meta" and isinstance(record.get("payload"), dict),
        folders={"sessions": "past sessions", "archived_sessions": "archived sessions"},
        subfolders=r"sessions|archived_sessions|\d{2}|\d{4}",
    ),
    hooks=_Hooks(),
    mcp_caller=lambda meta: {"session": meta.get("sessionId"), "call_id": meta.get("callId")},
    asker=CodexAsker(),
    settings=_settings,
    after_setup=f"One step is yours, as Codex runs no new or changed hook until you trust it. {_TRUST_STEP}",
    after_uninstall="If you added Codex hooks after memd's, they have moved up: trust them again with /hooks.",
    step_left=_untrusted_hooks,
    hooks_off_in=_hooks_off_in,
)
