import json
import shlex
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from memd.core.errors import MemdError
from memd.core.memory import Memory
from memd.core.turns import Incident, Turn
from memd.hosts.table import HOSTS
from memd.learning.capture import redacted_turn
from memd.metrics.pure import baseline_file as baseline
from memd.skills.pure import skill_file
from memd.store.pure import capture_file, memory_file
from memd.sync.pure import merge
from memd.text import model_json, shell, triggers
from memd.text.prompts import clipped
from tests.fuzz.damage import FIXTURES, damaged_bytes, damaged_file, damaged_json, damaged_lines, texts

MEMORY = b"""---
title: Use pnpm
kind: convention # agreed
tags: [js, tools]
cues:
  - add a library
confidence: 0.9
created: 2030-01-07
expires: 2031-01-07T09:00:00Z
owner: web
---

Use pnpm.
Never npm.
"""
SKILL = b"---\nname: release\ndescription: How to release.\n---\n\nTag it.\n"
MERGES = b"".join(b"m%d: &m%d {<<: [*m%d, *m%d]}\n" % (n + 1, n + 1, n, n) for n in range(60))
LESSON = {"text": "Run make gen first.", "quote": "make gen", "cues": ["build"], "description": "a", "body": "b"}
words = texts.filter(lambda text: "\0" not in text)


@given(damaged_bytes(MEMORY))
def test_a_memory_file_that_can_be_read_can_be_written_back_and_edited(data):
    try:
        memory = memory_file.parse("a", data)
    except MemdError:
        return
    assert memory_file.parse("a", memory_file.render(memory)) == memory
    edited = memory_file.parse("a", memory_file.edit(data, {"priority": "P0"}))
    assert (edited.priority, edited.text, edited.tags) == ("P0", memory.text, memory.tags)


@given(st.none() | st.just(MEMORY) | damaged_bytes(MEMORY), damaged_bytes(MEMORY), damaged_bytes(MEMORY))
def test_a_merge_gives_a_readable_memory_or_leaves_it_to_a_person(base, ours, theirs):
    if (merged := merge.merge_memory(base, ours, theirs)) is not None:
        assert memory_file.parse("a", merged).id == "a"


@given(damaged_bytes(MEMORY))
def test_a_merge_with_an_untouched_side_keeps_the_other_sides_edit(edited):
    for sides in ((MEMORY, edited), (edited, MEMORY)):
        if (merged := merge.merge_memory(MEMORY, *sides)) is not None:
            with suppress(MemdError):
                assert memory_file.parse("a", merged) == memory_file.parse("a", edited)


@given(st.lists(words.filter(bool), max_size=5))
def test_quoted_arguments_come_back_as_they_were(arguments):
    assert shell.simple_commands(shlex.join(["tool", *arguments])) == [["tool", *arguments]]


@given(texts, texts, texts)
@example("a", "a", "[z-a]")
def test_a_memory_that_matches_an_action_can_be_found_by_the_actions_keys(line, path, glob):
    action = triggers.Action(shell.simple_commands(line), [path, glob])
    for memory in (Memory("a", line + glob), Memory("a", "", commands=(line,)), Memory("a", "", paths=(glob,))):
        if triggers.best_trigger(memory, action):
            assert triggers.trigger_keys(memory) & action.keys()


@given(texts, texts, texts)
def test_a_captured_turn_comes_back_whatever_it_says(prompt, answer, error):
    prompt, answer, error = ("\n".join(f"a{text}z".splitlines()) for text in (prompt, answer, error))
    turn = Turn("k", datetime(2030, 1, 7, tzinfo=UTC), prompt, answer, (Incident(prompt, 1, error),))
    assert list(capture_file.parse(capture_file.render(turn))) == [turn]


@given(damaged_json([LESSON]).map(json.dumps) | damaged_bytes(json.dumps(LESSON).encode()).map(repr) | texts)
def test_any_model_reply_gives_text_that_can_be_stored_or_nothing(reply):
    lessons, numbered = model_json.read_items(reply, {"text"}), model_json.read_numbered(reply, {"cues"})
    cues = model_json.phrases((numbered or {}).get("cues"))
    assert json.dumps([lessons, numbered, cues, skill_file.read_reply(reply)], ensure_ascii=False).encode()
    assert all(isinstance(lesson, dict) for lesson in lessons or ())
    assert all(isinstance(cue, str) for cue in cues)


@given(texts)
def test_a_lesson_is_found_in_a_fence_after_any_thinking(thinking):
    reply = f"<think>{thinking}</think>Here:\n```json\n{json.dumps([LESSON | {'text': 'a'}])}\n```"
    assert model_json.read_items(reply, {"text"}) == [LESSON | {"text": "a"}]


@given(damaged_bytes(SKILL))
@example(SKILL.replace(b"release\n", b"!!int \n"))
@example(SKILL.replace(b"release\n", b"!!timestamp x\n"))
@example(SKILL.replace(b"release\n", b'"\\UFFFFFFFF"\n'))
@example(b"---\nm0: &m0 {a: b}\n" + MERGES + b"name: *m60\n---\nTag it.")
def test_a_skill_draft_has_a_name_or_a_stated_problem(data):
    text = skill_file.normalised(data.decode(errors="replace"))
    assert skill_file.problems(text) or skill_file.name_of(text)


@given(damaged_file(FIXTURES / "stores/dsh-memory/baseline.md"))
def test_a_baseline_has_no_more_tasks_than_sections(data):
    assert len(baseline.manual_tasks(data.decode(errors="replace"))) <= 1 + data.count(b"#")


def transcript_of(host):
    if not (database := host.transcripts.database):
        return (FIXTURES / f"transcripts/{host.name}.jsonl").read_bytes()
    with closing(sqlite3.connect(":memory:")) as rows:
        rows.executescript((FIXTURES / f"transcripts/{host.name}.sql").read_text())
        sessions = rows.execute(database.sessions).fetchall()
        lines = (line for (name,) in sessions for (line,) in rows.execute(database.records, {"session": name}))
        return "\n".join(filter(None, lines)).encode()


@pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.name)
@given(data=st.data())
def test_a_damaged_transcript_gives_only_turns_that_can_be_kept(host, data):
    lines = data.draw(damaged_lines(transcript_of(host))).splitlines()
    for told in host.transcripts.reader(clipped).turns(lines):
        assert told.session.encode()
        assert told.ended.astimezone(UTC)
        if turn := redacted_turn(told):
            assert [read.key for read in capture_file.parse(capture_file.render(turn).encode().decode())] == [turn.key]
