import pytest

from memd.store.pure.memory_file import parse
from memd.sync.pure.merge import merge_memory, split_conflict

BASE = b"---\n# Ask first.\ntags: [a, b]  # topics\nowner: ops\npriority: P1\n---\n\nOne.\nTwo.\n"


@pytest.mark.parametrize("saved", [lambda data: data, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")])
def test_edits_merge_by_key_and_by_line(saved):
    ours = BASE.replace(b"[a, b]", b"[b, c]").replace(b"One", b"Uno").replace(b"P1", b"P0")
    theirs = BASE.replace(b"[a, b]", "[a, b, 丁]".encode()).replace(b"Two", b"Dos").replace(b"ops", b"dev\n# Why.")
    merged = merge_memory(BASE, saved(ours), theirs)
    memory = parse("", merged)
    assert (memory.tags, memory.priority, memory.text) == (("b", "c", "丁"), "P0", "Uno.\nDos.")
    assert [kept for kept in (b"# Ask first.", b"# topics", b"owner: dev", b"# Why.") if merged.count(kept) != 1] == []


@pytest.mark.parametrize(
    ("old", "ours", "theirs"), [(b"One", b"Uno", b"Un"), (b"P1", b"P0", b"P2"), (b"ops", b"x", b"y")]
)
def test_two_values_for_one_thing_do_not_merge(old, ours, theirs):
    assert merge_memory(BASE, BASE.replace(old, ours), BASE.replace(old, theirs)) is None


def test_markers_give_back_each_side():
    marked = b"Head\n=======\n<<<<<<< HEAD\na\n||||||| base\nb\n=======\nc\n>>>>>>> theirs\n"
    assert split_conflict(marked) == tuple(b"Head\n=======\n%s\n" % side for side in (b"b", b"a", b"c"))
    assert split_conflict(marked.replace(b">>>>>>> theirs\n", b"")) is None
