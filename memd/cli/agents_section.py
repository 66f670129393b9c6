"""Memories as a section of AGENTS.md, for hosts that have no shim."""

import re
from collections.abc import Sequence

from memd.api.fields import MemoryView
from memd.core.errors import FormatError

BEGIN, END = "<!-- memd:begin -->", "<!-- memd:end -->"
_MARKER = re.compile(r"<!--(?=\s*memd:)")


def section(memories: Sequence[MemoryView]) -> str:
    lines = [BEGIN, "## Memory", "", "Written by `memd export --agents-md`, which replaces this section.", ""]
    for memory in sorted(memories, key=lambda each: (each.priority, each.kind, each.id)):
        titled = not " ".join(memory.text.split()).lstrip("# ").startswith(memory.title.removesuffix("…"))
        where = f" (For {', '.join(f'`{path}`' for path in memory.paths)}.)" if memory.paths else ""
        where += " (Disputed: another note says otherwise.)" if memory.conflicts else ""
        text = _MARKER.sub("&lt;!--", (f"{memory.title}: " if titled else "") + memory.text + where)
        lines.append("- " + "\n  ".join(text.splitlines()))
    return "\n".join([*lines, END, ""])


def with_section(document: str, new: str) -> str:
    """All around the section stays as it is, its line ends too."""
    ending = "\r\n" if "\r\n" in document else "\n"
    new = new.replace("\n", ending)
    before, begun, rest = document.partition(BEGIN)
    _, ended, after = rest.partition(END)
    if not begun:
        return f"{document}{ending * (2 - document.endswith(ending)) * bool(document)}{new}"
    if not ended:
        raise FormatError(f"The file has {BEGIN} but no {END}.", "Add it where memd's section ends.")
    return before + new.removesuffix(ending) + after
