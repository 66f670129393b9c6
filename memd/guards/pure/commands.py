"""Whether a command is one that a guard's pattern names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from memd.core.spaces import plain_spaces
from memd.text.shell import runs_in

_GIT_VALUE_OPTIONS = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
# What follows these is the user's prose, or a text to search for.
_TEXT_OPTIONS = {
    "git": re.compile(r"-[a-zA-Z]*m|--message|--grep"),
    "gh": re.compile(r"-[bt]|--body|--title|--notes"),
}
_WITH_MESSAGES = ("commit", "tag", "merge", "stash", "notes", "log")
# Their long options have one dash, so `-name` is not `-n -a -m -e`.
_ONE_DASH = frozenset({"find", "go", "java", "terraform", "tofu", "ffmpeg", "openssl", "gcc", "clang", "xcodebuild"})
# By program, or for git by subcommand: other spellings of one thing.
_SPELLINGS = {
    "git push": {"-f": "--force", "-d": "--delete", "-n": "--dry-run", "-u": "--set-upstream"},
    "git commit": {"-n": "--no-verify", "-a": "--all"},
    "git add": {"-A": "--all", "-f": "--force"},
    "git clean": {"-f": "--force", "-n": "--dry-run"},
    "git checkout": {"-f": "--force"},
    "git rebase": {"-i": "--interactive"},
    "rm": {"-r": "--recursive", "-R": "--recursive", "-f": "--force"},
    "npm": {"i": "install", "add": "install", "-g": "--global", "rm": "uninstall", "remove": "uninstall"},
    "pnpm": {"i": "install", "-g": "--global"},
}


@dataclass(frozen=True, slots=True)
class Command:
    program: str
    words: tuple[str, ...]
    options: frozenset[str]


def git_subcommand(words: Sequence[str]) -> int:
    """Its position, after git's own options."""
    at = 1
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _GIT_VALUE_OPTIONS else 1
    return at


def command_of(given: Sequence[str], *, is_pattern: bool = False) -> Command:
    program, rest = re.sub(r"^(pip)[\d.]+$|^(python\d)\.\d+$", r"\1\2", given[0]), list(given[1:])
    name = program
    if program == "git" and (at := git_subcommand(given)) < len(given):
        name, rest = f"git {given[at]}", list(given[at:])
    spellings = _SPELLINGS.get(name, {})
    takes_text = _TEXT_OPTIONS.get(program) if program != "git" or name[4:] in _WITH_MESSAGES else None
    words: list[str] = []
    options: list[str] = []
    has_options = True
    for before, word in zip(["", *rest], rest, strict=False):
        if takes_text and takes_text.fullmatch(before):
            continue
        if word == "--" and has_options:
            has_options = False
        elif has_options and word.startswith("-") and word != "-":
            options += _options(word, program, is_pattern=is_pattern)
        else:
            options += [f"{before}={word}"] if before.startswith("--") and not is_pattern else []
            words.append(word if words else spellings.get(word, word))
    if name == "git push":
        options += ["--force"] if any(word.startswith("+") for word in words) else []
        options += ["--delete"] if any(word.startswith(":") for word in words) else []
        words = [word.removeprefix("+").rpartition(":")[2].removeprefix("refs/heads/") for word in words]
    return Command(program, tuple(map(_as_typed, words)), frozenset(spellings.get(each, each) for each in options))


def pushes_head(command: Command) -> bool:
    """It names no branch, so git pushes the one that is checked out."""
    if command.program != "git" or command.words[:1] != ("push",):
        return False
    branches = command.words[2:]
    return bool({"HEAD", "@"} & {*branches}) if branches else "--tags" not in command.options


def on_branch(command: Command, branch: str) -> Command:
    return replace(command, words=(*command.words, branch)) if pushes_head(command) and branch else command


def _options(word: str, program: str, *, is_pattern: bool) -> Iterator[str]:
    name = word.partition("=")[0]
    is_cluster = program not in _ONE_DASH and re.fullmatch(r"-[a-zA-Z]{2,6}", word)
    yield from (f"-{letter}" for letter in word[1:]) if is_cluster else [word] if is_pattern else [word, name]


def _as_typed(word: str) -> str:
    """`./build/` and `build` are one path."""
    return (word.removeprefix("./") or ".").rstrip("/") or word


def pattern_of(text: str) -> Command:
    # Within quotes, an odd space may be part of a file's name.
    text = text if "'" in text or '"' in text else plain_spaces(text).strip() or text
    return command_of(runs_in(text)[0].layers[0], is_pattern=True)


def names(pattern: Command, command: Command) -> bool:
    """The program, the pattern's words in their order, and its options anywhere."""
    if not _is(pattern.program, command.program):
        return False
    # Or `git push` would name `git stash push`.
    if pattern.program == "git" and pattern.words and not (command.words and _is(pattern.words[0], command.words[0])):
        return False
    rest = iter(command.words)
    return all(any(_is(wanted, word) for word in rest) for wanted in pattern.words) and all(
        any(_is(wanted, option) for option in command.options) for wanted in pattern.options
    )


def _is(wanted: str, word: str) -> bool:
    """`*` is the only wildcard."""
    return wanted == word or ("*" in wanted and fnmatchcase(word, re.sub(r"[?\[]", r"[\g<0>]", wanted)))
