"""The agent tools as an MCP server on standard input and output. The daemon runs them.

Codex allows a server one second to list its tools, which the official SDK spends on its import. So this speaks the few
messages that a server of tools needs, and the tests talk to it through that SDK.
"""

import json
import sys
import threading
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from memd import __version__
from memd.core.errors import MemdError

# Generated from the method table, whose import would be slow too.
_DEFINITIONS = Path(__file__).parents[1] / "clients" / "tools.json"
_SECONDS = 15
_WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS = "2026-07-28"
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "memd", "version": __version__}

Json = dict[str, Any]


class _RefusalError(Exception):
    def __init__(self, code: int, message: str, **data: object) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


def serve_mcp(host: str | None) -> None:
    with ThreadPoolExecutor(1) as in_order:
        server = _Server(host, in_order)
        for line in filter(bytes.strip, sys.stdin.buffer):
            server.receive(line)


class _Server:
    def __init__(self, host: str | None, in_order: ThreadPoolExecutor) -> None:
        definitions = json.loads(_DEFINITIONS.read_bytes())
        self._tools = {tool["name"]: _described(tool) for tool in definitions["tools"]}
        self._about = {"capabilities": {"tools": {"listChanged": False}}, "instructions": definitions["instructions"]}
        self._host, self._session = host, f"mcp-{uuid.uuid4()}"
        self._in_order = in_order
        self._calls: dict[str, Future[None]] = {}
        self._writing = threading.Lock()

    def receive(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return self._send(None, _RefusalError(-32700, "The line is not JSON."))
        if not isinstance(message, dict) or not isinstance(params := message.get("params") or {}, dict):
            request_id = message.get("id") if isinstance(message, dict) else None
            return self._send(request_id, _RefusalError(-32600, "Send one request, with named parameters."))
        if "id" in message and "method" in message:
            try:
                self._answer(message["id"], message["method"], params)
            except _RefusalError as refusal:
                self._send(message["id"], refusal)
        elif message.get("method") == "notifications/cancelled":
            call = self._calls.get(repr(params.get("requestId")))
            if call:
                call.cancel()
        return None

    def _answer(self, request_id: object, method: object, params: Json) -> None:
        meta = given if isinstance(given := params.get("_meta"), dict) else {}
        if (revision := meta.get(f"{_META}protocolVersion")) not in (None, _STATELESS):
            raise _RefusalError(-32022, "Unsupported protocol version", supported=[_STATELESS], requested=revision)
        envelope: Json = {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}} if revision else {}
        uncached = envelope and envelope | {"cacheScope": "private", "ttlMs": 0}
        match method:
            case "initialize":
                agreed = asked if (asked := params.get("protocolVersion")) in _WITH_HANDSHAKE else _WITH_HANDSHAKE[-1]
                self._send(request_id, self._about | {"protocolVersion": agreed, "serverInfo": _SERVER})
            case "server/discover" if revision:
                self._send(request_id, self._about | uncached | {"supportedVersions": [_STATELESS]})
            case "ping":
                self._send(request_id, envelope)
            case "tools/list":
                self._send(request_id, uncached | {"tools": list(self._tools.values())})
            case "tools/call":
                name, arguments = params.get("name"), params.get("arguments") or {}
                if not isinstance(name, str) or name not in self._tools or not isinstance(arguments, dict):
                    raise _RefusalError(-32602, f"Call one of {', '.join(self._tools)}, with an object of arguments.")
                self._calls = {key: call for key, call in self._calls.items() if not call.done()}
                self._calls[repr(request_id)] = self._in_order.submit(
                    lambda: self._send(request_id, envelope | self._forward(name, arguments, meta))
                )
            case _:
                raise _RefusalError(-32601, "Method not found")

    def _forward(self, name: str, arguments: Json, meta: Json) -> Json:
        from memd.api.tools import TOOLS_CALL, ToolCallParams
        from memd.cli.connection import call, here
        from memd.hosts.table import HOSTS, find_host

        caller = {"session": self._session}
        # An entry that was written by hand may not say which host starts it.
        for each in [known] if (known := find_host(self._host)) else HOSTS:
            caller |= {key: value for key, value in each.mcp_caller(meta).items() if value}
        try:
            params = here(ToolCallParams, name=name, arguments=arguments, host=self._host, **caller)
            reply = call(TOOLS_CALL, params, timeout=_SECONDS)
            text, is_error = reply.text, reply.is_error
        except (MemdError, ValueError) as error:
            text, is_error = str(error), True
        return {"content": [{"type": "text", "text": text}], "isError": is_error}

    def _send(self, request_id: object, outcome: Json | _RefusalError) -> None:
        body = {"error": outcome.error} if isinstance(outcome, _RefusalError) else {"result": outcome}
        with self._writing:
            print(json.dumps({"jsonrpc": "2.0", "id": request_id, **body}), flush=True)


def _described(tool: Json) -> Json:
    # Nothing that an agent can do is beyond undoing, and Codex asks for approval unless it is told so.
    hints = {"readOnlyHint": tool["read_only"], "destructiveHint": False, "openWorldHint": False}
    return {
        "name": tool["name"],
        "description": tool["description"],
        "inputSchema": tool["input_schema"],
        "annotations": hints,
    }
