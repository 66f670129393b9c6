import json
import subprocess

import pytest

from memd.transfer.importers import auto_memory
from memd.transfer.pure.auto_memory import slug
from memd.transfer.pure.records import Skipped
from tests.embedded import Embedded


def fact(type_line="metadata:\n  type: feedback"):
    return (
        f"---\nname: real-db\ndescription: Tests use a real database\n{type_line}\n---\n\nMocks hid a bad migration.\n"
    )


def memory_folder(sandbox, project, **files):
    folder = sandbox / ".claude/projects" / slug(str(project)) / "memory"
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / f"{name}.md").write_text(text)
    return folder


@pytest.mark.parametrize("type_line", ["type: user", "metadata:\n  type: user", "metadata: {type: 'user'}"])
def test_a_fact_about_the_user_is_global_even_if_its_project_is_gone(sandbox, type_line):
    memory_folder(sandbox, sandbox / "gone", me=fact(type_line))
    [record] = auto_memory.read(sandbox / ".claude")
    assert (record.provenance.scope, record.memory.kind, record.memory.source) == ("global", "preference", "imported")
    assert (record.memory.summary, record.memory.text) == ("Tests use a real database", "Mocks hid a bad migration.")


@pytest.mark.parametrize("name", ["my-shop.v2/web_app", "商店"])
def test_a_slug_is_resolved_through_the_file_system(sandbox, monkeypatch, name):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    (sandbox / name).mkdir(parents=True)
    folder = memory_folder(sandbox, sandbox / name, db=fact())
    for path in (sandbox / ".claude", folder.parent.parent, folder.parent, folder, folder / "db.md"):
        assert [record.provenance.folder for record in auto_memory.read(path)] == [str(sandbox / name)]
    assert [source.path for source in auto_memory.find(None)] == [str(folder)]


def test_a_transcript_tells_apart_folders_with_one_slug(sandbox):
    (sandbox / "商店/web").mkdir(parents=True)
    (sandbox / "博客").mkdir()
    folder = memory_folder(sandbox, sandbox / "商店", db=fact())
    [record] = auto_memory.read(sandbox / ".claude")
    assert record.provenance.folder is None
    (folder.parent / "a.jsonl").write_text("torn\n" + json.dumps({"cwd": str(sandbox / "商店/web")}))
    [record] = auto_memory.read(sandbox / ".claude")
    assert record.provenance.folder == str(sandbox / "商店")


@pytest.mark.parametrize("other_is_gone", [False, True])
def test_a_folder_that_two_projects_used_waits_to_be_mapped(sandbox, other_is_gone):
    (sandbox / "商店").mkdir()
    if not other_is_gone:
        (sandbox / "博客").mkdir()
    folder = memory_folder(sandbox, sandbox / "商店", db=fact())
    for name in ("商店", "博客"):
        (folder.parent / f"{name}.jsonl").write_text(json.dumps({"cwd": str(sandbox / name)}))
    subprocess.run(["git", "init", "-q", sandbox / "商店"], check=True)
    with Embedded(sandbox) as memd:
        report = memd.call("import", path=folder, cwd=sandbox / "商店")
        assert (report["counts"]["imported"], report["unmatched"]) == (0, [folder.parent.name])
        assert "--map" in report["records"][0]["reason"]
        mapped = {folder.parent.name: str(sandbox / "商店")}
        assert memd.call("import", path=folder, cwd=sandbox, projects=mapped)["counts"]["imported"] == 1


def test_an_unmatched_project_is_skipped_unless_it_is_named(sandbox):
    folder = memory_folder(sandbox, sandbox / "gone", db=fact())
    [record] = auto_memory.read(sandbox / ".claude")
    assert isinstance(record, Skipped)
    [record] = auto_memory.read(folder)
    assert (record.provenance.scope, record.provenance.folder, record.memory.id) == (None, None, "db")


def test_the_index_gives_its_facts_and_not_its_links(sandbox):
    links = "# Memory\n- [Real database](db.md) — no mocks\n"
    folder = memory_folder(sandbox, sandbox, MEMORY=links)
    assert [record.reason for record in auto_memory.read(folder)] == ["It only lists other files."]
    (folder / "MEMORY.md").write_text(f"{links}## Staging\n- Resets on Monday.\n")
    assert [record.memory.text for record in auto_memory.read(folder)] == ["Staging: Resets on Monday."]


def test_another_tools_memory_folder_is_not_recognised(sandbox):
    (sandbox / "memory").mkdir()
    (sandbox / "memory/MEMORY.md").write_text("- A note.")
    assert not auto_memory.recognises(sandbox / "memory")
    (sandbox / "memory/db.md").write_text(fact())
    assert auto_memory.recognises(sandbox / "memory")
