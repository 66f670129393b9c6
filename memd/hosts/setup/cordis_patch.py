"""memd's row in a Cordis patch file, a YAML list that loads plugins."""

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from memd.hosts.setup import yaml_text
from memd.hosts.setup.parts import Entries, Notes, UneditableError
from memd.hosts.setup.yaml_text import child, flow, items

PLUGIN = "clients/dsh/index.js"
_SETTINGS = ("command", "home", "socket")
_BY_HAND = UneditableError("is laid out in a way that memd cannot edit", "Make it a plain list with no row `memd`")


@dataclass(frozen=True, slots=True)
class _Row:
    patches: SequenceNode
    patch: MappingNode
    rows: SequenceNode
    node: MappingNode


@dataclass(frozen=True, slots=True)
class Patch(Entries):
    path: Path
    plugin: str
    config: dict[str, Any]

    def add(self, text: str, notes: Notes) -> str:
        others = _others(text)
        if (row := _row(text)) and not _own(text):
            raise UneditableError("has a row `memd` that set-up did not write", "Remove that row")
        if row and not isinstance(child(row.node, "config"), MappingNode):
            text = yaml_text.put(text, row.node, "config", self.config)
        wanted = {"name": self.plugin} | self.config
        text = text if row else self._appended(text, notes)
        for key in ("name", *_SETTINGS):
            if _own(text).get(key) != wanted.get(key):
                text = _with(text, key, wanted.get(key))
        if _own(text) != wanted or _others(text) != others:
            raise _BY_HAND
        return text

    def remove(self, text: str, notes: Notes) -> str:
        if not (row := _row(text)) or not _own(text):
            return text
        others = _others(text)
        if len(row.rows.value) > 1:
            text = yaml_text.drop(text, row.rows, row.rows.value.index(row.node))
        elif len(row.patches.value) > 1:
            text = yaml_text.drop(text, row.patches, row.patches.value.index(row.patch))
        else:
            start, end = yaml_text.spans(text, row.patches)[0]
            if row.patches.flow_style:
                start, end = row.patches.start_mark.index, row.patches.end_mark.index
            before, after = text[:start], text[end:]
            if "lead" in notes and after == "\n" and (before == "") == ("blank" in notes):
                return before.removesuffix(notes["lead"])
            # dsh does not start with a patch file that holds no list.
            text = before + notes.get("empty", "[]") + after
        if _row(text) or _others(text) != others:
            raise _BY_HAND
        return text

    def shown(self, text: str) -> list[str]:
        lines = [f"  {key if key == 'name' else f'config.{key}'} = {flow(value)}" for key, value in _own(text).items()]
        return ["insert: row memd", *lines] if lines else []

    def programs(self, text: str) -> list[str]:
        found = _own(text)
        return [found["name"], *found.get("command", [])[:1]] if found else []

    def switched_off(self, text: str) -> str | None:
        row = _row(text)
        for node in (*items(yaml_text.parse(text)), row.node if row else None):
            if _plain(child(node, "id")) == "memd" and _plain(child(node, "disabled")) == "true":
                return "disabled"
        return None

    def _appended(self, text: str, notes: Notes) -> str:
        lines = ["- insert:", "    - id: memd", f"      name: {flow(self.plugin)}", "      config:"]
        block = "\n".join(lines + [f"        {key}: {flow(value)}" for key, value in self.config.items()])
        patches = yaml_text.parse(text)
        if patches is None or (isinstance(patches, ScalarNode) and not patches.value):
            notes["lead"] = "\n" if text and not text.endswith("\n") else ""
            if not text:
                notes["blank"] = ""
            return f"{text}{notes['lead']}{block}\n"
        if not isinstance(patches, SequenceNode):
            raise UneditableError("does not hold a list of patches")
        inline = flow({"insert": [{"id": "memd", "name": self.plugin, "config": self.config}]})
        if patches.value and patches.flow_style:
            return yaml_text.append(text, patches, inline)
        start, end = patches.start_mark.index, patches.end_mark.index
        if patches.value:
            # At the very end, where neither a block of text nor an alias can be cut in two.
            block = textwrap.indent(block, " " * patches.start_mark.column)
            return text[:end] + (f"{block}\n" if text[end - 1] == "\n" else f"\n{block}") + text[end:]
        if text[start:end].strip("[] \t\r\n"):
            raise UneditableError("has a comment inside its empty list", "Move the comment out of the brackets")
        notes["empty"] = text[start:end]
        return text[:start] + (f"[{inline}]" if patches.start_mark.column else block) + text[end:]


def _with(text: str, key: str, value: object) -> str:
    row = _row(text)
    parent = row and (row.node if key == "name" else child(row.node, "config"))
    if not isinstance(parent, MappingNode) or not parent.value:
        raise _BY_HAND
    if value is None:
        return yaml_text.drop(text, parent, [name.value for name, _ in parent.value].index(key))
    return yaml_text.put(text, parent, key, value)


def _row(text: str) -> _Row | None:
    patches: Any = yaml_text.parse(text)
    for patch in items(patches):
        rows: Any = child(patch, "insert")
        for node in items(rows):
            if isinstance(patch, MappingNode) and isinstance(node, MappingNode) and _plain(child(node, "id")) == "memd":
                return _Row(patches, patch, rows, node)
    return None


def _others(text: str) -> list[str]:
    row = _row(text)
    return [word for word in yaml_text.words_outside(text, row.node if row else None) if word not in ("insert", "")]


def _own(text: str) -> dict[str, Any]:
    """The values of the row that memd writes. Empty if there is none, or if it is someone else's."""
    row = _row(text)
    if not row or not str(name := _plain(child(row.node, "name"))).endswith(f"/memd/{PLUGIN}"):
        return {}
    config = child(row.node, "config")
    return {"name": name} | {key: _plain(node) for key in _SETTINGS if (node := child(config, key))}


def _plain(node: Node | None) -> Any:
    return node.value if isinstance(node, ScalarNode) else [_plain(item) for item in items(node)]
