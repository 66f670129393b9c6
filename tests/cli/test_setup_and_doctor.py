"""`memd setup` and `memd doctor`, as a user runs them. PATH holds no host and no real systemctl."""

import json
import plistlib
import signal
import subprocess
import sys
import tomllib

import pytest

from memd.core.home import Home
from memd.hosts.setup.installation import Installation
from memd.store.counters import last_contacts
from memd.store.projects import spelled_as_stored
from tests.harness import eventually, put_memory

HOSTS = ("dsh", "claude-code", "codex")


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def snapshot(folder):
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def findings(run, subject, **keywords):
    checks = json.loads(run("doctor", "--json", **keywords))["checks"]
    return "\n".join(f"{c['status']}: {c['message']} {c['cure']}" for c in checks if c["subject"] == subject)


def test_an_uninstall_leaves_an_empty_home_empty(run, sandbox):
    before = snapshot(sandbox)
    assert "No host was found" in run("setup")
    assert "hook.py codex --tools" in run("setup", *HOSTS, "--dry-run")
    run("doctor")
    assert snapshot(sandbox) == before
    assert "/hooks" in run("setup", *HOSTS, "systemd", "--yes")
    after = snapshot(sandbox)
    assert "hooks" not in tomllib.loads((sandbox / ".codex/config.toml").read_text())
    assert run("setup").count("already set up") == 3
    assert snapshot(sandbox) == after
    run("setup", "dsh", "--uninstall", "--yes")
    assert (sandbox / ".config/systemd/user/memd.socket").exists()
    run("setup", "claude-code", "codex", "--uninstall", "--yes")
    assert snapshot(sandbox) == before


def test_changes_are_shown_and_asked_for_and_the_hosts_own_memory_stays_on(run, sandbox):
    mine = {"autoMemoryEnabled": True, "env": {"KEY": "sk-secret"}}
    target = write(sandbox / "dotfiles/settings.json", json.dumps(mine), 0o640)
    write(sandbox / ".claude/projects/shop/memory/MEMORY.md", "- a note\n")
    (sandbox / ".claude/settings.json").symlink_to(target)
    write(sandbox / "bin/codex", f"#!/bin/sh\n: > {sandbox}/ran\n", 0o755)
    before = snapshot(sandbox)
    assert "--yes" in run("setup", status=1)
    shown = run("setup", typed="n\n\n")
    assert snapshot(sandbox) == before
    assert "Set up Codex?" in shown
    assert "dsh" not in shown

    shown = run("setup", typed="y\nn\n")
    assert f"Edit {sandbox}/.claude/settings.json" in shown
    assert "sk-secret" not in shown
    settings = json.loads(target.read_text())
    assert len(settings.pop("hooks")) == 9
    assert settings == mine | {"permissions": {"allow": ["mcp__memd"]}}
    assert [path for path, (_, data) in snapshot(sandbox).items() if data and b"sk-secret" in data] == [
        path for path, (_, data) in before.items() if data and b"sk-secret" in data
    ]
    run("setup", "--uninstall", typed="y\n")
    assert snapshot(sandbox) == before


def test_one_broken_file_stops_its_host_only(run, sandbox):
    broken = write(sandbox / "c/settings.json", "{,}")
    folders = {"CLAUDE_CONFIG_DIR": sandbox / "c", "CODEX_HOME": sandbox / "x", "DSH_HOME": sandbox / "d"}
    env = folders | {"MEMD_HOME": sandbox / "m", "MEMD_SOCKET": sandbox / "s"}
    assert f"{broken} is not valid JSON" in run("setup", *HOSTS, "-y", status=1, **env)
    assert list(broken.parent.iterdir()) == [broken]
    assert (sandbox / "d/cordis.patch.yml").exists()
    assert f"--home {sandbox}/m --socket {sandbox}/s " in (sandbox / "x/hooks.json").read_text()
    server = tomllib.loads((sandbox / "x/config.toml").read_text())["mcp_servers"]["memd"]
    assert server["env"] == {"MEMD_HOME": f"{sandbox}/m", "MEMD_SOCKET": f"{sandbox}/s"}
    assert "not valid JSON" in findings(run, "claude-code", status=1, **env)


@pytest.mark.parametrize("python", [sys.executable, "/gone/it's python"])
def test_the_hook_command_is_silent_when_memd_has_gone(sandbox, python):
    command = Installation(python, sandbox / "gone", Installation.current().home, {}).hook_command("codex")
    done = subprocess.run(["sh", "-c", command], input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_systemd_takes_over_from_a_running_daemon(run, daemon, sandbox):
    units, calls = sandbox / "xdg/systemd/user", sandbox / "calls"
    script = f"""#!/bin/sh
        echo "$2" >> {calls}; PATH=/usr/bin:/bin; cd {units} 2>/dev/null
        case $2 in
        show) echo /etc/systemd/user {units};;
        start) test ! -e {daemon.socket};;
        enable) mkdir sockets.target.wants default.target.wants
            ln -s ../memd.socket sockets.target.wants; ln -s ../memd.service default.target.wants;;
        esac"""
    write(sandbox / "bin/systemctl", script, 0o755)
    (sandbox / "run/systemd").mkdir(parents=True)
    env = {"XDG_RUNTIME_DIR": sandbox / "run", "XDG_CONFIG_HOME": sandbox / "xdg"}

    def orders():
        return [call for call in calls.read_text().split() if call != "show"]

    # This manager reads another folder, as the real one does for a throwaway HOME.
    assert "not enabled" in run("setup", "systemd", "-y", XDG_RUNTIME_DIR=sandbox / "run")
    assert orders() == []
    assert f"Stopped memd (pid {daemon.process.pid})" in run("setup", "dsh", "-y", **env)
    run("setup", "dsh", "-y", **env)
    assert orders() == ["daemon-reload", "stop", "start", "enable"]
    run("setup", "dsh", "--uninstall", "-y", **env)
    assert orders()[4:] == ["disable", "daemon-reload"]
    assert not (sandbox / "xdg").exists()


def test_doctor_tells_a_host_that_never_calls_from_one_that_does(run, daemon, repo, sandbox):
    (sandbox / ".claude").mkdir()
    assert "memd setup claude-code" in findings(run, "claude-code")
    run("setup", "-y")
    assert "note: Set up, but never heard from" in findings(run, "claude-code")
    hook = json.loads((sandbox / ".claude/settings.json").read_text())["hooks"]["SessionStart"][0]["hooks"][0]
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(repo)})
    subprocess.run(["sh", "-c", hook["command"]], env=daemon.env, input=event.encode(), check=True)
    eventually(lambda: last_contacts(Home(daemon.home, daemon.socket)))
    daemon.kill()
    assert "ok: Set up; last heard from" in findings(run, "claude-code")


def test_doctor_reads_codex_trust_and_notices_a_move(run, sandbox):
    run("setup", "codex", "-y")
    config, hooks = sandbox / ".codex/config.toml", sandbox / ".codex/hooks.json"
    with config.open("a") as file:
        file.write(f'[hooks.state."{hooks}:user_prompt_submit:0:0"]\ntrusted_hash = "sha256:0"\n')
    assert "not run: SessionStart, PreToolUse," in findings(run, "codex")
    current = hooks.read_text()
    hooks.write_text(current.replace("/memd/clients/", "/old/memd/clients/"))
    assert "no longer exists. Run `memd setup codex`" in findings(run, "codex", status=1)
    run("setup", "codex", "-y")
    assert hooks.read_text() == current


def test_doctor_names_faults_with_and_without_a_daemon(run, daemon, repo):
    path = put_memory(repo, "bad", b"\xff\x00\x81")
    daemon.call("reindex", cwd=repo)
    assert f"broken: {path} cannot be read" in findings(run, "daemon", cwd=repo, status=1)
    daemon.process.send_signal(signal.SIGSTOP)
    assert "does not answer" in findings(run, "daemon", status=1)
    daemon.kill()
    write(repo / ".memd/format", "99\n")
    write(daemon.home / "config.toml", "[recal]\nlimit = 1\n")
    shown = run("doctor", cwd=repo, status=1)
    assert [text for text in ("Not running", "Upgrade memd.", "recall.limit?") if text not in shown] == []
    assert not daemon.listening()


def test_memds_tools_are_allowed_once_and_the_users_own_rule_stays(run, sandbox):
    file = write(sandbox / ".claude/settings.json", '{"permissions": {"allow": ["Read"]}}')
    run("setup", "claude-code", "--yes")
    assert json.loads(file.read_text())["permissions"]["allow"] == ["Read", "mcp__memd"]
    file.write_text(file.read_text().replace("mcp__memd", "Edit"))
    assert "already set up" in run("setup", "claude-code", "--yes")
    run("setup", "--uninstall", "--yes")
    write(file, theirs := '{"permissions": {"allow": ["mcp__memd"]}}')
    run("setup", "claude-code", "--yes")
    run("setup", "--uninstall", "--yes")
    assert file.read_text() == theirs


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("claude-code", ".claude/settings.local.json", '{"disableAllHooks": true}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n"),
    ],
)
def test_the_doctor_sees_hooks_that_a_project_switches_off(run, repo, host, file, text):
    run("setup", host, "--yes")
    write(repo / file, text)
    assert f"{repo / file} switches memd's hooks off" in findings(run, host, cwd=repo)


def test_a_launchd_agent_is_written_and_removed(run, sandbox):
    before = snapshot(sandbox)
    run("setup", "launchd", "--yes")
    agent = plistlib.loads((sandbox / "Library/LaunchAgents/memd.plist").read_bytes())
    assert (agent["ProgramArguments"][-2:], agent["RunAtLoad"]) == (["memd", "serve"], True)
    assert "already set up" in run("setup", "launchd", "--yes")
    run("setup", "--uninstall", "--yes")
    assert snapshot(sandbox) == before


def test_a_moved_host_folder_is_found_by_a_daemon_that_has_another_environment(daemon, sandbox):
    write(sandbox / "moved/AGENTS.md", "Keep every migration reversible.")
    daemon.cli("import", "--yes", CODEX_HOME=str(sandbox / "moved"))
    daemon.kill()
    daemon.start()
    assert [(each["scope"], each["rules"]) for each in daemon.call("sources")["files"]] == [("global", 1)]


def test_a_path_is_spelled_as_the_disk_has_it(sandbox):
    (sandbox / "Code/Café").mkdir(parents=True)
    assert spelled_as_stored(f"{sandbox}/code/cafe\u0301/New") == f"{sandbox}/Code/Café/New"
