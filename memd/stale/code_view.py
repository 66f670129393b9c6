"""A checkout at one moment: what is in it, and what was. Each answer from git is fetched once, when first needed."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from memd.core.errors import GitError
from memd.stale import git_history
from memd.stale.pure.definitions import CODE, MANIFESTS, WORD, defined_scripts, defined_symbol, runnable
from memd.stale.pure.history import Commit, Listing, Move, Reference

_MANIFEST_BYTES = 2_000_000
_VERSIONS = 100
_CHANGES_OF_A_SCRIPT = 3
_NOUNS = {"script": "script", "target": "make target", "recipe": "just recipe", "symbol": "symbol"}


class CodeView:
    """A position counts commits along HEAD's first parents. What is uncommitted comes after the last."""

    def __init__(self, checkout: Path, root: Path) -> None:
        self._checkout = checkout
        self._root = root
        self._read_from: int | None = None
        self._moves: dict[str, list[tuple[int, Move]]] = defaultdict(list)
        self._departed: dict[str, set[str]] = defaultdict(set)
        """By last segment, the files that left and their folders."""
        self._departed_from: dict[str, set[str]] = defaultdict(set)
        self._versions: dict[str, dict[int, str]] = {}
        self._symbols: dict[str, str | None] = {}
        self._scripts: dict[str, dict[str, str]] = {}

    @cached_property
    def listing(self) -> Listing:
        return git_history.listing(self._checkout)

    @cached_property
    def commits(self) -> list[Commit]:
        return git_history.commits(self._checkout)

    @cached_property
    def memory_commits(self) -> dict[str, Commit]:
        tracked = self.commits and self._root.is_relative_to(self._checkout)
        return git_history.last_changes(self._checkout, self._root) if tracked else {}

    def position(self, saved: Commit) -> int:
        """-1 before the first commit."""
        return self._positions.get(saved.id, bisect_right(self._times, saved.time) - 1)

    def present(self, references: Set[Reference]) -> dict[Reference, str]:
        """Those that are not known to be absent, each with the file that is or defines it, if one is known."""
        unknown = {name for kind, name in references if kind == "symbol" and name not in self._symbols}
        self._symbols |= self._find_symbols(unknown)
        places = ((reference, self._place(reference)) for reference in references)
        return {reference: place for reference, place in places if place is not None}

    def written_by(self, path: str, time: float) -> bool:
        with suppress(OSError):
            return (self._checkout / path).lstat().st_mtime < time + 1
        return False

    def path_at(self, name: str, position: int) -> str:
        """The file or folder that an absent name stood for then, if any."""
        self.read_moves(position)
        for path in sorted(_ending_in(name, self._departed), key=lambda path: (len(path), path)):
            if any(self._existed(file, position) for file in (path, *self._departed_from.get(path, ()))):
                return path
        return ""

    def before_leaving(self, name: str, position: int) -> list[int]:
        """The last position, from this one on, at which an absent name stood for a file or folder."""
        self.read_moves(position)
        paths = _ending_in(name, self._departed)
        files = [file for path in paths for file in (path, *self._departed_from.get(path, ()))]
        return sorted(at - 1 for file in files for at, move in self._later(file, position) if move.old == file)[-1:]

    def before_last_change(self, script: Reference) -> list[int]:
        """The positions at which it may last have been defined."""
        found = git_history.changes_of_word(self._checkout, script.name, MANIFESTS[script.kind], _CHANGES_OF_A_SCRIPT)
        return [at - 1 for commit in found if (at := self._positions.get(commit))]

    def versions(self, file: str) -> dict[int, str]:
        """Its latest texts, by position."""
        if file not in self._versions:
            found = self._versions[file] = {}
            with suppress(GitError):  # A partial clone lacks old contents.
                for commit in git_history.changes(self._checkout, file, _VERSIONS) if self.commits else ():
                    if commit in self._positions:
                        found[self._positions[commit]] = git_history.read(self._checkout, commit, file)
        return self._versions[file]

    def label(self, reference: Reference, origin: str, position: int) -> str:
        if reference.kind != "path":
            return f'{_NOUNS[reference.kind]} "{reference.name}" is gone'
        new = self._successor(origin, position)
        return f"{reference.name} is now {new}" if new else f"{reference.name} is gone"

    def definitions_at(self, references: Set[Reference], position: int) -> dict[Reference, str]:
        """The files that defined these scripts and symbols then."""
        checkout, commit = self._checkout, self.commits[position].id
        found: dict[Reference, str] = {}
        symbols = sorted(name for kind, name in references if kind == "symbol")
        for path, line in git_history.search(checkout, symbols, CODE, commit):
            found[Reference("symbol", defined_symbol(line))] = path
        for kind, globs in MANIFESTS.items():
            wanted = [reference for reference in references if reference.kind == kind]
            for path in dict(git_history.search(checkout, [name for _, name in wanted], globs, commit)):
                defined = defined_scripts(kind, git_history.read(checkout, commit, path))
                found |= {reference: path for reference in wanted if reference.name in defined}
        return found

    def excused(self, paths: Set[str]) -> set[str]:
        """Those that git does not list, but that are there or are meant to come and go."""
        there = {path for path in paths if self._has_content(path)}
        asked = [form for path in sorted(paths - there) for form in (path, f"{path}/")]
        return there | {path.rstrip("/") for path in git_history.ignored(self._checkout, asked)}

    def _successor(self, path: str, position: int) -> str:
        """Where a file or folder went, if git knows."""
        self.read_moves(position)
        if not (files := self._departed_from.get(path)):
            return self._follow(path)
        went = ((file.removeprefix(path), self._follow(file)) for file in files)
        folders = [new.removesuffix(rest) for rest, new in went if new.endswith(rest)]
        return folders[0] if len(set(folders)) == 1 and len(folders) * 2 > len(files) else ""

    def read_moves(self, position: int) -> None:
        """Learn of all that moved after this position."""
        if not self.commits:
            return
        if self._read_from is None:
            self._note_moves(len(self.commits), git_history.pending_moves(self._checkout))
            self._read_from = len(self.commits)
        if (start := max(position, 0) + 1) < self._read_from:
            ids = [commit.id for commit in self.commits[start : self._read_from]]
            moves = git_history.moves(self._checkout, ids)
            for at, commit in enumerate(ids, start):
                self._note_moves(at, moves.get(commit, ()))
            self._read_from = start

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {commit.id: at for at, commit in enumerate(self.commits)}

    @cached_property
    def _times(self) -> list[int]:
        """No commit is later than its child, whatever its author's clock said."""
        return list(accumulate((commit.time for commit in reversed(self.commits)), min))[::-1]

    @cached_property
    def _by_last_segment(self) -> dict[str, list[str]]:
        parents = {file.rpartition("/")[0] for file in self.listing.files} - {""}
        found = defaultdict(list)
        for path in (*self.listing.files, *parents.union(*map(_folders, parents))):
            found[path.rpartition("/")[2]].append(path)
        return found

    def _place(self, reference: Reference) -> str | None:
        kind, name = reference
        if kind == "path":
            return min(_ending_in(name, self._by_last_segment), key=len, default=None)
        if self.listing.sparse:
            return ""
        if kind == "symbol":
            return self._symbols[name]
        scripts = self._runnable(kind)
        if name in scripts:
            return scripts[name]
        return "" if any(fnmatchcase(name, glob) for glob in scripts if "*" in glob) else None

    def _find_symbols(self, names: Set[str]) -> dict[str, str | None]:
        found: dict[str, str | None] = dict.fromkeys(names)
        try:
            for path, line in git_history.search(self._checkout, sorted(names), CODE):
                for name in filter(names.__contains__, WORD.findall(line)):
                    found[name] = found[name] or (path if defined_symbol(line) == name else "")
        except GitError:  # A repository too large to search in time still has its paths checked.
            return dict.fromkeys(names, "")
        return found

    def _runnable(self, kind: str) -> dict[str, str]:
        if kind not in self._scripts:
            found = self._scripts[kind] = {}
            names = [name for name in self._by_last_segment if any(fnmatchcase(name, g) for g in MANIFESTS[kind])]
            for path in (path for name in names for path in self._by_last_segment[name]):
                if (file := self._checkout / path).is_file():
                    try:
                        with file.open(encoding="utf-8-sig", errors="replace") as opened:
                            text = opened.read(_MANIFEST_BYTES)
                    except OSError:
                        found["*"] = ""
                        continue
                    found |= dict.fromkeys(runnable(kind, text) - found.keys(), "")
                    found |= dict.fromkeys(defined_scripts(kind, text), path)
        return self._scripts[kind]

    def _has_content(self, path: str) -> bool:
        """A folder that was moved leaves its ignored files behind, so only a link or a submodule speaks for one."""
        whole = self._checkout / path
        if os.path.isdir(whole) and not os.path.islink(whole):  # noqa: PTH112, PTH114
            return any(map(self._is_link_or_submodule, _folders(path)))
        return os.path.lexists(whole)

    def _is_link_or_submodule(self, folder: str) -> bool:
        return os.path.lexists(self._checkout / folder / ".git") or (self._checkout / folder).is_symlink()

    def _note_moves(self, position: int, moves: Iterable[Move]) -> None:
        for move in moves:
            for path in filter(None, move):
                self._moves[path].append((position, move))
            if move.old:
                for path in (move.old, *_folders(move.old)):
                    self._departed[path.rpartition("/")[2]].add(path)
                for folder in _folders(move.old):
                    self._departed_from[folder].add(move.old)

    def _later(self, path: str, position: int) -> list[tuple[int, Move]]:
        return sorted((item for item in self._moves.get(path, ()) if item[0] > position), key=lambda item: item[0])

    def _existed(self, path: str, position: int) -> bool:
        return any(move.old == path for _, move in self._later(path, position)[:1])

    def _follow(self, path: str) -> str:
        departures = [item for item in self._later(path, -1) if item[1].old == path]
        while departures:
            position, (_, path) = departures[-1]
            if path in self._by_last_segment.get(path.rpartition("/")[2], ()):
                return path
            departures = [item for item in self._later(path, position) if item[1].old == path][:1]
        return ""


def _folders(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _ending_in(name: str, by_last_segment: Mapping[str, Iterable[str]]) -> list[str]:
    return [path for path in by_last_segment.get(name.rpartition("/")[2], ()) if f"/{path}".endswith(f"/{name}")]
