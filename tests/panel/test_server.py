import json
import re
import stat
from pathlib import Path
from urllib.parse import urlsplit

from memd.panel import server
from tests.harness import eventually
from tests.panel.running import Panel

STATIC = Path(server.__file__).with_name("static")


def test_only_the_page_with_its_token_is_answered(panel):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/#token=[\w-]{43}", panel.link)
    assert panel.call("ping", headers={"Origin": f"http://127.0.0.1:{panel.port}"})[0] == 200
    for token in ("", "Bearer ", f"Bearer {panel.token[:-1]}", "Bearer é"):
        assert panel.call("ping", headers={"Authorization": token})[0] == 401
    for headers in ({"Host": f"other.test:{panel.port}"}, {"Origin": "http://other.test"}, {"Origin": "null"}):
        assert panel.call("ping", headers=headers)[0] == 403
        assert panel.send("GET", "/", headers=headers)[0] == 403

    status, page, headers = panel.send("GET", "/")
    assert status == 200
    assert panel.token not in page
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert panel.send("GET", "/../server.py")[0] == 404

    for body in ("", "[]", "{", '{"method": "ping", "confirmed": "yes"}', "[" * 5000):
        assert panel.send("POST", "/call", body)[0] == 400
    assert panel.send("POST", "/call", headers={"Content-Length": str(server.BODY_BYTES + 1)})[0] == 413
    assert panel.send("POST", "/call", headers={"Content-Length": "-1"})[0] == 411


def test_a_change_must_be_offered_and_confirmed(daemon, panel):
    assert panel.call("write", text="Use pnpm.")[0] == 403
    assert daemon.call("list")["total"] == 0
    name = panel.call("write", 1, text="Use pnpm.")[1]["result"]["id"]
    assert panel.call("purge", 1, id=name)[0] == 403
    assert panel.call("stop", 2)[0] == 403
    assert panel.call("get", id=name, session="s1")[0] == 403
    assert daemon.call("list")["total"] == 1
    assert panel.call("purge", 2, id=name)[0] == 200
    assert daemon.call("list")["total"] == 0


def test_key_settings_are_neither_shown_nor_changed(daemon, panel):
    hidden = {"model.api_key_env": "HIDDEN_ONE", "model.api_key_file": "/hidden/two", "semantic.api_key_env": "HIDDEN"}
    daemon.call("settings.set", values=hidden)
    for key in ("model.api_key_file", "semantic.url", "model"):
        assert panel.call("settings.set", 1, values={"learn.mode": "auto", key: "x"})[0] == 403
    assert daemon.call("settings.get")["values"]["learn.mode"] == "balanced"
    values = {"model.provider": "endpoint", "model.url": f"http://127.0.0.1:{panel.port}/v1", "model.model": "small"}
    replies = [panel.call("settings.set", 1, values=values), *map(panel.call, ("settings.get", "models", "stats"))]
    assert replies[1][1]["result"]["values"]["model.model"] == "small"
    assert "key file" in replies[2][1]["result"]["problem"]
    assert "hidden" not in json.dumps(replies).lower()


def test_the_browser_gets_a_private_file_and_no_token(daemon, repo, sandbox):
    browser, seen = sandbox / "browser", sandbox / "arguments"
    browser.write_text(f'#!/bin/sh\necho "$@" > {seen}\n')
    browser.chmod(0o700)
    with Panel(daemon, repo, (), BROWSER=str(browser)) as panel:
        arguments = eventually(lambda: seen.exists() and seen.read_text().strip())
        page = Path(urlsplit(arguments).path)
        assert panel.token not in arguments
        assert panel.link in page.read_text()
        assert stat.S_IMODE(page.parent.stat().st_mode) == 0o700
        assert "Choose another --port" in daemon.cli("ui", "--no-open", "--port", panel.port).stderr
    assert not page.exists()


def test_both_languages_have_every_string():
    def table(language):
        rows = re.findall(r'^  "?([\w.]+)"?: (.*),$', (STATIC / f"strings-{language}.js").read_text(), re.MULTILINE)
        return {key: set(re.findall(r"\{\w+\}", text)) for key, text in rows}

    used = {key for file in STATIC.glob("*.js") for key in re.findall(r'\bt\("([\w.]+)"', file.read_text())}
    assert "cancel" in used
    assert used <= table("en").keys()
    assert table("en") == table("zh")
