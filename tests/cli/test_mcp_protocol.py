import contextlib
import json
import socket
import subprocess
import tomllib

import anyio
import pytest
from mcp import Client, StdioServerParameters

from memd.api.tools import tool_list
from tests.cli.mcp_wire import Bridge
from tests.harness import MEMD


@contextlib.contextmanager
def greeted(sandbox, revision="2025-06-18", stderr=None, **variables):
    env = {"HOME": str(sandbox), "MEMD_AUTOSTART": "0", **variables}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr, "text": True}
    with subprocess.Popen([MEMD, "mcp", "--host", "codex"], env=env, **pipes) as process:
        bridge = Bridge(process)
        yield bridge, bridge.greet(revision)


def test_the_tools_are_listed_before_the_rest_of_memd_is_imported(sandbox):
    log = sandbox / "imports"
    with log.open("w") as imports, greeted(sandbox, stderr=imports, PYTHONPROFILEIMPORTTIME="1") as (bridge, _):
        listed = bridge.ask("tools/list")["result"]["tools"]
    assert [tool["inputSchema"] for tool in listed] == [tool.input_schema for tool in tool_list().tools]
    loaded = {line.rpartition("|")[2].strip() for line in log.read_text().splitlines()}
    assert "memd.cli.mcp_bridge" in loaded
    assert not loaded & {"typer", "numpy", "jsonrpcserver", "memd.api", "pydantic"}


@pytest.mark.parametrize(("asked", "agreed"), [("2025-06-18", "2025-06-18"), ("2999-01-01", "2025-11-25")])
def test_a_known_revision_is_echoed_and_any_other_gets_the_newest(sandbox, asked, agreed):
    with greeted(sandbox, asked) as (_, greeting):
        assert greeting["protocolVersion"] == agreed


def test_bad_calls_get_their_code_and_the_server_goes_on(sandbox):
    with greeted(sandbox) as (bridge, _):
        unknown = bridge.ask("tools/call", name="x")["error"]
        shapeless = bridge.ask("tools/call", name="search", arguments="pnpm")["error"]
        for line, code in (("{", -32700), ("[]", -32600), ('{"id": 1, "method": "x"}', -32601)):
            print(line, file=bridge.process.stdin, flush=True)
            assert bridge.reply()["error"]["code"] == code
        assert bridge.ask("ping")["result"] == {}
    assert (unknown["code"], shapeless["code"]) == (-32602, -32602)
    assert "search" in unknown["message"]


def test_a_hung_call_holds_up_no_ping_and_a_cancelled_one_never_reaches_the_daemon(sandbox):
    def next_call():
        connection, _ = listener.accept()
        with connection.makefile() as lines:
            return connection, json.loads(lines.readline())["params"]["arguments"]["text"]

    def save(number):
        bridge.send("tools/call", number, name="save", arguments={"text": f"Rule {number}."})

    address = str(sandbox / "hung.sock")
    with (
        socket.create_server(address, family=socket.AF_UNIX) as listener,
        greeted(sandbox, MEMD_SOCKET=address) as (bridge, _),
    ):
        listener.settimeout(60)
        save(1)
        hung, first = next_call()
        with hung:
            save(2)
            save(3)
            bridge.send("notifications/cancelled", requestId=2)
            assert bridge.ask("ping", 4) == {"jsonrpc": "2.0", "id": 4, "result": {}}
        dropped, second = next_call()
        dropped.close()
        replies = [bridge.reply(), bridge.reply()]
    assert (first, second) == ("Rule 1.", "Rule 3.")
    assert sorted((reply["id"], reply["result"]["isError"]) for reply in replies) == [(1, True), (3, True)]


@pytest.mark.parametrize("mode", ["auto", "2026-07-28"])
def test_a_client_of_the_stateless_revision_is_served(daemon, repo, mode):
    async def save():
        server = StdioServerParameters(command=MEMD, args=["mcp"], env=daemon.env, cwd=repo)
        async with Client(server, mode=mode) as client:
            assert (await client.list_tools()).tools
            return await client.call_tool("save", {"text": "提交前先运行测试。"})

    assert not anyio.run(save).is_error
    assert "提交前先运行测试。" in daemon.cli("list", cwd=repo).stdout


def test_codex_is_told_to_forward_the_autostart_switch_beside_the_users_variables(sandbox):
    def set_up():
        command = [MEMD, "setup", "codex", "--yes", "--no-systemd"]
        subprocess.run(command, env={"HOME": str(sandbox)}, check=True, capture_output=True)
        return tomllib.loads(config.read_text())["mcp_servers"]["memd"]["env_vars"]

    config = sandbox / ".codex" / "config.toml"
    assert set_up() == ["MEMD_AUTOSTART"]
    config.write_text(config.read_text().replace("MEMD_AUTOSTART", "MINE"))
    assert set_up() == ["MINE", "MEMD_AUTOSTART"]
