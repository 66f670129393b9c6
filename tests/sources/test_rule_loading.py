"""What each host loads. tests/hosts/test_rule_files.py holds the same layouts against the hosts themselves."""

import os
from dataclasses import replace

import pytest

from memd.hosts.rule_loading import Start
from memd.hosts.table import require_host
from memd.text.includes import includes
from tests.hosts.rule_layouts import LAYOUTS, Layout, marked

HOSTS = ("claude-code", "codex", "dsh")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def loading(host):
    return require_host(host).rule_loading


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout(name, home):
    layout = LAYOUTS[name]
    start = layout.make(home)

    assert layout.claimed(start) == layout.expected()
    cut = {home / each[2:] if each[0] == "~" else start.top / each for each in layout.cut.split()}
    assert {each.path for each in loading(layout.host).cut_off(start)} == cut


def test_codex_cuts_at_the_byte_and_an_empty_override_hides_only_a_projects_file(home):
    start = Layout("codex", "~/.codex/AGENTS.md", "AGENTS.md", {"app/AGENTS.md": "字" * 20_000}, cwd="app").make(home)
    (start.home / "AGENTS.override.md").write_text(" \n")
    (start.top / "AGENTS.override.md").touch()

    [cut] = loading("codex").cut_off(start)

    assert (cut.path, cut.kept) == (start.cwd / "AGENTS.md", 32_768)
    assert "project_doc_max_bytes" in cut.limit
    assert set(loading("codex").at_start(start)) == {start.home / "AGENTS.md", cut.path}


def test_dsh_has_both_twins_though_it_sends_one(home):
    start = Layout("dsh", "").make(home)
    text = "Be brief.\n" * 4000
    (start.top / "AGENTS.md").write_text(text)
    (start.top / "CLAUDE.md").write_text(f"\n{text}")

    assert loading("dsh").at_start(start) == {start.top / "AGENTS.md": 40_000, start.top / "CLAUDE.md": 40_001}


@pytest.mark.parametrize(("host", "has_it"), [("claude-code", False), ("codex", False), ("dsh", True)])
def test_only_dsh_is_sure_to_load_on_an_edit(host, has_it, home):
    start = Layout(host, "", "api/AGENTS.md").make(home)

    assert bool(loading(host).on_touch(start, "edit", start.cwd / "api" / "new.py")) == has_it


@pytest.mark.parametrize(
    ("agent_type", "has_it"),
    [("general-purpose", True), ("own", True), ("bare", False), ("Plan", False), ("kit:x", False), ("", False)],
)
def test_a_claude_subagent_of_an_unknown_type_has_nothing(agent_type, has_it, home):
    agents = {
        ".claude/agents/a.md": "---\nname: own\n---\n",
        "~/.claude/agents/b.md": "---\nname: bare\nomitClaudeMd: true\n---\n",
    }
    start = Layout("claude-code", "CLAUDE.md", "", agents).make(home)

    assert bool(loading("claude-code").at_start(replace(start, agent_type=agent_type))) == has_it


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude-code", "~/.claude/settings.json", "{"),
        ("claude-code", ".claude/settings.json", "[" * 100_000),
        ("claude-code", ".claude/settings.json", '{"claudeMdExcludes": 3}'),
        ("claude-code", ".claude/settings.json", '{"claudeMdExcludes": ["**/+(a|AGENTS).md"]}'),
        ("codex", "~/.codex/config.toml", "= 1"),
        ("codex", "~/.codex/config.toml", 'project_doc_max_bytes = "many"'),
        ("codex", "~/.codex/config.toml", "project_doc_fallback_filenames = [1]"),
        ("dsh", "~/.dsh/profiles/web/cordis.patch.yml", "- id: agent-instructions"),
    ],
    ids=lambda value: value[:40],
)
def test_settings_that_leave_doubt_claim_nothing(host, name, text, home):
    assert loading(host).at_start(Layout(host, "", "AGENTS.md", {name: text}).make(home)) == {}


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(
    "make",
    [
        os.mkfifo,
        os.mkdir,
        lambda path: path.symlink_to(path.name),
        lambda path: path.symlink_to("gone"),
        lambda path: path.write_bytes("不要用 npm。".encode("gbk")),
        lambda path: path.write_bytes("No npm.".encode("utf-16-le")),
    ],
    ids=["pipe", "folder", "loop", "dangling", "gbk", "utf-16"],
)
def test_an_odd_file_is_not_claimed_and_the_others_are(host, make, home):
    start = Layout(host, "AGENTS.md" if host != "claude-code" else "CLAUDE.md", cwd="app").make(home)
    for name in ("AGENTS.md", "CLAUDE.md", ".claude/rules/a.md", "api/AGENTS.md", "api/CLAUDE.md"):
        (start.cwd / name).parent.mkdir(parents=True, exist_ok=True)
        make(start.cwd / name)
    for name in "bc":
        (start.cwd / ".claude/rules" / name).symlink_to(".")

    assert [path.parent for path in loading(host).at_start(start)] == [start.top]
    assert loading(host).cut_off(start) == []
    for path in ("api/x.py", "a\0b/x", "x" * 5000 + "/x", "\ud800/x", "."):
        assert loading(host).on_touch(start, "read", start.cwd / path) == {}


def test_odd_includes_and_an_edit_are_followed(home):
    odd = f"@a\\ b.md @{'x' * 5000} @~nobody/x @/ @.. @pipe.md"
    start = Layout("claude-code", "", "next.md", {"CLAUDE.md": odd, "a b.md": "@CLAUDE.md"}).make(home)
    os.mkfifo(start.top / "pipe.md")
    assert {path.name for path in loading("claude-code").at_start(start)} == {"CLAUDE.md", "a b.md"}

    (start.top / "CLAUDE.md").write_text("@next.md\r\n")

    assert marked(loading("claude-code").at_start(start)) == {"next.md"}


@pytest.mark.parametrize("host", HOSTS)
def test_a_folder_outside_git_that_is_reached_by_a_link(host, home):
    (home / "notes").mkdir()
    (home / "notes" / "AGENTS.md").write_text("Be brief.")
    (home / "link").symlink_to("notes")

    assert loading(host).at_start(Start(home / "link", None, home / "none")) == {home / "notes" / "AGENTS.md": 9}


def test_an_include_in_html_counts_unless_strict():
    text = "<rules>\n@a.md\n</rules>\n\n**@b.md** and @c/*.md"

    assert list(includes(text)) == [(2, "a.md"), (5, "b.md")]
    assert list(includes(text, strict=True)) == [(5, "b.md")]


@pytest.mark.parametrize(
    ("host", "transcript", "folder"),
    [
        ("claude-code", "/srv/projects/mine/projects/-srv-shop/1.jsonl", "/srv/projects/mine"),
        ("claude-code", "/srv/mine/projects/-srv-shop/1/subagents/agent-2.jsonl", "/srv/mine"),
        ("claude-code", "/srv/1.jsonl", None),
        ("codex", "/srv/mine/sessions/2026/01/31/rollout-1.jsonl", "/srv/mine"),
        ("codex", "mine/sessions/2026/01/31/rollout-1.jsonl", None),
        ("codex", None, None),
    ],
)
def test_a_hook_tells_the_hosts_folder_and_a_subagents_type(host, transcript, folder):
    payload = {"session_id": "s", "transcript_path": transcript, "agent_type": "Plan"}
    read = require_host(host).hooks.read

    [parent] = read(payload | {"hook_event_name": "SessionStart"}).events
    [child] = read(payload | {"hook_event_name": "SubagentStart", "agent_id": "a"}).events

    assert (parent["host_home"], parent["agent_type"]) == (folder, None)
    assert (child["host_home"], child["agent_type"]) == (folder, "Plan")
