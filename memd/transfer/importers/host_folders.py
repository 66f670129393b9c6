"""Where the hosts keep their files, and reading there without leaving the folder that was named."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from memd.core import limits
from memd.core.errors import FormatError
from memd.core.memory import Memory
from memd.transfer.pure.records import ImportedMemory, Provenance, Record, Skipped

LEADS_OUT = "It is a link that leads out of the folder. Import its target by name."


def claude_home(home: Path) -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or home / ".claude").expanduser()


def codex_home(home: Path) -> Path:
    return Path(os.environ.get("CODEX_HOME") or home / ".codex").expanduser()


def real(path: Path) -> Path:
    """Unlike `resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def is_file(path: Path) -> bool:
    """Unlike Path's own, False where permission is lacking."""
    return os.path.isfile(path)  # noqa: PTH113


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112


def leads_out(path: Path, source: Path) -> bool:
    return not real(path).is_relative_to(real(source))


def skipped(path: Path, reason: str, what: str = "") -> Skipped:
    return Skipped(Provenance(str(path)), what or path.name, reason)


def is_content(folder: Path) -> bool:
    return not folder.name.startswith(".") and folder.name != "node_modules"


def walk(
    folder: Path, enters: Callable[[Path], bool] = is_content, depth: int = limits.FOLDER_DEPTH
) -> Iterator[Path | Skipped]:
    """The files in order, a folder's own first, and the folders that could not be entered."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted((is_folder(Path(e)) if e.is_symlink() else e.is_dir(), e.name) for e in listing)
    except OSError as error:
        yield skipped(folder, f"The folder cannot be read: {error.strerror}.")
        return
    for is_dir, name in entries:
        path = folder / name
        if not is_dir:
            yield path
        elif not enters(path):
            continue
        elif os.path.islink(path):  # noqa: PTH114 (Path's own raises where permission is lacking)
            yield skipped(path, "It is a link to a folder. Import its target by name.")
        elif depth:
            yield from walk(path, enters, depth - 1)
        else:
            yield skipped(path, "The folder lies too deep. Import it by name.")


def records_of(file: Path, source: Path, read: Callable[[str], Iterator[Record]]) -> list[Record]:
    """What `read` makes of a file's text, whose lines end in LF, or else why the file is skipped."""
    try:
        return list(read(_text(file, source)))
    except FormatError as error:
        return [skipped(file, str(error))]
    except OSError as error:
        return [skipped(file, f"The file cannot be read: {error.strerror}.")]


def record(provenance: Provenance, memory: Memory) -> Record:
    if len(memory.text) > limits.TEXT_CHARS:
        return Skipped(provenance, "one entry", f"It is longer than {limits.TEXT_CHARS:,} characters. Split it.")
    return ImportedMemory(provenance, memory)


def _text(file: Path, source: Path) -> str:
    if leads_out(file, source):
        raise FormatError(LEADS_OUT)
    if file.stat().st_size > limits.FILE_BYTES:
        raise FormatError(f"The file is larger than {limits.FILE_BYTES:,} bytes.", "Split it into several files.")
    # Opening a pipe would wait for ever.
    if not file.is_file():
        raise FormatError("It is not a regular file.")
    not_text = FormatError("The file is not UTF-8 text.", "Save it again with the encoding UTF-8.")
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise not_text from None
    if "\0" in text:
        raise not_text
    return text
