import json

from memd import __version__
from tests.harness import Daemon, eventually, put_memory


def test_an_unreadable_file_is_counted_and_named(cli, on_terminal, repo):
    put_memory(repo, "good", "Use pnpm.")
    put_memory(repo, "broken", b"\xff\xfe\x00\xd8\x00")
    shown = on_terminal("reindex")
    assert "Indexing" in shown
    assert "Unreadable: 1" in shown
    assert "broken.md" in cli("stats").stdout
    assert json.loads(cli("stats", "--json").stdout)["memories"]["active"] == 1


def test_trust_is_given_and_taken_back(cli, repo):
    put_memory(repo, "rule", "Use pnpm.")
    assert json.loads(cli("trust", "--json").stdout)["trusted"]
    cli("trust", "--revoke")
    assert "memd trust" in cli("stats").stdout


def test_stop_waits_for_the_exit_and_starts_nothing(cli, daemon):
    assert json.loads(cli("stop", "--json").stdout) == {"stopped": True, "pid": daemon.process.pid}
    assert not daemon.listening()
    assert daemon.process.wait(5) == 0
    assert "not running" in cli("stop", MEMD_AUTOSTART="1").stdout
    assert "memd serve" in cli("list", status=1).stderr


def test_a_command_starts_the_daemon(sandbox):
    absent = Daemon(sandbox, MEMD_AUTOSTART="1")
    try:
        assert absent.cli("remember", "--global", "Be brief.").returncode == 0
    finally:
        stopped = absent.cli("stop")
    assert "Stopped" in stopped.stdout


def test_a_running_daemon_follows_config_set(cli, daemon):
    cli("config", "set", "learn.mode", "review")
    texts = (f"Port {port} is taken." for port in range(10_000))
    assert eventually(lambda: daemon.call("write", text=next(texts))["outcome"] == "queued")


def test_config_needs_no_daemon(sandbox):
    cli = Daemon(sandbox).cli
    assert cli("--version").stdout == f"memd {__version__}\n"
    assert cli("config", "path").stdout == f"{sandbox}/.memd/config.toml\n"
    assert "wins" in cli("config", "set", "recall.limit", "8", MEMD_RECALL__LIMIT="2").stderr
    assert cli("config", "get", "recall.limit").stdout == "8\n"
    listed = json.loads(cli("config", "--json", MEMD_LOG__KEEP="9").stdout)
    assert listed["recall.limit"] == {"value": 8, "origin": "file"}
    assert listed["log.keep"] == {"value": 9, "origin": "MEMD_LOG__KEEP"}
    misspelt = cli("config", "unset", "recall.limt")
    assert (misspelt.returncode, misspelt.stdout) == (1, "")
    assert "recall.limit?" in misspelt.stderr


def test_a_prompt_for_memd_is_sent_back_to_the_conversation(run):
    for words in (["allow"], ["drop", "1"]):
        assert "Send it to your agent" in run(*words, status=2)
    assert "No such command" in run("alow", status=2)
