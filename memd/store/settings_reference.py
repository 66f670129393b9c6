"""Prints docs/settings.md, from the types and docstrings in `memd.core.settings`."""

import json
from itertools import groupby
from typing import Any

from pydantic import TypeAdapter

from memd.core.described import description
from memd.core.settings import Settings
from memd.store.config import KEYS, value_of

_INTRODUCTION = """\
# Settings

<!-- Generated from memd/core/settings.py by `make docs`. -->

Settings live in `config.toml` in memd's home. The file is optional, and the daemon reads it again when it changes.
Nothing in a repository can change a setting. [Concepts](concepts.md#terms) defines the terms.

```toml
[recall]
limit = 8
```

`memd config set recall.limit 8` writes the same and keeps your comments. `memd config` lists every value with its
origin. A misspelt key or a wrong value is an error that names the key.

## Environment

A daemon keeps the environment that it started with: run `memd stop` after you change one of these.

| variable | meaning |
|---|---|
| `MEMD_<SECTION>__<KEY>` | Any setting, as in `MEMD_RECALL__LIMIT=8`. It wins over the file, unless it is empty. |
| `MEMD_HOME` | memd's home. `~/.memd` by default. |
| `MEMD_SOCKET` | The socket. `memd.sock` in the home by default. |
| `MEMD_AUTOSTART` | `0` stops clients from starting a daemon. |
"""
_BOUNDS = {"minimum": "at least", "exclusiveMinimum": "above", "maximum": "at most", "exclusiveMaximum": "below"}
_TYPES = {"string": "text", "boolean": "`true`, `false`", "object": "table", "null": "unset"}


def render() -> str:
    lines = [_INTRODUCTION]
    for section, keys in groupby(KEYS, lambda key: key.rpartition(".")[0]):
        lines += [f"## {section}\n", "| key | default | values | meaning |", "|---|---|---|---|"]
        lines += [*map(_row, keys), ""]
    return "\n".join(lines)


def _row(key: str) -> str:
    field, (section, _, name) = KEYS[key], key.partition(".")
    default = value_of(Settings(), key)
    cells = [
        f"`{key}`",
        "unset" if default is None else f"`{json.dumps(default, ensure_ascii=False)}`",
        _values(TypeAdapter(field.rebuild_annotation()).json_schema()),
        " ".join((description(type(getattr(Settings(), section)), name) or "").split()),
    ]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _values(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_values, schema["anyOf"]))
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    kind = schema.get("type", "object")
    if kind == "array":
        return f"list of {_values(schema.get('items', {}))}"
    bounds = [f"{words} {schema[bound]}" for bound, words in _BOUNDS.items() if bound in schema]
    return ", ".join([_TYPES.get(kind, kind), *bounds])


if __name__ == "__main__":
    print(render(), end="")
