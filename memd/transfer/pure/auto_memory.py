"""Claude Code's auto-memory: one file for each fact, and MEMORY.md, which lists them."""

import re

from memd.core.errors import FormatError
from memd.core.memory import SUMMARY_CHARS, TITLE_CHARS, Kind, Memory
from memd.core.sentences import shorten
from memd.sources.pure.rule_file import front_keys, without_own_section
from memd.sources.pure.splitter import split
from memd.store.pure.front_matter import Entry
from memd.store.pure.values import read_text, read_word

INDEX = "MEMORY.md"
SLUG_CHARS = 200
"""The host cuts a longer slug here, and adds a hash."""

_KINDS: dict[str, Kind] = {"user": "preference", "feedback": "convention", "project": "fact", "reference": "fact"}
_NESTED_TYPE = re.compile(r"""(?<![\w-])type["']?\s*+[:：]\s*+["']?(\w++)""", re.IGNORECASE)
_INDEX_ENTRY = re.compile(
    r"^(?:[-*+] ++|\d{1,3}\. ++)?\**+\[[^\[\]\n]*+\]\((?![a-z]++:)[^()\n]+?\.md\)[^\n]*+\n?", re.MULTILINE
)


def slug(path: str) -> str:
    """The host replaces UTF-16 units, of which an emoji has two."""
    return re.sub(r"[^A-Za-z0-9]", lambda char: "--" if ord(char[0]) > 0xFFFF else "-", path)


def parse(id: str, content: str) -> tuple[list[Memory], bool]:
    """What one file holds, and whether that is about the user, whatever the project. Lines must end in LF."""
    keys, body = front_keys(content, ("name", "description", "type", "metadata"))
    if not keys:
        # A topic file of older versions: many facts under headings.
        return [fact.memory for fact in split(body, default="fact")], False
    name, description = (
        " ".join((read_text(keys[k]) or "").split()) if k in keys else "" for k in ("name", "description")
    )
    if not (text := body.strip() or description):
        raise FormatError("The file has no text and no description.")
    kind = _type(keys)
    memory = Memory(
        id,
        text,
        # A name such as `feedback_testing` is an identifier, and says less than the first sentence.
        title="" if re.fullmatch(r"[a-z0-9_.-]*", name) else shorten(name, TITLE_CHARS),
        summary=shorten(description, SUMMARY_CHARS),
        kind=_KINDS.get(kind, "fact"),
        source="imported",
        tags=(kind,) if kind in _KINDS else (),
    )
    return [memory], kind == "user"


def parse_index(content: str) -> list[Memory]:
    """The facts that MEMORY.md holds besides its links."""
    body, _ = without_own_section(front_keys(content, ())[1])
    facts = split(_INDEX_ENTRY.sub("", body), default="fact")
    return [fact.memory for fact in facts if fact.role in ("rule", "example")]


def _type(keys: dict[str, Entry]) -> str:
    metadata = keys.get("metadata")
    if metadata and (nested := _NESTED_TYPE.search("\n".join([metadata.head, *metadata.rest]))):
        return nested[1].lower()
    return read_word(keys["type"]).lower() if "type" in keys else ""
