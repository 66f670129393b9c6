"""Reading the transcripts that hosts keep."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from memd.core.errors import FormatError
from memd.core.turns import HostTurn
from memd.hosts.host import Transcripts
from memd.hosts.lines import lines_of
from memd.hosts.table import NAMES, find_host
from memd.text.prompts import clipped, own_words


def read_turns(host: str, path: Path) -> Iterator[HostTurn]:
    """The finished or interrupted turns that a person began, oldest first.

    `path` may be a session's folder. FormatError comes while iterating, and may follow the turns that could be read.
    """
    if not (known := find_host(host)):
        raise FormatError(f"memd cannot read transcripts of {host!r}.", f"It knows {', '.join(NAMES)}.")
    try:
        for turn in known.transcripts.reader(clipped).turns(_lines(known.transcripts, path)):
            if prompt := own_words(turn.prompt):
                yield replace(turn, prompt=prompt)
    except OSError as error:
        raise FormatError(f"The transcript {path} cannot be read: {error.strerror}.") from error


def _lines(transcripts: Transcripts, path: Path) -> Iterator[bytes]:
    file, *_ = [*transcripts.newest_first(path.iterdir() if path.is_dir() else ()), path]
    if transcripts.database and path.parent.is_file():
        return transcripts.database.lines(path.parent, path.name)
    # Opening a pipe would wait for ever.
    if not file.is_file():
        raise FormatError(f"There is no transcript at {path}.")
    return transcripts.database.lines(file) if transcripts.database else lines_of(file)
