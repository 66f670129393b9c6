"""Merging two edits of one file. None stands for edits that only a person can reconcile."""

import codecs
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from memd.core.errors import FormatError
from memd.core.spaces import with_lf
from memd.store.pure import memory_file
from memd.store.pure.front_matter import find_front_matter
from memd.store.pure.keys import READERS, write_key

_MARKER = re.compile(rb"(<{7}|\|{7}|>{7})(?: .*)?|(={7})")
# Comparing lines takes quadratic time at worst.
_MOST_LINES = 2000


class Sides(NamedTuple):
    base: bytes | None
    ours: bytes
    theirs: bytes


class _Key(NamedTuple):
    comments: tuple[str, ...] = ()
    """The lines between it and the key above."""
    lines: tuple[str, ...] = ()
    value: object = None


class _UnmergeableError(Exception):
    pass


def merge_memory(base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """Front matter key by key, and the text by line. The line ends are ours."""
    try:
        (old, old_text), (mine, my_text), (other, other_text) = map(_split, (base or b"", ours, theirs))
        # The empty name holds the comments below the last key.
        names = sorted(mine | other, key=lambda name: not name)
        head = [line for name in names for line in _key(name, *(keys.get(name, _Key()) for keys in (old, mine, other)))]
        text = _lines(old_text, my_text, other_text)
        newline = "\r\n" if b"\r\n" in ours else "\n"
        merged = newline.join([*(["---", *head, "---", ""] if head else []), *text, ""]).encode()
        memory_file.parse("", merged)
    except (_UnmergeableError, FormatError, UnicodeDecodeError):
        return None
    return codecs.BOM_UTF8 + merged if ours.startswith(codecs.BOM_UTF8) else merged


def merge_text(base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    try:
        old, mine, other = (_decoded(data).removesuffix("\n").split("\n") for data in (base or b"", ours, theirs))
        return "\n".join([*_lines(old, mine, other), ""]).encode()
    except (_UnmergeableError, UnicodeDecodeError):
        return None


def split_conflict(data: bytes) -> Sides | None:
    """The versions between git's markers. None unless there are markers, and all of them are in order."""
    base: list[bytes] = []
    ours: list[bytes] = []
    theirs: list[bytes] = []
    into = {b">": (base, ours, theirs), b"<": (ours,), b"|": (base,), b"=": (theirs,)}
    follows = {b"<": b">", b"|": b"<", b"=": b"<|", b">": b"="}
    state, conflicts, bases = b">", 0, 0
    for line in data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True):
        marker = line[:1] if _MARKER.fullmatch(line.rstrip(b"\r\n")) else b""
        if marker and state in follows[marker]:
            state, conflicts, bases = marker, conflicts + (marker == b"<"), bases + (marker == b"|")
        elif marker and (marker != b"=" or state != b">"):  # Outside a conflict, ======= underlines a heading.
            return None
        else:
            for side in into[state]:
                side.append(line)
    if state != b">" or not conflicts:
        return None
    return Sides(b"".join(base) if bases == conflicts else None, b"".join(ours), b"".join(theirs))


def _decoded(data: bytes) -> str:
    return with_lf(data.decode("utf-8-sig"))


def _split(data: bytes) -> tuple[dict[str, _Key], list[str]]:
    content, keys = _decoded(data), dict[str, _Key]()
    if front := find_front_matter(content, READERS):
        lines = content.split("\n")
        position = next(number for number, line in enumerate(lines) if line.strip()) + 1
        for entry in front.entries:
            read = READERS.get(entry.key)
            own = tuple(lines[entry.start : entry.end])
            name = entry.key if entry.key not in keys else f"{entry.key} {len(keys)}"
            keys[name] = _Key(tuple(lines[position : entry.start]), own, read(entry) if read else own)
            position = entry.end
        keys[""] = _Key(tuple(lines[position : front.closing_line]))
        content = content[front.body_offset :]
    return keys, content.strip("\n").split("\n") if content.strip() else []


def _key(name: str, base: _Key, ours: _Key, theirs: _Key) -> list[str]:
    comments = _united(base.comments, ours.comments, theirs.comments)
    if ours.lines == base.lines or theirs.lines in (base.lines, ours.lines):
        return [*comments, *(theirs if ours.lines == base.lines else ours).lines]
    if name not in READERS:
        return [*comments, *_lines(base.lines, ours.lines, theirs.lines)]
    value = _value(name, base.value, ours.value, theirs.value)
    kept = next((side.lines for side in (ours, theirs) if side.value == value), None)
    lines = kept if kept is not None else write_key(name, value) if value else ()
    # What was noted beside the lines that give way moves above the key.
    notes = [note for side in (ours, theirs) if side.lines != kept for note in _notes(side)]
    return [*comments, *dict.fromkeys(note for note in notes if note not in "\n".join(lines)), *lines]


def _notes(key: _Key) -> list[str]:
    found = (re.search(r"(?:^|\s)(#\s.*)", line) for line in key.lines)
    return [note[1] for note in found if note and note[1] not in str(key.value)]


def _value(name: str, base: object, ours: object, theirs: object) -> object:
    if ours == base or theirs in (base, ours):
        return theirs if ours == base else ours
    if isinstance(ours, tuple) or isinstance(theirs, tuple):
        return tuple(_united(*(value if isinstance(value, tuple) else () for value in (base, ours, theirs))))
    if name in ("created", "updated"):
        return (min if name == "created" else max)(filter(None, (ours, theirs)), key=str)
    raise _UnmergeableError


def _united(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """What either side added, less what either removed."""
    removed, mine = {*base} - ({*ours} & {*theirs}), {*ours}
    return [item for item in (*ours, *(item for item in theirs if item not in mine)) if item not in removed]


def _lines(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> Sequence[str]:
    if ours == base or theirs in (base, ours):
        return theirs if ours == base else ours
    if not base or max(map(len, (base, ours, theirs))) > _MOST_LINES:
        raise _UnmergeableError
    merged: list[str] = []
    position = 0
    for start, end, lines in sorted({*_edits(base, ours), *_edits(base, theirs)}):
        if start < position:
            raise _UnmergeableError
        merged += [*base[position:start], *lines]
        position = end
    return [*merged, *base[position:]]


def _edits(base: Sequence[str], side: Sequence[str]) -> list[tuple[int, int, tuple[str, ...]]]:
    steps = SequenceMatcher(None, base, side).get_opcodes()
    return [(start, end, tuple(side[first:last])) for kind, start, end, first, last in steps if kind != "equal"]
