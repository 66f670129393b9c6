"""A file of instructions for an agent, split into rules that each stand alone."""

import re
from dataclasses import dataclass, replace

from memd.core import limits
from memd.core.errors import FormatError
from memd.core.memory import Memory
from memd.core.sentences import shorten
from memd.sources.pure.splitter import split
from memd.store.pure.front_matter import Entry, find_front_matter
from memd.store.pure.values import read_items, read_text, read_word

_OWN_MARKER = re.compile(r"^[ \t]*+<!-- *+memd:(begin|end) *+-->[ \t]*+$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class RuleFile:
    rules: list[Memory]
    passed_over: list[tuple[str, str]]
    """What, and why."""


def parse(content: str, folder: str = "") -> RuleFile:
    """`folder` is the part of the repository that a nested file governs. Lines must end in LF."""
    keys, body = front_keys(content, ("description", "globs", "paths", "alwaysapply"))
    body, had_own_section = without_own_section(body)
    passed_over = [("memd's own section", "memd wrote it from memories that it has.")] if had_own_section else []
    paths = _paths(keys, folder)
    description = read_text(keys["description"]) if "description" in keys else None
    cues = (shorten(" ".join(description.split()), limits.ITEM_CHARS),) if description else ()
    found = split(body)
    if any(rule.role == "preamble" for rule in found):
        passed_over.append(("its opening sentence", "It only says what the file is for."))
    rules = [replace(rule.memory, paths=paths, cues=cues) for rule in found if rule.role in ("rule", "heading")]
    if pointers := sum(rule.role == "pointer" for rule in found):
        what = f"{pointers} of its entries" if rules else "the file"
        passed_over.append((what, "It only links to or includes something else."))
    if not rules and not passed_over:
        passed_over.append(("the file", "It holds no rules."))
    return RuleFile(rules, passed_over)


def front_keys(content: str, known: tuple[str, ...]) -> tuple[dict[str, Entry], str]:
    """The front matter by key, and the text below it."""
    front = find_front_matter(content, known)
    return ({entry.key: entry for entry in front.entries}, content[front.body_offset :]) if front else ({}, content)


def without_own_section(text: str) -> tuple[str, bool]:
    kept, start, is_inside = [], 0, False
    for marker in _OWN_MARKER.finditer(text):
        if not is_inside:
            kept.append(text[start : marker.start()])
        start, is_inside = marker.end(), marker[1] == "begin"
    if is_inside:
        raise FormatError("memd's section has no end.", "Put `<!-- memd:end -->` on a line after it.")
    return "\n".join([*kept, text[start:]]), bool(kept)


def _paths(keys: dict[str, Entry], folder: str) -> tuple[str, ...]:
    # Cursor ignores the globs of a rule that always applies.
    always = "alwaysapply" in keys and read_word(keys["alwaysapply"]).lower() == "true"
    values = [value for key in ("globs", "paths") if key in keys and not always for value in read_items(keys[key])]
    # One quoted string may hold several globs.
    globs = [glob for value in values if value for glob in read_items(Entry("", 0, 0, f"[{value}]", []))]
    globs = [] if {"*", "**", "**/*"} & set(globs) else list(dict.fromkeys(filter(None, globs)))
    if folder:
        globs = [_below(folder, glob) for glob in globs] or [f"{folder}/**"]
    if len(globs) > limits.LIST_ITEMS or any(len(glob) > limits.ITEM_CHARS for glob in globs):
        raise FormatError(
            f"It has more than {limits.LIST_ITEMS} globs, or one of more than {limits.ITEM_CHARS} characters.",
            "Use fewer or shorter ones.",
        )
    return tuple(globs)


def _below(folder: str, glob: str) -> str:
    if glob.startswith(f"{folder}/"):
        return glob
    return f"{folder}/{glob.removeprefix('./')}" if "/" in glob else f"{folder}/**/{glob}"
