"""A database captured from OpenCode: two conversations, of which the second has a subagent."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from memd.core.errors import FormatError
from memd.core.turns import Step
from memd.hosts.transcripts import read_turns
from memd.transfer.importers import transcripts

ROWS = (Path(__file__).parents[1] / "fixtures/transcripts/opencode.sql").read_text()
SECOND = "ses_d3c87bc6cffeqS9Z0sShCcF1f4"
LAST_REPLY = "msg_2c3785869001Nk770GkGd6SvAH"
PROMPTS = ["Hello there.", 'Hello "you" there.']


@pytest.fixture
def file(sandbox):
    (file := sandbox / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
    change(file, f"PRAGMA journal_mode = WAL; BEGIN; {ROWS} COMMIT;")
    return file


def change(file, script):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(script)


def prompts(path):
    return [turn.prompt for turn in read_turns("opencode", path)]


def test_turns_are_read_and_nothing_is_written(file):
    before = file.read_bytes()
    assert prompts(file) == PROMPTS
    [turn] = read_turns("opencode", file / SECOND)
    assert (turn.session, turn.cwd, turn.answer) == (SECOND, "/home/me/shop", "Done.")
    assert turn.steps[0] == Step("shell", "echo hi; exit 3", exit_code=3, output="hi\n")
    assert [(step.tool, step.exit_code) for step in turn.steps[1:]] == [("read", 1), ("other", 0)]
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], before)


def test_what_a_running_host_has_committed_is_read(file):
    with closing(sqlite3.connect(file)) as host:
        host.executescript("UPDATE part SET data = replace(data, 'Hello there', 'Good day'); BEGIN; DELETE FROM part;")
        assert prompts(file) == ["Good day.", PROMPTS[1]]


@pytest.mark.parametrize(
    ("data", "count"),
    [
        ("json_remove(data, '$.finish', '$.time.completed')", 1),
        ("json_set(data, '$.finish', 'tool-calls')", 1),
        ("json_set(data, '$.error.name', 'APIError')", 1),
        ("json_set(json_remove(data, '$.finish'), '$.error.name', 'MessageAbortedError')", 2),
        ("json_set(data, '$.time', 'late')", 1),
        ("substr(data, 1, 20)", 1),
    ],
    ids=["running", "between steps", "failed", "interrupted", "another shape", "torn"],
)
def test_only_a_turn_that_is_over_counts(file, data, count):
    change(file, f"UPDATE message SET data = {data} WHERE id = '{LAST_REPLY}'")
    assert prompts(file) == PROMPTS[:count]


def test_a_prompt_that_is_typed_during_a_turn_steers_it(file):
    message = "json_object('role', 'user', 'time', json_object('created', 1798575773400))"
    change(file, f"INSERT INTO message VALUES ('m', '{SECOND}', 1798575773430, {message})")
    change(file, "INSERT INTO part VALUES ('p', 'm', json_object('type', 'text', 'text', '快点'))")
    assert prompts(file / SECOND) == [f"{PROMPTS[1]}\n\n快点"]


def test_an_import_finds_it_in_the_xdg_folder(file, sandbox, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str((sandbox / ".local/share").rename(sandbox / "my data?")))
    [source] = transcripts.find(None)
    assert [record.turn.prompt for record in transcripts.read(Path(source.path))] == PROMPTS


@pytest.mark.parametrize(("content", "cause"), [(b"", "no such table"), (b"Some text. " * 99, "not a database")])
def test_another_file_is_refused_with_the_cause(file, content, cause):
    file.write_bytes(content)
    assert not transcripts.recognises(file)
    with pytest.raises(FormatError, match=cause):
        prompts(file)
