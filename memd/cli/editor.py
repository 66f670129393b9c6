"""Editing a text in the user's editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memd.cli.output import note
from memd.core.errors import InvalidError


@contextmanager
def edited(text: str, retry: str) -> Iterator[str]:
    """Yields the new text. Unless the block succeeds, a changed draft is kept and `retry < draft` is suggested."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not sys.stdin.isatty():
        raise InvalidError(
            "There is no editor to open.", "Set $EDITOR, or give the change as an option such as --text."
        )
    original = f"{text.rstrip()}\n".encode()
    with tempfile.NamedTemporaryFile(prefix="memd-", suffix=".md", delete=False) as file:
        file.write(original)
    draft = Path(file.name)
    try:
        # As in git, the variable is a shell command and may carry options: `code --wait`.
        if status := subprocess.run(["sh", "-c", f'{editor or "vi"} "$1"', "sh", draft], check=False).returncode:
            raise InvalidError(
                f"The editor ended with status {status}; nothing was saved.", "Check $VISUAL or $EDITOR."
            )
        try:
            changed = draft.read_text(encoding="utf-8-sig")
        except (UnicodeDecodeError, OSError):
            raise InvalidError("The draft cannot be read as UTF-8 text.", "Save it as UTF-8.") from None
        yield changed.rstrip()
    except BaseException:
        if draft.exists() and draft.read_bytes() != original:
            note(f"Your text is kept in {draft}. To save it:\n  {retry} < {shlex.quote(str(draft))}")
        else:
            draft.unlink(missing_ok=True)
        raise
    draft.unlink()
