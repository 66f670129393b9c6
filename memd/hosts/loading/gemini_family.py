"""Gemini CLI and Qwen Code load the rule files from the repository's top down to where they start, with includes."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from memd.hosts.loading.files import File, FileLoading, Share, between, down_to, find, is_names, loaded, settings
from memd.hosts.rule_loading import Loaded, Start
from memd.hosts.setup.json_text import without_comments
from memd.store.foreign_files import resolved
from memd.text.includes import includes

_HOPS = 4
_MOST_FILES = 200


class GeminiLoading(FileLoading):
    """Its hooks run only in a trusted folder, so that is not in question."""

    def shares(self, start: Start) -> Iterator[Share]:
        if start.agent_type in (None, "generalist"):
            yield from _taken(self._files(start, [start.home, *down_to(resolved(start.cwd), start.top)]), start)

    def on_touch(self, start: Start, tool: str, path: Path) -> Loaded:
        return loaded(_taken(self._files(start, between(resolved(start.cwd), path)), start))

    def _files(self, start: Start, folders: list[Path]) -> list[File]:
        places = (start.cwd / ".gemini", start.home)
        if setting(places, "context", "memoryBoundaryMarkers"):
            folders = [
                folder for folder in folders if folder == start.home or folder.is_relative_to(resolved(start.cwd))
            ]
        return [file for folder in folders for file in find(folder, "GEMINI.md", *_names(places))]


class QwenLoading(FileLoading):
    def shares(self, start: Start) -> Iterator[Share]:
        if start.agent_type not in (None, "general-purpose"):
            return
        names = _names((start.cwd / ".qwen", start.home)) or ["QWEN.md", "AGENTS.md"]
        found = find(start.home, *names)
        # With folder trust on, memd cannot tell whether this one has it.
        if not (trust := setting((start.home,), "security", "folderTrust", "enabled")) or not trust[1]:
            found += [file for folder in down_to(resolved(start.cwd), start.top) for file in find(folder, *names)]
            found += find(start.top, ".qwen/QWEN.local.md") if start.top else []
        yield from _taken(found, start)


def setting(folders: Iterable[Path], *keys: str) -> tuple[Path, object] | None:
    """From the first of these folders whose settings have it, with that file."""
    for folder in folders:
        value: object = settings(folder, "settings.json", _parse)
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            return folder / "settings.json", value
    return None


def _parse(text: str) -> object:
    return json.loads(without_comments(text))


def _names(folders: Iterable[Path]) -> list[str]:
    _, value = setting(folders, "context", "fileName") or (None, None)
    return [value] if isinstance(value, str) else value if isinstance(value, list) and is_names(value) else []


def _taken(files: list[File], start: Start) -> list[Share]:
    """These and what they include, which must lie in the repository, or for the user's own file beside it."""
    taken, level = dict.fromkeys(files), files
    for _ in range(_HOPS):
        level = [
            included
            for file in level[:_MOST_FILES]
            for included in find(file.path.parent, *_included(file))
            if included not in taken and included.path.is_relative_to(_bounds(file, start))
        ]
        taken |= dict.fromkeys(level)
    return [Share(file, file.size) for file in taken]


def _bounds(file: File, start: Start) -> Path:
    return start.top if start.top and file.path.is_relative_to(start.top) else file.path.parent


@lru_cache(maxsize=1024)
def _included(file: File) -> list[str]:
    targets = (include.target for include in includes(file.text() or "", strict=True))
    return [target for target in targets if re.fullmatch(r"[./A-Za-z]\S*\.md", target)][:_MOST_FILES]
