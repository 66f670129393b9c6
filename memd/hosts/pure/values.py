"""Values out of a host's JSON, which may have any shape."""

from datetime import UTC, datetime
from typing import Any

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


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


def _well_formed(text: str) -> str:
    """A JavaScript host may cut text in the middle of a character, and half of one cannot be saved."""
    return text.encode(errors="replace").decode()
