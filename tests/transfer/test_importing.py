import json
import tarfile

import pytest

from tests.embedded import Embedded, everything_under, ids
from tests.harness import RpcError, make_repo, put_memory

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture
def notes(sandbox):
    (folder := sandbox / "notes").mkdir()
    for name, text in {
        "merge": "Squash merge pull requests.",
        "copy": "Squash merge pull requests.",
        "short": "The API timeout is 30 seconds.",
        "long": "The API timeout is 60 seconds.",
        "ci": f"CI pushes tags with {TOKEN}.",
    }.items():
        (folder / f"{name}.md").write_text(text)
    (folder / "wide.md").write_bytes("Unreadable.".encode("utf-16"))
    return folder


def export(memd, repo):
    records, after = [], ""
    while after is not None:
        page = memd.call("export", cwd=repo, after=after, limit=2)
        records, after = records + page["records"], page["next"]
    return records


def test_a_preview_tells_what_the_import_does_and_a_second_run_adds_nothing(memd, repo, notes):
    source = everything_under(notes)
    preview = memd.call("import", path=notes, cwd=repo, dry_run=True)
    assert (preview["id"], (repo / ".memd").exists()) == (None, False)
    report = memd.call("import", path=notes, cwd=repo)
    assert report["records"] == preview["records"]
    assert (report["counts"], report["masked"], report["proposed"]) == (
        {"imported": 4, "already_there": 1, "skipped": 1},
        1,
        1,
    )
    assert [line["file"] for line in report["records"] if line["outcome"] == "skipped"] == [str(notes / "wide.md")]
    assert len(ids(memd.call("list", cwd=repo))) == 4
    memd.call("purge", id=ids(memd.call("recall", query="merge the pull request", cwd=repo))[0], cwd=repo)
    assert memd.call("import", path=notes, cwd=repo)["counts"]["imported"] == 0
    assert everything_under(notes) == source
    assert TOKEN.encode() not in everything_under(memd.home, repo) + json.dumps(report).encode()


def test_undo_takes_all_back_but_keeps_what_was_edited_or_there_before(memd, repo, notes):
    put_memory(repo, "mine", "Squash merge pull requests.")
    memd.call("import", path=notes, cwd=repo)
    [edited] = ids(memd.call("search", query="tags", cwd=repo))
    memd.call("edit", id=edited, text="CI pushes tags with a deploy key.", cwd=repo)
    memd.restart()
    undone = memd.call("import.undo")
    assert (undone["removed"], undone["archived"]) == (2, [edited])
    assert ids(memd.call("list", cwd=repo)) == ["mine"]
    assert memd.call("review.list", cwd=repo)["items"] == []
    assert memd.call("import", path=notes, cwd=repo)["counts"]["imported"] == 2


def test_with_no_project_nothing_becomes_global_unasked(memd, sandbox, notes):
    report = memd.call("import", path=notes, cwd=sandbox)
    assert (report["counts"]["imported"], "--global" in report["records"][-1]["reason"]) == (0, True)
    assert memd.call("import", path=notes, cwd=sandbox, scope="global")["counts"]["imported"] == 4
    with pytest.raises(RpcError, match="There is no"):
        memd.call("import", path=sandbox / "missing", cwd=sandbox)


def test_an_export_comes_back_with_nothing_lost(memd, repo, sandbox):
    put_memory(repo, "db/约定", "\ufeff---\r\n# agreed in March\r\nowner: ops\r\ntags: a, b\r\n---\r\nUse pnpm.\r\n")
    new = memd.call("write", text="Everything runs on bun.", supersedes="约定", cwd=repo)["id"]
    memd.call("feedback", id=new, useful=True, cwd=repo)
    memd.call("forget", id=memd.call("write", text="Deploy on Mondays.", cwd=repo)["id"], cwd=repo)
    memd.call("write", text="Answer in Chinese.", priority="P0")
    memd.call("write", text="The mirror is slow.", priority="P2", cwd=repo)
    for _ in range(8):
        memd.clock.advance(days=1)
        memd.call("recall", query="paint", session="s", cwd=repo)
    memd.call("sweep", cwd=repo)
    memd.set("learn.mode", "review")
    memd.call("write", text="Lint with ruff.", cwd=repo)
    records = export(memd, repo)
    assert {record["state"] for record in records} == {"active", "dormant", "superseded", "archived", "pending"}
    (file := sandbox / "all.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))

    def comparable(lines):
        return sorted(
            (line | {"usage": line["usage"] | {"last_used": None, "idle_before": 0}} for line in lines),
            key=lambda line: line["id"],
        )

    with Embedded(sandbox / "other") as other:
        elsewhere = make_repo(sandbox / "elsewhere")
        assert other.call("import", path=file, cwd=elsewhere)["counts"]["imported"] == len(records)
        assert comparable(export(other, elsewhere)) == comparable(records)
        assert other.call("import", path=file, cwd=elsewhere)["counts"]["already_there"] == len(records)
    assert (elsewhere / ".memd/memories/db/约定.md").read_bytes() == (repo / ".memd/memories/db/约定.md").read_bytes()


@pytest.mark.parametrize("file", ["../x.md", "memories/../../x.md", "/tmp/x.md", "x.md"])
def test_an_export_cannot_lead_out_of_the_root(memd, repo, sandbox, file):
    line = {
        "memd": 1,
        "id": "x",
        "scope": "project",
        "state": "active",
        "text": "",
        "file": file,
        "content": "Use tabs.",
    }
    (source := sandbox / "bad.jsonl").write_text(json.dumps(line) + "\n{torn")
    assert memd.call("import", path=source, cwd=repo)["counts"] == {"imported": 0, "already_there": 0, "skipped": 2}


def test_the_commands(daemon, repo, sandbox, notes):
    (repo / "AGENTS.md").write_bytes(b"# Ours\r\n\r\n- Use tabs in Makefiles.\r\n")
    assert f"memd import {repo}" in daemon.cli("import", cwd=repo).stdout
    assert "Add --yes" in daemon.cli("import", notes, cwd=repo).stderr
    assert "Imported: 4" in daemon.cli("import", notes, "--yes", cwd=repo).stdout
    assert len(daemon.cli("export", cwd=repo).stdout.splitlines()) == 4
    for memory in daemon.call("list", cwd=repo, scope="project")["memories"]:
        daemon.call("share", id=memory["id"], cwd=repo)
    for _ in range(2):
        daemon.cli("export", "--agents-md", "AGENTS.md", cwd=repo)
    agents = (repo / "AGENTS.md").read_bytes()
    assert agents.startswith(b"# Ours\r\n\r\n- Use tabs in Makefiles.\r\n\r\n<!-- memd:begin -->\r\n")
    assert agents.count(b"- Squash merge pull requests.\r\n") == 1

    name = daemon.call("write", text="Answer in Chinese.")["id"]
    daemon.call("feedback", id=name, useful=False)
    daemon.cli("backup", sandbox / "backup.tar.gz")
    with tarfile.open(sandbox / "backup.tar.gz") as archive:
        assert any(member.startswith("repositories/shop-") for member in archive.getnames())
        archive.extractall(sandbox / "restored" / ".memd", filter="data")
    with Embedded(sandbox / "restored") as restored:
        assert restored.call("get", id=name)["confidence"] == 0.6
    assert "4 records" in daemon.cli("import", "--undo").stdout


def test_a_rule_file_among_notes_hides_none_of_them(memd, repo, notes):
    (notes / "CLAUDE.md").write_text("- Use tabs in Makefiles.\n")
    assert memd.call("import", path=notes, cwd=repo)["counts"] == {"imported": 5, "already_there": 1, "skipped": 1}


def test_an_open_contradiction_is_labelled_in_agents_md(daemon, repo):
    for seconds in (30, 60):
        daemon.call("write", text=f"The API timeout is {seconds} seconds.", cwd=repo)
    assert daemon.cli("export", "--agents-md", cwd=repo).stdout.count("Disputed") == 2
