"""Where a file's front matter is, and which lines belong to which key.

People type front matter that no YAML parser accepts, and YAML cuts `issue #12` short, so it is read line by line.
Only the values of known keys are ever looked into, which leaves aliases and nesting nothing to blow up.
"""

import re
from collections.abc import Container
from dataclasses import dataclass

from memd.core import limits
from memd.core.errors import FormatError

_OPENING = re.compile(r"\s*+-{3,}+[^\S\n]*+\n")
_CLOSING = re.compile(r"\n([ \t]*+)(?:-{3,}+|\.\.\.)[^\S\n]*+(?:\n|\Z)")
_KEY = re.compile(r"([^:：#\-\[\]{}][^:：]{0,63}+)[:：](?!//)")
_YAML_KEY = re.compile(r"\s*+[^\s:：]++(?: [^\s:：]++){0,2} ?:(?:\s|$)")
_WRAPPED_KEYS = ("title", "summary")


@dataclass(slots=True)
class Entry:
    """One key with its value. Lines count from 0 in the whole file, and `end` is exclusive."""

    key: str
    start: int
    end: int
    head: str
    """What follows the colon."""
    rest: list[str]
    """The value's further lines."""


@dataclass(frozen=True, slots=True)
class FrontMatter:
    entries: list[Entry]
    closing_line: int
    body_offset: int


def find_front_matter(content: str, known: Container[str]) -> FrontMatter | None:
    """None for a file without any, which includes a note that begins with a rule. Lines must end in LF."""
    opening = _OPENING.match(content)
    if not opening:
        return None
    start = opening.end()
    first_line = content.count("\n", 0, start)
    margin = opening[0].rpartition("-")[0].rpartition("\n")[2].rstrip("-")
    # A deeper rule is part of a block scalar.
    closing = next((rule for rule in _CLOSING.finditer(content, start - 1) if len(rule[1]) <= len(margin) + 1), None)
    block = content[start : closing.start() + 1 if closing else None]
    lines = block[: limits.FRONT_MATTER_BYTES].split("\n")
    entries, stray_line = _entries(lines, first_line, known)

    if not any(entry.key in known for entry in entries):
        if not closing or stray_line is not None or not content[closing.end() :].strip():
            return None
        if block.strip() and not lines[0].strip():
            return None
        if not all(_YAML_KEY.match(lines[entry.start - first_line]) for entry in entries):
            return None
    if not closing:
        raise FormatError(
            f"The front matter that opens on line {first_line} is never closed.", "Add a line `---` after its last key."
        )
    if len(block.encode()) > limits.FRONT_MATTER_BYTES:
        raise FormatError(
            f"The front matter is larger than {limits.FRONT_MATTER_BYTES:,} bytes.", "Move long values into the text."
        )
    if stray_line is not None:
        raise FormatError(
            f"Line {stray_line + 1} is in the front matter but is not `key: value`.",
            "Give it a key, indent it under one, or close the front matter above it with `---`.",
        )
    return FrontMatter(entries, first_line + len(lines) - 1, closing.end())


def _entries(lines: list[str], first_line: int, known: Container[str]) -> tuple[list[Entry], int | None]:
    """The entries up to the first line that belongs to none, and that line's number."""
    entries: list[Entry] = []
    entry = None
    margin = 0
    for number, line in enumerate(lines, first_line):
        bare = line.lstrip()
        if not bare:
            continue
        indent = len(line) - len(bare)
        nested = entry is not None and indent > margin
        if bare[0] == "#" and not (entry and nested and entry.head.startswith(("|", ">", '"', "'"))):
            continue
        if match := _KEY.match(bare):
            key = match[1].rstrip().strip("\"'").lower()
            if not entry or not nested or (key in known and _is_complete(entry)):
                margin = margin if nested else indent
                entry = Entry(key, number, number + 1, bare[match.end() :].strip(), [])
                entries.append(entry)
                continue
        if not entry or not (nested or _continues(entry, bare, number, known)):
            return entries, number
        entry.rest += lines[entry.end - first_line : number + 1 - first_line]
        entry.end = number + 1
    return entries, None


def _is_complete(entry: Entry) -> bool:
    """Whether nothing can nest under this entry, so that a key below it is indented by accident."""
    head = entry.head
    if not head or entry.rest or head[0] in "|>#&!":
        return False
    return head[0] not in "\"'[{" or head[-1] in "\"']}"


def _continues(entry: Entry, line: str, number: int, known: Container[str]) -> bool:
    """Whether a line that is not indented still belongs to the value above."""
    if line.startswith(("-", "* ")) and entry.head[:1] in ("", "#"):
        return True
    lacks_its_colon = line.replace("=", " ").partition(" ")[0] in known
    if number > entry.end or lacks_its_colon:
        return False
    return entry.key in _WRAPPED_KEYS or entry.head.startswith(("[", "{", '"', "'"))
