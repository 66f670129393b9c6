"""Rule files are read where they stand."""

import os

import pytest

from memd.core import limits
from memd.store.folder import revision
from memd.transfer.receipts import Receipt, Receipts, hashed
from tests.harness import RpcError, git, make_repo, put_memory

RULE = "Keep every migration reversible, and test it both ways."
OTHER = "Prices are whole cents everywhere outside the templates."


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def commit(repo):
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "rules")


def link(memd, repo, path=None, **params):
    return memd.call("import", path=path or repo, cwd=repo, **params)


def rules(memd, cwd):
    return {each["text"]: each for each in memd.call("list", cwd=cwd, limit=1000)["memories"]}


def test_rules_name_their_place_and_nothing_is_copied(memd, repo):
    write(repo / "AGENTS.md", f"\ufeff---\r\ndescription: x y\r\n---\r\n# Rules\r\n\r\n- {RULE}\r\n- {OTHER}\r\n")
    commit(repo)
    assert link(memd, repo, dry_run=True)["counts"]["imported"] == 2
    assert not rules(memd, repo)
    link(memd, repo)
    found = [(text, each["path"], each["line"], each["shared"]) for text, each in rules(memd, repo).items()]
    assert found == [(RULE, str(repo / "AGENTS.md"), 6, True), (OTHER, str(repo / "AGENTS.md"), 7, True)]
    assert memd.call("search", query="reversible migration", cwd=repo)["memories"][0]["line"] == 6
    assert not (repo / ".memd").exists()
    assert not list(memd.home.glob("projects/**/*.md"))
    assert link(memd, repo)["counts"] == {"imported": 0, "already_there": 2, "skipped": 0}


def test_rules_follow_edits_branches_restarts_and_a_lost_index(memd, repo):
    write(repo / "AGENTS.md", f"- {RULE}\n")
    commit(repo)
    link(memd, repo)
    git(repo, "checkout", "-qb", "other")
    write(repo / "AGENTS.md", f"- {OTHER}\n")
    write(repo / ".cursor/rules/new.mdc", "---\nalwaysApply: true\n---\nSign every tag.")
    assert rules(memd, repo).keys() == {OTHER, "Sign every tag."}
    commit(repo)
    git(repo, "checkout", "-q", "-")
    memd.restart()
    assert rules(memd, repo).keys() == {RULE}
    memd.call("reindex", cwd=repo, rebuild=True)
    assert rules(memd, repo).keys() == {RULE}
    (repo / "AGENTS.md").unlink()
    assert not rules(memd, repo)
    assert not memd.call("vanished", cwd=repo)["memories"]


def test_a_worktree_has_the_rules_of_its_own_branch(memd, repo, sandbox):
    write(repo / "AGENTS.md", f"- {RULE}\n")
    commit(repo)
    link(memd, repo)
    git(repo, "worktree", "add", "-q", str(tree := sandbox / "tree"))
    write(tree / "AGENTS.md", f"- {OTHER}\n")
    there, here = (memd.call("event", type="session_start", session=str(at), cwd=at)["context"] for at in (tree, repo))
    assert (OTHER in there, RULE in there, OTHER in here, RULE in here) == (True, False, False, True)


def test_what_is_personal_outlasts_edits_elsewhere(memd, repo):
    write(repo / "AGENTS.md", f"## Data\n- {RULE}\n")
    link(memd, repo)
    [rule] = rules(memd, repo).values()
    memd.call("mend", id=rule["id"], cwd=repo, cues=["rename a column"])
    write(repo / "AGENTS.md", f"- {OTHER}\n\n## Database\n- {RULE}\n")
    [found] = memd.call("recall", query="rename a column", cwd=repo)["memories"]
    assert (found["id"], found["line"], found["text"]) == (rule["id"], 4, f"Database: {RULE}")


@pytest.mark.parametrize("method", ["edit", "forget", "purge", "share", "unshare", "write"])
def test_a_change_points_to_the_file(memd, repo, method):
    before = write(repo / "AGENTS.md", f"\n- {RULE}\n").read_bytes()
    link(memd, repo)
    name = rules(memd, repo)[RULE]["id"]
    params = {"edit": {"id": name, "text": OTHER}, "write": {"supersedes": name, "text": OTHER}}
    with pytest.raises(RpcError, match=r"AGENTS\.md:2"):
        memd.call(method, cwd=repo, **params.get(method, {"id": name}))
    assert (repo / "AGENTS.md").read_bytes() == before


def test_rules_never_fade_nor_crowd_out_memories(memd, repo):
    write(repo / "AGENTS.md", "".join(f"- Worker {n} owns the queue number {n}.\n" for n in range(120)))
    link(memd, repo)
    memd.set("forgetting.capacity", 100)
    memd.call("write", text=OTHER, cwd=repo, shared=False)
    assert memd.call("sweep", cwd=repo, dry_run=True)["dormant"] == []
    assert len(memd.call("sweep", cwd=repo, dry_run=True, after_days=3000)["archived"]) == 1


def test_a_local_file_reaches_neither_the_repository_nor_an_export(memd, repo):
    write(repo / "CLAUDE.local.md", RULE)
    link(memd, repo)
    memd.call("write", text=OTHER, cwd=repo)
    assert not rules(memd, repo)[RULE]["shared"]
    assert "migration" not in (repo / ".memd/MEMORY.md").read_text()
    assert [each["text"] for each in memd.call("export", cwd=repo)["records"]] == [OTHER]


def test_undo_and_unlink_take_rules_away(memd, repo):
    write(repo / "AGENTS.md", RULE)
    write(repo / ".cursorrules", OTHER)
    link(memd, repo)
    assert memd.call("unlink", path=repo / ".cursorrules", cwd=repo) == {"rules": 1}
    link(memd, repo)
    assert rules(memd, repo).keys() == {RULE}
    link(memd, repo, repo / ".cursorrules")
    assert rules(memd, repo).keys() == {RULE, OTHER}
    memd.call("import.undo")
    memd.call("import.undo")
    assert not rules(memd, repo)
    with pytest.raises(RpcError, match="not linked"):
        memd.call("unlink", path=repo / "AGENTS.md", cwd=repo)


FORMATS = {
    "AGENTS.override.md": ("", "always", []),
    "agents.md": ("", "always", []),
    "GEMINI.md": ("", "always", []),
    "QWEN.md": ("", "always", []),
    ".claude/CLAUDE.md": ("", "always", []),
    "web/CLAUDE.local.md": ("", "paths", ["/web/**"]),
    ".claude/rules/db/sql.md": ("paths:\n  - db/**\n  - '!db/old/**'", "paths", ["/db/**", "!/db/old/**"]),
    ".cursor/rules/all.mdc": ("globs: *.ts\nalwaysApply: true", "always", []),
    ".cursor/rules/asked.mdc": ("description: Billing\nglobs:\nalwaysApply: false", "on_request", []),
    ".cursor/rules/named.mdc": ("description:\nglobs:\nalwaysApply: false", "manual", []),
    "web/.cursor/rules/css.mdc": ("globs: *.{css,scss},ui/**", "paths", ["/web/**/*.{css,scss}", "/web/ui/**"]),
    ".github/copilot-instructions.md": ("", "always", []),
    ".github/instructions/spec.instructions.md": ('applyTo: "spec/**, *.rb"', "paths", ["/spec/**", "*.rb"]),
    ".github/instructions/all.instructions.md": ('applyTo: "**"', "always", []),
    ".windsurfrules": ("", "always", []),
    ".windsurf/rules/ui.md": ("trigger: glob\nglobs: web/**/*.vue", "paths", ["/web/**/*.vue"]),
    ".windsurf/rules/ask.md": ("trigger: model_decision\nglobs: x/**", "on_request", []),
    ".kiro/steering/api.md": ("inclusion: fileMatch\nfileMatchPattern: 'api/**'", "paths", ["/api/**"]),
    ".kiro/steering/help.md": ("inclusion: manual", "manual", []),
    ".clinerules/style.md": ("", "always", []),
}


def test_every_format_is_found_with_its_scope(memd, repo):
    for name, (keys, _, _) in FORMATS.items():
        write(repo / name, (f"---\n{keys}\n---\n" if keys else "") + RULE)
    write(repo / ".gitignore", "dist/\nCLAUDE.local.md\n")
    for name in ("node_modules/x/AGENTS.md", "dist/AGENTS.md", "README.md", ".clinerules/workflows/ship.md"):
        write(repo / name, OTHER)
    write(make_repo(repo / "inner") / "AGENTS.md", OTHER)
    link(memd, repo)
    found = {os.path.relpath(each["path"], repo): each for each in memd.call("sources", cwd=repo)["files"]}
    assert {name: (each["applies"], each["globs"]) for name, each in found.items()} == {
        name: (applies, globs) for name, (_, applies, globs) in FORMATS.items()
    }
    assert rules(memd, repo).keys() == {RULE}


def test_includes_links_and_twins_are_one_file(memd, repo):
    write(repo / "AGENTS.md", f"# Shop for Codex\n- {RULE}\n\n详见 @docs/money.md。\n")
    write(repo / "docs/money.md", OTHER)
    write(repo / "GEMINI.md", f"# Shop for Gemini\n- {RULE}\n\n```\n@docs/never.md\n```")
    write(repo / "docs/never.md", "Deploy on Fridays.")
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    link(memd, repo)
    listed = [os.path.relpath(each["path"], repo) for each in memd.call("sources", cwd=repo)["files"]]
    assert sorted(listed) == ["AGENTS.md", "GEMINI.md", "docs/money.md"]
    write(repo / "GEMINI.md", f"# Shop for Gemini\n- {RULE}\n")
    assert rules(memd, repo).keys() == {f"Shop for Codex: {RULE}", OTHER}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (OTHER.encode("utf-16"), "UTF-8"),
        (b"\x7fELF\0\0", "binary"),
        (b"x" * (limits.FILE_BYTES + 1), "larger than"),
        (b"- a\n<<<<<<< HEAD\n- b\n=======\n- c\n>>>>>>> other\n", "conflict"),
        (b"<!-- memd:begin -->\n- Ours.", "no end"),
        (b"@AGENTS.md", "the file itself"),
        (b"@../elsewhere.md", "leads out"),
        (b"@gone.md", "names no file"),
        (lambda file: file.symlink_to("../elsewhere.md"), "leads out"),
        (lambda file: file.symlink_to(file.name), "names no file"),
        (os.mkfifo, "regular"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_harms_no_other(memd, repo, sandbox, content, cause):
    write(sandbox / "elsewhere.md", OTHER)
    content(repo / "AGENTS.md") if callable(content) else write(repo / "AGENTS.md", content)
    write(repo / "CLAUDE.md", RULE)
    [bad] = [line for line in link(memd, repo)["records"] if line["outcome"] == "skipped"]
    assert (bad["file"], cause in bad["reason"]) == (str(repo / "AGENTS.md"), True)
    assert rules(memd, repo).keys() == {RULE}


def test_a_file_that_breaks_later_is_a_fault(memd, repo):
    write(repo / "AGENTS.md", RULE)
    link(memd, repo)
    write(repo / "AGENTS.md", RULE.encode("utf-16"))
    assert [fault["path"] for fault in memd.call("stats", cwd=repo)["faults"]] == [str(repo / "AGENTS.md")]
    memd.call("unlink", path=repo / "AGENTS.md", cwd=repo)
    assert not memd.call("stats", cwd=repo)["faults"]


def test_a_secret_in_a_file_is_masked(memd, repo):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    write(repo / "AGENTS.md", f"- {token} is the token for releases.")
    assert token not in str([link(memd, repo), rules(memd, repo)])


def test_a_hosts_own_rules_are_found_and_global(memd, sandbox, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(sandbox / "moved"))
    names = [".claude/CLAUDE.md", ".claude/rules/git.md", "moved/AGENTS.md", ".dsh/AGENTS.md"]
    for name in [*names, ".claude/plugins/x/CLAUDE.md"]:
        write(sandbox / name, RULE)
    for source in memd.call("import.find")["sources"]:
        memd.call("import", path=source["path"])
    found = memd.call("sources")["files"]
    assert sorted((each["scope"], each["path"]) for each in found) == [
        ("global", str(sandbox / n)) for n in sorted(names)
    ]


def test_a_file_from_elsewhere_goes_to_this_project_and_a_repository_to_itself(memd, repo, sandbox):
    link(memd, repo, write(sandbox / "team/AGENTS.md", RULE))
    write((blog := make_repo(sandbox / "blog")) / "AGENTS.md", OTHER)
    link(memd, repo, blog)
    assert (rules(memd, repo).keys(), rules(memd, blog).keys()) == ({RULE}, {OTHER})


def test_a_rule_that_the_file_states_is_a_repeat(memd, repo, turn):
    write(repo / "AGENTS.md", "## Git\n- Never amend a commit that was pushed.\n")
    link(memd, repo)
    turn("Remember that: never amend a commit that was pushed.")
    assert [each["outcome"] for each in memd.call("distill", cwd=repo, session="s")["learned"]] == ["reinforced"]
    assert len(rules(memd, repo)) == 1


def test_the_opposite_of_what_a_heading_forbids_is_no_repeat(memd, repo):
    write(repo / "AGENTS.md", "## Avoid\n- Mock the database in tests.\n")
    link(memd, repo)
    assert memd.call("write", text="Mock the database in tests.", cwd=repo)["outcome"] == "created"


def test_unedited_copies_of_an_earlier_import_are_replaced_on_request(memd, repo):
    write(repo / "AGENTS.md", f"- {RULE}\n- {OTHER}\n")
    root_id = memd.app.store.roots.locate(str(repo), "project").id
    for name, text in {"kept-1": RULE, "edited-2": OTHER}.items():
        data = f"---\nsource: imported\norigin: rules AGENTS.md\n---\n{text}\n"
        put_memory(repo, name, data.replace("cents", "pence"))
        Receipts(memd.app.store.state).add(
            "2020", "", Receipt(root_id, "memory", hashed(name), revision(data.encode()))
        )
    memd.call("feedback", id="kept-1", cwd=repo, useful=True)
    assert link(memd, repo, dry_run=True)["copies"] == 1
    link(memd, repo, replace_copies=True)
    found = rules(memd, repo)
    assert (found[RULE]["line"], found[OTHER.replace("cents", "pence")]["id"]) == (1, "edited-2")
    assert found[RULE]["confidence"] > found[OTHER]["confidence"]
    memd.call("import.undo")
    assert {each["id"] for each in rules(memd, repo).values()} == {"kept-1", "edited-2"}
