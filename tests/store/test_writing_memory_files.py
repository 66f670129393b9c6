from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import get_args

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from memd.core.errors import FormatError, InvalidError
from memd.core.memory import Kind, Memory, Priority, Source
from memd.store.pure.keys import READERS
from memd.store.pure.memory_file import edit, parse, render


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=8).map("".join)


SYNTAX = (*"ab中 \n\t\\\"'#:,，、;[]{}()|>-*&~“\x85\u2028😀", ": ", " #", "null", "no", "1e3", "---")
strings = made_of(*SYNTAX) | st.text(min_size=1, max_size=12)
lists = st.lists(strings, max_size=3).map(tuple)
moments = st.none() | st.datetimes().map(lambda moment: moment.replace(microsecond=0, tzinfo=UTC))
FENCED = "Seen:\n```\n <<<<<<< HEAD\n =======\n >>>>>>> main\n```\n"
texts = made_of("---\n", "title: x\n", "# Heading\n", "Text.\n", "\n", "\ufeff", FENCED).map(str.strip).filter(bool)
memories = st.builds(
    Memory,
    id=st.just("m"),
    text=texts,
    kind=st.sampled_from(get_args(Kind)),
    priority=st.sampled_from(get_args(Priority)),
    source=st.sampled_from(get_args(Source)),
    confidence=st.none() | st.floats(0, 1),
    **dict.fromkeys(["title", "summary", "origin", "branch", "skill"], st.just("") | strings),
    **dict.fromkeys(["tags", "cues", "paths", "commands", "evidence", "history", "supersedes"], lists),
    **dict.fromkeys(["created", "updated", "expires"], moments),
)

TYPED = (
    "\ufeff\r\n---\r\n# Mine.\r\nTitle: Fix: `it` #12\r\nPriority: p1  # for now\r\nmeta:\r\n  kind: x\r\n"
    "tags:\r\n- a\r\n- b\r\n\r\n# The end.\r\n---\r\n\r\nOld.\r\n\r\n"
)


def edited(content, **changes):
    return edit(content.encode(), changes).decode()


def test_only_what_differs_from_the_default_is_written():
    expires = datetime(2030, 3, 25, 23, 59, 59, tzinfo=UTC)
    memory = Memory("m", "Text.", title="A: b", source="agent", paths=("*.py", "x"), expires=expires, supersedes=("o",))
    assert render(memory).decode() == (
        '---\ntitle: "A: b"\nsource: agent\npaths: ["*.py", x]\nexpires: 2030-03-25\nsupersedes: o\n---\n\nText.\n'
    )
    assert render(Memory("m", "Text.")) == b"Text.\n"


@given(memories)
def test_what_is_written_reads_back_the_same(memory):
    assert parse("m", render(memory)) == memory


@given(texts)
def test_any_text_survives_without_keys(text):
    assert parse("m", render(Memory("m", text))) == Memory("m", text)
    assert parse("m", edit(b"Old.", {"text": text})).text == text


@given(memories)
def test_a_yaml_parser_reads_the_same_values(memory):
    keys = next(yaml.safe_load_all(render(replace(memory, text="Text.", source="agent"))))
    for key in ("title", "summary", "origin", "branch"):
        assert keys.get(key, "") == getattr(memory, key)
    for key in ("tags", "cues", "paths", "history"):
        assert tuple(keys.get(key, ())) == getattr(memory, key)
    assert keys.get("confidence") == memory.confidence


def test_an_unreadable_file_is_never_produced():
    with pytest.raises(FormatError, match="conflict"):
        render(Memory("m", "<<<<<<< HEAD"))
    with pytest.raises(FormatError, match="conflict"):
        render(Memory("m", FENCED.replace("\n ", "\n")))
    with pytest.raises(FormatError, match="no text"):
        edited("Text.", text="")
    with pytest.raises(InvalidError, match="`id`"):
        edited("Text.", id="other")


@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({"priority": "P0"}, "Priority: p1", "priority: P0"),
        ({"tags": ("c",)}, "tags:\r\n- a\r\n- b", "tags: [c]"),
        ({"title": None}, "Title: Fix: `it` #12\r\n", ""),
        ({"kind": "lesson"}, "# The end.\r\n", "# The end.\r\nkind: lesson\r\n"),
        ({"text": "New.\nMore."}, "Old.", "New.\r\nMore."),
        ({"tags": ("a", "b"), "text": "Old.", "branch": None}, "", ""),
    ],
)
def test_an_edit_leaves_every_other_byte(changes, old, new):
    assert edited(TYPED, **changes) == TYPED.replace(old, new)


def test_front_matter_is_added_once():
    once = edited("---\nA note.", kind="lesson")
    assert edited(once, priority="P0") == "---\nkind: lesson\npriority: P0\n---\n\n---\nA note."
    assert edited("---\nstatus: draft\n---\nText.", kind="lesson") == "---\nstatus: draft\nkind: lesson\n---\nText."


def test_an_edit_mends_a_doubtful_key():
    assert edited("---\npriority: top\npriority: P2\n---\nText.", priority="P0") == "---\npriority: P0\n---\nText."


def test_removing_the_last_known_key_leaves_the_text_as_it_was():
    assert parse("m", edited("---\n\nkind: lesson\nmine: 1\n---\nText.", kind=None).encode()) == Memory("m", "Text.")


def test_text_can_follow_front_matter_that_ends_the_file():
    assert edited("---\ntitle: A\n---", text="Text.") == "---\ntitle: A\n---\n\nText.\n"


@given(memories, memories, st.sets(st.sampled_from([*READERS, "text"])))
def test_an_edit_changes_the_named_fields_only(old, new, fields):
    old, new = replace(old, title="Old"), replace(new, title="New")
    changes = {field: getattr(new, field) for field in fields}
    assert parse("m", edit(render(old), changes)) == replace(old, **changes)


@given(st.lists(st.tuples(st.sampled_from([*READERS, " ", "  - a"]), strings), max_size=4))
def test_any_front_matter_is_read_or_refused_and_then_survives_an_edit(pairs):
    data = "".join(["---\n", *(f"{key}: {value}\n" for key, value in pairs), "---\nText."]).encode()
    before = None
    with suppress(FormatError):
        before = parse("m", data)
    if before:
        assert parse("m", edit(data, {"skill": "s"})) == replace(before, skill="s")
