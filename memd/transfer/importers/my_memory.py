"""my-memory's lists, and its folder of agent notes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from memd.transfer.importers.plugin_files import LIST_BYTES, PluginStore, records_of
from memd.transfer.importers.plugin_places import PROJECT_HASH, owner_of
from memd.transfer.pure import my_memory
from memd.transfer.pure.records import Provenance, Record


def read(store: PluginStore) -> Iterator[Record]:
    for file in store.take("memory.json", "candidates.json", "prompts.json", "projects/*.json"):
        yield from read_list(file)
    if store.root.name == "agent-memory":
        for file in store.take(*("*/" * depth + "*.md" for depth in range(4))):
            folders = file.relative_to(store.root).parts[:-1]
            provenance = _of_project(file, folders[-1]) if "projects" in folders else Provenance(str(file), "global")
            yield from records_of(provenance, partial(my_memory.agent_notes, archived="archive" in folders), file.stem)


def read_list(file: Path) -> list[Record]:
    if file.name == "candidates.json":
        return records_of(Provenance(str(file)), my_memory.items, my_memory.candidate, most_bytes=LIST_BYTES)
    if file.name == "prompts.json":
        return records_of(Provenance(str(file), "global"), my_memory.items, my_memory.prompt, most_bytes=LIST_BYTES)
    provenance = owner_of(file) if file.name == "memory.json" else _of_project(file, file.stem)
    return records_of(provenance, my_memory.items, my_memory.entry, most_bytes=LIST_BYTES)


def _of_project(file: Path, name: str) -> Provenance:
    return (
        Provenance(str(file), "project", project_hash=name) if PROJECT_HASH.fullmatch(name) else Provenance(str(file))
    )
