"""The files that a patch changes."""

import re

from memd.core.deferred import deferred_pattern

_PATCHED = deferred_pattern(
    r"^[ \t]*+\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$|^(?:--- a|\+\+\+ b)/([^\t\n]+)", re.MULTILINE
)


def patched_files(patch: str) -> list[str]:
    """Of a unified diff, or of the format that agents' `apply_patch` takes."""
    return [*dict.fromkeys((own or unified).strip() for own, unified in _PATCHED.findall(patch))]
