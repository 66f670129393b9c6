"""Codex loads one file a folder, from the project's top down to where it starts, and nothing later."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memd.hosts.loading.files import File, FileLoading, Share, down_to, exists, find, is_names, main_checkout, settings
from memd.hosts.pure.values import text_at
from memd.hosts.rule_loading import Start
from memd.store.foreign_files import resolved

_NAMES = ("AGENTS.override.md", "AGENTS.md")
_BUDGET = 32 * 1024


class CodexLoading(FileLoading):
    def shares(self, start: Start) -> Iterator[Share]:
        # The user's own file has no limit.
        yield from [Share(file, file.size) for file in find(start.home, *_NAMES) if not _is_blank(file)][:1]
        folders, config = _project(start)
        budget = config.get("project_doc_max_bytes", _BUDGET)
        fallbacks = config.get("project_doc_fallback_filenames", [])
        if not isinstance(budget, int) or budget <= 0 or not is_names(fallbacks):
            return
        limit = f"Codex reads {budget:,} bytes of a project's rule files in all (`project_doc_max_bytes`)."
        for folder in folders:
            # Here even an empty override hides the others.
            for file in find(folder, *_NAMES, *fallbacks)[:1]:
                if not _is_blank(file):
                    kept = min(file.size, budget)
                    yield Share(file, kept, limit)
                    budget -= kept


def _project(start: Start) -> tuple[list[Path], dict[str, Any]]:
    """The folders that are sure to be read, and the settings that hold there."""
    from tomllib import loads

    cwd, config = resolved(start.cwd), settings(start.home, "config.toml", loads)
    if config is None or not is_names(markers := config.get("project_root_markers", [".git"])):
        return [], {}
    top = next((each for each in (cwd, *cwd.parents) if any(exists(each / marker) for marker in markers)), None)
    projects = config.get("projects")
    known = projects if isinstance(projects, dict) else {}
    places = (cwd, top, start.top, main_checkout(start.top))
    trust = next(filter(None, (text_at(known.get(str(place)), "trust_level") for place in places)), None)
    folders = down_to(cwd, top)
    for folder in folders if trust == "trusted" else ():
        if (own := settings(folder, ".codex/config.toml", loads)) is None:
            return [], {}
        config = config | own
    return ([] if trust == "untrusted" else folders), config


def _is_blank(file: File) -> bool:
    text = file.text()
    return text is not None and not text.strip()
