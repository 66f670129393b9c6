from pathlib import Path

import pytest

from memd.transfer.importers import transcripts
from memd.transfer.pure.records import ImportedTurn
from tests.zstd import zstd

FIXTURES = Path(__file__).parents[1] / "fixtures/transcripts"
PLACES = {
    "dsh": ".dsh/sessions/--home-user-project--/first/session.v4.jsonl.zstd",
    "claude-code": ".claude/projects/-home-user-project/first.jsonl",
    "codex": ".codex/sessions/2026/01/02/rollout-first.jsonl",
}


def install(sandbox, host):
    file = sandbox / PLACES[host]
    file.parent.mkdir(parents=True)
    lines = (FIXTURES / f"{host}.jsonl").read_bytes().splitlines(keepends=True)
    file.write_bytes(b"".join(map(zstd.compress, lines) if host == "dsh" else lines))
    return file


@pytest.mark.parametrize("host", PLACES)
def test_a_file_and_every_folder_above_it_give_the_same_turns(sandbox, host):
    file = install(sandbox, host)
    turns = list(transcripts.read(file))
    assert {(t.host, t.keep, t.distill, t.provenance.folder) for t in turns} == {
        (host, False, True, "/home/user/project")
    }
    for folder in file.parents[: file.parents.index(sandbox)]:
        assert transcripts.recognises(folder)
        assert list(transcripts.read(folder)) == turns


def test_the_hosts_default_places_are_found(sandbox, monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    for host in PLACES:
        install(sandbox, host)
    monkeypatch.setenv("CODEX_HOME", str((sandbox / ".codex").rename(sandbox / "moved")))
    found = [source.path for source in transcripts.find(None)]
    assert found == [str(sandbox / name) for name in (".dsh/sessions", ".claude/projects", "moved/sessions")]


def test_a_damaged_or_outdated_log_is_reported_and_harms_no_other(sandbox):
    file = install(sandbox, "dsh")
    file.with_name("session.v3.jsonl.zstd").write_bytes(file.read_bytes())
    file.with_name("broken.jsonl.zstd").write_bytes(b"not compressed")
    broken, outdated, *turns = transcripts.read(file.parent)
    assert "cannot be read" in broken.reason
    assert "newer log" in outdated.reason
    assert {type(turn) for turn in turns} == {ImportedTurn}


def test_other_json_lines_and_a_repositorys_test_data_are_not_recognised(sandbox):
    (sandbox / "events.jsonl").write_text('{"type": "user", "name": "x"}\n[1]\n')
    assert not transcripts.recognises(sandbox / "events.jsonl")
    assert not transcripts.recognises(FIXTURES.parents[1])
