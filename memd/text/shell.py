"""The commands that a command line runs, seen through the programs that only run another."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from memd.core.errors import LimitError
from memd.text import shell_syntax
from memd.text.shell_syntax import Effort, Shell, Simple, is_assignment, joined

# These only look. Their failure is an answer, and their arguments are mostly patterns or folders.
LOOKING = frozenset({"grep", "rg", "ag", "find", "fd", "ls", "test", "[", "which", "diff", "cmp", "wc", "echo", "cd"})
_MOST_CHARS = 10_000
_MOST_COMMANDS = 50
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish"})
# Programs that run the rest of the line, each with its options that take a value.
_RUNNERS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("sudo",): ("-u", "-g", "-C", "-D", "-p", "-h", "-U", "--user", "--group"),
    ("doas",): ("-u",),
    ("env",): ("-u", "-C", "--unset", "--chdir"),
    ("nice",): ("-n",),
    ("timeout",): ("-s", "-k", "--signal", "--kill-after"),
    ("ionice",): ("-c", "-n"),
    ("stdbuf",): ("-i", "-o", "-e"),
    ("xargs",): ("-n", "-P", "-I", "-L", "-d", "-a", "-s", "-E"),
    ("watch",): ("-n",),
    ("npx",): ("-p",),
    ("uv", "run"): ("--with", "--project", "--python", "--group", "--extra"),
    ("python", "-m"): (),
    **{(name,): () for name in ("time", "nohup", "exec", "command", "builtin", "setsid", "busybox", "bunx", "uvx")},
    **{(name, "run"): () for name in ("poetry", "pipenv", "pdm", "pipx")},
    **{(name, "exec"): () for name in ("npm", "pnpm", "yarn", "bundle")},
    **{(name, "dlx"): () for name in ("pnpm", "yarn")},
}


@dataclass(frozen=True, slots=True)
class Run:
    """One command that the shell would start."""

    layers: list[list[str]]
    """Its words, then those of what it runs in turn: `sudo git push`, then `git push`. Programs have no folder."""
    folder: str
    """Relative to where the line began."""
    simple: Simple
    inherited: int
    """How many of the layers are those of a shell that was given it as text."""


def runs_in(line: str) -> list[Run]:
    """With those inside `sh -c`, `eval` and the like. Raises LimitError."""
    return list(_runs(line, Shell(), Effort(), 0, []))


def simple_commands(line: str) -> list[list[str]]:
    """`cd x && sudo A=1 /bin/npm i` gives `cd x`, the sudo line and `npm i`. Redirected files count as arguments."""
    with suppress(LimitError):
        return [
            [program_name(program), *rest, *run.simple.read, *run.simple.written]
            for run in runs_in(line[:_MOST_CHARS])[:_MOST_COMMANDS]
            for program, *rest in run.layers[run.inherited :]
        ]
    return []


def program_name(word: str) -> str:
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", word.rpartition("/")[2])


def _runs(line: str, shell: Shell, effort: Effort, depth: int, outer: list[list[str]]) -> Iterator[Run]:
    for simple in shell_syntax.read(line, shell, effort, depth):
        layers, folder = _unwrapped(simple.words, simple.folder)
        yield Run([*outer, *layers], folder, simple, len(outer))
        if layers and (script := _script(layers[-1], simple)):
            yield from _runs(script, Shell(folder, [], shell.variables), effort, depth + 1, [*outer, *layers])


def _unwrapped(words: list[str], folder: str) -> tuple[list[list[str]], str]:
    layers: list[list[str]] = []
    while (words := list(dropwhile(is_assignment, words))) and len(layers) < shell_syntax.MOST_NESTING:
        layers.append(words := [words[0].rpartition("/")[2], *words[1:]])
        name = program_name(words[0])
        runner = next((key for key in ((name, *words[1:2]), (name,)) if key in _RUNNERS), None)
        if name == "find":
            executed = list(dropwhile(lambda word: word not in ("-exec", "-execdir"), words))[1:]
            words = list(takewhile(lambda word: word not in (";", "+"), executed))
            continue
        if not runner or words[:2] in (["command", "-v"], ["command", "-V"]):
            break
        at = len(runner)
        while at < len(words) and (words[at].startswith("-") or (name == "timeout" and words[at][:1].isdigit())):
            if name == "env" and words[at] in ("-C", "--chdir") and words[at + 1 : at + 2]:
                folder = joined(folder, words[at + 1])
            at += 2 if words[at] in _RUNNERS[runner] else 1
        words = words[at:]
        # `env -S` and `watch` take the command as one word.
        words = (
            [*words[0].split(), *words[1:]]
            if words and name in ("env", "watch") and not is_assignment(words[0])
            else words
        )
    return layers, folder


def _script(words: list[str], simple: Simple) -> str:
    """The text that this command runs as shell code."""
    program, *rest = words
    if program == "eval":
        return " ".join(rest)
    if program not in _SHELLS and program != "su":
        return ""
    is_given, takes_a_file = False, program != "su" and "-s" not in rest
    for before, word in zip(words, rest, strict=False):
        if word.startswith(("-", "+")):
            is_given |= word == "--command" or (word[:2] != "--" and "c" in word)
        elif before.startswith(("-", "+")) and before.endswith(("o", "O")):
            continue  # The value of `-o`.
        elif is_given:
            return word
        elif takes_a_file:
            return ""  # A script's file.
    return input_of(simple)


def input_of(simple: Simple) -> str:
    """As far as the line itself says."""
    source = simple.piped_from
    if simple.input or not source or not source.words:
        return simple.input
    if source.words[0] in ("echo", "printf"):
        return " ".join(dropwhile(lambda word: word.startswith("-"), source.words[1:])).replace("\\n", "\n")
    return source.input if source.words[0] == "cat" else ""
