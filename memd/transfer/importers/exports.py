"""memd's own export as a source."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from memd.core import limits
from memd.core.errors import FormatError
from memd.transfer.pure.export import read_line
from memd.transfer.pure.records import Provenance, Record, Skipped

# A line holds a file twice, and JSON may spell each byte in six.
_LINE_BYTES = 12 * limits.FILE_BYTES
_VERSION_KEY = re.compile(rb'"memd": ?\d')
_OPENING = re.compile(rb"(?:\[\s*)?\{")
_REFORMATTED = re.compile(rb"\[|\{\s*\n")


def recognises(path: Path) -> bool:
    if not path.is_file():
        return False
    opening = _opening(path)
    return bool(_OPENING.match(opening) and _VERSION_KEY.search(opening))


def read(path: Path) -> Iterator[Record]:
    if _REFORMATTED.match(_opening(path)):
        cure = "Export it again, or undo that with `jq -c 'arrays[], objects'`."
        raise FormatError(f"{path} was reformatted: an export has one whole JSON object on each line.", cure)
    return _records(path)


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(65_536).removeprefix(codecs.BOM_UTF8).lstrip()


def _records(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        lines = iter(lambda: file.readline(_LINE_BYTES + 1), b"")
        for number, line in enumerate(lines, 1):
            try:
                if len(line) > _LINE_BYTES:
                    while line and not line.endswith(b"\n"):
                        line = next(lines, b"")
                    raise FormatError(f"It is longer than {_LINE_BYTES:,} bytes.")
                if line.strip():
                    yield read_line(line.removeprefix(codecs.BOM_UTF8), str(path))
            except FormatError as error:
                yield Skipped(Provenance(str(path)), f"line {number}", str(error))
