"""Text that the user has marked with `<private>`."""

import re

# A block that is never closed runs to the end.
_PRIVATE_BLOCK = re.compile(r"<(private)>(?:[^<]++|<(?!/\1>))*+(?:</\1>)?", re.IGNORECASE)


def without_private(text: str) -> str:
    return _PRIVATE_BLOCK.sub("", text)
