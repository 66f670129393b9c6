"""Looking at files as a host does. Nothing here raises or blocks, whatever stands at a path."""

import json
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from memd.hosts.rule_loading import CutOff, Loaded, RuleLoading, Start
from memd.store.foreign_files import resolved

_MOST_BYTES = 4 << 20
_MOST_FOLDERS = 100


@dataclass(frozen=True, slots=True)
class File:
    """One version of a regular file, so that it can be the key of a cache."""

    path: Path
    """The real one."""
    size: int
    version: tuple[int, int]

    def text(self) -> str | None:
        """None unless it is UTF-8: of any other encoding, a host passes on only scraps."""
        try:
            with open(self.path, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NONBLOCK)) as stream:
                text = stream.read(self.size).decode("utf-8-sig") if self.size <= _MOST_BYTES else None
        except (OSError, ValueError, AttributeError):
            return None
        return None if text is None or "\0" in text else text


@dataclass(frozen=True, slots=True)
class Share:
    """How much of a file the agent gets."""

    file: File
    kept: int
    limit: str = ""
    """Why it is not all, if it is not."""


class FileLoading(RuleLoading):
    """A host whose `at_start` and `cut_off` follow from one list."""

    def shares(self, start: Start) -> Iterable[Share]:
        raise NotImplementedError

    def at_start(self, start: Start) -> Loaded:
        return loaded(self.shares(start))

    def cut_off(self, start: Start) -> list[CutOff]:
        # A file that is reached by two names counts by the better.
        best = {share.file: share for share in sorted(self.shares(start), key=lambda share: share.kept)}
        return [CutOff(file.path, share.kept, share.limit) for file, share in best.items() if share.kept < file.size]


def loaded(shares: Iterable[Share]) -> Loaded:
    ordered = sorted(shares, key=lambda share: share.kept)
    return {share.file.path: share.kept for share in ordered if share.kept and is_text(share.file)}


def find(folder: Path, *names: str) -> list[File]:
    """Those that are regular files, or links to such."""
    files = []
    for name in names:
        try:
            status = os.stat(path := os.path.join(folder, name))  # noqa: PTH116, PTH118 (thrice as fast, and most miss)
        except (OSError, ValueError):
            continue
        if stat.S_ISREG(status.st_mode):
            files.append(File(resolved(path), status.st_size, (status.st_ino, status.st_ctime_ns)))
    return files


def below(folder: Path, suffix: str) -> Iterator[tuple[Path, File]]:
    """Each with the name by which it was reached."""
    for parent, _, names in islice(os.walk(folder, followlinks=True), _MOST_FOLDERS if exists(folder) else 0):
        for path in (Path(parent, name) for name in sorted(names) if name.endswith(suffix)):
            yield from ((path, file) for file in find(path.parent, path.name))


def user_home() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111 (the method raises for a user without one)


def exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (the method raises on some paths)


def down_to(folder: Path, top: Path | None) -> list[Path]:
    """The folders from `top` to this one. Only itself if it is not inside."""
    chain = [*reversed(folder.parents), folder]
    return chain[chain.index(top) :] if top in chain else [folder]


def between(cwd: Path, touched: Path) -> list[Path]:
    """The folders below `cwd` on the way to a file."""
    return down_to(touched.parent, cwd)[1:]


def main_checkout(top: Path | None) -> Path | None:
    """If `top` is a linked worktree."""
    for link in find(top, ".git") if top else ():
        folder = resolved(link.path.parent / (link.text() or "").removeprefix("gitdir:").strip())
        if folder.parent.name == "worktrees":
            return folder.parent.parent.parent
    return None


@lru_cache(maxsize=1024)
def is_text(file: File) -> bool:
    return file.text() is not None


def settings(folder: Path, name: str, parse: Callable[[str], Any]) -> dict[str, Any] | None:
    """Empty if there is no such file, and None if it cannot be understood."""
    for file in find(folder, name):
        return _parsed(file, parse)
    return None if exists(folder / name) else {}


@lru_cache(maxsize=64)
def _parsed(file: File, parse: Callable[[str], Any]) -> dict[str, Any] | None:
    try:
        text = file.text()
        values = None if text is None else parse(text) if text.strip() else {}
    except (ValueError, RecursionError):
        return None
    return values if isinstance(values, dict) else None


def is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def disabling_hooks(*folders: Path) -> list[tuple[Path, str]]:
    """The file among these folders' settings that sets `disableAllHooks`. A local one has the last word."""
    for file in (folder / name for name in ("settings.local.json", "settings.json") for folder in folders):
        is_off = (settings(file.parent, file.name, json.loads) or {}).get("disableAllHooks")
        if is_off is not None:
            return [(file, "disableAllHooks")] if is_off is True else []
    return []
