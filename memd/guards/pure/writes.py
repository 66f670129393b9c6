"""The files that a command plainly writes or deletes. What a script or a build does inside is not seen."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from memd.guards.pure.commands import git_subcommand
from memd.text.patches import patched_files
from memd.text.shell import Run, input_of
from memd.text.shell_syntax import LONGEST_PATH, joined, too_long

MOST_WRITES = 10_000
_DELETING = ("rm", "unlink", "shred", "trash", "rimraf")
# Programs that write each file they are given, with their options that take a value.
_WRITING = {"touch": "-d -r -t", "tee": "", "mkdir": "-m", "rmdir": "", "truncate": "-s -r", "sponge": ""}
_COPYING = {
    "cp": "-t -S",
    "mv": "-t -S",
    "install": "-t -m -o -g",
    "ln": "-t",
    "rsync": "-e --exclude --include",
    "scp": "-P -i",
}
# Programs that write the file or folder named after one of these options.
_OUTPUTS = {"curl": "-o --output", "wget": "-O -P", "sort": "-o", "unzip": "-d"}
_FORMATTERS = {
    **dict.fromkeys(("prettier", "biome"), ("--write", "-w")),
    **dict.fromkeys(("gofmt", "goimports", "shfmt"), ("-w",)),
    **dict.fromkeys(("eslint", "stylelint"), ("--fix",)),
    **dict.fromkeys(("clang-format", "yq"), ("-i",)),
    "ruff": ("--fix", "format"),
}
_IN_PLACE = re.compile(r"-[nEersuzlpa0-9]*i|--in-place")


class Write(NamedTuple):
    path: str
    """Relative to where the line began. It may hold wildcards."""
    is_whole: bool = False
    """If it is a folder, all that is in it goes."""


def folder_of(run: Run) -> str:
    """With `git -C` taken in."""
    folder, words = run.folder, run.layers[-1] if run.layers else []
    for at in range(1, min(git_subcommand(words), len(words) - 1)) if words[:1] == ["git"] else ():
        folder = joined(folder, words[at + 1]) if words[at] == "-C" else folder
    return folder


def writes_of(run: Run) -> list[Write]:
    own = run.layers[run.inherited :]
    found = [Write(joined(run.simple.folder, path)) for path in run.simple.written]
    by_program = [*_by_program(own[-1], input_of(run.simple))] if own else []
    if find := next((layer for layer in own if layer[0] == "find"), None):
        if "-delete" in find or any("{}" in each.path for each in by_program):
            by_program += _found_by(find)
    elif any(layer[0] == "xargs" for layer in own) and (source := run.simple.piped_from) and source.words:
        given = _found_by(source.words) if source.words[0] == "find" else [*map(Write, _operands(source.words[1:]))]
        takes_them = any(each.path == "{}" for each in _by_program([*own[-1], "{}"], ""))
        by_program += given if takes_them and source.words[0] in ("find", "ls", "echo") else []
    folder = folder_of(run)
    return found + [each._replace(path=joined(folder, each.path)) for each in by_program if each.path]


def _found_by(find: Sequence[str]) -> list[Write]:
    folders = [*takewhile(lambda word: word[:1] not in "-(!", find[1:])] or ["."]
    named = _values(find, "-name -iname")
    if len(folders) * len(named) > MOST_WRITES or max(map(len, [*folders, *named])) > LONGEST_PATH:
        raise too_long()
    return [Write(posixpath.join(folder, name)) for folder in folders for name in named or [""]]


def _by_program(words: Sequence[str], given: str) -> Iterator[Write]:
    program, *rest = words
    if program == "git" and (at := git_subcommand(words)) < len(words):
        yield from _by_git(words[at], words[at + 1 :], given)
    elif program in _DELETING:
        is_whole = program != "rm" or any(re.fullmatch(r"-[a-qs-zA-QS-Z]*+[rR].*|--recursive", word) for word in rest)
        yield from (Write(path, is_whole) for path in _operands(rest))
    elif program in _WRITING:
        yield from map(Write, _operands(rest, _WRITING[program]))
    elif program in _COPYING:
        yield from _copied(program, rest)
    elif program in ("chmod", "chown", "chgrp"):
        yield from map(Write, _operands(rest)[0 if re.fullmatch("-[rwx]+", "".join(rest[:1])) else 1 :])
    elif program in ("sed", "gsed", "perl") and any(map(_IN_PLACE.match, rest)):
        scripts = {after for word, after in pairwise(rest) if re.fullmatch(r"-[a-zA-Z]*[ef]", word)}
        yield from map(Write, [path for path in _operands(rest) if path and path not in scripts][0 if scripts else 1 :])
    elif program == "dd":
        yield from (Write(word[3:]) for word in rest if word.startswith("of="))
    elif program == "tar" and rest and re.match(r"-?[a-zA-Z]*x|--extract", rest[0]):
        yield from map(Write, _values(rest, "-C --directory"))
    elif program in ("patch", "apply_patch") and "--dry-run" not in rest:
        yield from map(
            Write, [*_operands(rest, "-i -p -d")[: program == "patch"], *patched_files("\n".join([given, *rest]))]
        )
    elif program in _OUTPUTS:
        yield from map(Write, _values(rest, _OUTPUTS[program]))
    elif not {*_FORMATTERS.get(program, ())}.isdisjoint(rest) and {"--check", "--diff"}.isdisjoint(rest):
        yield from map(Write, _operands(rest, "--config --ignore-path --exclude --ignore-pattern"))


def _by_git(subcommand: str, rest: Sequence[str], given: str) -> Iterator[Write]:
    if not {"--cached", "--dry-run", "-n", "--check"}.isdisjoint(rest):
        return
    if subcommand == "mv":
        yield from _copied("mv", rest)
    elif subcommand == "rm":
        yield from (Write(path, "-r" in rest or "-rf" in rest) for path in _operands(rest))
    elif subcommand == "apply":
        yield from map(Write, patched_files(given))
    elif subcommand == "checkout" and "--" in rest:
        yield from map(Write, rest[rest.index("--") + 1 :])
    elif subcommand == "clean" or (subcommand == "restore" and ("--staged" not in rest or "--worktree" in rest)):
        yield from map(Write, _operands(rest, "-s --source -e"))


def _copied(program: str, rest: Sequence[str]) -> Iterator[Write]:
    paths = [
        *_operands(rest, _COPYING[program]),
        *(_values(rest, "-t --target-directory") if program != "rsync" else ()),
    ]
    if len(paths) > 1 and len(paths[-1]) <= LONGEST_PATH:
        *sources, target = paths
        yield Write(target)
        # The target may be a folder.
        yield from (Write(posixpath.join(target, posixpath.basename(source))) for source in sources)
        yield from (Write(source, True) for source in sources if program == "mv")


def _operands(words: Sequence[str], value_options: str = "") -> list[str]:
    end = words.index("--") if "--" in words else len(words)
    pairs = zip(["", *words], words[:end], strict=False)
    return [
        *(word for before, word in pairs if word[:1] != "-" and before not in value_options.split()),
        *words[end + 1 :],
    ]


def _values(words: Sequence[str], options: str) -> list[str]:
    named = options.split()
    apart = [value for word, value in pairwise(words) if word in named]
    return apart + [word.partition("=")[2] for word in words if "=" in word and word.partition("=")[0] in named]
