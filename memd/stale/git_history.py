"""A repository's files and their history, from `git` commands that write nothing.

Paths are relative to the checkout, and none is inside `.memd`. Each function raises GitError.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from memd.core.errors import GitError
from memd.stale.pure.history import Commit, Listing, Move
from memd.store import git

_OUTSIDE_MEMD = ":(exclude,glob)**/.memd/**"
# A partial clone would otherwise download what it lacks.
_SETTINGS = ("-c", "protocol.allow=never", "-c", "log.showSignature=false", "-c", "core.quotePath=false")
# What the shorter `-m` shows depends on the user's `log.diffMerges`.
_LOG = ("log", "-z", "--first-parent", "--diff-merges=first-parent", "--root", "--no-color")
_AT_ONCE = 200


def listing(checkout: Path) -> Listing:
    tagged = _fields(checkout, "ls-files", "-z", "-t", "-cdo", "--exclude-standard", "--", _OUTSIDE_MEMD)
    deleted = {item[2:] for item in tagged if item[0] == "R"}
    files = [item[2:].rstrip("/") for item in tagged if item[2:] not in deleted]
    return Listing(files, sparse=any(item[0] == "S" for item in tagged))


def uncommitted(checkout: Path) -> list[str]:
    """The files that differ from git's index or are not in it."""
    return _fields(checkout, "ls-files", "-z", "-mo", "--exclude-standard", "--", _OUTSIDE_MEMD)


def commits(checkout: Path) -> list[Commit]:
    """HEAD and its first parents, oldest first."""
    lines = _git(checkout, "rev-list", "--first-parent", "--timestamp", "--ignore-missing", "HEAD", "--")
    return [Commit(name, int(time)) for time, name in map(str.split, reversed(lines.splitlines()))]


def moves(checkout: Path, commits: Sequence[str]) -> dict[str, list[Move]]:
    found: dict[str, list[Move]] = {}
    for some in _chunks(commits):
        log = (*_LOG, "--no-walk", "--format=%H", "--name-status", "--diff-filter=ADR")
        try:
            fields = _fields(checkout, *log, "-M", *some, "--")
        except GitError:  # Finding renames takes time, and contents that a partial clone lacks.
            fields = _fields(checkout, *log, "--no-renames", *some, "--")
        found |= _moves(fields)
    return found


def pending_moves(checkout: Path) -> list[Move]:
    staged = ("diff-index", "-z", "--cached", "--name-status", "--diff-filter=ADR", "-M", "HEAD", "--")
    deleted = _fields(checkout, "ls-files", "-z", "-d", "--", _OUTSIDE_MEMD)
    return [*_moves(_fields(checkout, *staged))[""], *(Move(path, "") for path in deleted)]


def last_changes(checkout: Path, folder: Path) -> dict[str, Commit]:
    """For each file in this folder, relative to it, the commit that last wrote it."""
    prefix = f"{folder.relative_to(checkout)}/"
    options = ("--format=%H %ct", "--name-only", "--no-renames", "--diff-filter=AM")
    found: dict[str, Commit] = {}
    commit = Commit("", 0)
    for field in _fields(checkout, *_LOG, *options, "HEAD", "--", f":(literal){prefix}"):
        if (path := field.lstrip("\n")).startswith(prefix):
            found.setdefault(path.removeprefix(prefix), commit)
        else:
            commit = Commit(path.split()[0], int(path.split()[1]))
    return found


def changes(checkout: Path, path: str, most: int) -> list[str]:
    """The latest commits that wrote this file."""
    options = ("--format=%H", "--no-patch", "--diff-filter=AM", f"--max-count={most}")
    return _fields(checkout, *_LOG, *options, "HEAD", "--", f":(literal){path}")


def changes_of_word(checkout: Path, word: str, globs: Sequence[str], most: int) -> list[str]:
    """The latest commits that put this word into such files, or took it out."""
    options = ("--format=%H", "--no-patch", "--no-textconv", f"-S{word}", f"--max-count={most}")
    return _fields(checkout, *_LOG, *options, "HEAD", "--", *(f":(glob)**/{glob}" for glob in globs))


def search(checkout: Path, words: Sequence[str], globs: Sequence[str], commit: str = "") -> Iterator[tuple[str, str]]:
    """Each file and line with one of these words, in a commit or else the working tree. `!` excludes a glob."""
    paths = [f":(exclude,glob)**/{glob[1:]}" if glob[0] == "!" else f":(glob)**/{glob}" for glob in globs]
    grep = ("grep", "-zIP", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules")
    for some in _chunks(words):
        # Not -w, which gives up on `copy_file` once the word `copy` has matched its start.
        query = ("-e", rf"\b(?:{'|'.join(map(re.escape, some))})(?![A-Za-z0-9_])", commit or "--untracked")
        lines = _git(checkout, *grep, *query, "--", *paths, _OUTSIDE_MEMD, none_found=1)
        for path, _, line in (found.partition("\0") for found in lines.split("\n") if "\0" in found):
            yield path.removeprefix(f"{commit}:"), line


def read(checkout: Path, commit: str, path: str) -> str:
    return _git(checkout, "cat-file", "blob", f"{commit}:{path}")


def ignored(checkout: Path, paths: Sequence[str]) -> set[str]:
    # check-ignore refuses a path behind a link, so a failure counts as no match.
    answers = (
        git.run(checkout, *_SETTINGS, "check-ignore", "--no-index", "--", *(f"./{path}" for path in some))
        for some in _chunks(paths)
    )
    return {line.removeprefix("./") for answer in answers for line in answer.stdout.splitlines()}


def _moves(fields: Sequence[str]) -> dict[str, list[Move]]:
    """By commit, from `--name-status -z`."""
    found: dict[str, list[Move]] = {"": []}
    moves, rest = found[""], iter(fields)
    for field in rest:
        status = field.strip()
        if status[0] not in "ADR":
            moves = found.setdefault(status, [])
            continue
        move = Move("" if status == "A" else next(rest), "" if status == "D" else next(rest))
        if "/.memd/" not in f"/{move.old or move.new}":
            moves.append(move)
    return found


def _chunks(items: Sequence[str]) -> Iterator[Sequence[str]]:
    return (items[start : start + _AT_ONCE] for start in range(0, len(items), _AT_ONCE))


def _fields(checkout: Path, *arguments: str) -> list[str]:
    return [field for field in _git(checkout, *arguments).split("\0") if field]


def _git(checkout: Path, *arguments: str, none_found: int = 0) -> str:
    return git.output(checkout, *_SETTINGS, *arguments, none_found=none_found)
