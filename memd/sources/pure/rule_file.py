"""The text of a rule file: its rules, and when its format says that they apply."""

import re
from dataclasses import dataclass, replace

from memd.core import limits
from memd.core.errors import FormatError
from memd.core.links import Applies
from memd.core.sentences import shorten
from memd.sources.pure.outline import plain
from memd.sources.pure.splitter import Rule, split
from memd.store.pure.front_matter import Entry, find_front_matter
from memd.store.pure.values import read_items, read_text, read_word
from memd.text.includes import Include, includes
from memd.text.memory_text import masked
from memd.text.private_text import with_blocks_blanked
from memd.text.queries import COLOUR

_OWN_MARKER = re.compile(r"^[ \t]*+<!-- *+memd:(begin|end) *+-->[ \t]*+$", re.MULTILINE)
_TITLE = re.compile(r"^# (.+)", re.MULTILINE)
_NEGATIVE = re.compile(
    r"\b(?:no|not|never|avoid\w*|anti\w*|bad|wrong|forbid\w*|prohibit\w*|ban\w*|deprecated|legacy|mistakes?|pitfalls?)\b"
    r"|\bdon['’]?ts?\b|[❌🚫⛔✗✘禁不勿别免错反旧]",
    re.IGNORECASE,
)
_GLOB_KEYS = ("globs", "paths", "applyto", "filematchpattern")
# Windsurf's `trigger` and Kiro's `inclusion`.
_MODE_KEYS = ("trigger", "inclusion")
_MODES: dict[str, Applies] = {
    "always_on": "always",
    "always": "always",
    "model_decision": "on_request",
    "auto": "on_request",
    "manual": "manual",
}
_KEYS = ("description", "alwaysapply", *_GLOB_KEYS, *_MODE_KEYS)
_EVERYTHING = {"*", "**", "**/*", "**/**", "**/*.*", "*.*"}


@dataclass(frozen=True, slots=True)
class Scope:
    applies: Applies = "always"
    globs: tuple[str, ...] = ()

    def within(self, folder: str) -> "Scope":
        """For a file that governs this folder of the project, which is empty for its top."""
        if self.applies == "always":
            return Scope("paths", (f"/{folder}/**",)) if folder else self
        return replace(self, globs=tuple(_below(folder, glob) for glob in self.globs))


@dataclass(frozen=True, slots=True)
class RuleText:
    rules: list[Rule]
    """Masked, and with their lines counted in the whole file."""
    scope: Scope
    includes: list[Include]
    title: str
    """The one heading above them all, if there is one. Files that repeat one another often differ in it."""


def parse(content: str, *, opt_in: bool = False) -> RuleText:
    """With `opt_in`, a file applies only if its front matter says when. Lines must end in LF."""
    content = with_blocks_blanked(COLOUR.sub("", content))
    keys, body = front_keys(content, _KEYS)
    body = "\n" * content.count("\n", 0, len(content) - len(body)) + without_own_section(body)[0]
    description = " ".join((read_text(keys["description"]) or "").split()) if "description" in keys else ""
    cues = (shorten(description, limits.ITEM_CHARS),) if description else ()
    found = [rule for rule in split(body) if rule.role in ("rule", "heading")]
    if len(found) > limits.RULES_IN_A_FILE or any(len(rule.memory.text) > limits.TEXT_CHARS for rule in found):
        raise FormatError(
            f"It has more than {limits.RULES_IN_A_FILE:,} rules, or one of more than {limits.TEXT_CHARS:,} characters.",
            "Split it.",
        )
    rules = [replace(rule, memory=masked(replace(rule.memory, cues=cues))) for rule in found]
    titles = _TITLE.findall(body)
    return RuleText(
        rules, _scope(keys, opt_in, bool(description)), [*includes(body)], plain(titles[0]) if len(titles) == 1 else ""
    )


def stands_alone(rule: Rule) -> bool:
    """False under a heading that may turn its words round, such as "Avoid"."""
    return not _NEGATIVE.search(rule.memory.text.removesuffix(rule.words))


def front_keys(content: str, known: tuple[str, ...]) -> tuple[dict[str, Entry], str]:
    """The front matter by key, and the text below it."""
    front = find_front_matter(content, known)
    return ({entry.key: entry for entry in front.entries}, content[front.body_offset :]) if front else ({}, content)


def without_own_section(text: str) -> tuple[str, bool]:
    """Empty lines take its place, so that the others keep their numbers."""
    kept, start, is_inside = [], 0, False
    for marker in _OWN_MARKER.finditer(text):
        kept.append("\n" * text.count("\n", start, marker.start()) if is_inside else text[start : marker.start()])
        start, is_inside = marker.end(), marker[1] == "begin"
    if is_inside:
        raise FormatError("memd's section has no end.", "Put `<!-- memd:end -->` on a line after it.")
    return "".join([*kept, text[start:]]), bool(kept)


def _scope(keys: dict[str, Entry], opt_in: bool, is_described: bool) -> Scope:
    words = {key: read_word(keys[key]).lower() for key in ("alwaysapply", *_MODE_KEYS) if key in keys}
    if words.get("alwaysapply") == "true":
        return Scope()
    if stated := [_MODES[word] for key in _MODE_KEYS if (word := words.get(key, "")) in _MODES]:
        return Scope(stated[0])
    if globs := _globs(keys):
        return Scope() if _EVERYTHING & set(globs) else Scope("paths", globs)
    # Many a file that was meant to apply has no front matter at all, so it is not left to be looked up.
    if words or opt_in:
        return Scope("on_request" if is_described or not keys else "manual")
    return Scope()


def _globs(keys: dict[str, Entry]) -> tuple[str, ...]:
    values = [value for key in _GLOB_KEYS if key in keys for value in read_items(keys[key])]
    # One quoted string may hold several globs.
    found = (glob for value in values if value for glob in read_items(Entry("", 0, 0, f"[{value}]", [])))
    globs = tuple(dict.fromkeys(filter(None, found)))
    if len(globs) > limits.LIST_ITEMS or any(len(glob) > limits.ITEM_CHARS for glob in globs):
        raise FormatError(
            f"It has more than {limits.LIST_ITEMS} globs, or one of more than {limits.ITEM_CHARS} characters.",
            "Use fewer or shorter ones.",
        )
    return globs


def _below(folder: str, glob: str) -> str:
    """As in .gitignore, a glob with no slash matches at any depth, and one that begins with `!` is an exception."""
    if glob.startswith("!"):
        return f"!{_below(folder, glob[1:])}"
    glob = glob.replace("\\", "/")
    if "/" not in glob.rstrip("/"):
        return f"/{folder}/**/{glob}" if folder else glob
    glob = glob.removeprefix("./").lstrip("/")
    return f"/{glob}" if not folder or glob.startswith(f"{folder}/") else f"/{folder}/{glob}"
