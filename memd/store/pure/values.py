"""Strings and lists in front matter: read as people type them, written as strict YAML."""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence

from memd.store.pure.front_matter import Entry

_QUOTED = r""" "(?:[^"\\]|\\.)*+" | '(?:[^']|'')*+' """
_FLAGS = re.VERBOSE | re.DOTALL
_QUOTED_VALUE = re.compile(rf"({_QUOTED}) (?:\s++\#[^\n]*+)?", _FLAGS)
_BLOCK_HEADER = re.compile(r"[|>][-+1-9]{0,2}(?:\s++#.*)?")
_COMMENT = re.compile(rf"((?<![^\s\[{{,]) (?:{_QUOTED})) | (?<!\S)\#(?!\S)[^\n]*+ | (?<=[\]\"'][ ])\#[^\n]*+", _FLAGS)
_TIGHT_COMMENT = re.compile(r"(?<![^\s])#.*")
# Commas inside brackets separate nothing: `*.{ts,tsx}`, `{at: today, by: me}`.
_GROUP = r"\{(?:[^{}]|\{[^{}]*+\})*+\} | \[[^\[\]]*+\] | \([^()]*+\)"
_ITEM = re.compile(rf"(?:{_QUOTED})(?=\s*+(?:[,，、]|$)) | (?=\S)(?::[ ](?:{_QUOTED})|{_GROUP}|[^,，、])++", _FLAGS)
_BULLET = re.compile(r"(\s*+)(?:[-*](?:\s++|$)|-(?=\w))")
_PAIR = re.compile(r"""["']?([\w-]++)["']?:(?:\s++|$|(?<=["']:))(.*)""", re.DOTALL)
_NULL = ("", "~", "null", "Null", "NULL")

_PLAIN = re.compile(r"[^\W\d_](?:[^:#]|:(?=\S)|(?<=\S)#)*+(?<!\s)")
_FLOW_SYNTAX = re.compile(r"[,，、;；:?#\[\]{}()\"'“”‘’]")
_YAML_WORDS = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))
_YAML_FORBIDS = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def read_text(entry: Entry) -> str | None:
    """Free text, in which an unquoted `#` is not a comment. None if there is no value."""
    return _scalar(entry.head, entry.rest)


def read_word(entry: Entry) -> str:
    """A short value such as a kind or a date, without its comment."""
    value = "\n".join([entry.head, *entry.rest]).strip()
    if not _QUOTED_VALUE.fullmatch(value):
        value = _TIGHT_COMMENT.sub("", value).strip()
    head, *rest = value.split("\n")
    return _scalar(head.strip(), rest) or ""


def read_items(entry: Entry, *, commas: bool = True) -> Iterator[str]:
    """A block list, a flow list or, with `commas`, plain `a, b`. A mapping in it becomes one string."""
    if _BLOCK_HEADER.fullmatch(entry.head):
        return (line.strip() for line in entry.rest)
    head = without_comments(entry.head)
    lines = [line for line in entry.rest if not line.lstrip().startswith("#")]
    if not head and _BULLET.match(next((line for line in lines if line.strip()), "")):
        return _block_items(lines)
    value = without_comments("\n".join([head, *lines]))
    if (value.startswith(("[", "【")) and value.endswith(("]", "】"))) or (value[:1] == "[" and "]" not in value):
        return _flow_items(value[1:].removesuffix("]").removesuffix("】"))
    if not head and lines:
        if _PAIR.fullmatch(value):
            return iter([_flattened(value.split("\n"))])
        return (item for line in value.split("\n") for item in (_flow_items(line) if commas else [_item(line)]))
    return _flow_items(value) if commas else iter([_item(value)])


def without_comments(value: str) -> str:
    """A comment in a list needs a space after its `#`, so that `PR #12` stays whole."""
    return (_COMMENT.sub(r"\1", value) if "#" in value else value).strip()


def _scalar(head: str, rest: Sequence[str]) -> str | None:
    if head.startswith(("|", ">")) and _BLOCK_HEADER.fullmatch(head):
        block = textwrap.dedent("\n".join(rest)).strip()
        return (block if head[0] == "|" else _folded(block)) or None
    value = "\n".join([head, *rest]).strip() if rest else head
    if value.startswith(('"', "'")) and (quoted := _QUOTED_VALUE.fullmatch(value)):
        return _unquoted(quoted[1])
    return None if value in _NULL else _folded(value)


def _folded(value: str) -> str:
    if "\n" not in value:
        return value
    lines = "\n".join(line.strip() for line in value.split("\n"))
    return re.sub(r"\n(\n*)", lambda breaks: breaks[1] or " ", lines)


def _unquoted(quoted: str) -> str:
    inner = quoted[1:-1]
    if quoted[0] == "'":
        return _folded(inner).replace("''", "'")
    if "\\" not in inner:
        return _folded(inner)
    try:
        # YAML has more escapes than JSON, but lacks its surrogate pairs.
        return str(json.loads(quoted)).encode(errors="replace").decode()
    except ValueError:
        import yaml

        try:
            return str(yaml.load(quoted, yaml.CBaseLoader))
        except yaml.YAMLError:
            return _folded(inner)  # The backslashes are meant as they stand: "C:\Users".


def _flow_items(value: str) -> Iterator[str]:
    return (_item(match[0]) for match in _ITEM.finditer(value))


def _item(value: str) -> str:
    value = value.strip()
    if value[:1] == "{" and value[-1] == "}" and _PAIR.fullmatch(value[1:-1].strip()):
        return _flattened(_ITEM.findall(value[1:-1]))
    return _scalar(value, ()) or ""


def _block_items(lines: list[str]) -> Iterator[str]:
    items: list[list[str]] = []
    margin = 0
    for line in lines:
        bullet = _BULLET.match(line)
        # A deeper bullet under `key:` or `|` is nested. Anywhere else it is uneven indentation.
        if bullet and not (items and len(bullet[1]) > margin and _holds_block(items[-1])):
            margin = len(bullet[1])
            items.append([line[bullet.end() :].strip()])
        elif items:
            items[-1].append(line)
    for head, *rest in items:
        if _BLOCK_HEADER.fullmatch(head):
            yield _scalar(head, rest) or ""
            continue
        value = without_comments("\n".join([head, *rest]))
        parts = value.split("\n")
        is_mapping = len(parts) > 1 and _PAIR.fullmatch(parts[0])
        yield _flattened(parts) if is_mapping else _item(value)


def _holds_block(item: list[str]) -> bool:
    return len(item) > 1 or item[0].endswith((":", "|", ">", "|-", ">-"))


def _flattened(lines: list[str]) -> str:
    """A mapping as `key: value, key: value`."""
    parts = []
    for line in filter(None, map(str.strip, lines)):
        if pair := _PAIR.fullmatch(line):
            parts.append(f", {pair[1]}: {_scalar(pair[2], ()) or ''}".rstrip())
        else:
            parts.append(f" {line}")
    return "".join(parts).removeprefix(",").strip()


def write_text(value: str) -> str:
    """Bare where every YAML version reads it back as the same string, else quoted."""
    if _PLAIN.fullmatch(value) and value.isprintable() and value.lower() not in _YAML_WORDS:
        return value
    return _quote(value)


def write_item(value: str) -> str:
    return _quote(value) if _FLOW_SYNTAX.search(value) else write_text(value)


def _quote(value: str) -> str:
    return _YAML_FORBIDS.sub(lambda char: f"\\u{ord(char[0]):04x}", json.dumps(value, ensure_ascii=False))
