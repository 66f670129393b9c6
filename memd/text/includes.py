"""The `@path` lines by which one rule file takes in another."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memd.core.deferred import deferred_pattern

_NOT_PROSE = deferred_pattern(
    r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)|<!--.*?(?:-->|\Z)|`[^`\n]*`", re.MULTILINE | re.DOTALL
)
_INCLUDE = deferred_pattern(r"(?<!\S)@((?:[^\s\\]|\\ )+)")


class Include(NamedTuple):
    line: int
    target: str
    """As it is written, with any full stop that follows it."""


def includes(text: str) -> Iterator[Include]:
    """Not those in code or comments. A target that names no file is just a word, such as a package's name."""
    prose = _NOT_PROSE.sub(lambda found: " " + "\n" * found[0].count("\n"), text) if "@" in text else ""
    for number, line in enumerate(prose.split("\n"), 1):
        for target in _INCLUDE.findall(line):
            if name := target.partition("#")[0].replace("\\ ", " "):
                yield Include(number, name)
