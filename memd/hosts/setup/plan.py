"""What would change in a file. Reads, and never writes."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from memd.core.errors import FormatError, StorageError
from memd.hosts.setup.parts import Entries, Notes, UneditableError
from memd.hosts.setup.record import SetupRecord


@dataclass(frozen=True, slots=True)
class Change:
    entries: Entries
    existed: bool
    content: bytes | None
    """None deletes the file."""
    notes: Notes
    before: list[str]
    after: list[str]
    """memd's own entries only: a neighbouring line may hold a secret."""

    @property
    def diff(self) -> list[str]:
        gone = [f"- {line}" for line in self.before if line not in self.after]
        lines = [f"{' ' if line in self.before else '+'} {line}" for line in self.after]
        first_new = next((number for number, line in enumerate(lines) if line[0] == "+"), len(lines))
        return lines[:first_new] + gone + lines[first_new:]


def plan(entries: Entries, record: SetupRecord, *, uninstall: bool) -> Change | None:
    data = _read(entries.path)
    key = str(entries.path)
    with naming(entries.path):
        text = _decoded(data)
        before = entries.shown(text)
        # Notes from entries that someone has since removed describe another file.
        notes = dict(record.notes.get(key, {})) if before else {}
        new = entries.remove(text, notes) if uninstall else entries.add(text, notes)
        if new == text:
            return None
        after = entries.shown(new)
        content = _encoded(new, like=data or b"")
    if data is not None and not os.access(entries.path, os.W_OK):
        raise StorageError(f"{entries.path} is read-only, and was left alone.", "Make it writable, then try again.")
    # A file that is named for memd is its own, whatever has become of the record.
    delete = uninstall and not new and (key in record.made or entries.path.stem == "memd")
    return Change(entries, data is not None, None if delete else content, notes, before, after)


def text_of(path: Path) -> str:
    """Empty for a file that does not exist."""
    with naming(path):
        return _decoded(_read(path))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UneditableError as error:
        raise FormatError(f"{path} {error.problem}. It was left alone.", f"{error.cure}, then try again.") from None
    except UnicodeDecodeError:
        raise FormatError(f"{path} is not UTF-8 text. It was left alone.", "Save it as UTF-8.") from None
    except UnicodeEncodeError:
        raise FormatError(f"{path} cannot hold memd's paths, which are not UTF-8.", "Rename the folder.") from None
    except (RecursionError, ValueError):
        raise FormatError(f"{path} holds a value that is too deep or long.", "Remove it in an editor.") from None


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StorageError(f"Cannot read {path}: {error.strerror}.", "Make it a file that you may read.") from None


def _decoded(data: bytes | None) -> str:
    text = (data or b"").decode("utf-8-sig")
    return text.replace("\r\n", "\n") if _is_crlf(data or b"") else text


def _encoded(text: str, like: bytes) -> bytes:
    encoding = "utf-8-sig" if like.startswith(codecs.BOM_UTF8) else "utf-8"
    return (text.replace("\n", "\r\n") if _is_crlf(like) else text).encode(encoding)


def _is_crlf(data: bytes) -> bool:
    """A file of mixed line ends is edited as it is."""
    return 0 < data.count(b"\r\n") == data.count(b"\n")
