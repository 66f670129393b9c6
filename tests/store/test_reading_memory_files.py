from datetime import UTC, datetime

import pytest

from memd.core import limits
from memd.core.errors import FormatError
from memd.core.memory import Memory
from memd.store.pure.memory_file import parse

CLEAN = "---\ntitle: 用 uv\npriority: P0\ntags:\n  - a\n  - b\n---\n\nOne.\nTwo.\n"
END_OF_DAY = datetime(2030, 3, 25, 23, 59, 59, tzinfo=UTC)


def read(content):
    return parse("m", content.encode())


def with_keys(keys):
    return read(f"---\n{keys}\n---\nText.\n")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        "\n  \n" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("  -", "\t-").replace(": ", ":\t"),
        CLEAN.replace("  -", "-"),
        CLEAN.replace(": ", "："),
        CLEAN.replace(": ", " :"),
        CLEAN.replace("---\n", "---  \n"),
        CLEAN.replace("\n---", "\n..."),
        CLEAN.replace("priority", "\n# Always shown.\n  Priority"),
    ],
)
def test_a_file_as_saved_reads_like_a_clean_one(content):
    assert read(content) == Memory("m", "One.\nTwo.", title="用 uv", priority="P0", tags=("a", "b"))


@pytest.mark.parametrize(
    "text",
    [
        "Use uv.",
        "---\nUse uv.",
        "---\nUse uv.\n---\nNot pip.",
        "---\n\nNote: use uv.\n\n---\nNot pip.",
        "---\n注意：用 uv\n---\n不用 pip",
        "---\nhttps://example.com\n---\nThe docs.",
        "Heading\n=======\nText.",
        "Like this:\n```\n <<<<<<< HEAD\n a\n =======\n b\n >>>>>>> main\n```",
        "Search for:\n```\n<<<<<<< HEAD\n```",
    ],
)
def test_a_note_without_front_matter_is_all_text(text):
    assert read(text + "\n") == Memory("m", text)


def test_a_heading_is_the_title_and_a_title_is_the_text():
    assert read("# Use C#\n\nAlways.") == Memory("m", "# Use C#\n\nAlways.", title="Use C#")
    assert read("---\ntitle: Mine\n---\n# Other").title == "Mine"
    assert read("---\ntitle: Use uv\n---") == Memory("m", "Use uv", title="Use uv")


@pytest.mark.parametrize(
    "title", ["Fix: it", "issue #12", "[WIP] x", "`uv` only", "@me", "*x", "no", "3.10", '"A" or "B"', "it's", "> 3"]
)
def test_an_unquoted_title_is_taken_as_typed(title):
    assert with_keys(f"title: {title}").title == title


@pytest.mark.parametrize(
    ("keys", "field", "value"),
    [
        ('title: "a\\n\\"b\\" \\ud83d\\ude00" # why', "title", 'a\n"b" 😀'),
        ('title: "caf\\xe9"', "title", "café"),
        ('title: "C:\\Users\\new"', "title", "C:\\Users\\new"),
        ("title: 'it''s'", "title", "it's"),
        ("title: one\n  two", "title", "one two"),
        ("summary: |\n  # a\n  ---\n  kind: b", "summary", "# a\n---\nkind: b"),
        ("summary: >-\n  a\n  b\n\n  c", "summary", "a b\nc"),
        ("Kind: Convention # why", "kind", "convention"),
        ("kind: lessons", "kind", "lesson"),
        ("kind: musing", "kind", "fact"),
        ("source: auto", "source", "learned"),
        ("source: the wiki", "source", "user"),
        ("priority: p2 #why", "priority", "P2"),
        ("priority: P0\npriority: p0", "priority", "P0"),
        ("meta:\n  priority: P0\n  deep: {a: [1, 2]}", "priority", "P1"),
        ("confidence: 80%", "confidence", 0.8),
        ("confidence: 0,8", "confidence", 0.8),
        ("confidence: 0", "confidence", 0.0),
        ("expires: permanent", "expires", None),
        ("expires: Never", "expires", None),
        ("expires: null", "expires", None),
        ("created: 2030-03-25", "created", datetime(2030, 3, 25, tzinfo=UTC)),
        ('created: "2030-03-25T10:00:00.7+08:00"', "created", datetime(2030, 3, 25, 2, tzinfo=UTC)),
        ("created: 3/25/2030 1:05 PM", "created", datetime(2030, 3, 25, 13, 5, tzinfo=UTC)),
        ("paths: [*.py, **/x, src/*.{ts,tsx}]", "paths", ("*.py", "**/x", "src/*.{ts,tsx}")),
        ("paths: [id]/page.tsx", "paths", ("[id]/page.tsx",)),
        ("paths:\n  - *.py # code\n  - '**/x'", "paths", ("*.py", "**/x")),
        ('cues: ["a, b", it\'s PR #12]', "cues", ("a, b", "it's PR #12")),
        ("cues:\n  - a, b\n  - why: this", "cues", ("a, b", "why: this")),
        ("supersedes: old-one", "supersedes", ("old-one",)),
        ("history:\n  - at: 2030-01-01\n    was: 'x'\n  - y", "history", ("at: 2030-01-01, was: x", "y")),
        ('evidence: [{kind: rework, n: "2"}, b]', "evidence", ("kind: rework, n: 2", "b")),
    ],
)
def test_spellings(keys, field, value):
    assert getattr(with_keys(keys), field) == value


@pytest.mark.parametrize(
    "tags",
    ["a, b", "a，b", "a、b", "a; b", '"a, b"', '["a","b"]', "[a, b,] # c", "a, b #c", "#a #b", "[\n a, # c\n b\n]"],
)
def test_spellings_of_a_list(tags):
    assert with_keys(f"tags: {tags}").tags == ("a", "b")


@pytest.mark.parametrize(
    "day",
    [
        "2030-03-25",
        "2030/3/25",
        "20300325",
        "2030年3月25日",
        "25.03.2030",
        "3/25/2030",
        "March 25th, 2030",
        "25-Mar-2030",
    ],
)
def test_a_memory_holds_through_the_day_on_which_it_expires(day):
    assert with_keys(f"expires: {day}").expires == END_OF_DAY


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"ok\ncaf\xe9", "Line 2 is not UTF-8"),
        ("text".encode("utf-16"), "not UTF-8"),
        (b"a\nb\0", "Line 2 holds a NUL"),
        (b" \n", "no text and no title"),
        (b"---\nkind: fact\n---\n", "no text and no title"),
        (b"---\ntitle: a\n\nText.", "line 1 is never closed"),
        (b"---\ntitle: a\n\nText.\n\n---\nMore.", "Line 4 is in the front matter"),
        (b"---\ntitle: a\npriority P0\n---\nText.", "Line 3 is in the front matter"),
        (b"```\na\n```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main", "Line 4 is a git conflict"),
        (b"```\r\n<<<<<<< HEAD\r\na\r\n=======\r\nb\r\n>>>>>>> main\r\n```", "Line 2 is a git conflict"),
        (b"---\n<<<<<<< HEAD\ntitle: a\n=======\n>>>>>>> main\n---\nText.", "Line 2 is a git conflict"),
        pytest.param(b"a" * (limits.FILE_BYTES + 1), "file is larger", id="file"),
        pytest.param(b"a" * (limits.TEXT_CHARS + 1), "text is longer", id="text"),
    ],
)
def test_an_unreadable_file_names_its_cause(data, message):
    with pytest.raises(FormatError, match=message) as caught:
        parse("m", data)
    assert caught.value.cure


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("title: hunter2\ntitle: b", "Line 3: `title` is given again"),
        ("expires: 01/02/2024", "Line 2: `expires` is a date that can be read in two ways"),
        ("expires: 2024-13-45", "not a date"),
        ("expires: 0001-01-01T00:00+08:00", "not a date"),
        ("expires: hunter2", "not a date"),
        ("priority: hunter2", "not a known priority"),
        ("confidence: 80", "from 0 to 1"),
        ("confidence: nan", "from 0 to 1"),
        pytest.param("tags: " + "a," * 101, "more than 100 items", id="items"),
        pytest.param("tags: " + "[" * 40_000, "more than 500 characters", id="nesting"),
        pytest.param("title: " + "a" * limits.FRONT_MATTER_BYTES, "front matter is larger", id="size"),
    ],
)
def test_a_doubtful_value_is_refused_without_being_repeated(keys, message):
    with pytest.raises(FormatError, match=message) as caught:
        with_keys(keys)
    assert "hunter2" not in str(caught.value)
