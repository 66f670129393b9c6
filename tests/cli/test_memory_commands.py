import json
import re
import shlex
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

from rich.cells import cell_len

from tests.harness import MEMD, Daemon, put_memory

COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def test_a_remembered_rule_is_recalled_found_and_shown(cli):
    keys = ["--cue", "install a package", "-t", "js, tools", "-p", "p2", "--expires", "2999-01-31"]
    saved = json.loads(cli("remember", "Use", "pnpm.", *keys, "--json").stdout)
    memory = json.loads(cli("show", saved["id"], "--json").stdout)
    assert (memory["text"], memory["source"], memory["scope"]) == ("Use pnpm.", "user", "project")
    assert (memory["tags"], memory["priority"], memory["expires"]) == (["js", "tools"], "P2", "2999-01-31T23:59:59Z")
    assert "Use pnpm." in cli("recall", "install a package").stdout
    assert cli("recall", "weather in Lisbon").stdout == ""
    assert saved["id"] in cli("search", "pnpm").stdout
    assert "reinforced" in cli("remember", stdin="\ufeffUse pnpm.\r\n").stdout


def test_outside_a_project_both_cures_are_named_and_work(cli, sandbox):
    notes = sandbox / "notes"
    notes.mkdir()
    refused = cli("remember", "Be brief.", cwd=notes, status=1)
    assert refused.stdout == ""
    assert "memd init" in refused.stderr
    assert "--global" in refused.stderr
    assert "(global)" in cli("remember", "Be brief.", "--global", cwd=notes).stdout
    cli("init", cwd=notes)
    assert "(project)" in cli("remember", "Write dates in full.", cwd=notes).stdout


def test_any_script_works_in_an_ascii_locale(sandbox):
    with Daemon(sandbox, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0") as daemon:
        saved = json.loads(daemon.cli("remember", "--global", "--json", "用茶 café").stdout)
        assert saved["id"].startswith("用茶")
        assert "用茶 café" in daemon.cli("list").stdout


def test_a_nul_in_the_input_is_named(cli):
    assert "The text holds a NUL" in cli("remember", stdin="Use pnpm.\0", status=1).stderr


def test_masking_is_announced(cli):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    shown = cli("remember", f"Deploy with {token} on Fridays.").stdout
    assert "masked" in shown
    assert token not in shown


def test_an_expiry_may_be_given_in_days(cli):
    saved = json.loads(cli("remember", "Deploys are frozen.", "--expires", "30d", "--json").stdout)
    memory = json.loads(cli("show", saved["id"], "--json").stdout)
    life = datetime.fromisoformat(memory["expires"]) - datetime.fromisoformat(memory["created"])
    assert round(life / timedelta(days=1)) == 30


def test_bad_input_names_its_cause(cli):
    assert "no text" in cli("remember", status=1).stderr
    assert "100,000" in cli("remember", stdin="x" * 100_001, status=1).stderr
    assert "confidence" in cli("remember", "Be brief.", "--confidence", "7", status=1).stderr
    assert "2030-01-31" in cli("remember", "Be brief.", "--expires", "01/02/2030", status=2).stderr
    assert "absent" in cli("show", "absent", status=1).stderr


def test_options_change_and_clear_only_their_keys(cli, repo):
    file = put_memory(repo, "rule", "---\n# ours\ntags: [a]\nbranch: main\n---\nUse pnpm.\n")
    memory = json.loads(cli("edit", "rule", "--priority", "P2", "--clear", "branch", "--json").stdout)
    assert (memory["priority"], memory["branch"], memory["tags"], memory["text"]) == ("P2", "", ["a"], "Use pnpm.")
    assert "# ours" in file.read_text()


def test_the_editor_changes_the_text_and_leaves_no_draft(cli, repo, sandbox):
    file = put_memory(repo, "rule", "Use pnpm.\n")
    assert "No change" in cli("edit", "rule", EDITOR="true", TMPDIR=str(sandbox)).stdout
    cli("edit", "rule", VISUAL="echo 'Use bun.' >", EDITOR="false", TMPDIR=str(sandbox))
    assert file.read_text().endswith("Use bun.\n")
    assert not list(sandbox.glob("memd-*.md"))


def test_a_conflict_loses_neither_text(cli, daemon, repo, sandbox):
    file = put_memory(repo, "rule", "Use pnpm.\n")
    editor = f"echo 'Use yarn, says Git.' > {shlex.quote(str(file))}; echo 'Use bun.' >"
    failed = cli("edit", "rule", EDITOR=editor, TMPDIR=str(sandbox), status=1)
    assert file.read_text() == "Use yarn, says Git.\n"
    retry = next(line for line in failed.stderr.splitlines() if line.startswith("  memd edit"))
    env = daemon.env | {"PATH": f"{Path(MEMD).parent}:{daemon.env['PATH']}"}
    subprocess.run(retry, shell=True, env=env, cwd=repo, check=True)
    assert file.read_text().endswith("Use bun.\n")


def test_forgetting_is_undone_and_purging_asks(cli, on_terminal, repo):
    file = put_memory(repo, "rule", "Use pnpm.\n")
    assert "memd restore rule" in cli("forget", "rule").stdout
    assert "archived" in cli("search", "pnpm", "--all").stdout
    cli("restore", "rule")
    assert "--yes" in cli("purge", "rule", stdin="y\n", status=1).stderr
    on_terminal("purge", "rule", typed="\n")
    assert file.exists()
    assert "Purged rule" in on_terminal("purge", "rule", typed="y\n")
    assert not file.exists()


def test_text_is_never_markup_or_an_escape(cli, on_terminal, repo):
    text = "Print [bold]x[/red] :smile: \x1b]0;title\x07 \x9b2J as it is."
    put_memory(repo, "rule", text)
    for command in (["list"], ["show", "rule"]):
        shown = COLOUR.sub("", on_terminal(*command))
        assert "[bold]x[/red] :smile:" in shown
        assert not set(shown) & set("\x1b\x07\x9b")
    printed = cli("show", "rule", "--json").stdout
    assert "\x9b" not in printed
    assert json.loads(printed)["text"] == text


def test_tables_fit_a_terminal_and_keep_ids_whole(cli, on_terminal, repo):
    title = "提交之前必须先运行全部测试并检查格式" * 3
    for stem in ("提交规则", "a-very-long-file-name-" * 3):
        put_memory(repo, stem, f"---\ntitle: {title}\n---\n{stem}")
        cli("reindex")
        shown = COLOUR.sub("", on_terminal("list"))
        assert max(map(cell_len, shown.splitlines())) <= 80
        assert stem in shown
        assert title in "".join(shown.split())
    rows = cli("list", COLUMNS="40").stdout.splitlines()[1:]
    assert [row.split()[-1] for row in rows] == [title, title]
    assert "--offset 1" in cli("list", "-n", "1").stderr


def test_completion_offers_only_ids_that_are_safe_in_a_shell(cli, repo):
    put_memory(repo, "rule", "Use pnpm.")
    put_memory(repo, "ru$(date)", "Use bun.")
    assert cli(_MEMD_COMPLETE="complete_bash", COMP_WORDS="memd show ru", COMP_CWORD="2").stdout.split() == ["rule"]
