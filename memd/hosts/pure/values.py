"""Values out of a host's JSON, which may have any shape."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)
"""What reading a value of another shape may raise."""


def moment(timestamp: str) -> datetime:
    return datetime.fromisoformat(timestamp).astimezone(UTC)


def blocks_of(content: object, kind: str) -> list[Any]:
    return [block for block in content if text_at(block, "type") == kind] if isinstance(content, list) else []


def words_of(content: object) -> str:
    text = content if isinstance(content, str) else "\n".join(text_at(b, "text") for b in blocks_of(content, "text"))
    return _well_formed(text)


def text_at(values: object, key: str) -> str:
    value = values.get(key) if isinstance(values, dict) else None
    return _well_formed(value) if isinstance(value, str) else ""


def json_lines(output: str) -> Iterator[dict[str, Any]]:
    """The objects that a program printed, one to a line or as a list. A launcher may print other lines."""
    for line in output.split("\n"):
        with suppress(ValueError, RecursionError):
            value = json.loads(line)
            yield from (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict))


def tokens_in(usage: object, keys: Iterable[str]) -> int:
    counts = map(usage.get, keys) if isinstance(usage, dict) else ()
    return sum(count for count in counts if isinstance(count, int))


def _well_formed(text: str) -> str:
    """A JavaScript host may cut text in the middle of a character, and half of one cannot be saved."""
    return text.encode(errors="replace").decode()
