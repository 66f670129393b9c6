"""Whether an action is one that a memory names."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from memd.core.deferred import deferred_pattern
from memd.core.memory import Memory
from memd.core.spaces import plain_spaces
from memd.text.memory_text import is_constraint
from memd.text.shell import simple_commands

_CODE_SPAN = deferred_pattern(r"`([^`\n]{2,120})`")
_NAMED_PATH = deferred_pattern(
    r"(?<![\w/.:@~*-])(?:\.?[\w*-]+(?:\.\w+)*/)*(?:\.?[\w*-]+(?:\.[A-Za-z]\w{0,7})+|(?<=/)[\w*-]*)", re.ASCII
)
_COMMAND_LIKE = deferred_pattern(r"[a-z][\w.-]*(?: [\w./:-]+)+")
_IDENTIFIER = deferred_pattern(r"(?<![\w/.])[a-z][a-z0-9]*+(?:_[a-z0-9]++)++(?![\w/(]|\.\w)", re.ASCII)
# Programs whose names are no ordinary words, and the subcommands that most of them share.
_PROGRAM = deferred_pattern(
    r"(?<![\w./-])(npm|npx|pnpm|yarn|bun|pip|uv|poetry|conda|cargo|dotnet|gradle|mvn|docker|podman|kubectl|helm"
    r"|terraform|pytest|sudo|rm|git(?= (?:push|commit|add|rebase|merge|reset|stash|checkout|clean|tag)))(?![\w/-]|\.\w)"
    r"(?: (install|add|remove|run|test|build|publish|update|upgrade|apply|destroy|delete|compose|push|commit|rebase"
    r"|merge|reset|stash|checkout|clean|tag|-\w++)(?!\w))?",
    re.IGNORECASE | re.ASCII,
)
_GIT_ACTIONS = {
    command: deferred_pattern(wording, re.IGNORECASE | re.ASCII)
    for command, wording in {
        "git push": r"\bpush(?:es|ing)?\b(?! notif| back| event| messag)|推送(?!通知|消息)|强推",
        "git commit": r"\bcommit(?:s|ting)?\b|提交(?:代码|信息|前|之前|消息)",
        "git rebase": r"\brebas(?:e|ing)\b|变基",
    }.items()
}
_WILDCARD = deferred_pattern(r"[*?\[{]")
_ALTERNATIVES = deferred_pattern(r"\{([^{}]*)\}")
_TEXT_CHARS = 4000
_MOST_SEGMENTS = 64


@dataclass(frozen=True, slots=True)
class Action:
    commands: Sequence[Sequence[str]]
    paths: Sequence[str]
    """Relative to the project where they are in it, else absolute."""

    def keys(self) -> set[str]:
        return {f"${command[0]}" for command in self.commands}.union(*map(path_keys, self.paths))


def path_keys(path: str) -> set[str]:
    """Among them is the key of every glob that covers this path."""
    segments = path.split("/")[-_MOST_SEGMENTS:]
    return {"*", *segments, *(f"*.{segment.rpartition('.')[2]}" for segment in segments)}


class Trigger(NamedTuple):
    """One that matches. The greater is the more telling."""

    is_command: bool
    specificity: int
    """The words of a command. For a path, its literal segments, of which a file's name counts twice."""
    text: str


def trigger_keys(memory: Memory) -> set[str]:
    """Keys of which an action that matches this memory has at least one, so that an index can find it."""
    commands, globs = _triggers(memory)
    return {f"${command[0]}" for command in commands} | {glob_key(glob) for glob in globs}


def best_trigger(memory: Memory, action: Action) -> Trigger | None:
    commands, globs = _triggers(memory)
    matching = [
        *(
            Trigger(True, len(words), " ".join(words))
            for words in commands
            if any(runs(words, c) for c in action.commands)
        ),
        *(
            Trigger(False, _literals(glob), "/".join(glob))
            for glob in globs
            if any(covers(glob, p) for p in action.paths)
        ),
    ]
    return max(matching, default=None)


def triggers_of(memory: Memory) -> dict[str, list[str]]:
    """As the keys `commands` and `paths` would say them."""
    commands, globs = _triggers(memory)
    return {"commands": [*map(shlex.join, commands)], "paths": [*map("/".join, globs)]}


def named_paths(text: str) -> list[str]:
    words = [word for word in text[:_TEXT_CHARS].split() if "/" in word or "." in word[:-1]]
    return [path for path in _NAMED_PATH.findall(" ".join(words)) if len(path) > 3]


def _triggers(memory: Memory) -> tuple[list[list[str]], list[list[str]]]:
    """The keys say when a memory applies. Without them, what its text names does."""
    commands, paths = list(memory.commands), list(memory.paths)
    if not commands and not paths:
        spans = _CODE_SPAN.findall(plain_spaces(memory.text[:_TEXT_CHARS])) if "`" in memory.text else []
        commands = [match[0] for span in spans if (match := _COMMAND_LIKE.match(span))]
        paths = named_paths(memory.text) if "/" in memory.text or "." in memory.text[:-1] else []
        # Whoever wrote cues has thought about triggers too, unless the rule forbids something.
        if is_constraint(memory) or (memory.kind != "fact" and not memory.cues):
            prose = _CODE_SPAN.sub(" ", memory.text[:_TEXT_CHARS]) if commands else memory.text[:_TEXT_CHARS]
            commands += _commands_in_prose(prose)
            # Such a name matches only once an agent touches a file or folder of that name.
            paths += _IDENTIFIER.findall(prose) if "_" in prose and not paths else []
    parsed = (simple_commands(command) for command in commands)
    globs = [glob_segments(glob) for path in paths for glob in expanded(path)]
    return [found[0] for found in parsed if found], [glob for glob in globs if glob]


def _commands_in_prose(text: str) -> list[str]:
    """ "Never push to main" is about `git push`, and "no npm install here" about `npm install`."""
    named = [" ".join(filter(None, match.groups())).lower() for match in _PROGRAM.finditer(text)]
    git = [command for command, wording in _GIT_ACTIONS.items() if wording.search(text)]
    return [*named, *(git if not any(command.startswith("git ") for command in named) else ())]


def expanded(glob: str) -> list[str]:
    if choice := _ALTERNATIVES.search(glob):
        return [glob[: choice.start()] + option + glob[choice.end() :] for option in choice[1].split(",")]
    return [glob]


def glob_segments(glob: str) -> list[str]:
    """An empty first one stands for the top."""
    named = [segment for segment in glob.replace("\\", "/").split("/") if segment not in ("", ".", "~")][
        :_MOST_SEGMENTS
    ]
    return ["", *named] if named and glob.startswith("/") else named


def _literals(glob: list[str]) -> int:
    literal = [segment for segment in glob if segment and not _WILDCARD.search(segment)]
    return len(literal) + (glob[-1] in literal and "." in glob[-1][1:])


def glob_key(glob: list[str]) -> str:
    if literal := [segment for segment in glob if segment and not _WILDCARD.search(segment)]:
        return literal[-1]
    ending = glob[-1].rpartition(".")[2]
    return "*" if _WILDCARD.search(ending) or "." not in glob[-1] else f"*.{ending}"


def runs(wanted: Sequence[str], command: Sequence[str]) -> bool:
    """The same program with the trigger's words in order. Options may stand anywhere, and other words between."""
    if wanted[0] != command[0]:
        return False
    options = {word.partition("=")[0] for word in command if word.startswith("-")} | set(command)
    rest = iter(word.removeprefix("./") for word in command[1:])
    return all(
        word in options if word.startswith("-") else any(fnmatchcase(given, word.removeprefix("./")) for given in rest)
        for word in wanted[1:]
    )


def in_scope(globs: Sequence[str], path: str) -> bool:
    """Whether a rule file's globs take in this path. One that begins with `!` is an exception."""

    def takes(glob: str) -> bool:
        return any(covers(segments, path) for each in expanded(glob) if (segments := glob_segments(each)))

    return any(takes(glob) for glob in globs if glob[0] != "!") and not any(
        takes(glob[1:]) for glob in globs if glob[0] == "!"
    )


def covers(glob: list[str], path: str) -> bool:
    """A glob matches at any depth unless it starts with a slash. One that names a folder covers all that is in it."""
    segments = path.removeprefix("/").split("/")[-_MOST_SEGMENTS:]
    positions = set(range(len(segments))) if glob[0] else {0}
    for pattern in filter(None, glob):
        if pattern == "**":
            positions = set(range(min(positions, default=len(segments) + 1), len(segments) + 1))
        else:
            # Brackets are literal first: routes such as `[slug]` are common folder names.
            positions = {
                at + 1
                for at in positions
                if at < len(segments) and (segments[at] == pattern or fnmatchcase(segments[at], pattern))
            }
    return bool(positions)
