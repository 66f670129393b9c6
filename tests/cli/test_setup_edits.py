"""Files as people keep them: memd's entries go in and come out, and nothing else moves."""

import json
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from memd.core.errors import FormatError
from memd.core.home import Home
from memd.hosts.setup import systemd
from memd.hosts.setup.apply import apply
from memd.hosts.setup.hooks import EVENTS, Hooks
from memd.hosts.setup.installation import Installation
from memd.hosts.table import require_host

claude_code, codex, dsh = map(require_host, ("claude-code", "codex", "dsh"))
HOOKS = [
    "",
    "\n",
    "{}",
    "{ }\n",
    '{"model":"opus","env":{"KEY":"}]\\""}}',
    '{\n\t"hooks": {\n\t\t"Stop": [ ]\n\t},\n\t"名": 1.50\n}\n',
    '{\n    "hooks": {\n    }\n}',
    '{"hooks": {"Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "say it\'s done"}]}]}}\n',
    '{"hooks": {"Stop": []}, "hooks": {}}',
]
SERVERS = ["", '{\n  "mcpServers": {},\n  "n": 1\n}', '{"mcpServers": {"db": {"command": "db"}}}']
CONFIGS = [
    "",
    "# mine",
    'model = "gpt"  # mine\n\n\n',
    "x = nan\n[mcp_servers]\n",
    '[mcp_servers.db]\ncommand = "db"\n\n# Next\n[features]\nmemories = true\n[mcp_servers.memd2]\ncommand = "b"',
    'mcp_servers = { db = { command = "db" } }\n',
    'mcp_servers.db.command = "db"\n',
]
PATCHES = [
    "",
    "[]",
    "# 注释\n[ ] # none yet\n",
    "# only a comment",
    "# only a comment\n",
    "---\n",
    "--- []\n",
    "- id: a\n  config:\n    key: !!js process.env.KEY\n    text: |\n      two\n      lines\n# end\n",
    "  - id: a\n    disabled: true",
    "- &a {id: a}\n- *a\n...\n",
    "[{id: a}, {id: b},]\n",
    "- insert:\n  - id: other\n    name: !mine x\n",
]
KINDS = [
    (claude_code, 1, HOOKS),
    (claude_code, 0, SERVERS),
    (codex, 0, CONFIGS),
    (dsh, 0, PATCHES),
]
CASES = [
    pytest.param(host, number, text, id=f"{host.name}-{number}-{n}")
    for host, number, texts in KINDS
    for n, text in enumerate(texts)
]


@pytest.fixture
def here(sandbox, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "DSH_HOME"):
        monkeypatch.setenv(name, str(sandbox))
    return Installation.current()


@pytest.fixture
def moved(here):
    home = Home(Path("/srv/记忆 100%"), Path("/run/m.sock"))
    variables = {"MEMD_HOME": str(home.path), "MEMD_SOCKET": str(home.socket)}
    return Installation('/opt/it\'s "new" $HOME/python', Path("/opt/new #1/memd"), home, variables)


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
@pytest.mark.parametrize(("host", "number", "text"), CASES)
def test_set_up_moved_and_removed_is_the_same_file(here, moved, host, number, text, saved):
    first, second = (host.part(installation).files[number] for installation in (here, moved))
    original = saved(text).encode()
    first.path.write_bytes(original)
    for entries in (first, second, first):
        apply(entries, here.home, uninstall=False)
        content = first.path.read_bytes()
        now = content.decode("utf-8-sig")
        assert sorted(entries.shown(now)[1:]) == sorted(entries.shown(entries.add("", {}))[1:]) != []
        assert b"\r" not in original or content.count(b"\n") == content.count(b"\r\n")
        apply(entries, here.home, uninstall=False)
        assert first.path.read_bytes() == content
    apply(first, here.home, uninstall=True)
    assert first.path.read_bytes() == original


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@given(
    st.dictionaries(st.text(max_size=4), VALUES, max_size=3),
    st.dictionaries(st.sampled_from(EVENTS), st.lists(VALUES, max_size=2), max_size=3),
    st.sampled_from([None, 0, 2, 4, "\t"]),
)
def test_hooks_come_last_in_the_files_own_indentation(settings, events, indent):
    command = "/bin/python -I -S /lib/memd/clients/hook.py codex"
    hooks, notes = Hooks(Path("hooks.json"), EVENTS, command), {}
    text = json.dumps(settings | {"hooks": events}, indent=indent)
    added = hooks.add(text, notes)
    group = {"hooks": [{"type": "command", "command": command, "timeout": 3}]}
    expected = settings | {"hooks": events | {event: [*events.get(event, []), group] for event in EVENTS}}
    assert json.loads(added) == expected
    assert indent is None or added == json.dumps(expected, indent=indent)
    assert hooks.remove(added, notes) == text


def test_what_the_user_added_since_survives_an_update_and_an_uninstall(here, moved):
    (server, hooks), (patch,), notes = codex.part(here).files, dsh.part(here).files, {}

    config = server.add("", notes) + 'tool_timeout_sec = 9\n\n# Mine\n[tui]\ntheme = "x"\n'
    config = codex.part(moved).files[0].add(config, notes)
    assert tomllib.loads(config)["mcp_servers"]["memd"]["tool_timeout_sec"] == 9
    assert server.remove(config, notes).strip() == '# Mine\n[tui]\ntheme = "x"'

    document = json.loads(hooks.add("", notes))
    document["hooks"]["Stop"][0]["hooks"].append({"command": "mine"})
    assert json.loads(hooks.remove(json.dumps(document), notes)) == {
        "hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}
    }

    rows = patch.add("", notes) + "        extra: 1\n    # Mine\n    - id: other\n"
    rows = dsh.part(moved).files[0].add(rows, notes)
    assert yaml.safe_load(rows)[0]["insert"][0]["config"] == {
        "command": [moved.python, "-P", "-m", "memd", "serve"],
        "home": "/srv/记忆 100%",
        "socket": "/run/m.sock",
        "extra": 1,
    }
    assert patch.remove(rows, notes) == "- insert:\n    # Mine\n    - id: other\n"
    assert patch.remove(patch.add("", notes) + "- id: a\n", notes) == "- id: a\n"


def test_dsh_is_left_a_list_when_only_comments_remain(here):
    (patch,), notes = dsh.part(here).files, {}
    assert patch.remove("# Mine\n" + patch.add("", notes), notes) == "# Mine\n[]\n"
    assert patch.remove(patch.add("", {}), {}) == "[]\n"


@pytest.mark.parametrize(
    ("host", "number", "content", "cause"),
    [
        (claude_code, 1, b'{\n// sk-secret\n"a": 1}', "line 2"),
        (claude_code, 1, b'{"hooks": ["sk-secret"]}', "`hooks` that is not an object"),
        (claude_code, 1, b'{"hooks": {"Stop": {}}}', "`Stop` that is not a list"),
        (claude_code, 1, "{}".encode("utf-16"), "not UTF-8"),
        (claude_code, 1, b"[" * 100_000, "too deep"),
        (claude_code, 0, b'{"mcpServers": {"memd": {"command": "sk-secret"}}}', "claude mcp remove"),
        (codex, 0, b"key = sk-secret\n", "line 1"),
        (dsh, 0, b"- a: [sk-secret\n- b", "line 2"),
        (dsh, 0, b"key: sk-secret\n", "list of patches"),
        (dsh, 0, b"- insert: [{id: memd, name: sk-secret}]\n", "did not write"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_edited_is_named_and_never_quoted(here, host, number, content, cause):
    entries = host.part(here).files[number]
    entries.path.write_bytes(content)
    with pytest.raises(FormatError, match=cause) as raised:
        apply(entries, here.home, uninstall=False)
    assert str(entries.path) in str(raised.value)
    assert "sk-secret" not in str(raised.value)
    assert entries.path.read_bytes() == content


def test_units_quote_paths_as_systemd_reads_them(here, moved):
    socket, service = systemd.part(replace(moved, package=here.package)).files
    assert "\nListenStream=/run/m.sock\n" in socket.add("", {})
    text = service.add(systemd.part(here).files[1].add("", {}), {})
    assert text == service.add("", {})
    assert '\nEnvironment="MEMD_HOME=/srv/记忆 100%%"\n' in text
    assert ' "/opt/it\'s \\"new\\" $HOME/python" -P -m memd serve\n' in text
    assert service.programs(text) == [moved.python]
