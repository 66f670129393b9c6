"""Changes to files that survive a crash: each is whole or absent, and on disk when the call returns."""

import fcntl
import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memd.core.errors import StorageError

TEMPORARY_PREFIX = ".memd-tmp-"


@contextmanager
def storage_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cure = "Check the folder's permissions and the free space on its disk."
        raise StorageError(f"Cannot change {path}: {error.strerror}.", cure) from error


@contextmanager
def temporary_beside(path: Path) -> Iterator[Path]:
    """The name of a file to be made, which then takes the place of `path`."""
    temporary = path.with_name(f"{TEMPORARY_PREFIX}{os.getpid()}-{secrets.token_hex(6)}")
    with storage_errors(path):
        try:
            yield temporary
            temporary.replace(path)
        except BaseException:
            with suppress(OSError):
                temporary.unlink()
            raise


def write_atomically(path: Path, data: bytes, *, private: bool = False, durable: bool = True) -> None:
    """Replace `path`, keeping its mode. Without `durable`, a power cut may leave the old content."""
    with storage_errors(path):
        make_folder(path.parent, private=private)
        with temporary_beside(path) as temporary:
            descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
            with os.fdopen(descriptor, "wb") as file:
                with suppress(FileNotFoundError):
                    os.fchmod(descriptor, stat.S_IMODE(path.stat().st_mode))
                file.write(data)
                if durable:
                    file.flush()
                    _sync(descriptor)
        if durable:
            sync_folder(path.parent)


def append_lines(path: Path, lines: bytes) -> None:
    """A last line that a crash or a full disk tore is ended first, so that it spoils no other."""
    with storage_errors(path):
        make_folder(path.parent, private=True)
        with path.open("a+b") as file:
            size = file.tell()
            file.write(b"\n" + lines if size and os.pread(file.fileno(), 1, size - 1) != b"\n" else lines)
            file.flush()
            _sync(file.fileno())
        if not size:
            sync_folder(path.parent)


def remove_leftovers(folder: Path) -> None:
    """The temporary files of a daemon that was killed."""
    for path in folder.rglob(f"{TEMPORARY_PREFIX}*"):
        if not path.name.startswith(f"{TEMPORARY_PREFIX}{os.getpid()}-"):
            with suppress(OSError):
                path.unlink()


def move(source: Path, target: Path) -> None:
    with storage_errors(source):
        make_folder(target.parent)
        source.rename(target)
        sync_folder(target.parent)
        sync_folder(source.parent)


def remove(path: Path) -> None:
    with storage_errors(path):
        path.unlink()
        sync_folder(path.parent)


def make_folder(path: Path, *, private: bool = False) -> None:
    if not path.is_dir():
        make_folder(path.parent, private=private)
        path.mkdir(mode=0o700 if private else 0o777, exist_ok=True)
        sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def _sync(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's cache. Some of its file systems offer nothing more."""
    if sys.platform == "darwin":
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)
