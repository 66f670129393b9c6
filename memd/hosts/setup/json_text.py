"""Edits to JSON that leave every other character alone. Removing what was appended gives the same text back."""

import json
import re
from dataclasses import dataclass
from typing import Any

from memd.hosts.setup.parts import Notes, UneditableError

Keys = tuple[str | int, ...]

_BLANKS = re.compile(r"[ \t\r\n]*")
# A string or a comment that never ends is kept, for the JSON parser to refuse.
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+"?|/\*(?![\s\S]*?\*/)[\s\S]*)|//[^\r\n]*|/\*[\s\S]*?\*/')
_LAST_LINE = re.compile(r"\r?\n[ \t]*\Z")
_COMMENTS_ENDING_LINE = re.compile(r"(?:[ \t]*(?://[^\r\n]*+|/\*.*?\*/))*+(?=\r?\n)")
_INDENT = re.compile(r"\n([ \t]*)\S")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True, slots=True)
class _Member:
    key: str | int
    start: int
    value: int
    end: int


def without_comments(text: str) -> str:
    """Every other character keeps its place."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)


def parse(text: str, comments: bool = False) -> dict[str, Any]:
    try:
        document = json.loads(without_comments(text) if comments else text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise UneditableError(
            f"is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})",
            f"Correct it (JSON allows no {'' if comments else 'comments, '}trailing commas or curly quotes)",
        ) from None
    if not isinstance(document, dict):
        raise UneditableError("does not hold a JSON object")
    return document


def put(text: str, keys: Keys, value: object, notes: Notes) -> str:
    """Makes the containers on the way. An index past the end appends."""
    if not text.strip():
        notes["blank"] = text
        text = "{}\n"
    found = _follow(bare := without_comments(text), keys)
    if len(found) > len(keys):
        return text[: found[-1].value] + json.dumps(value, ensure_ascii=False) + text[found[-1].end :]
    parent, (key, *inner) = found[-1], keys[len(found) - 1 :]
    for name in reversed(inner):
        value = {name: value} if isinstance(name, str) else [value]
    if text[parent.value] != ("{" if isinstance(key, str) else "["):
        kind = "an object" if isinstance(key, str) else "a list"
        raise UneditableError(f"has a value for `{parent.key}` that is not {kind}")

    members, unit = _members(bare, parent.value), _indent_unit(bare)
    if members:
        lead = _lead(text[parent.value + 1 : members[0].start])
        if "\n" not in lead and len(members) > 1:
            lead = _lead(text[bare.index(",", members[0].end) + 1 : members[1].start])
        end = members[-1].end
        # A comment stays on the line that it is about.
        after = remark.end() if "\n" in lead and (remark := _COMMENTS_ENDING_LINE.match(text, end)) else end
        return f"{text[:end]},{text[end:after]}{lead}{_rendered(key, value, lead, unit)}{text[after:]}"
    line = bare[bare.rfind("\n", 0, parent.value) + 1 : parent.value]
    close = "" if unit is None else "\n" + line[: _skip(line, 0)]
    lead = close + (unit or "")
    if text[parent.value + 1 : parent.end - 1].strip():
        return text[: parent.value + 1] + lead + _rendered(key, value, lead, unit) + text[parent.value + 1 :]
    notes[_note(keys[: len(found) - 1])] = text[parent.value : parent.end]
    return text[: parent.value + 1] + lead + _rendered(key, value, lead, unit) + close + text[parent.end - 1 :]


def drop(text: str, keys: Keys, notes: Notes) -> str:
    """A container that this empties goes too, unless `put` found it empty. Comments around the member stay."""
    *_, parent, member = _follow(bare := without_comments(text), keys)
    members = _members(bare, parent.value)
    if (index := members.index(member)) > 0:
        start = members[index - 1].end
        return _joined(text[:start], _comments_between(text, bare, start, member.start), text[member.end :])
    if len(members) > 1:
        kept = _comments_between(text, bare, member.end, members[1].start)
        return text[: member.start] + kept.lstrip() + text[members[1].start :]
    before = text[parent.value + 1 : member.start]
    if (before + text[member.end : parent.end - 1]).strip():
        return _joined(text[: parent.value + 1], before, text[member.end :])
    if len(keys) == 1 and "blank" in notes and not (text[: parent.value] + text[parent.end :]).strip():
        return notes["blank"]
    empty = notes.get(_note(keys[:-1]))
    if empty is None and len(keys) > 1:
        return drop(text, keys[:-1], notes)
    return text[: parent.value] + (empty or "{}") + text[parent.end :]


def _lead(gap: str) -> str:
    """The blanks to put before a new member, from what stands before an old one."""
    return gap if not gap.strip() else line[0] if (line := _LAST_LINE.search(gap)) else " "


def _comments_between(text: str, bare: str, start: int, end: int) -> str:
    comma = bare.index(",", start)
    return kept if (kept := text[start:comma] + text[comma + 1 : end]).strip() else ""


def _joined(head: str, gap: str, rest: str) -> str:
    """Without the line that the member stood on, unless a comment would then swallow the rest."""
    is_safe = "//" not in gap or _COMMENTS_ENDING_LINE.match(rest)
    return head + (_LAST_LINE.sub("", gap) if is_safe else gap) + rest


def _note(keys: Keys) -> str:
    return "/" + "/".join(map(str, keys))


def _indent_unit(text: str) -> str | None:
    """None for a document on one line."""
    if not text.strip("{} \t\r\n"):
        return "  "
    first = _INDENT.search(text.strip())
    return first[1] if first else None


def _rendered(key: str | int, value: object, lead: str, unit: str | None) -> str:
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    if "\n" not in lead:
        return label + json.dumps(value, ensure_ascii=False)
    return label + json.dumps(value, ensure_ascii=False, indent=unit).replace("\n", lead[lead.rindex("\n") :])


def _follow(text: str, keys: Keys) -> list[_Member]:
    """The document, then the member for each key as far as they exist."""
    start = _skip(text, 0)
    found = [_Member("", start, start, len(text.rstrip()))]
    for key in keys:
        # Of a repeated key the last counts, as in JavaScript.
        member = {member.key: member for member in _members(text, found[-1].value)}.get(key)
        if member is None:
            break
        found.append(member)
    return found


def _members(text: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    position = _skip(text, opening + 1)
    while text[opening] in "{[" and text[position] not in "}]":
        key: str | int = len(members)
        value = position
        if text[opening] == "{":
            key, end = _DECODER.raw_decode(text, position)
            value = _skip(text, _skip(text, end) + 1)
        members.append(_Member(key, position, value, _DECODER.raw_decode(text, value)[1]))
        position = _skip(text, members[-1].end)
        if text[position] == ",":
            position = _skip(text, position + 1)
    return members


def _skip(text: str, position: int) -> int:
    blanks = _BLANKS.match(text, position)
    return blanks.end() if blanks else position
