import anyio
from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.harness import MEMD


def test_an_mcp_client_saves_and_finds_and_outlives_the_daemon(daemon, repo):
    async def converse():
        server = StdioServerParameters(command=MEMD, args=["mcp"], env=daemon.env, cwd=repo)
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            assert "long-term memory" in (await session.initialize()).instructions
            tools = (await session.list_tools()).tools
            assert [tool.name for tool in tools if tool.annotations.read_only_hint] == [
                "search",
                "get",
                "resume",
                "status",
            ]
            saved = await session.call_tool("save", {"text": "Use pnpm.", "cues": ["add a library"]})
            assert "(project)" in saved.content[0].text
            assert "Use pnpm." in (await session.call_tool("search", {"query": "library"})).content[0].text
            daemon.kill()
            failed = await session.call_tool("status")
            assert failed.is_error
            assert "memd serve" in failed.content[0].text

    anyio.run(converse)


def test_the_commands_for_conversations(daemon, repo):
    assert daemon.cli("auto-recall", "off", cwd=repo).stdout.split() == ["everywhere", "on", "project", "off"]
    assert daemon.cli("auto-recall", "off", "--everywhere").stdout.split() == ["everywhere", "off"]
    name = daemon.call("write", text="Use pnpm.")["id"]
    assert "0.60" in daemon.cli("feedback", name, "wrong").stdout
