"""The format version that each root and the state folder carry, in a file named `format`."""

from pathlib import Path

from memd.core.errors import FormatError
from memd.store.files import write_atomically

ROOT_FORMAT = 1
"""Roots are shared with people who may run an older memd, so theirs changes apart from the state's."""
STATE_FORMAT = 2
FORMAT_FILE = "format"


def check_format(folder: Path, newest: int = ROOT_FORMAT) -> int | None:
    """None for a folder with no such file, as one made by hand."""
    path = folder / FORMAT_FILE
    if path.is_symlink() or not path.is_file():
        return None
    try:
        with path.open(encoding="utf-8-sig") as file:
            version = int(file.read(64))
    except (OSError, ValueError) as error:
        raise FormatError(f"{path} cannot be read as a version number.", "Restore it, or delete it.") from error
    if version > newest:
        message = f"{folder} has format {version}, and this memd reads up to {newest}. It was left untouched."
        raise FormatError(message, "Upgrade memd.")
    return version


def stamp_format(folder: Path, version: int = ROOT_FORMAT, *, private: bool = False) -> None:
    if not (folder / FORMAT_FILE).exists():
        write_atomically(folder / FORMAT_FILE, f"{version}\n".encode(), private=private)
