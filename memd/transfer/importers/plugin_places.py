"""Which folders are stores of the three dsh plugins, and whose memories they hold."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from memd.hosts import dsh
from memd.store.foreign_files import resolved
from memd.transfer.importers.folders import is_repository
from memd.transfer.importers.plugin_files import children, is_file, is_folder, looks_like
from memd.transfer.pure import dsh_memory, memfuse, my_memory
from memd.transfer.pure.records import Provenance

PROJECT_HASH = re.compile(r"[0-9a-f]{12}")
GLOBAL_MEMFUSE = ("memfuse-user", "memfuse-global")

_LEVELS_SEARCHED = 3
_FILES_SAMPLED = 50
_ONLY_IN_A_HOME = (*GLOBAL_MEMFUSE, "agent-memory/index.json", "memory/projects", "memory/candidates.json")


def plugins_in(folder: Path) -> list[str]:
    """Told by content, because anyone may have a folder named `lessons` or `memories`."""
    marks = {
        "dsh-memory": holds_lessons(folder / "lessons")
        or (is_folder(folder / "archive") and holds_lessons(folder / "archive/lessons"))
        or looks_like(folder / "metrics.jsonl", lambda text: '"task_id"' in text and '"rework_rounds"' in text)
        or (_is_in_dsh(folder) and any(os.path.lexists(folder / name) for name in ("lessons", "profile", "memory.db"))),
        "memfuse": holds_memories(folder / "memories")
        or holds_memories(folder / "skills")
        or (
            is_folder(folder / ".memory") and (is_folder(folder / "memories") or is_file(folder / ".memory/state.json"))
        ),
        "my-memory": looks_like(folder / "candidates.json", my_memory.is_list)
        or any(PROJECT_HASH.fullmatch(file.stem) and file.suffix == ".json" for file in children(folder / "projects"))
        or (folder.name == "memory" and looks_like(folder / "prompts.json", lambda text: '"enabled"' in text))
        or (folder.name == "agent-memory" and is_file(folder / "index.json")),
    }
    return [plugin for plugin, is_there in marks.items() if is_there]


def holds_lessons(folder: Path) -> bool:
    return _holds(folder, partial(dsh_memory.is_lesson, among_lessons=True))


def holds_memories(folder: Path) -> bool:
    return _holds(folder, memfuse.is_memory)


def stores_under(folder: Path, levels: int = _LEVELS_SEARCHED) -> Iterator[Path]:
    """Store roots, and my-memory's `memory.json`, which lies beside one."""
    if not is_folder(folder):
        return
    if plugins_in(folder):
        yield folder
        return
    if is_entry_list(folder / "memory.json"):
        yield folder / "memory.json"
    # Elsewhere in a repository, a store would be someone's test data.
    only_dsh = is_repository(folder) and not is_dsh_home(folder)
    for child in children(folder):
        if child.name == ".dsh":
            yield from stores_under(child, 1)
        elif levels and not only_dsh and not child.name.startswith(".") and child.name != "node_modules":
            yield from stores_under(child, levels - 1)


def is_entry_list(file: Path) -> bool:
    is_in_its_place = file.name == "memory.json" and (file.parent.name == ".dsh" or is_dsh_home(file.parent))
    return (is_in_its_place and is_file(file)) or looks_like(file, my_memory.is_list)


def owner_of(root: Path) -> Provenance:
    """For a dsh-memory root, or for a `memory.json`."""
    holder = root.parent
    if root.name in GLOBAL_MEMFUSE or (root.name in ("memory", "memory.json") and is_dsh_home(holder)):
        return Provenance(str(root), "global")
    if holder.name == ".dsh" and is_repository(holder.parent):
        return Provenance(str(root), "project", str(holder.parent))
    moved = os.environ.get("DSH_MEMORY_HOME")
    return Provenance(str(root), "global" if moved and root == resolved(Path(moved).expanduser()) else None)


def is_dsh_home(folder: Path) -> bool:
    if folder in (resolved(dsh.HOST.home()), resolved(Path.home() / ".dsh")):
        return True
    if folder.name == ".dsh" and is_repository(folder.parent):
        return False
    # A home that was moved or copied. In a project, `memory.json` is always inside `.dsh`.
    if any(os.path.lexists(folder / mark) for mark in _ONLY_IN_A_HOME):
        return True
    if folder.name == ".dsh":
        return is_file(folder / "settings.yaml") or is_folder(folder / "profiles")
    return looks_like(folder / "memory.json", my_memory.is_list)


def _is_in_dsh(folder: Path) -> bool:
    return folder.name == "memory" and (folder.parent.name == ".dsh" or is_dsh_home(folder.parent))


def _holds(folder: Path, test: Callable[[str], bool]) -> bool:
    files = [file for file in children(folder) if file.suffix.lower() == ".md"]
    return any(looks_like(file, test) for file in files[:_FILES_SAMPLED])
