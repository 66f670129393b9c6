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


def _may_be_prose(tag: re.Match[str]) -> bool:
    """A blank to fill in, such as `<private key>`, or a comparison, such as `public < private`."""
    return bool(_BLANK.fullmatch(tag["attributes"]) if tag["end"] else tag["gap"])
