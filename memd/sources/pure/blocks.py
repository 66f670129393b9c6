"""A Markdown text as a flat run of blocks, each in the words and layout of its source."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TYPE_CHECKING, Literal

from memd.core.deferred import deferred
from memd.core.errors import FormatError
from memd.core.sentences import shorten
from memd.core.spaces import plain_spaces

# markdown_it takes 2 MB, which a daemon with no rule file to read can spare.
if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.tree import SyntaxTreeNode

HEADING_CHARS = 200
"""What is repeated before each rule is no longer than this, so that the rules grow no faster than their file."""
WHOLE_LIST_CHARS = 1000
_LABEL_WORDS = 5
_UNWRAPPED_CHARS = 60
_MOST_OPEN_TAGS = 8
_ELEMENT_LINES = 200
# The parser takes up to 3 KB for a line, however short.
_MOST_LINES = 50_000

# List markers and headings as people type them, which CommonMark reads as prose.
_TYPED_BULLET = re.compile(r"^([ \t]*+)(?:[•·●▪◦－＊][^\S\n]*+|-(?=[\u4e00-\u9fff]))", re.MULTILINE)
_TYPED_NUMBER = re.compile(r"^([ \t]*+)（?(\d{1,3})(?:[、．）]|\.(?=[\u4e00-\u9fff]))[^\S\n]*+", re.MULTILINE)
_TYPED_HEADING = re.compile(r"^(#{2,6}+(?=\w)|#(?=[\u4e00-\u9fff]))", re.MULTILINE)
_CONFLICT = re.compile(r"^<{7}(?: |$)", re.MULTILINE)
_CHECKBOX = re.compile(r"^\[[ xX]\] ")
_WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\s\u4e00-\u9fff]*?\w[^\s\u4e00-\u9fff]*+")
_TAG = re.compile(r"<(/?)([^\W\d][\w-]*+)( [^<>]*+)?(?<!/)>")
_COMPONENT = re.compile(r"^[ \t]*+<[A-Z][a-z][\w.]*+ [\w-]++=", re.MULTILINE)
_OPENING = re.compile(r"<([A-Za-z][\w.-]*+)(?: [^<>]*+)?(?<!/)>$")
_EXAMPLE_TAG = re.compile(r"(?:[a-z]++[-_])?examples?", re.IGNORECASE)
_OUTLINE = re.compile(r"#++ |[-*+] |\d++[.)] ")
_LABEL = re.compile(
    r"[^\w\s*]{0,3} ?(\*\*|__)(?:(?!\1).){1,80}(?<![.。])\1(?: ?[(（][^()（）]{1,60}[)）])?[:：]?"
    r"|【[^【】]{1,40}】[:：]?|[一二三四五六七八九十]{1,2}、[^。，；]{1,30}"
    r"|(?:<details>)?<(summary|h[1-6])>.{1,80}</\2>"
)
_CODE_LINE = re.compile(
    r"""
      (?:import|package|using)\ [\w.*]++(?:\ as\ \w++|(?:,\ \w++)++)?$ | import\ .*?\ from\ ['"] | from\ \S++\ import\b
    | (?:(?:export|default|async|pub|public|private|static)\ )*+
      (?:def|class|function|func|fn|interface|type|struct|enum|const|let|var)\ [\w{\[]++\ ?[(<{=:]
    | (?:if|elif|for|while|with|try|except|else|finally)\b[ -~]*:$ | return\b
    | [\w.\[\]"'-]++\ ?[-+:]?=\ ?\S | (?:await\ )?[\w.]++\(.*[(),]$ | @[\w.]++\( | "[^"]*+":
    | //|/\*|\$\ |[})\]] | </?[A-Za-z].*>$ | .*(?:[{\[(]|[)\]'"];)$
    | [a-z./][\w./-]*+(?:\ [\w./:-]++){0,2}?\ --?[a-z]
    """,
    re.VERBOSE | re.ASCII,
)


@dataclass(frozen=True, slots=True)
class Item:
    """An item of a list without its marker and with all that is nested in it, or a row with its column names."""

    line: int
    text: str
    parents: tuple[str, ...] = ()
    """The items above it, where those hold too much to stay whole."""


@dataclass(frozen=True, slots=True)
class Block:
    kind: Literal["paragraph", "bullets", "numbers", "table", "code", "heading", "label", "step", "open", "close"]
    """A label is a line set off like a heading, as in bold. `open` and `close` are the tags around a section."""
    line: int
    text: str
    items: tuple[Item, ...] = ()
    title: str = ""
    """Of code, the name of the element that it is."""
    level: int = 0


def word_count(text: str) -> int:
    """Of the opening only, which is enough to tell a name from a sentence."""
    return len(_WORD.findall(text[:HEADING_CHARS]))


def is_name(text: str) -> bool:
    """A few words on one line that are neither a sentence nor a pointer to a file."""
    is_sentence = text.startswith("@") or text.rstrip("*_`").endswith((*".。;；,，", ".md"))
    return "\n" not in text and len(text) <= HEADING_CHARS and word_count(text) <= _LABEL_WORDS and not is_sentence


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def blocks(text: str) -> list[Block]:
    """Lines must end in LF, and are counted from 1. Comments and rulers are left out."""
    from markdown_it.tree import SyntaxTreeNode

    if text.count("\n") > _MOST_LINES:
        raise FormatError(f"The file has more than {_MOST_LINES:,} lines.", "Split it into several files.")
    text = textwrap.dedent(plain_spaces(text))
    regular = _TYPED_HEADING.sub(r"\1 ", _TYPED_NUMBER.sub(r"\1\2. ", _TYPED_BULLET.sub(r"\1- ", text)))
    lines, regular_lines = text.split("\n"), regular.split("\n")
    nodes = SyntaxTreeNode(_PARSER.parse(regular, {"shows_components": bool(_COMPONENT.search(regular))})).children
    found: list[Block] = []
    # A node's own `next_sibling` searches all its siblings.
    for node, following in zip_longest(nodes, nodes[1:]):
        line, source = _span(node)[0] + 1, _source(node, lines)
        if node.type != "fence" and _CONFLICT.search(source):
            raise FormatError("The file holds a git conflict marker.", "Resolve the conflict.")
        if found and following and _is_code_comment(node, following, lines):
            found.append(Block("code", line, source))
        elif block := _block(node, line, source, regular_lines):
            found.append(block)
    return _with_paired_tags(found, lines)


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _section_tag(text: str) -> re.Match[str] | None:
    """Neither HTML nor a component with properties."""
    from markdown_it.common.html_blocks import block_names

    tag = _TAG.fullmatch(text)
    is_markup = tag and ((tag[2] in block_names and tag[2] != "details") or (tag[3] and tag[2] != tag[2].lower()))
    return None if is_markup else tag


def _heading_like(state: StateBlock, number: int, _end: int, silent: bool) -> bool:
    """A rule for the parser. CommonMark would make such a line part of the item or paragraph above it."""
    is_after_item = state.sCount[number] < state.blkIndent
    if (state.blkIndent and not is_after_item) or len(text := _line(state, number)) > HEADING_CHARS:
        return False
    kind = "tag" if _section_tag(text) else "label" if _LABEL.fullmatch(text) else ""
    if silent:
        above = _line(state, number - 1)
        is_wrapped = text[:1].islower() or (len(above) > _UNWRAPPED_CHARS and above[-1] not in ".!?。！？")
        is_short = is_name(text)
        introduces = (is_short or is_after_item) if ends_in_colon(text) else (is_short and is_after_item)
        return bool(kind) or (introduces and not is_wrapped and not _is_code(text))
    if kind:
        state.push(kind, "", 0).map = [number, number + 1]
        state.line = number + 1
    return bool(kind)


def _element(state: StateBlock, number: int, end: int, silent: bool) -> bool:
    """A rule for the parser. CommonMark ends markup at its first empty line, and reads the rest as prose."""
    opening = _OPENING.match(_line(state, number))
    if state.blkIndent or not opening:
        return False
    name = opening[1]
    is_wrapper = name[:2].istitle() and number + 1 < end and _COMPONENT.match(_line(state, number + 1))
    is_example = bool(_EXAMPLE_TAG.fullmatch(name) or _COMPONENT.match(opening[0]) or is_wrapper)
    # A bare `<Note>` is a section of the rules, unless the file is about components.
    if not is_example and not (name[:2].istitle() and state.env["shows_components"]):
        return False
    depth = 0
    for last in range(number, min(end, number + _ELEMENT_LINES)):
        text = _line(state, last)
        if not is_example and not state.sCount[last] and _OUTLINE.match(text):
            return False
        depth += len(re.findall(rf"<{re.escape(name)}(?: [^<>]*+)?(?<!/)>", text)) - text.count(f"</{name}>")
        if depth <= 0:
            if not silent:
                state.push("element", "", 0).map = [number, last + 1]
                state.line = last + 1
            return True
    return False


def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])
    parser.block.ruler.before("html_block", "element", _element, {"alt": ["paragraph"]})
    parser.block.ruler.before("html_block", "heading_like", _heading_like, {"alt": ["paragraph"]})
    return parser


_PARSER = deferred(_parser)


def _block(node: SyntaxTreeNode, line: int, source: str, regular_lines: list[str]) -> Block | None:
    match node.type:
        case "heading":
            return Block("heading", line, source, title=node.children[0].content, level=int(node.tag[1]))
        case "label":
            return Block("label", line, source.strip(), title=re.sub(r"</?(?:details|summary|h\d)>", "", source))
        case "tag" if tag := _section_tag(source.strip()):
            title = "" if tag[2] == "details" else tag[2].replace("_", " ") + (tag[3] or "")
            return Block("close" if tag[1] else "open", line, source, title=title)
        case "bullet_list" | "ordered_list":
            items = tuple(_items(node, regular_lines))
            return Block("bullets" if node.type == "bullet_list" else "numbers", line, source, items) if items else None
        case "table":
            rows = tuple(_rows(node, regular_lines))
            return Block("table" if rows else "code", line, source, rows)
        case "fence" | "code_block":
            return Block("code", line, source)
        case "element":
            return Block("code", line, source, title=re.split(r"[ >]", source.strip())[0][1:])
        case "html_block" if source.lstrip().startswith("<!--"):
            source = source.partition("-->")[2]
        case "html_block":
            return Block("code", line, source)
    if not any(map(str.isalnum, source)) and not _is_code(source):
        return None
    return Block("code", line, source) if _is_code(source) else Block("paragraph", line, source.strip())


def _is_code(paragraph: str) -> bool:
    """Code without a fence, which CommonMark reads as prose."""
    lines = [line.strip()[:HEADING_CHARS] for line in paragraph.split("\n")]
    code = [bool(_CODE_LINE.match(line)) and not line.endswith((".", "。")) for line in lines]
    return code[0] or 2 * sum(code) > len(code)


def _is_code_comment(node: SyntaxTreeNode, following: SyntaxTreeNode, lines: list[str]) -> bool:
    is_attached = following.type == "paragraph" and _span(node)[1] == _span(following)[0]
    return node.type == "heading" and node.markup == "#" and is_attached and _is_code(_source(following, lines))


def _with_paired_tags(found: list[Block], lines: list[str]) -> list[Block]:
    """Tags with only code between them are code too, and so is a closing tag that closes nothing."""
    paired: list[Block] = []
    opened: list[int] = []
    for block in found:
        if block.kind == "open" and len(opened) < _MOST_OPEN_TAGS:
            opened.append(len(paired))
        elif block.kind == "close" and opened and paired[opened[-1]].title.startswith(block.title):
            start = opened.pop()
            if all(inner.kind == "code" for inner in paired[start + 1 :]):
                first = paired[start].line
                block = Block("code", first, "\n".join(lines[first - 1 : block.line]))
                del paired[start:]
        elif block.kind in ("open", "close"):
            block = replace(block, kind="code", title="")
        paired.append(block)
    return paired


def _span(node: SyntaxTreeNode) -> tuple[int, int]:
    return node.map or (0, 0)


def _source(node: SyntaxTreeNode, lines: list[str]) -> str:
    return "\n".join(line.rstrip() for line in lines[slice(*_span(node))]).strip("\n")


def _items(node: SyntaxTreeNode, lines: list[str], parents: tuple[str, ...] = ()) -> Iterator[Item]:
    for item in node.children:
        first, _, rest = _source(item, lines).partition("\n")
        first = _CHECKBOX.sub("", first.partition(item.markup)[2].strip())
        text = f"{first}\n{textwrap.dedent(rest)}".strip()
        if len(text) > WHOLE_LIST_CHARS and [child.type for child in item.children] == ["paragraph", "bullet_list"]:
            parent = item.children[0].children[0].content
            if len(parent) <= HEADING_CHARS:
                yield from _items(item.children[1], lines, (*parents, parent))
                continue
        if text:
            yield Item(_span(item)[0] + 1, text, parents)


def _rows(table: SyntaxTreeNode, lines: list[str]) -> Iterator[Item]:
    head, *rows = (row for part in table.children for row in part.children)
    names = [shorten(cell.children[0].content, HEADING_CHARS) for cell in head.children]
    for row in rows:
        cells = [cell.children[0].content for cell in row.children]
        # The parser drops what follows the last column, as it does after a pipe in a command.
        written = re.split(r"(?<!\\)\|", _source(row, lines).strip().removeprefix("|").removesuffix("|"))
        cells[-1] = " |".join([cells[-1], *(extra.rstrip() for extra in written[len(cells) :])])
        named = (f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=True) if cell)
        if text := "; ".join(named):
            yield Item(_span(row)[0] + 1, text)
