from memd.core import limits
from memd.transfer.importers import notes
from memd.transfer.pure.records import Skipped

PROSE = "The queue drains slowly after a restart. " * 25


def read(sandbox, text):
    (sandbox / "note.md").write_text(text)
    return [record.memory for record in notes.read(sandbox / "note.md")]


def test_a_short_note_is_one_memory_with_its_keys(sandbox):
    [note] = read(sandbox, "---\nkind: lesson\npriority: P0\n---\n# Queue\nIt is slow.\n## Cure\nWait.\n")
    assert (note.id, note.title, note.kind, note.priority, note.source) == ("note", "Queue", "lesson", "P0", "user")


def test_a_list_of_points_is_split_and_each_keeps_the_keys(sandbox):
    parts = read(sandbox, "---\ntags: [ops]\nsource: agent\n---\n# 部署\n- 周五不发布\n- 先备份数据库\n")
    assert [part.text for part in parts] == ["部署: 周五不发布", "部署: 先备份数据库"]
    assert {(part.tags, part.source) for part in parts} == {(("ops", "部署"), "agent")}


def test_steps_stay_together(sandbox):
    assert len(read(sandbox, "# Release\n1. Tag it.\n2. Push it.\n")) == 1


def test_a_long_note_is_split_by_section(sandbox):
    parts = read(sandbox, f"# Ops\n## Queue\n{PROSE}\n\nWait for it.\n## Cache\n{PROSE}")
    assert [part.title for part in parts] == ["Ops > Queue", "Ops > Cache"]
    assert parts[0].text.endswith("Wait for it.")


def test_a_note_too_long_for_one_memory_is_read_to_its_end(sandbox):
    count = limits.TEXT_CHARS // len(PROSE) + 5
    assert len(read(sandbox, "".join(f"## Day {day}\n{PROSE}\n" for day in range(count)))) == count


def test_a_folder_accounts_for_every_visible_file(sandbox):
    folder = sandbox / "notes"
    for name in ("deep/good.md", ".hidden/a.md", "node_modules/a.md", "photo.png", "../outside.md"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("A note.")
    (folder / "empty.md").touch()
    (folder / "link.md").symlink_to(sandbox / "outside.md")
    (folder / "loop").symlink_to(folder)
    *skipped, good = sorted(notes.read(folder), key=lambda record: not isinstance(record, Skipped))
    assert [record.what for record in skipped] == ["empty.md", "link.md", "photo.png", "loop"]
    assert good.memory.id == "good"
    assert notes.recognises(folder)
    assert not notes.recognises(folder / "photo.png")
