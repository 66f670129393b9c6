"""Text that the user has marked with `<private>`. Where the tags do not pair up, more is left out, never less."""

import re

_TAG = re.compile(
    r"""
    (?:[<＜〈《]|&lt;) (?P<gap>\s*+) (?P<closing>[/／\\]\s*+)? private(?![a-z0-9_-])
    (?: (?P<attributes>[^<＜〈《>＞〉》]{0,300}?) (?P<end>[>＞〉》]|&gt;) )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BLANK = re.compile(r"(?: [a-z]++)++", re.IGNORECASE)


def without_private(text: str) -> str:
    """Blocks nest. One never closed runs to the end, and one never opened runs from the block before it."""
    tags = list(_TAG.finditer(text))
    last_closing = max((tag.start() for tag in tags if tag["closing"]), default=-1)
    kept, position, depth = [], 0, 0
    for tag in tags:
        if tag["closing"]:
            if tag["end"] or not depth:
                depth, position = max(depth - 1, 0), tag.end()
        elif tag.start() < last_closing or not _may_be_prose(tag):
            if not depth:
                kept.append(text[position : tag.start()])
            depth += 1
    return "".join(kept) + ("" if depth else text[position:])


def with_blocks_blanked(text: str) -> str:
    """For a document, whose lines keep their numbers. A lone tag there is markup or a mention, and hides nothing."""
    opened, blocks = list[int](), list[tuple[int, int]]()
    for tag in _TAG.finditer(text):
        if not tag["end"] or text[tag.start() - 1 : tag.start()] == "`" == text[tag.end() : tag.end() + 1]:
            continue
        if not tag["closing"]:
            opened.append(tag.start())
        elif opened:
            blocks.append((opened.pop(), tag.end()))
    kept, position = [], 0
    for start, end in sorted(blocks):
        if start >= position:
            kept += [text[position:start], "\n" * text.count("\n", start, end)]
            position = end
    return "".join([*kept, text[position:]])


def _may_be_prose(tag: re.Match[str]) -> bool:
    """A blank to fill in, such as `<private key>`, or a comparison, such as `public < private`."""
    return bool(_BLANK.fullmatch(tag["attributes"]) if tag["end"] else tag["gap"])
