"""The stores of dsh-memory, memfuse and my-memory, which may share one folder."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from memd.hosts import dsh
from memd.transfer.importers import dsh_memory, folders, memfuse, my_memory
from memd.transfer.importers import plugin_places as places
from memd.transfer.importers.plugin_files import PluginStore, children, is_file, looks_like, records_of, skipped, walk
from memd.transfer.pure.dsh_memory import is_lesson, lesson
from memd.transfer.pure.memfuse import is_memory, memory
from memd.transfer.pure.records import ImportSource, Provenance, Record, Skipped

FORMAT = "dsh plugins"
_ROOT_NAMES = ("memory", *places.GLOBAL_MEMFUSE, "agent-memory")
_DERIVED = ("memory.md", "index.md", "index.json", ".memory/status.md")
_DISPOSABLE = re.compile(r".*(?:\.lock|\.tmp(?:-.*)?|\.bak(?:\.\d+)?|-shm|-journal|~)|\.git.*|\.DS_Store|\._.*")


def recognises(path: Path) -> bool:
    path = path.resolve()
    if is_file(path):
        return _is_list(path) or _is_lesson(path) or looks_like(path, is_memory)
    return _is_part_of_a_store(path) or any(places.stores_under(path))


def read(path: Path) -> Iterator[Record]:
    path = path.resolve()
    if is_file(path):
        yield from _read_file(path)
    elif _is_part_of_a_store(path):
        yield from _read_store(_root_above(path), [path])
    else:
        stores = list(places.stores_under(path))
        yield from _read_each(stores)
        if path not in stores:
            yield from _passed_over(path, stores)


def find(project: Path | None) -> Iterator[ImportSource]:
    holders = [dsh.HOST.home(), Path.home() / ".dsh", *([project / ".dsh"] if project else [])]
    for holder in dict.fromkeys(holder.resolve() for holder in holders):
        if places.is_entry_list(holder / "memory.json"):
            yield ImportSource(str(holder / "memory.json"), "my-memory's entries")
        for name in _ROOT_NAMES:
            if plugins := places.plugins_in((holder / name).resolve()):
                yield ImportSource(str(holder / name), f"the store of {' and '.join(plugins)}")


def _passed_over(folder: Path, stores: list[Path]) -> Iterator[Skipped]:
    """A home or a repository is full of other things, so there only a link in a store's place is worth a word."""
    if folder.name == ".dsh" or places.is_dsh_home(folder) or folders.is_repository(folder):
        for holder in (folder, folder / ".dsh"):
            for child in children(holder):
                if child.name in ("memory.json", *_ROOT_NAMES) and child.is_symlink():
                    yield folders.skipped(child, "It is a link, and those are not followed. Import it by name.")
        return
    for child in children(folder):
        if not any(store.is_relative_to(child) for store in stores):
            yield folders.skipped(child, "It is in no store of dsh-memory, memfuse or my-memory.")


def _read_each(stores: list[Path]) -> Iterator[Record]:
    for store in stores:
        if is_file(store):
            yield from my_memory.read_list(store)
        else:
            inner = [each for name in ("memory", ".dsh") for each in places.stores_under(store / name, 1)]
            yield from _read_each(inner)
            yield from _read_store(store, children(store), apart=inner)


def _read_store(root: Path, paths: Iterable[Path], apart: Iterable[Path] = ()) -> Iterator[Record]:
    store = PluginStore(root, places.owner_of(root))
    for found in (found for path in paths for found in walk(path)):
        if any(Path(found.provenance.file if isinstance(found, Skipped) else found).is_relative_to(it) for it in apart):
            continue
        if isinstance(found, Skipped):
            yield found
        elif _DISPOSABLE.fullmatch(found.name):
            yield skipped(store.provenance(found), "It is a lock, a backup or another working file.")
        else:
            store.files[found] = None
    yield from my_memory.read(store)
    yield from dsh_memory.read(store)
    yield from memfuse.read(store)
    for file in store.take(*_DERIVED):
        yield skipped(store.provenance(file), "The plugin generated it from the other files.")
    for file in store.files:
        yield skipped(store.provenance(file), "None of the plugins reads a file of this name in this place.")


def _read_file(file: Path) -> Iterable[Record]:
    if _is_list(file):
        return my_memory.read_list(file)
    if _is_part_of_a_store(file.parent) and file.suffix.lower() == ".md":
        return _read_store(_root_above(file.parent), [file])
    if _is_lesson(file):
        return records_of(Provenance(str(file)), lesson, file.stem)
    return records_of(Provenance(str(file)), _lone_memory, file.stem)


def _lone_memory(provenance: Provenance, name: str, text: str) -> Record:
    filed = memory(provenance, name, text, {})
    return filed.as_of(filed.last_touched)


def _is_list(file: Path) -> bool:
    is_prompts = file.name == "prompts.json" and "my-memory" in places.plugins_in(file.parent)
    return file.suffix.lower() == ".json" and (is_prompts or places.is_entry_list(file))


def _is_lesson(file: Path) -> bool:
    return looks_like(file, partial(is_lesson, among_lessons=file.parent.name == "lessons"))


def _is_part_of_a_store(folder: Path) -> bool:
    if folder.name == "lessons":
        return places.holds_lessons(folder)
    return folder.name in ("memories", "skills") and places.holds_memories(folder)


def _root_above(folder: Path) -> Path:
    return folder.parent.parent if folder.parts[-2:] == ("archive", "lessons") else folder.parent
