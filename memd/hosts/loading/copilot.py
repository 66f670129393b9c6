"""Copilot CLI loads its own and other agents' rule files from the checkout's top down, and more for each file read."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from memd.core.errors import FormatError
from memd.hosts.loading.files import File, below, down_to, find, is_text
from memd.hosts.rule_loading import Loaded, RuleLoading, Start
from memd.store.foreign_files import resolved
from memd.store.pure.front_matter import find_front_matter
from memd.store.pure.values import read_items
from memd.text.includes import includes
from memd.text.triggers import expanded

_OWN = "copilot-instructions.md"
_INCLUDING = ("AGENTS.md", "CLAUDE.md", f".github/{_OWN}")
_SCOPES = ("applyto", "paths")
_EVERYWHERE = {"*", "**", "**/*"}
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_MOST_FILES = 200


class CopilotLoading(RuleLoading):
    def at_start(self, start: Start) -> Loaded:
        if start.agent_type not in (None, "general-purpose"):
            return {}
        cwd = resolved(start.cwd)
        folders = down_to(cwd, start.top and resolved(start.top))
        found = [*_with_includes(find(start.home, _OWN), resolved(start.home)), *_rules(start.home / "instructions")]
        found += [file for folder in folders for file in _named(folder, folders[0])]
        found += [file for folder in {folders[0], cwd} for file in _listed(folder)]
        # It passes over this one at both ends.
        found += [file for folder in folders[1:-1] for file in find(folder, ".claude/CLAUDE.md")]
        return _whole(found)

    def on_touch(self, start: Start, tool: str, path: Path) -> Loaded:
        cwd = resolved(start.cwd)
        top, path = resolved(start.top or cwd), resolved(cwd / path)
        if tool != "read" or not path.is_relative_to(top) or not find(path.parent, path.name):
            return {}
        name, found = str(path.relative_to(top)), list[File]()
        for folder in down_to(path.parent, top):
            found += _listed(folder, name) if folder in (top, cwd) or not cwd.is_relative_to(folder) else []
            if not cwd.is_relative_to(folder):
                found += [*_named(folder, top), *find(folder, ".claude/CLAUDE.md"), *_listed(folder)]
        # Here it follows no link that leads out.
        found = [file for file in found if file.path.is_relative_to(top)]
        return _whole([*found, *_rules(start.home / "instructions", name)])


def _whole(files: Iterable[File]) -> Loaded:
    return {file.path: file.size for file in files if is_text(file)}


def _named(folder: Path, top: Path) -> list[File]:
    return [*_with_includes(find(folder, *_INCLUDING), top), *find(folder, "GEMINI.md")]


def _with_includes(files: list[File], within: Path) -> list[File]:
    for file in islice(files, _MOST_FILES):
        for target in _includes(file) if file.path.is_relative_to(within) else ():
            named = find(file.path.parent, target, target.rstrip(".,;:)"))[:1]
            files += [each for each in named if each not in files and each.path.is_relative_to(within)]
    return files


def _listed(folder: Path, touched: str | None = None) -> list[File]:
    return [*_rules(folder / ".github/instructions", touched), *_rules(folder / ".claude/rules", touched, ".md")]


def _rules(folder: Path, touched: str | None = None, suffix: str = ".instructions.md") -> Iterator[File]:
    """Those that always apply, or else those for this path."""
    for name, file in below(folder, suffix):
        is_linked = file.path != resolved(folder) / name.relative_to(folder)
        if not is_linked and any(_matches(glob, touched) if touched else glob in _EVERYWHERE for glob in _globs(file)):
            yield file


def _matches(glob: str, path: str) -> bool:
    """Without a slash, a glob is for the file's name. Case counts."""
    parts = re.split(r"(\*\*/|\*+|\?)", glob)
    pattern = "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts)
    # Many wildcards would take long, and brackets are a class.
    is_plain = len(parts) < 10 and "[" not in glob and glob not in _EVERYWHERE
    return is_plain and bool(re.fullmatch(pattern, path if "/" in glob else path.rpartition("/")[2]))


@lru_cache(maxsize=1024)
def _includes(file: File) -> list[str]:
    named = islice(includes(file.text() or "", strict=True), _MOST_FILES)
    return [include.target for include in named if not include.target.startswith(("/", "~"))]


@lru_cache(maxsize=1024)
def _globs(file: File) -> list[str]:
    """Empty if it is in doubt where the file applies."""
    try:
        front = find_front_matter((file.text() or "").replace("\r\n", "\n"), (*_SCOPES, "excludeagent"))
        keys = {entry.key: entry for entry in front.entries} if front else {}
        values = [value for key in _SCOPES if key in keys for value in read_items(keys[key])]
    except FormatError:
        return []
    globs = [glob.strip() for value in values for part in expanded(value) for glob in part.split(",")]
    return [] if "excludeagent" in keys else globs if keys.keys() & _SCOPES else ["**"]
