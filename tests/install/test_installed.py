"""What an installed copy does, run through the entries that its own set-up wrote."""

import json
import shlex
import shutil
import socket
import subprocess
import tomllib
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from tests.cli.mcp_wire import Bridge
from tests.daemon.wire import tool
from tests.harness import eventually
from tests.install.routes import PROJECT

PROMPT = "install the date-fns package"
RECALLED = "npm rewrites the lock file"


@pytest.fixture
def user(installed):
    """With the daemon running and the project open."""
    assert RECALLED in installed.run(installed.memd, "recall", PROMPT, cwd=installed.shop)
    return installed


def listening(user):
    with socket.socket(socket.AF_UNIX) as connection:
        return connection.connect_ex(str(user.home / ".memd" / "memd.sock")) == 0


def test_the_doctor_finds_nothing_broken(user):
    checks = json.loads(user.run(user.memd, "doctor", "--json", cwd=user.shop))["checks"]
    assert {"daemon", "dsh", "claude-code", "codex", "systemd"} <= {check["subject"] for check in checks}
    assert [check for check in checks if check["status"] == "broken"] == []
    assert (user.home / ".memd" / "memd.sock").stat().st_uid != 0


@pytest.mark.parametrize("file", [".claude/settings.json", ".codex/hooks.json"])
def test_the_hook_starts_the_daemon_and_recalls(installed, file):
    [group] = json.loads((installed.home / file).read_text())["hooks"]["UserPromptSubmit"]
    sessions = (f"{Path(file).stem}-{number}" for number in range(10_000))

    def prompt():
        event = {"hook_event_name": "UserPromptSubmit", "prompt": PROMPT, "cwd": str(installed.shop)}
        payload = json.dumps(event | {"session_id": next(sessions), "transcript_path": None})
        return installed.run("sh", "-c", group["hooks"][0]["command"], stdin=payload, cwd=installed.shop)

    installed.run(installed.memd, "stop")
    assert RECALLED in json.loads(eventually(prompt, seconds=60))["hookSpecificOutput"]["additionalContext"]


def test_the_mcp_server_searches(user):
    server = tomllib.loads((user.home / ".codex" / "config.toml").read_text())["mcp_servers"]["memd"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with user.start(server["command"], *server["args"], cwd=user.shop, **pipes) as process:
        bridge = Bridge(process)
        bridge.greet()
        reply = bridge.ask("tools/call", name="search", arguments={"query": PROMPT})
    assert process.returncode == 0
    assert RECALLED in reply["result"]["content"][0]["text"]


def test_the_dsh_plugin_loads_and_searches(user):
    [patch] = yaml.safe_load((user.home / ".dsh" / "cordis.patch.yml").read_text())
    [row] = patch["insert"]
    assert Path(row["name"]).is_relative_to(user.home)
    stub = shutil.copy(Path(__file__).with_name("stub_dsh.mjs"), user.home)
    seen = json.loads(user.run(tool("node"), stub, json.dumps(row), PROMPT, cwd=user.shop))
    assert RECALLED in seen["found"]
    assert "agent/pre-step" in seen["events"]
    assert Path(seen["browser"]).read_bytes() == (PROJECT / "clients" / "dsh" / "browser.js").read_bytes()


def test_the_units_are_valid_and_their_socket_starts_the_daemon(installed):
    units = sorted((installed.home / ".config" / "systemd" / "user").glob("memd.*"))
    installed.run(tool("systemd-analyze"), "--user", "--recursive-errors=yes", "verify", *units)
    keys = dict(line.split("=", 1) for unit in units for line in unit.read_text().splitlines() if "=" in line)
    installed.run(installed.memd, "stop")
    command = [tool("systemd-socket-activate"), "-l", keys["ListenStream"], *shlex.split(keys["ExecStart"])]
    with installed.start(*command) as process:
        try:
            eventually(lambda: listening(installed))
            recalled = installed.run(installed.memd, "recall", PROMPT, cwd=installed.shop, env={"MEMD_AUTOSTART": "0"})
            assert RECALLED in recalled
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_the_panel_serves_its_files_and_the_memories(user):
    with user.start(user.memd, "ui", "--no-open", cwd=user.shop, stdout=subprocess.PIPE) as process:
        try:
            link = urlsplit(process.stdout.readline().strip())

            def fetch(*request):
                with closing(HTTPConnection(link.netloc, timeout=60)) as connection:
                    connection.request(*request)
                    return connection.getresponse().read()

            files = list((PROJECT / "memd" / "panel" / "static").iterdir())
            assert [file.name for file in files if fetch("GET", f"/{file.name}") != file.read_bytes()] == []
            call = json.dumps({"method": "list", "params": {"cwd": str(user.shop)}})
            headers = {"Authorization": f"Bearer {parse_qs(link.fragment)['token'][0]}"}
            assert RECALLED in fetch("POST", "/call", call, headers).decode()
        finally:
            process.terminate()
