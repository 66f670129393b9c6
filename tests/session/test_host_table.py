"""A host is one module and one line of the table."""

import ast
import json
import re
import shutil
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import pytest

from memd.core.errors import InvalidError
from memd.hosts import skill_folders
from memd.hosts.table import HOSTS
from tests.harness import Daemon, RpcError

PACKAGE = Path(__file__).parents[2] / "memd"
MAY_NAME = {
    "hosts/*": " ".join(host.program for host in HOSTS),
    "transfer/*/auto_memory.py": "claude",
    # The headings that CLAUDE.md files have.
    "sources/pure/splitter.py": "claude",
    "sync/pure/contradictions.py": "claude gemini qwen copilot",
    "transfer/*/dsh_memory*.py": "dsh",
    "transfer/*/memfuse.py": "dsh",
    "transfer/importers/plugin*.py": "dsh",
}


def code_of(file):
    """Without comments, docstrings and the method table's examples."""
    if file.suffix == ".js":
        return re.sub(r"(?m)^\s*//.*", "", file.read_text())
    tree = ast.parse(file.read_text())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "Method":
            del node.args[5:]
    return ast.unparse(tree)


def hosts_named_in(file):
    # A name may be part of an identifier in any case, but not the middle of a word.
    code = re.sub("(?<=[a-z])(?=[A-Z])", " ", code_of(file)).lower()
    return {host.program for host in HOSTS if re.search(rf"(?<![a-z]){host.program}", code)}


def test_hosts_are_named_only_by_their_modules_and_the_importers_of_their_formats():
    assert hosts_named_in(PACKAGE / "hosts/table.py") == {host.program for host in HOSTS}
    strays = {}
    for file in (*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.js")):
        path = file.relative_to(PACKAGE).as_posix()
        allowed = {name for glob, names in MAY_NAME.items() if fnmatch(path, glob) for name in names.split()}
        if not path.startswith("clients/") and (named := hosts_named_in(file) - allowed):
            strays[path] = named
    assert strays == {}


@pytest.mark.parametrize(("host", "cure"), [("wren", "claude-code, codex"), ("dsh", "`event`")])
def test_a_hook_of_a_host_that_has_none_is_refused_with_the_cure(memd, host, cure):
    with pytest.raises(RpcError, match=cure) as refusal:
        memd.call("hook", host=host, payload={})
    assert refusal.value.code == InvalidError.code


def test_no_skill_is_installed_if_one_host_is_unknown(sandbox):
    with pytest.raises(InvalidError, match="no host 'wren'"):
        skill_folders.install("release", "Text.", ["codex", "wren"], None)
    assert list(sandbox.iterdir()) == []


WREN = """
import json

from memd.core.turns import HostTurn
from memd.hosts.host import Host, Transcripts
from memd.hosts.pure.hooks import HookDialect, HookInput, Outline
from memd.hosts.pure.transcripts import TurnReader
from memd.hosts.pure.values import moment, text_at
from memd.hosts.rule_loading import RuleLoading
from memd.hosts.setup.hooks import Hooks


class Loading(RuleLoading):
    def at_start(self, start):
        return {start.home / "WREN.md": 1000}


class Dialect(HookDialect):
    tool_prefix = "memd_"
    types = {"asked": "prompt", "answered": "turn_end"}

    def read(self, payload):
        kind = self.types.get(payload.get("on"))
        event = {"type": kind, "session": payload.get("chat"), "cwd": payload.get("dir"), "text": payload.get("words")}
        return HookInput([event] if kind else [])

    def word(self, reply, payload):
        return json.dumps({"tell": reply.context})

    def outline(self):
        return Outline(keys={"event": "on", "session": "chat"}, types=self.types, guarded_tools=[], message_key=None)


class Reader(TurnReader):
    def read(self, record):
        return HostTurn("1", record["chat"], record["dir"], moment(record["at"]), record["asked"], record["answered"])


def settings(installation):
    return [Hooks(HOST.home() / "hooks.json", ("asked", "answered"), installation.hook_command(HOST.name))]


HOST = Host(
    name="wren",
    title="Wren",
    program="wren",
    default_home="~/.wren",
    home_variable="WREN_HOME",
    rule_files=("WREN.md", "~/.wren/WREN.md"),
    skill_folders=(".wren/skills",),
    transcripts=Transcripts(Reader, lambda record: bool(text_at(record, "chat")), {"chats": "chats"}, "chats"),
    rule_loading=Loading(),
    hooks=Dialect(),
    settings=settings,
    after_setup="Restart Wren.",
)
"""


def test_a_made_up_host_works_from_one_module_and_one_line(sandbox, repo):
    copy = shutil.copytree(PACKAGE, sandbox / "src/memd")
    (copy / "hosts/wren.py").write_text(WREN)
    table = copy / "hosts/table.py"
    table.write_text(table.read_text().replace("_MODULES = (", '_MODULES = ("wren", '))
    (sandbox / ".wren/chats").mkdir(parents=True)
    (sandbox / ".wren/WREN.md").write_text("- Format the changelog with prettier.\n")
    turn = {"chat": "old", "dir": str(repo), "at": "2024-05-01T10:00:00Z", "answered": "Noted."}
    (sandbox / ".wren/chats/1.jsonl").write_text(json.dumps(turn | {"asked": "Remember that staging needs the VPN."}))

    with Daemon(sandbox, PYTHONPATH=str(copy.parent)) as daemon:
        assert "Restart Wren." in daemon.cli("setup", "wren", "--yes", "--no-systemd").stdout
        [group] = json.loads((sandbox / ".wren/hooks.json").read_text())["hooks"]["asked"]

        def told(words):
            payload = json.dumps({"on": "asked", "chat": words, "dir": str(repo), "words": words})
            shell = ["sh", "-c", group["hooks"][0]["command"]]
            return json.loads(subprocess.check_output(shell, input=payload, env=daemon.env, text=True))["tell"]

        daemon.call("write", text="Use pnpm.", cues=["add a library"], cwd=repo)
        assert "Use pnpm." in told("add a library")
        assert re.search(r"wren +Set up; last heard", daemon.cli("doctor", cwd=repo).stdout)

        imported = daemon.cli("import", "--yes", cwd=repo).stdout
        assert "Your rules for Wren" in imported
        assert "Wren's chats" in imported
        assert "VPN" in daemon.cli("review", cwd=repo).stdout
        prompt = "format the changelog with prettier"
        other = [daemon.call("event", type=kind, session="s", text=prompt) for kind in ("session_start", "prompt")]
        assert "prettier" in str(other)
        assert "prettier" not in told(prompt)

        assert daemon.call("skills.list")["hosts"]["wren"] == "Wren"
        install = "from memd.hosts.skill_folders import install; install('release', 'Text.', None, None)"
        subprocess.run([sys.executable, "-P", "-c", install], env=daemon.env, check=True)
        assert (sandbox / ".wren/skills/release/SKILL.md").exists()
