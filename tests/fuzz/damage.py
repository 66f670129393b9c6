"""Strategies that spoil good input in the ways that editors, crashes and other versions do."""

import copy
import json
from pathlib import Path

from hypothesis import strategies as st

FIXTURES = Path(__file__).parents[1] / "fixtures"
PIECES = [
    *"\n\r\t\0 \\\"'`#:：,[]{}()<>|&;*?$-./~=\ufeff\u2028\x85²İ😀",
    *("\r\n", "---\n", "```", "<<a\n", "$(", "**", "..", "sh -c ", "sudo ", "<private>", "</private>", "<memd-recall>"),
    *("tags: ", "title: ", "created: ", "confidence: ", "expires: ", "- ", "### ", "&a ", "*a", "!!int ", "password="),
    *(
        "9999-12-31T23:59:59-23:00",
        "0001-01-01",
        "1e999",
        "nan",
        "9" * 30,
        "null",
        "npm i",
        "用 pnpm",
        "AND",
        "\\ud800",
    ),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12).map("".join)
ODD_VALUES = [
    *(None, True, 0, -1, 0.5, 10**30, -(10**30), 1e308, float("inf"), float("nan"), "", "\0", "\ud800", "/", "/\0"),
    *("x" * 5000, "/" + "x" * 5000, "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00"),
    *([], {}, [[]], [None], [{}], {"": None}, ["\ud800"]),
]
values = st.sampled_from(ODD_VALUES) | texts


@st.composite
def damaged_bytes(draw, data):
    for _ in range(draw(st.integers(1, 3))):
        starts = [at + 1 for at, byte in enumerate(data) if byte in b"\n:"]
        at = draw(st.integers(0, len(data)) | st.sampled_from(starts or [0]))
        gone = draw(st.sampled_from([0, 0, 1, 10, len(data[at:].partition(b"\n")[0]), len(data)]))
        data = data[:at] + draw(texts.map(str.encode) | st.binary(max_size=3)) + data[at + gone :]
    return data


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


@st.composite
def damaged_json(draw, value):
    """A copy in which a few values, at any depth, are missing or of another kind."""
    value = copy.deepcopy(value)
    for _ in range(draw(st.integers(1, 3))):
        if places := list(_places(value)):
            holder, key = places[draw(st.integers(0, len(places) - 1))]
            holder[key] = copy.deepcopy(draw(values))
            if draw(st.integers(0, 5)) == 5:
                del holder[key]
    return value


def damaged_lines(data):
    records = [json.loads(line) for line in data.splitlines() if line.endswith(b"}")]
    return damaged_json(records).map(lambda found: "\n".join(map(json.dumps, found)).encode()) | damaged_bytes(data)


def damaged_file(path):
    data = path.read_bytes()
    if path.suffix == ".json":
        return damaged_json(json.loads(data)).map(lambda value: json.dumps(value).encode()) | damaged_bytes(data)
    if path.suffix == ".jsonl":
        return damaged_lines(data)
    return damaged_bytes(data)
