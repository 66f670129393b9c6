"""Edits to JSON that leave every other character alone. Removing what was appended gives the same text back."""

import json
import re
from dataclasses import dataclass
from typing import Any

from memd.hosts.setup.parts import Notes, UneditableError

Keys = tuple[str | int, ...]

_BLANKS = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(r"\n([ \t]*)\S")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True, slots=True)
class _Member:
    key: str | int
    start: int
    value: int
    end: int


def parse(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise UneditableError(
            f"is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})",
            "Correct it (JSON allows no comments, trailing commas or curly quotes)",
        ) from None
    if not isinstance(document, dict):
        raise UneditableError("does not hold a JSON object")
    return document


def put(text: str, keys: Keys, value: object, notes: Notes) -> str:
    """Makes the containers on the way. An index past the end appends."""
    if not text.strip():
        notes["blank"] = text
        text = "{}\n"
    found = _follow(text, keys)
    if len(found) > len(keys):
        return text[: found[-1].value] + json.dumps(value, ensure_ascii=False) + text[found[-1].end :]
    parent, (key, *inner) = found[-1], keys[len(found) - 1 :]
    for name in reversed(inner):
        value = {name: value} if isinstance(name, str) else [value]
    if text[parent.value] != ("{" if isinstance(key, str) else "["):
        kind = "an object" if isinstance(key, str) else "a list"
        raise UneditableError(f"has a value for `{parent.key}` that is not {kind}")

    members, unit = _members(text, parent.value), _indent_unit(text)
    if members:
        lead = text[parent.value + 1 : members[0].start]
        if "\n" not in lead and len(members) > 1:
            lead = text[members[0].end : members[1].start].partition(",")[2]
        end = members[-1].end
        return f"{text[:end]},{lead}{_rendered(key, value, lead, unit)}{text[end:]}"
    notes[_note(keys[: len(found) - 1])] = text[parent.value : parent.end]
    line = text[text.rfind("\n", 0, parent.value) + 1 : parent.value]
    close = "" if unit is None else "\n" + line[: _skip(line, 0)]
    lead = close + (unit or "")
    return text[: parent.value + 1] + lead + _rendered(key, value, lead, unit) + close + text[parent.end - 1 :]


def drop(text: str, keys: Keys, notes: Notes) -> str:
    """A container that this empties goes too, unless `put` found it empty."""
    *_, parent, member = _follow(text, keys)
    members = _members(text, parent.value)
    if (index := members.index(member)) > 0:
        return text[: members[index - 1].end] + text[member.end :]
    if len(members) > 1:
        return text[: member.start] + text[members[1].start :]
    if len(keys) == 1 and "blank" in notes:
        return notes["blank"]
    empty = notes.get(_note(keys[:-1]))
    if empty is None and len(keys) > 1:
        return drop(text, keys[:-1], notes)
    return text[: parent.value] + (empty or "{}") + text[parent.end :]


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
