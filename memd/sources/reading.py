"""One reading of linked rule files, with what they include. It only ever reads."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from memd.core import limits
from memd.core.errors import FormatError, GitError
from memd.core.links import FileProblem, Links
from memd.sources import formats
from memd.sources.pure.rule_file import RuleText, Scope, parse
from memd.store import git
from memd.store.folder import signature_of
from memd.store.foreign_files import decoded, names_in, read_bytes, resolved

# An include of anything else, such as package.json, shows the agent data and not rules.
_PROSE = (".md", ".markdown", ".mdc", ".txt")
_MISSING = "names no file."
_AFTER_A_NAME = ".,;:!?)*_。，；：）"


@dataclass(frozen=True, slots=True)
class _Content:
    text: RuleText
    ends: list[int]
    """For each rule, the offset in bytes at which the next begins."""
    modified: float


@dataclass(frozen=True, slots=True)
class RuleFile:
    path: Path
    name: str
    real: Path
    scope: Scope
    content: _Content


class Reading:
    """`top` is the checkout, and None for the global root, whose files are the user's own wherever they lead."""

    def __init__(self, top: Path | None, links: Links, earlier: "Reading | None" = None) -> None:
        self.top, self.links = top, links
        self.files: list[RuleFile] = []
        self.problems: list[FileProblem] = []
        self._stamps: dict[Path, int | None] = {}
        self._listed: dict[Path, list[str]] = {}
        self._contents: dict[tuple[Path, int | None], _Content] = {}
        self._earlier = earlier._contents if earlier else {}
        self._taken: set[tuple[Path, Scope]] = set()
        # A file comes before a link to it, and gives it its name.
        for file, base in sorted(self._found(), key=lambda found: os.path.islink(found[0])):  # noqa: PTH114
            self._take(file, base, None, ())
        self._earlier = {}

    def is_current(self) -> bool:
        return all(signature_of(path) == stamp for path, stamp in self._stamps.items())

    def name_of(self, path: Path) -> str:
        return name_of(path, self.top)

    def _found(self) -> Iterator[tuple[Path, Path]]:
        """Each with the folder from which its scope is counted, and which it may not leave."""
        for name in self.links.paths:
            path = (self.top or Path("/")) / name
            self._stamps[path] = signature_of(path)
            is_folder, owner = os.path.isdir(path), formats.owner_of(path)  # noqa: PTH112
            base = (
                self.top if self.top and not Path(name).is_absolute() else owner or (path if is_folder else path.parent)
            )
            if not is_folder:
                yield from [(path, base)] if os.path.lexists(path) else []
                continue
            nested = (folder for each in self.links.nested if (folder := base / each).is_relative_to(path))
            for folder in [owner] if owner else [path, *nested]:
                for file in formats.rule_files_of(folder, self._list):
                    is_page = folder not in (owner, path) and formats.is_page(file, folder)
                    if not is_page and file.is_relative_to(path) and self.links.holds(self.name_of(file)):
                        yield file, base

    def _list(self, folder: Path) -> list[str]:
        if folder not in self._listed:
            self._stamps[folder] = signature_of(folder)
            self._listed[folder] = names_in(folder)
        return self._listed[folder]

    def _take(self, path: Path, base: Path, inherited: Scope | None, chain: tuple[Path, ...]) -> None:
        real = resolved(path)
        if refusal := self._refusal(path, base):
            missing = real if refusal == _MISSING else None
            return self._report(FileProblem(path, f"It is a link that {refusal}", missing=missing))
        try:
            content = self._content(path, real)
        except FormatError as error:
            return self._report(FileProblem(path, str(error), is_fault=True))
        owner = formats.owner_of(path) or path.parent
        folder = owner.relative_to(base).as_posix() if self.top and base in owner.parents else ""
        scope = inherited or content.text.scope.within(folder)
        if (real, scope) in self._taken or self.links.excludes(self.name_of(real)):
            return None
        self._taken.add((real, scope))
        self.files.append(RuleFile(path, self.name_of(path), real, scope, content))
        for line, written in content.text.includes:
            if target := self._target(real, base, written):
                if refusal := self._include_refusal(target, base, (*chain, real)):
                    missing = target if refusal == _MISSING else None
                    self._report(FileProblem(path, f"@{written} was not read: it {refusal}", line, missing=missing))
                elif not self.links.excludes(self.name_of(target)):
                    self._take(target, base, scope, (*chain, real))
        return None

    def _content(self, path: Path, real: Path) -> _Content:
        stamp = self._stamps[path] = signature_of(path)
        if not str(path).isprintable():
            raise FormatError("Its name is not UTF-8, or holds a control character.", "Rename it.")
        if len(self.files) >= limits.RULE_FILES:
            raise FormatError(f"There are more than {limits.RULE_FILES:,} rule files.", "Unlink some.")
        if not (content := self._contents.get((real, stamp)) or self._earlier.get((real, stamp))):
            data = read_bytes(path)
            text = parse(decoded(data), opt_in=formats.is_opt_in(path))
            starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
            ends = [*(starts[rule.line - 1] for rule in text.rules[1:]), len(data)][: len(text.rules)]
            content = _Content(text, ends, _modified(path))
        self._contents[real, stamp] = content
        return content

    def _target(self, including: Path, base: Path, written: str) -> Path | None:
        """Hosts count from the including file, and people often from the project's top."""
        name = written.rstrip(_AFTER_A_NAME)
        if not name.lower().endswith(_PROSE) or "\0" in name:
            return None
        name = os.path.expanduser(name)  # noqa: PTH111 (Path's raises for an unknown user)
        near, from_top = (Path(os.path.normpath(folder / name)) for folder in (including.parent, base))
        self._stamps |= {near: signature_of(near), from_top: signature_of(from_top)}
        return from_top if self._stamps[from_top] and not self._stamps[near] else near

    def _refusal(self, path: Path, base: Path) -> str | None:
        real = resolved(path)
        if self.top and (not real.is_relative_to(resolved(base)) or ".git" in real.relative_to(resolved(base)).parts):
            return f"leads out of the project. If it is yours, link it by name: memd import {real}"
        self._stamps[path] = signature_of(path)
        return None if self._stamps[path] else _MISSING

    def _include_refusal(self, target: Path, base: Path, chain: tuple[Path, ...]) -> str | None:
        if resolved(target) in chain:
            return "is the file itself, or one that includes it."
        if len(chain) > limits.INCLUDE_DEPTH:
            return f"is more than {limits.INCLUDE_DEPTH} includes deep."
        return self._refusal(target, base)

    def _report(self, problem: FileProblem) -> None:
        if problem not in self.problems:
            self.problems.append(problem)


def name_of(path: Path, top: Path | None) -> str:
    return path.relative_to(top).as_posix() if top and path.is_relative_to(top) else str(path)


def read_project(top: Path) -> Reading:
    """All of its rule files, linked or not."""
    return Reading(top, Links(paths=["."], nested=[name_of(folder, top) for folder in nested_owners(top)]))


def nested_owners(folder: Path) -> list[Path]:
    """The project's own folders below this one that have rule files. It walks the whole tree."""
    if formats.owner_of(folder):
        return []
    ignored: set[Path] = set()
    with suppress(GitError):
        ignored = git.ignored_folders(folder)
    found = []
    for top, names, _ in os.walk(folder):
        names[:] = sorted(
            name for name in names if Path(top, name) not in ignored and formats.is_own_folder(Path(top, name))
        )
        found += [Path(top, name) for name in names if has_rule_files(Path(top, name))]
    return found


def has_rule_files(folder: Path) -> bool:
    names = names_in(folder)
    files = formats.rule_files_of(folder, lambda each: names if each == folder else names_in(each))
    return not all(formats.is_page(file, folder) for file in files)


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
