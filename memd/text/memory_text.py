"""Decisions about a memory that is about to be saved."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Set
from dataclasses import replace
from secrets import choice
from typing import Any

from memd.core import limits
from memd.core.deferred import deferred_pattern
from memd.core.digests import hex_digest
from memd.core.guard import Guard
from memd.core.memory import Memory
from memd.text import secrets
from memd.text.prompts import is_acknowledgement
from memd.text.terms import CJK, terms

_PLACEHOLDER = deferred_pattern(r"\[redacted:[^\]]{1,40}\]")
_FILLER = deferred_pattern(
    r"\W*(?:todo|tbd|n/?a|none|null|nothing|remember(?: th(?:is|at))?|note|记住|无|待定)\W*", re.IGNORECASE
)
_FORBIDS = deferred_pattern(
    r"(?:^|[.;:,!]\s|\bwe\s)(?:never|do not|don['’]?t)\b|\b(?:must not|must never)\b|禁止|严禁|不要|不得|不许|切勿",
    re.IGNORECASE | re.MULTILINE,
)
# A quick first look, as the other is slow to fail.
_NEGATION = deferred_pattern("never|not|don|[禁不勿]")
_OPENING_CHARS = 300
_SLUG_WORD = deferred_pattern(rf"[a-z0-9]+|[{CJK}]{{1,12}}")
_SLUG_BYTES = 30
# Ids name files, so masking one would break the link to it.
_FREE_TEXT_FIELDS = "text title summary tags cues paths commands evidence origin history branch skill guard".split()  # noqa: SIM905
_LIST_FIELDS = ("tags", "cues", "paths", "commands", "evidence", "supersedes")


def secret_kinds(values: Mapping[str, object]) -> list[str]:
    texts = [text for value in values.values() for text in (value if isinstance(value, tuple) else [value])]
    return list(dict.fromkeys(kind for text in texts if isinstance(text, str) for kind in secrets.kinds(text)))


def masked_value(value: object) -> Any:
    if isinstance(value, Guard):
        return replace(value, **{key: masked_value(getattr(value, key)) for key in ("commands", "paths", "unless")})
    if isinstance(value, tuple):
        return tuple(map(secrets.mask, value))
    return secrets.mask(value) if isinstance(value, str) else value


def masked(memory: Memory) -> Memory:
    changes = {}
    for name in _FREE_TEXT_FIELDS:
        if (value := getattr(memory, name)) and (clean := masked_value(value)) != value:
            changes[name] = clean
    return replace(memory, **changes) if changes else memory


def has_content(text: str) -> bool:
    rest = _PLACEHOLDER.sub("", text)
    return not is_acknowledgement(rest) and not _FILLER.fullmatch(rest) and bool(terms(rest))


def fingerprint(memory: Memory) -> str:
    """Equal for exact repeats. Case counts after the first letter, as `-r` is not `-R`."""
    text = " ".join(unicodedata.normalize("NFKC", memory.text).split()).rstrip(".!。")
    return hex_digest(f"{memory.branch}\n{text[:1].lower()}{text[1:]}", 10)


def readable_id(title: str, unique: str) -> str:
    slug = ""
    for word in _SLUG_WORD.findall(re.sub("['’]", "", _PLACEHOLDER.sub("", title)).lower()):
        if len(f"{slug}{word}".encode()) > _SLUG_BYTES:
            break
        slug += f"{word}-"
    return f"{slug or 'memory-'}{unique}"


def additions(kept: Memory, repeat: Memory) -> dict[str, Any]:
    """What a repeat adds to the keys of the memory that it repeats."""
    changes: dict[str, object] = {}
    for name in _LIST_FIELDS:
        united = tuple(dict.fromkeys((*getattr(kept, name), *getattr(repeat, name))))
        if len(united) > len(set(getattr(kept, name))):
            changes[name] = united[: limits.LIST_ITEMS]
    if repeat.priority == "P0" != kept.priority:
        changes["priority"] = "P0"
    if repeat.source == "user" != kept.source:
        changes["source"] = "user"
    if kept.expires and repeat.expires != kept.expires:
        changes["expires"] = repeat.expires
    return changes


def similarity(first: Set[str], second: Set[str], weight: Callable[[str], float]) -> float:
    """The cosine of two sets of weighted terms."""

    def mass(terms: Set[str]) -> float:
        return sum(weight(term) for term in terms)

    shared = mass(first & second)
    return shared / math.sqrt(mass(first) * mass(second)) if shared else 0.0


def random_suffix() -> str:
    """Without the letters and digits that are taken for one another."""
    return "".join(choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(6))


def is_constraint(memory: Memory) -> bool:
    """`fact` is also the kind of a memory that names none, so there the wording tells."""
    if memory.kind != "fact" or memory.guard:
        return memory.kind == "constraint" or memory.guard is not None
    opening = memory.text[:_OPENING_CHARS].lower()
    return bool(_NEGATION.search(opening) and _FORBIDS.search(opening))
