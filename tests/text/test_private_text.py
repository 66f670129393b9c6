import pytest

from memd.text.private_text import without_private


@pytest.mark.parametrize(
    "block",
    [
        "<private>x<private>y</private>z</private>",
        "< Private >x</ PRIVATE >",
        '<private reason="pay">x\ny</private>',
        "<private note>x</private>",
        "＜private＞x＜／private＞",
        "<private x</private>",
    ],
)
def test_a_block_is_left_out_however_it_is_written(block):
    assert without_private(f"a {block}b {block}c") == "a b c"


@pytest.mark.parametrize("closing", ["", "</privat>", "<private>", "<private/>", "</private"])
def test_a_block_that_is_not_properly_closed_runs_to_the_end(closing):
    assert without_private(f"a <private>x{closing} y") == "a "


def test_a_block_that_is_not_properly_opened_runs_from_the_start():
    assert without_private("a <privte>x</private> b") == " b"


@pytest.mark.parametrize("text", ["ssh -i <private key> <private-ip>", "<PrivateRoute>", "public < private"])
def test_other_uses_of_the_word_stay(text):
    assert without_private(text) == text
