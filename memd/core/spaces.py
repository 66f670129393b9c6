"""Text as people save it: odd spaces, other line ends, and file names that are not UTF-8."""

import re

# Web pages and Chinese keyboards put these where a plain one is meant.
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")


def plain_spaces(text: str) -> str:
    """Of the same length, so that an offset into it holds for the original too."""
    return text if text.isascii() else _ODD_SPACE.sub(" ", text)


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def escaped(text: str) -> str:
    """A file name's bytes that are not UTF-8 become backslash escapes, so that the text can be stored and printed."""
    return text.encode(errors="backslashreplace").decode()
