"""JSON for a model, and from one. Text goes in as JSON, so that it stays data."""

import json
import re
from collections.abc import Mapping, Set
from typing import Any

_THINKING_END = "</think>"
_OPENING = re.compile(r"[\[{]")
_MOST_OPENINGS = 50
_MOST_ITEMS = 8
_ITEM_CHARS = 200


def as_input(values: Mapping[str, object]) -> str:
    return json.dumps({name: value for name, value in values.items() if value}, ensure_ascii=False)


def read_items(reply: str, keys: Set[str]) -> list[dict[str, Any]] | None:
    """The array of objects, each with one of these keys. None if there is none, as in a reply that was cut off."""
    for value in json_values(reply):
        if isinstance(value, dict):
            # Some models give a lone item, and some wrap the array in an object.
            value = [value] if value.keys() & keys or len(value) != 1 else next(iter(value.values()))
        if isinstance(value, list) and all(isinstance(item, dict) and item.keys() & keys for item in value):
            return value
    return None


def read_numbered(reply: str, numbers: Set[str]) -> dict[str, Any] | None:
    for value in json_values(reply):
        if value == [] or (isinstance(value, dict) and (not value or value.keys() & numbers)):
            return value or {}
    return None


def phrases(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    lines = (" ".join(item.split()) for item in items if isinstance(item, str))
    return tuple(dict.fromkeys(line for line in lines if 0 < len(line) <= _ITEM_CHARS))[:_MOST_ITEMS]


def json_values(reply: str) -> list[Any]:
    """The outermost values, wherever prose or a fence put them. What is inside a cut-off value does not count."""
    text, position, values = reply.rpartition(_THINKING_END)[2], 0, []
    for _ in range(_MOST_OPENINGS):
        if not (opening := _OPENING.search(text, position)):
            break
        try:
            value, position = json.JSONDecoder().raw_decode(text, opening.start())
            values.append(json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace")))
        except json.JSONDecodeError as error:
            # A string that never ends is reported at its start, and brackets in it are no values.
            position = len(text) if error.msg.startswith("Unterminated") else max(error.pos, opening.end())
        except (ValueError, RecursionError):
            break
    return values
