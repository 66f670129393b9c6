from hypothesis import given
from hypothesis import strategies as st

from memd.core.sentences import sentences
from memd.text.terms import terms
from memd.text.tokens import count_tokens, cut


@given(st.text())
def test_any_text_gives_terms_that_the_index_can_hold(text):
    found = terms(text)
    assert " ".join(found).split() == found
    assert not any(term.startswith("~") for term in found)


@given(st.text("ab .。\n汉"), st.integers(4, 30))
def test_a_cut_fits(text, tokens):
    assert count_tokens(cut(text, tokens)) <= tokens


def test_sentences_end_where_people_end_them():
    text = "Use Node.js 20.1, e.g. from\nnvm. 别用 npm。Steps:\n1. Build it\n2. Ship"
    assert list(sentences(text)) == [
        "Use Node.js 20.1, e.g. from\nnvm.",
        "别用 npm。",
        "Steps:",
        "1. Build it",
        "2. Ship",
    ]
