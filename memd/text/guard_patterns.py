"""What a guard may say."""

import re

from memd.core import limits
from memd.core.errors import InvalidError, LimitError
from memd.core.guard import Guard
from memd.text.secrets import mask
from memd.text.shell import runs_in
from memd.text.triggers import glob_segments

# What an editor or a Chinese keyboard puts in, and a shell takes for part of a word.
_MISTYPED = {
    r"(?:^|\s)[“”‘’「]": "a curly quotation mark",
    r"\s[‐-―−－]": "a long dash in the place of `-`",
    r"[!-~][，、；]\s*[!-~]": "a full-width comma or semicolon",
}


def checked(guard: Guard) -> Guard:
    if problem := problem_of(guard):
        raise InvalidError(
            f"The guard {problem}.", "A pattern looks like `git push main`, and a path like `docs/sdk/`."
        )
    # These are well formed, but would stop nothing.
    for command in guard.commands:
        if mask(command) != command:
            raise InvalidError("A pattern holds a secret, which memd does not keep.", "Leave that word out.")
        bare = re.sub(r"'[^']*'|\"[^\"]*\"", "''", command)
        if sign := next((name for pattern, name in _MISTYPED.items() if re.search(pattern, bare)), None):
            raise InvalidError(f"A pattern has {sign}.", "Type each command by itself, as a shell would take it.")
    return guard


def problem_of(guard: Guard) -> str:
    """Empty if it is well formed. It never quotes a value, which may be a secret."""
    if not guard.commands and not guard.paths:
        return "names no `commands` and no `paths`"
    for key in ("commands", "paths", "unless"):
        items = getattr(guard, key)
        if len(items) > limits.LIST_ITEMS or any(len(item) > limits.ITEM_CHARS for item in items):
            return f"has more than {limits.LIST_ITEMS} `{key}`, or one of more than {limits.ITEM_CHARS} characters"
        for number, item in enumerate(items, 1):
            if not (_is_glob(item) if key == "paths" else _is_one_command(item)):
                wanted = (
                    "a path or a glob, with no `..`"
                    if key == "paths"
                    else "one command, with no pipe, `&&` or redirection"
                )
                return f"has `{key}` of which number {number} is not {wanted}"
    return ""


def _is_glob(text: str) -> bool:
    return bool(segments := glob_segments(text)) and ".." not in segments


def _is_one_command(text: str) -> bool:
    try:
        runs = [run for run in runs_in(text) if not run.inherited]
    except LimitError:
        return False
    if len(runs) != 1 or not runs[0].layers or runs[0].simple.written or runs[0].simple.read:
        return False
    return runs[0].layers[0][0][:1] not in ("", "-")
