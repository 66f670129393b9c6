"""The agent tools as an MCP server on standard input and output. The daemon runs them."""

import json
import uuid
from pathlib import Path
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from memd import __version__
from memd.core.errors import MemdError

# Generated from the method table, whose import would add to the second that Codex allows for listing the tools.
_DEFINITIONS = Path(__file__).parents[1] / "clients" / "tools.json"
_SECONDS = 15


def serve_mcp(host: str | None) -> None:
    anyio.run(_serve, host)


async def _serve(host: str | None) -> None:
    definitions = json.loads(_DEFINITIONS.read_bytes())
    tools = {tool["name"]: _described(tool) for tool in definitions["tools"]}
    own_session = f"mcp-{uuid.uuid4()}"
    in_order = anyio.CapacityLimiter(1)

    async def list_tools(_context: ServerRequestContext[Any], _request: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(tools.values()))

    async def call_tool(_: ServerRequestContext[Any], request: types.CallToolRequestParams) -> types.CallToolResult:
        if request.name not in tools:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool. Call one of: {', '.join(tools)}.")
        return await anyio.to_thread.run_sync(_forward, request, host, own_session, limiter=in_order)

    server = Server(
        "memd",
        version=__version__,
        instructions=definitions["instructions"],
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _described(tool: dict[str, Any]) -> types.Tool:
    # Nothing that an agent can do is beyond undoing, and Codex asks for approval unless it is told so.
    hints = types.ToolAnnotations(read_only_hint=tool["read_only"], destructive_hint=False, open_world_hint=False)
    return types.Tool(
        name=tool["name"], description=tool["description"], input_schema=tool["input_schema"], annotations=hints
    )


def _forward(request: types.CallToolRequestParams, host: str | None, own_session: str) -> types.CallToolResult:
    from memd.api.tools import TOOLS_CALL, ToolCallParams, ToolReply
    from memd.cli.connection import call, here
    from memd.hosts.table import HOSTS, find_host

    caller = {"session": own_session}
    # An entry that was written by hand may not say which host starts it.
    for each in [known] if (known := find_host(host)) else HOSTS:
        caller |= {key: value for key, value in each.mcp_caller(request.meta or {}).items() if value}
    try:
        params = here(ToolCallParams, name=request.name, arguments=request.arguments, host=host, **caller)
        reply = call(TOOLS_CALL, params, timeout=_SECONDS)
    except MemdError as error:
        reply = ToolReply(text=str(error), is_error=True)
    return types.CallToolResult(content=[types.TextContent(text=reply.text)], is_error=reply.is_error)
