"""A scripted model on a loopback port. Its steps are the same for every host, and it records what it is sent."""

import json
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.hosts.dialects import DIALECTS, gemini_content

LAST_WORDS = "That is all."
_SUBAGENT_SECONDS = 30
_GEMINI_PATH = re.compile(r"/v1beta/models/(?P<model>[^:]+):(?:(?P<streams>streamG)|g)enerateContent")


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class ShellIn:
    """A command whose call names the folder to run in, where the host's tool takes one."""

    folder: str
    command: str


@dataclass(frozen=True)
class Write:
    """Create a file with the host's own tool."""

    path: str
    line: str = "Written."


@dataclass(frozen=True)
class Read:
    path: str


@dataclass(frozen=True)
class Memd:
    """Call one of memd's tools, named without the host's prefix."""

    tool: str
    arguments: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Subagent:
    """Start a subagent, which follows `steps`. The next step waits until it has had its say."""

    task: str
    steps: tuple = ()


@dataclass(frozen=True)
class Overflow:
    """Take `step`, and report so many input tokens that the host has to compact."""

    step: object
    tokens: int = 900_000


@dataclass(frozen=True)
class Refuse:
    """An HTTP error, as the reply to an aside."""

    status: int
    message: str


@dataclass(frozen=True)
class Request:
    body: dict

    @property
    def tools(self):
        """Codex lists them among the messages for some models."""
        return [tool for holder in (self.body, *self.messages) for tool in holder.get("tools") or []]

    @property
    def text(self):
        """All that the model reads but the tools. Other fields, such as dsh's session log, would repeat it."""
        return "\n".join(
            _strings([*map(self.body.get, ("system", "instructions", "systemInstruction")), self.messages])
        )

    def frames(self, name):
        """memd's of this name, whether or not the host escapes angle brackets."""
        return re.findall(rf"(?:<|&lt;)memd-{name}(?:>|&gt;).*?(?:<|&lt;)/memd-{name}", self.text, re.DOTALL)

    @property
    def messages(self):
        contents = [_as_message(content) for content in self.body.get("contents", ())]
        return self.body.get("messages") or self.body.get("input") or contents

    @property
    def prompts(self):
        """What was said in the user's role, tool results apart."""
        return "\n".join(_text_of(message["content"]) for message in self.messages if message.get("role") == "user")

    @property
    def tool_results(self):
        """The text of each tool result so far, oldest first."""
        results = []
        for message in self.messages:
            if message.get("role") == "tool":
                results.append(message["content"])
            elif message.get("type") in ("function_call_output", "custom_tool_call_output"):
                results.append(message["output"])
            elif isinstance(message.get("content"), list):
                results += [block.get("content") for block in message["content"] if block.get("type") == "tool_result"]
        return [_text_of(result) for result in results]


def _as_message(content):
    """Gemini's, in the shape of Anthropic's."""
    results = [part["functionResponse"]["response"] for part in content["parts"] if "functionResponse" in part]
    blocks = [{"type": "tool_result", "content": "\n".join(_strings(result))} for result in results]
    return {"role": content["role"], "content": blocks + [p for p in content["parts"] if "functionResponse" not in p]}


def _text_of(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content or [])


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


@dataclass
class Script:
    """One agent's steps, and the requests that it made."""

    steps: deque
    requests: list = field(default_factory=list)
    subagents: dict = field(default_factory=dict)
    """By task."""
    asides: list = field(default_factory=list)
    """The host's own requests, for a title or a summary."""
    has_spoken: bool = False


class Model:
    def aside(self, request):
        """The reply to a request that is no step of the conversation. A test may set its own, which may block."""
        return "<summary>Some work was done.</summary>"

    def __enter__(self):
        self._lock = threading.Condition()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def play(self, host, steps):
        """Answer `host` with these steps from now on, and with LAST_WORDS once they run out."""
        with self._lock:
            self._host, self._script = host, Script(deque(steps))
            return self._script

    def answer(self, request):
        """The reply, which is a text or a ToolCall, and the input tokens to report."""
        if self._host.is_aside(request):
            self._script.asides.append(request)
            reply = self.aside(request)
            return (reply.step, reply.tokens) if isinstance(reply, Overflow) else (reply, 10)
        with self._lock:
            subagents = self._script.subagents
            script = next((subagents[t] for t in subagents if self._host.is_subagent(request, t)), self._script)
            script.requests.append(request)
            # Some hosts run subagents in the background, and drop them when the parent's turn ends.
            if script is self._script:
                self._lock.wait_for(lambda: all(s.has_spoken for s in subagents.values()), _SUBAGENT_SECONDS)
            step, tokens = script.steps.popleft() if script.steps else Say(LAST_WORDS), 10
            if isinstance(step, Overflow):
                step, tokens = step.step, step.tokens
            if isinstance(step, Subagent):
                subagents[step.task] = Script(deque(step.steps))
            if not isinstance(step, Say):
                return self._host.tool_call(step), tokens
            script.has_spoken = True
            self._lock.notify_all()
            return step.text, tokens


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        gemini = _GEMINI_PATH.fullmatch(path := urlsplit(self.path).path)
        stream = gemini_content if gemini else DIALECTS.get(path.removeprefix("/v1"))
        if stream is None:
            self.send_error(404)
            return
        request = Request(json.loads(body) | ({"model": gemini["model"]} if gemini else {}))
        reply, tokens = self.server.model.answer(request)
        if isinstance(reply, Refuse):
            status, kind, events = reply.status, "application/json", json.dumps({"error": {"message": reply.message}})
        else:
            status, kind, events = 200, "text/event-stream", "".join(stream(request.body["model"], reply, tokens))
            if gemini and not gemini["streams"]:
                kind, events = "application/json", events.removeprefix("data: ")
        # The host may have given up on a slow reply.
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(events.encode())

    def log_message(self, *_):
        pass
