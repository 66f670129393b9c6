"""Memories as JSON values, for the index and for private state."""

from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from memd.core.guard import Guard
from memd.core.memory import Memory

_DEFAULTS = {field.name: field.default for field in fields(Memory)}
_MOMENTS = frozenset({"created", "updated", "expires"})


def to_record(memory: Memory) -> dict[str, Any]:
    return {
        name: value.isoformat() if name in _MOMENTS else asdict(value) if name == "guard" else value
        for name, default in _DEFAULTS.items()
        if (value := getattr(memory, name)) != default
    }


def from_record(record: dict[str, Any]) -> Memory:
    return Memory(**_values(record))


def _values(record: dict[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in record.items()
    }
    values |= {name: datetime.fromisoformat(values[name]) for name in _MOMENTS & values.keys()}
    return values | ({"guard": Guard(**_values(values["guard"]))} if "guard" in values else {})
