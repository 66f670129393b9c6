"""The lines of a transcript, however large it is."""

import io
import os
import sys
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO

from memd.core.errors import FormatError

LINE_BYTES = 4 * 1024 * 1024
_TAIL_BYTES = 2 * 1024 * 1024


def lines_of(path: Path, most: int | None = None) -> Generator[bytes, None, None]:
    """Without those that are too long. Each `LINE_BYTES` of one counts towards `most`, so a look at the start ends."""
    with path.open("rb") as file:
        yield from _zstd_lines(file, most) if path.suffix == ".zstd" else _bounded_lines(file, most)


def tail(path: str) -> list[bytes]:
    """The last lines, of which the first may be cut. None if it is not a readable file."""
    try:
        if not Path(path).is_file():
            return []
        with Path(path).open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            return file.read(_TAIL_BYTES).splitlines()
    except (OSError, ValueError):
        return []


def _zstd_lines(file: IO[bytes], most: int | None) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        # The host may be in the middle of writing the last frame.
        with suppress(EOFError), zstd.ZstdFile(file) as frames:
            yield from _bounded_lines(frames, most)
    except zstd.ZstdError as error:
        raise FormatError(f"The transcript {file.name} is damaged: {error}.") from error


def _bounded_lines(file: IO[bytes] | io.BufferedIOBase, most: int | None) -> Iterator[bytes]:
    is_start = True
    for piece in islice(iter(lambda: file.readline(LINE_BYTES), b""), most):
        is_end = piece.endswith(b"\n") or len(piece) < LINE_BYTES
        if is_start and is_end:
            yield piece
        is_start = is_end
