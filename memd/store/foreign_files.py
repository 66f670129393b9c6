"""Reading a text file that is not memd's own."""

from pathlib import Path

from memd.core import limits
from memd.core.errors import FormatError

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
    return text.replace("\r\n", "\n").replace("\r", "\n")
