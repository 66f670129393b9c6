from datetime import UTC, datetime

import pytest

from memd.core.turns import Turn
from memd.store.captures import Captures, capture_name
from memd.store.pure import capture_file

TURNS = [Turn(key, datetime(2030, 1, 7, tzinfo=UTC), f"Ask {key}.", f"Answer {key}.") for key in "abc"]


def test_turns_that_were_read_can_be_left_out():
    assert list(capture_file.parse("".join(map(capture_file.render, TURNS)), only={"b"})) == [TURNS[1]]


def test_a_torn_turn_takes_nothing_from_the_next():
    torn = capture_file.render(TURNS[0]).removesuffix("<!-- end -->\n") + capture_file.render(TURNS[1])
    assert list(capture_file.parse(torn)) == [TURNS[1]]
    assert list(capture_file.parse(torn, only={"a"})) == []


@pytest.mark.parametrize("size", [1, 7, 100, 1000])
def test_reading_in_blocks_loses_no_turn(size):
    text = "".join(map(capture_file.render, TURNS))
    stretches = list(capture_file.stretches(text[at : at + size] for at in range(0, len(text), size)))
    assert "".join(stretches) == text
    assert [turn for stretch in stretches for turn in capture_file.parse(stretch)] == TURNS


def test_a_long_conversation_is_captured_to_its_end(memd):
    captures = Captures(memd.app.store.state, "global")
    for key in "abc":
        captures.append("s", "codex", Turn(key, TURNS[0].at, "汉" * 700_000), "rules")
    assert [turn.key for turn in captures.turns_at(capture_name("s"), "rules")] == ["a", "b", "c"]
