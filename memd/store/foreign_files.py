"""Reading files and folders that are not memd's own."""

import os
from pathlib import Path

from memd.core import limits
from memd.core.errors import FormatError
from memd.core.spaces import with_lf

_RESAVE = "Save it again with the encoding UTF-8."


def read_text(file: Path, most_bytes: int = limits.FILE_BYTES) -> str:
    return decoded(read_bytes(file, most_bytes))


def read_bytes(file: Path, most_bytes: int = limits.FILE_BYTES) -> bytes:
    try:
        if file.stat().st_size > most_bytes:
            raise FormatError(f"It is larger than {most_bytes:,} bytes.", "Split it into several files.")
        # Opening a pipe would wait for ever.
        if not file.is_file():
            raise FormatError("It is not a regular file.")
        return file.read_bytes()
    except OSError as error:
        raise FormatError(f"It cannot be read: {error.strerror}.", "Check its permissions.") from None


def decoded(data: bytes) -> str:
    """With lines that end in LF."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FormatError("It is not UTF-8 text.", _RESAVE) from None
    if "\0" in text:
        raise FormatError("It holds a NUL byte, so it is not UTF-8 text but binary or UTF-16.", _RESAVE)
    return with_lf(text)


def resolved(path: str | Path) -> Path:
    """With its links followed. Unlike `resolve`, this does not raise on a loop of them."""
    try:
        return Path(os.path.realpath(path))
    except (OSError, ValueError, RecursionError):
        return Path(path)


def names_in(folder: Path) -> list[str]:
    """Sorted. Empty if it cannot be listed."""
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208 (a Path for each name is slow in a large folder)
    except (OSError, ValueError):
        return []
