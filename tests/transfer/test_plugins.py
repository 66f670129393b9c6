import json
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from memd.core import limits
from memd.core.tasks import Figures
from memd.store.pure import memory_file
from memd.transfer.importers import plugins
from memd.transfer.pure.records import (
    ImportedBaseline,
    ImportedDraft,
    ImportedMemory,
    ImportedTask,
    ImportedTurn,
    Skipped,
)

STORES = Path(__file__).parents[1] / "fixtures" / "stores"


def read(path, kind=object):
    assert plugins.recognises(path)
    return [record for record in plugins.read(path) if isinstance(record, kind)]


def memories(path):
    return {record.memory.id or record.memory.text: record for record in read(path, ImportedMemory)}


def copy(name, target):
    return shutil.copytree(STORES / name, target, dirs_exist_ok=True)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", ["dsh-memory", "memfuse", "my-memory"])
def test_every_file_is_accounted_for_and_every_memory_can_be_written(name):
    assert {Path(record.provenance.file) for record in read(STORES / name)} == set(contents(STORES / name))
    for record in read(STORES / name, ImportedMemory):
        assert memory_file.parse(record.memory.id, memory_file.render(record.memory)) == record.memory
        assert record.memory.origin.startswith(name)


def test_a_lesson_keeps_its_raw_title_pin_and_counters():
    record = memories(STORES / "dsh-memory")["sqlite-locked"]
    memory, usage = record.memory, record.usage
    assert memory.title == '"database is locked": set busy_timeout #sqlite'
    assert (memory.kind, memory.priority, memory.confidence, memory.tags) == ("lesson", "P0", 0.9, ("sqlite", "并发"))
    assert (memory.created, memory.evidence) == (datetime(2026, 9, 1, tzinfo=UTC), ("tool-failure×2", "rework×1"))
    assert (usage.uses, usage.reinforced, usage.helped, usage.misled) == (5, 2, 3, 1)


def test_lessons_keep_their_states_and_a_profile_line_comes_once():
    found = memories(STORES / "dsh-memory")
    assert Counter(record.state for record in found.values()) == Counter(active=4, pending=1, archived=1, superseded=1)
    assert found[found["staging-vpn"].superseded_by].memory.expires == datetime(2031, 3, 31, 23, 59, 59, tzinfo=UTC)
    saved, typed = found["short-commit-subjects"].memory, found["Explain a trade-off before choosing."].memory
    assert (saved.kind, saved.priority, saved.source) == ("preference", "P0", "imported")
    assert (typed.kind, typed.priority, typed.source) == ("preference", "P0", "user")


def test_metrics_episodes_and_drafts_are_kept():
    automatic, manual = (record.task for record in read(STORES / "dsh-memory", ImportedTask))
    assert (automatic.outcome, automatic.turns, automatic.rework, automatic.active_seconds) == ("failed", 4, 2, None)
    assert manual.active_seconds == 720
    [episode] = read(STORES / "dsh-memory", ImportedTurn)
    assert episode.turn.prompt == "wrong file, use the test database"
    assert episode.turn.answer == "tool-failure in bash: database is locked"
    [draft] = read(STORES / "dsh-memory", ImportedDraft)
    assert (draft.name, draft.members) == ("mem-sqlite-locked", ("sqlite-locked",))


def test_a_live_database_is_read_with_its_log_and_left_alone(tmp_path):
    root = copy("dsh-memory", tmp_path / "store")
    with closing(sqlite3.connect(root / "memory.db")) as database:
        database.executescript("""
            PRAGMA journal_mode = wal;
            CREATE TABLE baseline_snapshots (at, tasks, success_rate, avg_duration, avg_disturb, avg_rework, note);
            INSERT INTO baseline_snapshots VALUES ('2026-10-01T00:00:00.000Z', 8, 0.75, 90, 0.5, 1, 'First week');
            CREATE TABLE records (id, title, body, confidence, status, updated_at);
            INSERT INTO records VALUES ('unexported', 'New', 'Only in the database.', 0.8, 'active', '2026-10-13'),
                ('staging-proxy', 'Proxy', 'Newer than its file.', 0.8, 'active', '2026-10-13T01:00:00Z'),
                ('sqlite-locked', 'Locked', 'No newer than its file.', 0.8, 'active', '2026-10-12T09:00:00Z');
            CREATE TABLE evidence (record_id, kind, detail);
            INSERT INTO evidence VALUES ('sqlite-locked', 'tool-failure', 'SQLITE_BUSY');
        """)
        live = shutil.copytree(root, tmp_path / "live", ignore=shutil.ignore_patterns("*-shm"))
    for store in (live, root):
        before = contents(store)
        [frozen], found = read(store, ImportedBaseline), memories(store)
        assert frozen.baseline.figures == Figures(8, 0.75, None, 0.5, 1)
        assert found["unexported"].memory.text == "Only in the database."
        assert found["staging-proxy"].memory.text == "Newer than its file."
        assert found["sqlite-locked"].memory.text.startswith("Set `PRAGMA")
        assert found["sqlite-locked"].memory.evidence[-1] == "tool-failure: SQLITE_BUSY"
        assert contents(store) == before


def test_memfuse_deadlines_become_time_unused():
    found = {name[-6:]: record for name, record in memories(STORES / "memfuse").items()}
    assert {(record.memory.expires, record.provenance.scope) for record in found.values()} == {(None, None)}
    assert [found[name].idle_days for name in ("k3v9qa", "e5tq0j", "x9as1d", "b2yl8f")] == [0, 0, 4, 7]
    assert [found[name].state for name in ("b2yl8f", "n0c4te", "0_t7q2")] == ["dormant", "superseded", "pending"]
    assert found["b2yl8f"].memory.history[0] == "2026-10-15 marked wrong: a queue is planned after all"
    quoted = found["7hd2mx"].memory
    assert quoted.summary.startswith('Files under gen/ come from "make proto", so')
    assert quoted.tags == ("protobuf", "codegen, build")
    assert quoted.cues == ("Changing an RPC message or anything in gen/",)
    assert (found["x9as1d"].memory.skill, len(found["x9as1d"].usage.sessions)) == ("cut-a-release", 3)


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_only_turns_past_the_watermark_are_distilled(tmp_path, newline):
    file = copy("memfuse", tmp_path / "store") / "sessions/2026-10-21.md"
    file.write_bytes(file.read_bytes().replace(b"\n", newline))
    turns = read(tmp_path / "store", ImportedTurn)
    assert [record.distill for record in turns] == [False, False, True]
    assert "### 处理" in turns[0].turn.answer
    assert turns[2].turn.prompt == "Why does the invoice export take four seconds?"


def test_memfuse_drafts_and_notes_are_kept(tmp_path):
    root = copy("memfuse", tmp_path / "memfuse-user")
    write(root / ".memory/pending-skills/ship/SKILL.md", '---\nname: ship\ndescription: "Ship."\n---\n\nTag it.\n')
    write(root / ".memory/skill-sources.json", '{"ship": ["m_mvc2p8qf_x9as1d"]}')
    write(root / "extensions/ad_hoc/vpn.txt", "The VPN drops at noon.")
    [draft] = read(root, ImportedDraft)
    assert (draft.name, draft.members) == ("ship", ("m_mvc2p8qf_x9as1d",))
    assert memories(root)["The VPN drops at noon."].memory.source == "user"
    assert {record.provenance.scope for record in read(root, ImportedMemory)} == {"global"}


def test_my_memory_keeps_scopes_repetitions_and_entries_without_an_id():
    records = read(STORES / "my-memory", ImportedMemory)
    assert Counter((record.state, record.provenance.scope, record.provenance.project_hash) for record in records) == {
        ("active", "global", None): 4,
        ("active", "project", "a7739db1da8c"): 2,
        ("active", "project", "602faa6b9982"): 1,
        ("active", None, None): 1,
        ("pending", "project", None): 2,
        ("pending", "global", None): 2,
    }
    repeated = records[0]
    assert (repeated.usage.reinforced, repeated.memory.source, len(repeated.memory.history)) == (2, "user", 2)


def test_prompts_are_pinned_and_agent_notes_are_split(tmp_path):
    home = copy("my-memory", tmp_path / "dsh")
    items = [{"id": "on", "text": "Be brief.", "enabled": True}, {"id": "off", "text": "Rhyme.", "enabled": False}]
    write(home / "memory/prompts.json", json.dumps({"items": items}))
    write(home / "agent-memory/index.json", "{}")
    write(home / "agent-memory/projects/a7739db1da8c/pitfalls.md", "# Pitfalls\n- Seeds are slow.\n- Ports clash.\n")
    found = memories(home)
    assert (found["on"].memory.priority, found["on"].state, found["off"].state) == ("P0", "active", "archived")
    assert (found["Ports clash."].memory.kind, found["Ports clash."].provenance.project_hash) == (
        "lesson",
        "a7739db1da8c",
    )


def test_a_mixed_home_is_found_and_each_plugin_keeps_its_scopes(monkeypatch, tmp_path, repo):
    home = copy("my-memory", tmp_path / "dsh")
    for name in ("dsh-memory", "memfuse"):
        copy(name, home / "memory")
    copy("dsh-memory", repo / ".dsh/memory")
    found = memories(home)
    assert (found["node-16"].provenance.scope, found["m_mv7w660n_k3v9qa"].provenance.scope) == ("global", None)
    assert len(read(home)) == sum(len(read(STORES / name)) for name in ("dsh-memory", "memfuse", "my-memory"))
    monkeypatch.setenv("DSH_HOME", str(home))
    sources = [Path(source.path) for source in plugins.find(repo)]
    assert sources == [home / "memory.json", home / "memory", repo / ".dsh/memory"]


@pytest.mark.parametrize(
    "part", ["", ".dsh", ".dsh/memory", ".dsh/memory/lessons", ".dsh/memory/lessons/staging-vpn.md"]
)
def test_a_root_in_a_repository_is_that_projects(repo, part):
    copy("dsh-memory", repo / ".dsh/memory")
    provenance = memories(repo / part)["staging-vpn"].provenance
    assert (provenance.scope, provenance.folder) == ("project", str(repo))


def test_stores_side_by_side_name_no_project():
    found = memories(STORES)
    assert {"node-16", "m_mv7w660n_k3v9qa", "mem-1788571822405-q4m8zt"} <= found.keys()
    assert found["node-16"].provenance.scope is None


def test_other_peoples_folders_are_not_taken_for_stores(tmp_path, repo):
    write(tmp_path / "course/lessons/one.md", "---\ntitle: Fractions\n---\nHalves.")
    write(tmp_path / "course/memories/trip.md", "We went north.")
    copy("memfuse", repo / "testdata")
    assert not any(map(plugins.recognises, [tmp_path / "course", tmp_path / "course/lessons", repo, tmp_path / "gone"]))


def test_a_bad_file_or_item_harms_no_other(tmp_path):
    root = copy("dsh-memory", tmp_path / "store")
    good = set(memories(root))
    write(tmp_path / "outside.md", "---\ntitle: Outside\ntimes_seen: 1\n---\nNot in the store.")
    (root / "lessons/link.md").symlink_to(tmp_path / "outside.md")
    (root / "lessons/wide.md").write_text("---\ntitle: Wide\n---\n", encoding="utf-16")
    write(root / "lessons/large.md", "x" * (limits.FILE_BYTES + 1))
    write(root / "lessons/unsure.md", "---\ntitle: Unsure\nconfidence: high\n---\nText.")
    write(root / "memory.db", "This is no database. " * 50)
    write(root / "projects/0123456789ab.json", '{"items": [')
    items = [7, {"desc": "Late.", "createdAt": 1e30}, {"id": "half", "desc": "Cut \ud83d"}]
    write(root / "projects/ba9876543210.json", json.dumps({"items": items}))
    found = memories(root)
    assert set(found) == {*good, "half"}
    assert found["half"].memory.text == "Cut ?"
    reasons = {record.what: record.reason for record in read(root, Skipped)}
    causes = {
        "link.md": "link",
        "wide.md": "UTF-8",
        "large.md": "larger",
        "unsure.md": "confidence",
        "memory.db": "cannot be read",
        "0123456789ab.json": "JSON",
        "item 1": "object",
        "item 2": "createdAt",
    }
    assert [what for what, cause in causes.items() if cause not in reasons[what]] == []


def test_long_lists_are_cut_to_the_limits(tmp_path):
    history = [{"at": 1790000000000, "action": "reinforce", "desc": f"{number} " + "x" * 600} for number in range(150)]
    write(tmp_path / "memory.json", json.dumps({"items": [{"desc": "Often said.", "history": history}]}))
    [record] = read(tmp_path / "memory.json")
    assert len(memory_file.parse("", memory_file.render(record.memory)).history) == limits.LIST_ITEMS
    assert "was: 149" in record.memory.history[-1]


@pytest.mark.parametrize("created", [1788571822405, 1788571822, "1788571822405", "2026-09-05T09:30:22+08:00"])
def test_an_entry_written_by_another_program_reads_the_same(tmp_path, created):
    write(tmp_path / "memory.json", json.dumps({"items": [{"desc": "Use uv.\0", "createdAt": created}]}))
    [record] = read(tmp_path / "memory.json")
    assert (record.memory.text, record.memory.created) == ("Use uv.", datetime(2026, 9, 5, 1, 30, 22, tzinfo=UTC))
