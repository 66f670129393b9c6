"""Rule files as users lay them out, and which of them each host loads. Each file ends in a marker of its own."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from memd.hosts.rule_loading import Start
from memd.hosts.table import require_host
from tests.harness import git, make_repo

_MARKER = re.compile(r"MARK=(\S+?)=")


def markers(text):
    return set(_MARKER.findall(text))


def marked(loaded):
    """The markers in those bytes that memd says the agent has."""
    return markers(" ".join(path.read_bytes()[:size].decode() for path, size in loaded.items()))


@dataclass(frozen=True)
class Layout:
    """Names are from the repository or from `~/`. A file that has no entry in `texts` holds only its marker."""

    host: str
    loads: str
    skips: str = ""
    texts: dict = field(default_factory=dict)
    """A Path makes a link. Settings get no marker."""
    reads: dict = field(default_factory=dict)
    """For each file that the agent reads in turn, what that adds."""
    cwd: str = "."
    worktree: str | None = None
    cut: str = ""
    """The files that pass a limit."""

    def make(self, home):
        top = repo = make_repo(home / "work" / "shop")
        if self.worktree:
            git(repo, "commit", "--allow-empty", "-m", "Begin")
            git(repo, "worktree", "add", top := repo / self.worktree)
        names = " ".join([self.loads, self.skips, *self.reads.values()]).split()
        for name, text in (dict.fromkeys(names, "") | self.texts).items():
            path = home / name[2:] if name.startswith("~/") else repo / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(text, Path):
                path.symlink_to(text)
            elif path.suffix in (".json", ".toml", ".yml"):
                _add_settings(path, text.replace("$REPO", str(repo)))
            else:
                path.write_text(f"{text}\n\nMARK={name}=\n")
        cwd = (repo / self.cwd).resolve()
        for path in (cwd / name for name in ("note", *self.reads)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("Nothing.\n")
        return Start(cwd, top.resolve(), home / require_host(self.host).default_home[2:])

    def expected(self):
        return [set(names.split()) for names in (self.loads, *self.reads.values())]

    def claimed(self, start):
        loading = require_host(self.host).rule_loading
        touches = (loading.on_touch(start, "read", start.cwd / path) for path in self.reads)
        return additions(map(marked, (loading.at_start(start), *touches)))


def _add_settings(path, text):
    """Beside those of memd's set-up."""
    if not path.exists():
        path.write_text(text)
    elif path.suffix == ".json":
        path.write_text(json.dumps(json.loads(path.read_text()) | json.loads(text)))
    else:
        # TOML's tables come after its plain keys.
        path.write_text(f"{path.read_text()}\n{text}" if text.startswith("[") else f"{text}\n{path.read_text()}")


def additions(steps):
    added = []
    for step in steps:
        added.append(step.difference(*added))
    return added


def _scoped(globs):
    return f"---\npaths: {globs}\n---\n"


def _applying(globs):
    return f"---\napplyTo: {globs}\n---\n"


def _filler(size):
    return "Be brief.\n" * (size // 10)


def _mode(name):
    options = {"agents-md@builtin": {"options": {"instructionFiles": name}}}
    return {"~/.claude/settings.json": json.dumps({"pluginConfigs": options})}


def _trust(level):
    return {"~/.codex/config.toml": f'[projects."$REPO"]\ntrust_level = "{level}"\n'}


def _including(own, at_top):
    return {own: "@mine.md", at_top: "@./more.md `@code.md` @../outside.md", "more.md": "@deeper.md"}


_RULES = ".claude/rules"
_GITHUB = ".github/instructions"
_SMALL_BUDGET = {".codex/config.toml": "project_doc_max_bytes = 5"}

LAYOUTS = {
    "claude: folders": Layout(
        "claude-code",
        f"~/.claude/CLAUDE.md ~/{_RULES}/a.md ../CLAUDE.md ../{_RULES}/a.md CLAUDE.md CLAUDE.local.md "
        f".claude/CLAUDE.md {_RULES}/deep/a.md app/CLAUDE.md app/near.md",
        f"AGENTS.md app/api/AGENTS.md {_RULES}/a.txt far.md web/CLAUDE.md",
        {"CLAUDE.md": "@far.md", "app/CLAUDE.md": "@near.md", "app/api/CLAUDE.md": "@more.md"},
        {
            "../web/x.py": "",
            "api/v1/x.py": f"app/api/CLAUDE.md app/api/more.md app/api/{_RULES}/a.md app/api/v1/CLAUDE.local.md",
        },
        cwd="app",
    ),
    "claude: includes": Layout(
        "claude-code",
        "CLAUDE.md AGENTS.md 1.md 2.md 3.md 4.md stop.md bold.md item.md part.md .cursorrules 文.md scoped.md "
        "~/.claude/CLAUDE.md ~/mine.md",
        "5.md code.md span.md fence.md indented.md html.md comment.md front.md 中.md glued.md a.mdc ~/outside.md",
        {
            "CLAUDE.md": "---\nabout: see @front.md\n---\n@AGENTS.md @1.md @CLAUDE.md @~/outside.md, see @stop.md.\n\n"
            "**@bold.md** `@code.md` ``a ` @span.md `` @part.md#top @.cursorrules @a.mdc @scoped.md\n\n"
            "@中.md @./文.md 见@glued.md\n\n- a\n    - @item.md\n\n```\n@fence.md\n```\n\nText\n\n    @indented.md\n\n"
            "<div>\n@html.md\n</div>\n\n<!-- @comment.md -->",
            "~/.claude/CLAUDE.md": "@~/mine.md",
            "scoped.md": _scoped("[none]"),
        }
        | {f"{hop}.md": f"@{hop + 1}.md" for hop in range(1, 5)},
    ),
    "claude: paths": Layout(
        "claude-code",
        f"{_RULES}/all.md {_RULES}/cursor.md shared.md",
        f"{_RULES}/tied.md {_RULES}/dot.md {_RULES}/not.md {_RULES}/class.md src/{_RULES}/top.md",
        {
            f"{_RULES}/all.md": _scoped('["**"]'),
            f"{_RULES}/cursor.md": "---\nglobs: none\n---\n",
            f"{_RULES}/list.md": _scoped('\n  - "SRC/**/*.ts"') + "@../../shared.md",
            f"{_RULES}/commas.md": _scoped("src/**/*.{js,ts}, lib/**"),
            f"{_RULES}/name.md": "\ufeff" + _scoped('"*.ts"').replace("\n", "\r\n"),
            f"{_RULES}/folder.md": _scoped("[deep/**]"),
            f"{_RULES}/tied.md": _scoped('["deep/*.ts"]'),
            f"{_RULES}/dot.md": _scoped('["./src/**"]'),
            f"{_RULES}/not.md": _scoped('["src/**/*.ts", "!**/x.ts"]'),
            f"{_RULES}/class.md": _scoped('["pages/[id]/*"]'),
            f"~/{_RULES}/mine.md": _scoped("[lib/**]"),
            f"src/{_RULES}/own.md": _scoped('["deep/*.ts"]'),
            f"src/{_RULES}/top.md": _scoped('["src/**/*.ts"]'),
        },
        {
            "pages/[id]/x.py": "",
            "lib/x.py": f"{_RULES}/commas.md ~/{_RULES}/mine.md",
            "src/deep/x.ts": f"{_RULES}/list.md {_RULES}/name.md {_RULES}/folder.md src/{_RULES}/own.md",
        },
    ),
    "claude: links": Layout(
        "claude-code",
        "docs/real.md docs/more.md ../local.md linked.md ~/dotfiles/a.md",
        "more.md ../outside.md",
        {
            "CLAUDE.md": Path("docs/real.md"),
            "docs/real.md": "@more.md",
            "CLAUDE.local.md": Path("../local.md"),
            f"{_RULES}/in.md": Path("../../linked.md"),
            f"{_RULES}/out.md": Path("../../../outside.md"),
            f"~/{_RULES}/mine": Path("../../dotfiles"),
            "api/CLAUDE.md": Path("AGENTS.md"),
            "web/CLAUDE.md": Path("../../web.md"),
        },
        {"api/x.py": "api/AGENTS.md", "web/x.py": "../web.md"},
    ),
    "claude: lone AGENTS.md": Layout(
        "claude-code",
        f"~/.claude/CLAUDE.md ../AGENTS.md AGENTS.md .claude/AGENTS.md more.md {_RULES}/a.md",
        "AGENTS.override.md web/AGENTS.md",
        {"AGENTS.md": "@more.md"},
        {"api/x.py": "api/AGENTS.md", "web/ui/x.py": "web/CLAUDE.md web/ui/AGENTS.md"},
    ),
    "claude: a local file hides AGENTS.md": Layout("claude-code", "../CLAUDE.local.md", "AGENTS.md"),
    "claude: never AGENTS.md": Layout("claude-code", f"{_RULES}/a.md", "AGENTS.md", _mode("claude-md")),
    "claude: both": Layout("claude-code", "CLAUDE.md AGENTS.md", "", _mode("claude-md-and-agents-md")),
    "claude: excludes and size": Layout(
        "claude-code",
        f"CLAUDE.local.md {_RULES}/a.md",
        f"CLAUDE.md more.md {_RULES}/old/a.md {_RULES}/huge.md",
        {
            ".claude/settings.local.json": '{"claudeMdExcludes": ["$REPO/CLAUDE.md", "CLAUDE.local.md"]}',
            "~/.claude/settings.json": '{"claudeMdExcludes": ["**/rules/old/**", "**/{more,less}.md"]}',
            "CLAUDE.local.md": "@more.md",
            f"{_RULES}/huge.md": _filler(4_200_000),
        },
        cut=f"{_RULES}/huge.md",
    ),
    "claude: worktree": Layout(
        "claude-code",
        "../CLAUDE.md CLAUDE.local.md .claude/worktrees/w/CLAUDE.md",
        f"CLAUDE.md {_RULES}/a.md",
        cwd=".claude/worktrees/w",
        worktree=".claude/worktrees/w",
    ),
    "codex: folders": Layout(
        "codex",
        "~/.codex/AGENTS.override.md AGENTS.override.md app/TEAM.md ../linked.md",
        "~/.codex/AGENTS.md ../AGENTS.md AGENTS.md app/CLAUDE.md more.md app/api/v1/AGENTS.md app/api/TEAM.md",
        {
            "~/.codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]',
            "AGENTS.override.md": "@more.md",
            "app/api/AGENTS.md": Path("../../../linked.md"),
        },
        {"v1/x.py": ""},
        cwd="app/api",
    ),
    "codex: budget": Layout(
        "codex",
        "~/.codex/AGENTS.md AGENTS.md early",
        "app/AGENTS.md app/api/AGENTS.md",
        {
            "~/.codex/AGENTS.md": _filler(40_000),
            "AGENTS.md": _filler(20_000),
            "app/AGENTS.md": _filler(12_730) + "MARK=early=",
        },
        cwd="app/api",
        cut="app/AGENTS.md app/api/AGENTS.md",
    ),
    "codex: untrusted": Layout("codex", "~/.codex/AGENTS.md", "AGENTS.md", _trust("untrusted"), cwd="app"),
    "codex: untrusted worktree": Layout("codex", "", "../w/AGENTS.md", _trust("untrusted"), {}, "../w", "../w"),
    "codex: worktree": Layout("codex", "w/AGENTS.md", "AGENTS.md", cwd="w", worktree="w"),
    "codex: trusted settings": Layout("codex", "", "AGENTS.md", _SMALL_BUDGET | _trust("trusted"), cut="AGENTS.md"),
    "codex: ignored settings": Layout("codex", "AGENTS.md", "", _SMALL_BUDGET),
    "codex: no top": Layout(
        "codex", "app/AGENTS.md", "AGENTS.md", {"~/.codex/config.toml": "project_root_markers = []"}, cwd="app"
    ),
    "gemini: folders": Layout(
        "gemini",
        "~/.gemini/GEMINI.md ~/.gemini/mine.md GEMINI.md more.md deeper.md app/GEMINI.md app/NAMED.md",
        "../GEMINI.md ../outside.md AGENTS.md code.md web/GEMINI.md",
        _including("~/.gemini/GEMINI.md", "GEMINI.md")
        | {"~/.gemini/settings.json": '{"context": {"fileName": "NAMED.md"}}'},
        {"api/v1/x.py": "app/api/GEMINI.md app/api/v1/NAMED.md"},
        cwd="app",
    ),
    "qwen: folders": Layout(
        "qwen",
        "~/.qwen/QWEN.md ~/.qwen/mine.md ~/.qwen/AGENTS.md QWEN.md more.md deeper.md .qwen/QWEN.local.md app/AGENTS.md",
        "../outside.md GEMINI.md code.md app/api/QWEN.md app/.qwen/QWEN.local.md",
        _including("~/.qwen/QWEN.md", "QWEN.md"),
        {"api/x.py": ""},
        cwd="app",
    ),
    "qwen: other names": Layout(
        "qwen", "NAMED.md", "QWEN.md AGENTS.md", {".qwen/settings.json": '{"context": {"fileName": ["NAMED.md"]}}'}
    ),
    "opencode: folders": Layout(
        "opencode",
        "~/.config/opencode/AGENTS.md AGENTS.md app/AGENTS.md",
        "~/.claude/CLAUDE.md ../AGENTS.md CLAUDE.md app/CLAUDE.md more.md web/AGENTS.md app/api/v1/CLAUDE.md",
        {"AGENTS.md": f"@more.md\n{_filler(70_000)}"},
        {"../web/x.py": "", "api/v1/x.py": "app/api/CLAUDE.md app/api/v1/AGENTS.md"},
        cwd="app",
    ),
    "opencode: Claude Code's files": Layout(
        "opencode", "~/.claude/CLAUDE.md w/CLAUDE.md", "AGENTS.md w/CONTEXT.md", cwd="w", worktree="w"
    ),
    "copilot: folders": Layout(
        "copilot",
        f"~/.copilot/copilot-instructions.md ~/.copilot/more.md ~/.copilot/instructions/a.instructions.md AGENTS.md "
        f"CLAUDE.md GEMINI.md 1.md 2.md stop.md {_RULES}/deep/a.md .github/copilot-instructions.md .github/near.md "
        f"{_GITHUB}/a.instructions.md app/.claude/CLAUDE.md app/AGENTS.md app/in/{_RULES}/a.md ../linked.md",
        f"../AGENTS.md ~/.copilot/AGENTS.md .claude/CLAUDE.md CLAUDE.local.md AGENTS.override.md code.md "
        f"gemini-more.md ../outside.md ../far.md {_GITHUB}/plain.md app/{_RULES}/a.md",
        {
            "~/.copilot/copilot-instructions.md": "@more.md",
            ".github/copilot-instructions.md": "@near.md",
            "CLAUDE.md": f"@1.md `@code.md` @../outside.md see @stop.md.\n\n{_filler(100_000)}",
            "1.md": "@2.md @CLAUDE.md",
            "GEMINI.md": "@gemini-more.md",
            "app/GEMINI.md": Path("../../linked.md"),
            "web/AGENTS.md": "@more.md",
            "web/CLAUDE.md": Path("../../far.md"),
        },
        {
            "api/v1/x.py": f"app/in/api/.claude/CLAUDE.md app/in/api/{_RULES}/a.md app/in/api/v1/GEMINI.md",
            "../../web/x.py": f"web/AGENTS.md web/more.md web/{_GITHUB}/a.instructions.md",
        },
        cwd="app/in",
    ),
    "copilot: globs": Layout(
        "copilot",
        f"{_GITHUB}/all.instructions.md ~/dotfiles/mine.md",
        " ".join(f"{_GITHUB}/{name}.instructions.md" for name in ("case", "folder", "excluded")),
        {
            "~/.copilot/copilot-instructions.md": Path("../dotfiles/mine.md"),
            f"{_GITHUB}/all.instructions.md": _applying('"**"'),
            f"{_GITHUB}/name.instructions.md": _applying('"*.ts"'),
            f"{_GITHUB}/commas.instructions.md": _applying('"lib/*.{js,py}, none/**"'),
            f"{_GITHUB}/case.instructions.md": _applying('"LIB/**"'),
            f"{_GITHUB}/folder.instructions.md": _applying("lib"),
            f"{_GITHUB}/excluded.instructions.md": _applying('"**"\nexcludeAgent: coding-agent'),
            "~/.copilot/instructions/a.instructions.md": _applying('["src/**"]'),
            f"{_RULES}/a.md": _scoped('["**/*.py"]'),
        },
        {
            "lib/x.py": f"{_GITHUB}/commas.instructions.md {_RULES}/a.md",
            "src/deep/x.ts": f"{_GITHUB}/name.instructions.md ~/.copilot/instructions/a.instructions.md",
        },
    ),
    "dsh: folders": Layout(
        "dsh",
        "~/.dsh/AGENTS.md AGENTS.md CLAUDE.md AGENTS.local.md app/CLAUDE.local.md ../linked.md",
        f"../AGENTS.md AGENTS.override.md more.md {_RULES}/a.md web/AGENTS.md",
        {"CLAUDE.md": "@more.md", "app/AGENTS.md": Path("../../linked.md")},
        {"../web/x.py": "", "api/v1/x.py": "app/api/CLAUDE.md app/api/v1/AGENTS.md"},
        cwd="app",
    ),
    "dsh: twins": Layout("dsh", "AGENTS.md", "", {"AGENTS.md": _filler(64_000), "CLAUDE.md": Path("AGENTS.md")}),
    "dsh: budget": Layout(
        "dsh",
        "app/AGENTS.md",
        "~/.dsh/AGENTS.md AGENTS.md app/CLAUDE.md app/api/AGENTS.md",
        dict.fromkeys(("AGENTS.md", "app/AGENTS.md", "app/api/AGENTS.md", "app/api/v1/AGENTS.md"), _filler(40_000))
        | {"app/CLAUDE.md": _filler(1_050_000)},
        {"api/v1/x.py": "app/api/v1/AGENTS.md"},
        cwd="app",
        cut="~/.dsh/AGENTS.md AGENTS.md app/CLAUDE.md",
    ),
    "dsh: one long file": Layout(
        "dsh", "early", "AGENTS.md", {"AGENTS.md": f"{_filler(65_000)}MARK=early={_filler(300)}"}, cut="AGENTS.md"
    ),
    "dsh: worktree": Layout("dsh", "w/AGENTS.md", "AGENTS.md", cwd="w", worktree="w"),
    "dsh: switched off": Layout(
        "dsh", "", "AGENTS.md", {"~/.dsh/cordis.patch.yml": "- id: agent-instructions\n  disabled: true"}
    ),
}
