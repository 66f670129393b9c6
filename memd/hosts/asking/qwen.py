"""A question for Qwen Code's model, through a headless run."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memd.core.protocols import Completion
from memd.hosts.asking.asker import OPENING, Asker, HostError
from memd.hosts.asking.process import Call
from memd.hosts.pure.values import json_lines, text_at, tokens_in

_ISOLATED = ("--safe-mode", "--chat-recording=false")
# `@path` would attach a file from any folder that the settings add to the workspace.
_AT = "\\u0040"
_CHATTER = re.compile(r"(?im)^(?:.*safe mode|ripgrep|warning).*")
_STATUS = re.compile(r"API Error: (\d{3})\b")
# It words a missing key as a choice of login that is still to be made.
_NO_KEY = re.compile(r"(?i)auth type|missing api key|api[ _]key.*not (?:found|set)")


class QwenAsker(Asker):
    # It serves many providers, which have no small model in common.
    small_model = ""
    log_in = "qwen"
    signs_of_use = ("oauth_creds.json", "usage_record.jsonl", "output-language.md")
    variables = (
        *("OPENAI_BASE_URL", "OPENAI_MODEL", "QWEN_MODEL", "ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL", "GEMINI_MODEL"),
        *("GOOGLE_MODEL", "GOOGLE_CLOUD_*", "GOOGLE_APPLICATION_CREDENTIALS", "QWEN_RUNTIME_DIR"),
    )
    hooks_file = "settings.json"

    def keys(self, home: Path) -> Iterable[str]:
        from memd.hosts.loading.gemini_family import setting

        named = re.findall(r'"envKey": "(\w+)"', json.dumps(setting([home], "modelProviders"), default=str))
        return ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", *named]

    def ask(self, call: Call, model: str, system: str, prompt: str, *options: str) -> Completion:
        options = (*_ISOLATED, *([f"--model={model}"] if model else []), *options)
        question = OPENING + prompt.replace("@", _AT)
        *_, result = _run(call, question, *options, _without_tools(call, options), f"--system-prompt={system}")
        return Completion(text_at(result, "result"), tokens_in(result.get("usage"), ("input_tokens", "output_tokens")))

    def stage(self, home: Path, url: str, server: list[str]) -> dict[str, str]:
        settings = json.loads((file := home / self.hooks_file).read_text())
        settings["mcpServers"] = {"rehearsal": {"command": server[0], "args": server[1:]}}
        file.write_text(json.dumps(settings | {"privacy": {"usageStatisticsEnabled": False}}))
        return {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "rehearsal", "OPENAI_MODEL": "rehearsal"}


def _without_tools(call: Call, options: tuple[str, ...]) -> str:
    """No switch covers them all, and settings add some, so the host is asked for them. That reaches no model."""
    start, *_ = _run(call, "", *options, "--prompt=/status")
    if not isinstance(tools := start.get("tools"), list):
        raise HostError("It lists its tools in a form that memd does not know.")
    return f"--exclude-tools={','.join(map(str, tools))}"


def _run(call: Call, question: str, *options: str) -> list[dict[str, Any]]:
    output = call.run("--output-format=json", *options, stdin=question)
    records = list(json_lines(output.stdout))
    last = records[-1] if records else {}
    if output.status or last.get("type") != "result" or last.get("is_error"):
        complaint = _CHATTER.sub("", output.stderr).strip()
        words = text_at(last.get("error"), "message") or complaint or f"It ended with status {output.status}."
        status = int(found[1]) if (found := _STATUS.search(words)) else None
        raise HostError(words, status or (401 if _NO_KEY.search(words) else None))
    return records
