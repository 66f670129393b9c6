"""Only the ends of a long text are read, and no cut leaves a part of what is hidden."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.hosts.transcripts import read_turns
from memd.learning.capture import redacted_turn
from memd.text.prompts import keepable
from tests.embedded import everything_under
from tests.fuzz.damage import FIXTURES

MARK = "Zq7Xw9"
LABEL = "PRIVATE KEY-----"
HIDDEN = [
    lambda size: f"<private>{f'{MARK} ' * size}</private>",
    lambda size: f"-----BEGIN {LABEL}\n" + f"12: {MARK}\n" * size + f"-----END {LABEL}",
    lambda size: "ghp_" + "k3V9qaZx7Lm2Pw8Rt5Yb" + MARK * size,
    lambda size: 'password = "' + f"{MARK}!" * min(size, 200) + '"',
]
lengths = st.sampled_from([0, 100, 3900, 9000, 15_900, 40_000])


@given(st.sampled_from(HIDDEN), st.sampled_from([3, 100, 1500, 3000, 9000]), lengths, lengths)
def test_no_part_of_a_secret_is_kept_wherever_it_lies(hidden, size, before, after):
    kept = keepable(f"{'a ' * (before // 2)}\n{hidden(size)}\n{'z ' * (after // 2)}", 8000)
    assert MARK not in kept
    assert len(kept) <= 8003


def test_both_ends_of_a_huge_prompt_are_recalled_for_and_captured(memd, repo):
    written = memd.call("write", text="Deploy the billing service with helm.", cwd=repo)
    text = f"Here is the log.\n{'12:00 ok' * 9}\n" + "12:00 ok\n" * 400_000 + "How do I deploy the billing service?"
    reply = memd.call("event", type="prompt", session="s", cwd=repo, text=text)
    memd.call("event", type="turn_end", session="s", cwd=repo, text="With helm.")
    assert [memory["id"] for memory in reply["memories"]] == [written["id"]]
    kept = everything_under(memd.home, repo)
    assert b"Here is the log." in kept
    assert b"How do I deploy the billing service?" in kept


@pytest.mark.parametrize("hidden", HIDDEN[:3])
def test_a_transcripts_long_prompt_is_not_cut_inside_what_is_hidden(hidden, tmp_path):
    records = [json.loads(line) for line in (FIXTURES / "transcripts/claude-code.jsonl").read_bytes().splitlines()]
    for record in records:
        if record["type"] == "user" and isinstance(record["message"]["content"], str):
            record["message"]["content"] = "a " * 60_000 + "\n" + hidden(30_000) + "\nWhy?"
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, records)))
    turns = [redacted_turn(told) for told in read_turns("claude-code", tmp_path / "t.jsonl")]
    assert turns
    assert all(MARK not in turn.prompt and turn.prompt.startswith("a a") for turn in turns)
