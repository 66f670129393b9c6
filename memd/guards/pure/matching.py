"""Which guards a tool call meets."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from memd.core.guard import Guard
from memd.guards.pure.commands import Command, command_of, git_subcommand, names, pattern_of
from memd.guards.pure.writes import MOST_WRITES, Write, folder_of, writes_of
from memd.text.shell import runs_in
from memd.text.shell_syntax import too_long
from memd.text.triggers import covers, expanded, glob_key, glob_segments, path_keys

# More would take longer than a hook waits, and so pass unchecked.
_MOST_COMMANDS = 20_000


@dataclass(frozen=True, slots=True)
class Step:
    """One thing that a call does: a command with the files that it writes, or an edit."""

    commands: Sequence[Command]
    writes: Sequence[Write]
    folder: str = "."
    switched_to: str = ""
    """The branch that an earlier command of the line checked out in that folder, if it is one."""


class Target(NamedTuple):
    """One way to name a written file."""

    path: str
    is_inside: bool
    """It is relative to the project's top. Else it is absolute, or begins with `~`."""


class Match(NamedTuple):
    id: str
    pattern: str
    step: Step
    write: Write | None = None
    """If it is a path that matched."""


Resolver = Callable[[Write], Sequence[Target]]


def steps_of(command: str | None, edited: str | None) -> list[Step]:
    """Raises LimitError."""
    steps, branches = [Step([], [Write(edited)])] if edited else [], dict[str, str]()
    runs, commands, written = runs_in(command or ""), list[Command](), 0
    for run in runs:
        folder, writes = folder_of(run), writes_of(run)
        if (written := written + len(writes)) > MOST_WRITES or len(runs) > _MOST_COMMANDS:
            raise too_long()
        # A script's commands follow the shell that runs them.
        commands = [*commands[: run.inherited], *map(command_of, run.layers[run.inherited :])]
        steps.append(Step(commands, writes, folder, branches.get(folder, "")))
        if run.layers and (branch := _switches_to(run.layers[-1])):
            branches[folder] = branch
    return steps


def _switches_to(words: Sequence[str]) -> str:
    subcommand, *rest = (words[git_subcommand(words) :] if words[0] == "git" else []) or [""]
    named = [word for word in rest if not word.startswith("-")]
    creates = not {"-b", "-B", "-c", "-C"}.isdisjoint(rest)
    is_switch = subcommand in ("checkout", "switch") and "--" not in rest and (creates or len(named) == 1)
    return named[0] if is_switch and named else ""


class _Glob(NamedTuple):
    id: str
    text: str
    segments: list[str]


class Matcher:
    """Guards by id, filed under the programs and names that they mention, so that their number costs nothing."""

    def __init__(self, guards: Mapping[str, Guard], *, everywhere: bool) -> None:
        """With `everywhere`, relative globs also match outside the project."""
        self._everywhere = everywhere
        self._patterns: defaultdict[tuple[str, str], list[tuple[str, str, Command]]] = defaultdict(list)
        self._globs: defaultdict[str, list[_Glob]] = defaultdict(list)
        self._by_opening: defaultdict[str, list[_Glob]] = defaultdict(list)
        self._unless = {
            name: [(pattern_of(each), _globs(name, each)) for each in g.unless] for name, g in guards.items()
        }
        for name, guard in guards.items():
            for text in guard.commands:
                pattern = pattern_of(text)
                word = next((word for word in pattern.words if "*" not in word), "")
                self._patterns[("*", "") if "*" in pattern.program else (pattern.program, word)].append(
                    (name, text, pattern)
                )
            for glob in (glob for text in guard.paths for glob in _globs(name, text)):
                self._globs[glob_key(glob.segments)].append(glob)
                self._by_opening[next(filter(None, glob.segments))].append(glob)

    def matches(self, step: Step, resolve: Resolver, *, only_paths: bool = False) -> Iterator[Match]:
        for command in () if only_paths else step.commands:
            keys = dict.fromkeys([*((command.program, word) for word in (*command.words, "")), ("*", "")])
            for name, text, pattern in (each for key in keys for each in self._patterns.get(key, ())):
                if names(pattern, command) and not self._is_excepted(name, step):
                    yield Match(name, text, step)
        for write in step.writes if self._globs else ():
            for target in resolve(write):
                for glob in self._covering(target, is_whole=write.is_whole):
                    if not self._is_excepted(glob.id, step, target):
                        yield Match(glob.id, glob.text, step, write)

    def _covering(self, target: Target, *, is_whole: bool) -> Iterator[_Glob]:
        for key in sorted(path_keys(target.path)):
            yield from (glob for glob in self._globs.get(key, ()) if self._covers(glob, target))
        if is_whole:
            gone = [*filter(None, glob_segments(target.path))]
            above = self._by_opening.get(gone[0], []) if gone else [g for each in self._globs.values() for g in each]
            for glob in above:
                literal = [*takewhile(lambda segment: "*" not in segment, filter(None, glob.segments))]
                if literal[: len(gone)] == gone and self._is_comparable(glob, target):
                    yield glob

    def _covers(self, glob: _Glob, target: Target) -> bool:
        is_anywhere = self._everywhere and glob.text[0] not in "~/"
        is_from_home = glob.text[0] == "~"
        segments = ["", *glob.segments] if is_from_home else glob.segments
        path = target.path.removeprefix("~") if is_from_home else target.path
        return (is_anywhere or self._is_comparable(glob, target)) and covers(segments, path)

    @staticmethod
    def _is_comparable(glob: _Glob, target: Target) -> bool:
        """A leading slash stands for the project's top, and for the file system's."""
        return glob.text[0] != "~" if target.is_inside else glob.text[0] == target.path[0]

    def _is_excepted(self, name: str, step: Step, target: Target | None = None) -> bool:
        return any(
            any(names(pattern, command) for command in step.commands)
            or (target is not None and any(self._covers(glob, target) for glob in globs))
            for pattern, globs in self._unless[name]
        )


def _globs(name: str, text: str) -> list[_Glob]:
    return [_Glob(name, text, segments) for each in expanded(text) if (segments := glob_segments(each))]
