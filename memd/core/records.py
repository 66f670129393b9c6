"""Memories as JSON values, for the index and for private state."""

from dataclasses import fields
from datetime import datetime
from typing import Any

from memd.core.memory import Memory

_DEFAULTS = {field.name: field.default for field in fields(Memory)}
_MOMENTS = frozenset({"created", "updated", "expires"})


def to_record(memory: Memory) -> dict[str, Any]:
    return {
        name: value.isoformat() if name in _MOMENTS else value
        for name, default in _DEFAULTS.items()
        if (value := getattr(memory, name)) != default
    }


def from_record(record: dict[str, Any]) -> Memory:
    values: dict[str, Any] = {
        name: datetime.fromisoformat(value) if name in _MOMENTS else tuple(value) if isinstance(value, list) else value
        for name, value in record.items()
    }
    return Memory(**values)
