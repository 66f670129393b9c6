"""Claude Code loads the rule files of every folder above it, with their includes, and more for each file it reads."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice
from pathlib import Path

from memd.core.errors import FormatError
from memd.hosts.loading import files
from memd.hosts.loading.files import File, FileLoading, Share, find
from memd.hosts.rule_loading import Loaded, Start
from memd.store.foreign_files import resolved
from memd.store.pure.front_matter import Entry, find_front_matter
from memd.store.pure.values import read_items, read_word
from memd.text.includes import includes
from memd.text.triggers import covers, expanded

_CHECKED_IN = ("CLAUDE.md", ".claude/CLAUDE.md")
_LOCAL = "CLAUDE.local.md"
_AGENTS = ("AGENTS.md", ".claude/AGENTS.md")
# It includes source code too, but not every kind of text: not Cursor's .mdc, for one.
_INCLUDED_SUFFIXES = ("", ".md", ".txt", ".rst")
_HOPS = 4
_MOST_INCLUDES = 200
_FILE_BYTES = 4 << 20
_TOO_LARGE = "Claude Code skips a rule file of more than 4 MiB."
_GENERAL_AGENTS = ("general-purpose", "claude")
_BARE_AGENTS = ("Explore", "Plan")
"""They start with no rule file, but get those of what they read."""


class ClaudeCodeLoading(FileLoading):
    def shares(self, start: Start) -> Iterator[Share]:
        if not (search := _search(start)) or not search.serves(start.agent_type):
            return
        yield from search.taken(find(start.home, "CLAUDE.md"), anywhere=True)
        yield from search.rules(start.home)
        with_agents = search.reads_agents(search.above)
        for folder in search.above:
            yield from search.folder(folder, with_agents)
        for folder in search.main_checkout:
            yield from search.taken(find(folder, _LOCAL))

    def on_touch(self, start: Start, tool: str, path: Path) -> Loaded:
        # Newer versions do the same for a file that is written, but an event does not tell the version.
        if tool != "read" or not (search := _search(start)):
            return {}
        path = resolved(search.cwd / path)
        if not path.is_relative_to(search.cwd):
            return {}
        if start.agent_type not in _BARE_AGENTS and not search.serves(start.agent_type):
            return {}
        nested = files.between(search.cwd, path)
        shares = [*search.rules(start.home, path.relative_to(search.cwd))]
        for folder in (*search.above, *nested):
            if folder / ".claude" != search.home:
                shares += search.rules(folder / ".claude", path.relative_to(folder))
        for folder in nested:
            with_agents = bool(find(folder, *_AGENTS)) and search.reads_agents([*search.above, folder])
            shares += search.folder(folder, with_agents)
        return files.loaded(shares)


@dataclass(frozen=True, slots=True)
class _Content:
    keys: dict[str, Entry]
    globs: list[str] | None
    """None for a rule that always applies."""
    includes: list[str]


@dataclass(slots=True)
class _Search:
    cwd: Path
    home: Path
    above: list[Path]
    """The folders whose files it starts with, down to `cwd`."""
    main_checkout: list[Path]
    """The rest, from a worktree inside that: their checked-in files would repeat the worktree's."""
    excludes: list[str]
    modes: set[str]
    """What the settings say for `instructionFiles`."""
    seen: set[File] = field(default_factory=set)

    def serves(self, agent_type: str | None) -> bool:
        if agent_type is None or agent_type in _BARE_AGENTS:
            return agent_type is None
        folders = {self.home, *(folder / ".claude" for folder in self.above)}
        agents = [_content(file).keys for folder in folders for _, file in files.below(folder / "agents", ".md")]
        own = [keys for keys in agents if "name" in keys and read_word(keys["name"]) == agent_type]
        return not any("omitclaudemd" in keys for keys in own) if own else agent_type in _GENERAL_AGENTS

    def reads_agents(self, folders: list[Path]) -> bool:
        """AGENTS.md stands in where these have no file of Claude's own."""
        if self.modes - {"claude-md-or-agents-md"}:
            return self.modes == {"claude-md-and-agents-md"}
        own = find(self.home, "CLAUDE.md")
        found = (file for folder in folders for file in find(folder, *_CHECKED_IN, _LOCAL) if file not in own)
        local = (file for folder in self.main_checkout for file in find(folder, _LOCAL))
        return not any(file.size for file in found) and not any(local)

    def folder(self, folder: Path, with_agents: bool) -> Iterator[Share]:
        names = (*_CHECKED_IN, _LOCAL, *(_AGENTS if with_agents else ()))
        yield from self.taken(find(folder, *(name for name in names if not self._is_excluded(f"{folder}/{name}"))))
        yield from self.rules(folder / ".claude")

    def rules(self, folder: Path, touched: Path | None = None) -> Iterator[Share]:
        """Those that always apply, or else those for this path."""
        is_own = resolved(folder) == self.home if files.exists(folder) else False
        for name, file in files.below(folder / "rules", ".md"):
            # As with an include, a link out of the working folder needs the user's consent.
            if (is_own or name == file.path or file.path.is_relative_to(self.cwd)) and not self._is_excluded(str(name)):
                for share in replace(self, seen=set()).taken([file], anywhere=is_own):
                    globs = _content(share.file).globs
                    if (globs is None) if touched is None else _matches(globs or [], touched):
                        yield share

    def taken(self, found: Iterable[File], *, anywhere: bool = False, hops: int = _HOPS) -> Iterator[Share]:
        """These, and all that they include."""
        for file in found:
            if file in self.seen or self._is_excluded(str(file.path)):
                continue
            self.seen.add(file)
            yield Share(file, file.size if file.size <= _FILE_BYTES else 0, _TOO_LARGE)
            named = (each for name in _content(file).includes if hops for each in _included(file.path.parent, name))
            allowed = (each for each in named if anywhere or each.path.is_relative_to(self.cwd))
            yield from self.taken(allowed, anywhere=anywhere, hops=hops - 1)

    def _is_excluded(self, path: str) -> bool:
        return any(fnmatchcase(path, pattern) for pattern in self.excludes)


def _search(start: Start) -> _Search | None:
    """None if the settings leave in doubt what is loaded."""
    cwd, top = resolved(start.cwd), start.top and resolved(start.top)
    main = files.main_checkout(top)
    places = [(start.home, "settings.json"), (cwd, ".claude/settings.json")]
    places += [(folder, ".claude/settings.local.json") for folder in {cwd, top, main} if folder]
    excludes, modes = [], set()
    for folder, name in places:
        values = files.settings(folder, name, json.loads)
        if values is None or not files.is_names(patterns := values.get("claudeMdExcludes", [])):
            return None
        excludes += [_widened(each) for pattern in patterns for each in expanded(pattern)]
        modes.update(re.findall(r"'instructionFiles': '([^']*)'", str(values.get("pluginConfigs"))))
    if "managed-only" in modes:
        return None
    chain = [*reversed(cwd.parents), cwd]
    skipped = files.down_to(top, main)[:-1] if top and main else []
    return _Search(cwd, resolved(start.home), [each for each in chain if each not in skipped], skipped, excludes, modes)


def _widened(exclude: str) -> str:
    """A pattern for `fnmatch` that matches at least the same paths."""
    if re.search(r"[!(\\]", exclude):
        return "*"
    folder, rest = re.split(r"(?=/[^/]*(?:[*?\[{]|$))", exclude, maxsplit=1) if exclude[:1] == "/" else ("", exclude)
    return f"{resolved(folder) if folder else ''}{re.sub(r'[{[].*[]}]|[*]{2}/?', '*', rest)}"


@lru_cache(maxsize=1024)
def _content(file: File) -> _Content:
    text = (file.text() or "").replace("\r\n", "\n")
    try:
        front = find_front_matter(text, ("paths", "name"))
        keys = {entry.key: entry for entry in front.entries} if front else {}
        values = list(read_items(keys["paths"])) if "paths" in keys else []
    except FormatError:
        return _Content({}, [], [])
    # One string may hold several.
    globs = [glob.strip() for value in values for part in expanded(value) for glob in part.split(",") if glob.strip()]
    named = islice(includes(text[front.body_offset if front else 0 :], strict=True), _MOST_INCLUDES)
    return _Content(keys, globs if set(globs) - {"**"} else None, [include.target for include in named])


def _included(folder: Path, target: str) -> list[File]:
    folder, target = (files.user_home(), target[2:]) if target.startswith("~/") else (folder, target)
    # A bare name begins with an ASCII character. Punctuation may follow it.
    found = find(folder, target, target.rstrip(".,;:)"))[:1] if re.match(r"[\w./-]", target, re.ASCII) else []
    return [file for file in found if file.path.suffix.lower() in _INCLUDED_SUFFIXES]


def _matches(globs: list[str], path: Path) -> bool:
    """As in .gitignore, where a slash ties a glob to the top. Case does not count."""

    def fits(glob: str) -> bool:
        glob = glob.lower().removesuffix("/**").rstrip("/")
        segments = ["", *glob.split("/")] if "/" in glob else [glob]
        return bool(glob) and covers(segments, str(path).lower())

    # Brackets are always a class here, which `covers` does not hold to.
    wanted = any(fits(glob) for glob in globs if "[" not in glob and "{" not in glob)
    return wanted and not any(fits(glob[1:]) for glob in globs if glob[0] == "!")
