"""The `@path` lines by which one rule file takes in another."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memd.core.deferred import deferred_pattern

_NOT_PROSE = deferred_pattern(
    r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)|<!--.*?(?:-->|\Z)|``[^\n]{1,500}?``|`[^`\n]*`", re.MULTILINE | re.DOTALL
)
# HTML, and what may be indented code. Either goes on to the next blank line.
_RAW_BLOCK = deferred_pattern(
    r"(?:^ {0,3}</?[A-Za-z]|(?:\A|^(?:#.*|[ \t\r]*)\n)(?: {4}|\t)).*(?:\n.*\S.*)*", re.MULTILINE
)
_INCLUDE = deferred_pattern(r"(?<!\S)(\*\*)?@((?:[^\s\\*]|\\ )++)(?(1)\*\*|(?!\*))")


class Include(NamedTuple):
    line: int
    target: str
    """As it is written, with any full stop that follows it."""


def includes(text: str, *, strict: bool = False) -> Iterator[Include]:
    """Not those in code or comments. A target that names no file is just a word, such as a package's name.

    With `strict`, only those that a Markdown parser is sure to see as text.
    """
    prose = _NOT_PROSE.sub(_blanked, text) if "@" in text else ""
    for number, line in enumerate((_RAW_BLOCK.sub(_blanked, prose) if strict else prose).split("\n"), 1):
        for _, target in _INCLUDE.findall(line):
            if name := target.partition("#")[0].replace("\\ ", " "):
                yield Include(number, name)


def _blanked(found: re.Match[str]) -> str:
    return " " + "\n" * found[0].count("\n")
