"""Reading the transcripts that hosts keep."""

import io
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

from memd.core.errors import FormatError
from memd.core.turns import HostTurn
from memd.hosts.pure.transcripts import READERS, parse_turns
from memd.text.prompts import clipped, own_words

LINE_BYTES = 4 * 1024 * 1024
_TAIL_BYTES = 2 * 1024 * 1024
_DSH_LOG = re.compile(r"session\.v(\d+)\.jsonl(?:\.zstd)?")


def read_turns(host: str, path: Path) -> Iterator[HostTurn]:
    """The finished or interrupted turns that a person began, oldest first.

    For dsh, `path` may be the session's folder. FormatError comes while iterating, and may follow the turns
    that could be read.
    """
    if host not in READERS:
        raise FormatError(f"memd cannot read transcripts of {host!r}.", f"It knows {', '.join(READERS)}.")
    try:
        file = _newest_dsh_log(path) if host == "dsh" and path.is_dir() else path
        # Opening a pipe would wait for ever.
        if not file.is_file():
            raise FormatError(f"There is no transcript at {path}.")
        for turn in parse_turns(host, zstd_lines(file) if file.suffix == ".zstd" else plain_lines(file), clipped):
            if prompt := own_words(turn.prompt):
                yield replace(turn, prompt=prompt)
    except OSError as error:
        raise FormatError(f"The transcript {path} cannot be read: {error.strerror}.") from error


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


def _newest_dsh_log(folder: Path) -> Path:
    versions = {file: int(name[1]) for file in folder.iterdir() if (name := _DSH_LOG.fullmatch(file.name))}
    return max(versions, key=versions.__getitem__, default=folder)


def plain_lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from _bounded_lines(file)


def zstd_lines(path: Path) -> Iterator[bytes]:
    import zstandard

    try:
        with path.open("rb") as file:
            frames = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            yield from _bounded_lines(io.BufferedReader(frames))
    except zstandard.ZstdError as error:
        raise FormatError(f"The transcript {path} is damaged: {error}.") from error


def _bounded_lines(file: IO[bytes]) -> Iterator[bytes]:
    is_start = True
    while piece := file.readline(LINE_BYTES):
        is_end = piece.endswith(b"\n") or len(piece) < LINE_BYTES
        if is_start and is_end:
            yield piece
        is_start = is_end
