"""The wording of the rules that come when an agent first works in a folder."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from memd.core.sentences import shorten
from memd.text.frames import inert
from memd.text.tokens import count_tokens

_MOST_FILES_LEFT = 5
_GLOB_CHARS = 120


class FileRules(NamedTuple):
    name: str
    globs: Sequence[str]
    rules: list[tuple[int, str, str]]
    """Each with its line and its heading."""


def folder_frame(files: Sequence[FileRules], budget: int, room: int) -> tuple[str, int]:
    """The text, and how many rules it holds. They are the first ones, so that the agent can read on from there."""
    least, most = 0, min(budget, sum(len(file.rules) for file in files))
    while least < most:
        count = (least + most + 1) // 2
        text = _frame(files, count)
        if count_tokens(text) <= budget and len(text.encode()) <= room:
            least = count
        else:
            most = count - 1
    text = _frame(files, least)
    return (text, least) if files and len(text.encode()) <= room else ("", 0)


def _frame(files: Sequence[FileRules], count: int) -> str:
    lines, left = [], []
    for name, globs, rules in files:
        given, rest = rules[:count], rules[count:]
        count -= len(given)
        if given:
            scope = shorten(", ".join(glob.removeprefix("/") for glob in globs), _GLOB_CHARS)
            lines.append(inert(f"The user's rules for {scope}, from {name}. Follow them there:"))
        for heading, under in groupby(given, key=lambda rule: rule[1]):
            # Even an empty one, or its rules would seem to stand under the last.
            lines += [inert(f"# {heading.strip() or 'In general:'}"), *(text for _, _, text in under)]
        if rest:
            left.append(inert(f"({len(rest)} more apply here. Read {name} from line {rest[0][0]}.)"))
    return "\n".join(["<memd-recall>", *lines, *left[:_MOST_FILES_LEFT], "</memd-recall>"])
