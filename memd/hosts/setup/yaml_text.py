"""Edits to YAML that leave every other character alone. Values are never built, so any tag may occur."""

import json
from bisect import bisect

import yaml
from yaml.nodes import CollectionNode, MappingNode, Node, SequenceNode

from memd.hosts.setup.parts import UneditableError


def parse(text: str) -> Node | None:
    try:
        root: Node | None = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise UneditableError("is not one valid YAML document" + (f" (line {mark.line + 1})" if mark else "")) from None
    return root


def flow(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def child(node: Node | None, key: str) -> Node | None:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next((value for name, value in pairs if name.value == key), None)


def items(node: Node | None) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else []


def put(text: str, mapping: MappingNode, key: str, value: object) -> str:
    if old := child(mapping, key):
        start, end = old.start_mark.index, end_of(old)
        return text[:start] + " " * (text[start - 1] == ":") + flow(value) + text[end:]
    return append(text, mapping, f"{key}: {flow(value)}")


def append(text: str, parent: CollectionNode, member: str) -> str:
    """To a collection that is not empty. In a block, `member` may have several lines."""
    members = spans(text, parent)
    end = members[-1][1]
    if parent.flow_style:
        return f"{text[:end]}, {member}{text[end:]}"
    indent = "\n" + " " * (members[0][0] - text.rfind("\n", 0, members[0][0]) - 1)
    end = _line_end(text, end)
    return text[:end] + indent + member.replace("\n", indent) + text[end:]


def drop(text: str, parent: CollectionNode, index: int) -> str:
    """From a collection with other members."""
    members = spans(text, parent)
    start, end = members[index]
    line = text.rfind("\n", 0, start)
    if not parent.flow_style and line >= 0 and not text[line:start].strip():
        return text[:line] + text[_line_end(text, end) :]
    if index:
        return text[: members[index - 1][1]] + text[end:]
    if parent.flow_style or line >= 0:
        return text[:start] + text[members[1][0] :]
    return text[_line_end(text, end) + 1 :]


def spans(text: str, parent: CollectionNode) -> list[tuple[int, int]]:
    """Where each member starts and ends, with its key or dash."""
    if isinstance(parent, MappingNode):
        return [(key.start_mark.index, end_of(value)) for key, value in parent.value]
    if parent.flow_style:
        return [(item.start_mark.index, end_of(item)) for item in parent.value]
    tokens = yaml.scan(text, yaml.SafeLoader)
    dashes = [token.start_mark.index for token in tokens if isinstance(token, yaml.BlockEntryToken)]
    return [(dashes[bisect(dashes, item.start_mark.index - 1) - 1], end_of(item)) for item in parent.value]


def words_outside(text: str, node: Node | None) -> list[str]:
    """The scalars and aliases that an edit to `node` must leave as they are."""
    inside = range(node.start_mark.index, node.end_mark.index) if node else range(0)
    return [
        event.value.rstrip("\n") if isinstance(event, yaml.ScalarEvent) else f"*{event.anchor}"
        for event in yaml.parse(text, yaml.SafeLoader)
        if isinstance(event, yaml.ScalarEvent | yaml.AliasEvent)
        and event.start_mark
        and event.start_mark.index not in inside
    ]


def end_of(node: Node) -> int:
    """A block's own end mark lies past the comments that follow it."""
    if isinstance(node, CollectionNode) and not node.flow_style:
        return end_of(node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])
    return int(node.end_mark.index)


def _line_end(text: str, position: int) -> int:
    # A block of text ends after its last line feed.
    end = text.find("\n", position - 1)
    return len(text) if end < 0 else end
