"""A person's own Markdown notes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from memd.core import limits
from memd.core.memory import Memory
from memd.sources.pure.outline import Section, sections
from memd.sources.pure.rule_file import without_own_section
from memd.sources.pure.splitter import split, split_sections, tags
from memd.store.pure import memory_file
from memd.store.pure.front_matter import find_front_matter
from memd.store.pure.keys import READERS
from memd.transfer.importers import folders
from memd.transfer.pure.records import Provenance, Record, Skipped

_SHORT_CHARS = 1500
_SUFFIXES = (".md", ".markdown")


def recognises(path: Path) -> bool:
    return any(isinstance(file, Path) and file.suffix.lower() in _SUFFIXES for file in _files(path))


def read(path: Path) -> Iterator[Record]:
    for file in _files(path):
        if isinstance(file, Skipped):
            yield file
        elif file.suffix.lower() in _SUFFIXES:
            yield from folders.records_of(file, path, partial(_records, file))
        else:
            yield folders.skipped(file, "It is not a Markdown file.")


def _files(path: Path) -> Iterator[Path | Skipped]:
    if folders.is_folder(path):
        yield from (f for f in folders.walk(path) if isinstance(f, Skipped) or not f.name.startswith("."))
    elif folders.is_file(path):
        yield path


def _records(file: Path, content: str) -> Iterator[Record]:
    provenance = Provenance(str(file))
    content, had_own_section = without_own_section(content)
    if had_own_section:
        yield Skipped(provenance, "memd's own section", "memd wrote it from memories that it has.")
    front = find_front_matter(content, READERS)
    offset = front.body_offset if front else 0
    body = content[offset:]
    is_too_long = len(body) > limits.TEXT_CHARS
    # Of a note too long for one memory, the opening is enough to read the keys by.
    opening = content[: offset + limits.TEXT_CHARS] if is_too_long else content
    note = memory_file.parse(file.stem, opening.encode())
    if is_too_long:
        note = replace(note, text=body.strip())
    # Keys that describe the text as a whole show that it was written as one memory.
    is_one = front is not None and any(entry.key in ("summary", "supersedes") for entry in front.entries)
    states_kind = front is not None and any(entry.key == "kind" for entry in front.entries)
    parts = [] if is_one and not is_too_long else _parts(note)
    if len(parts) < 2:
        yield folders.record(provenance, note)
        return
    for part in parts:
        yield folders.record(
            provenance,
            replace(
                note,
                id="",
                text=part.text,
                title=part.title,
                summary=part.summary,
                kind=note.kind if states_kind else part.kind,
                tags=tuple(dict.fromkeys(note.tags + part.tags))[: limits.LIST_ITEMS],
            ),
        )


def _parts(note: Memory) -> list[Memory]:
    found = sections(note.text)
    if all(block.kind == "bullets" for section in found for block in section.blocks):
        is_titled = not note.title or note.text.startswith("#")
        text = note.text if is_titled else f"# {note.title}\n\n{note.text}"
        return [point.memory for point in split(text, default="fact")]
    if len(note.text) <= _SHORT_CHARS:
        return []
    return [part for section in found for part in _section_parts(section)]


def _section_parts(section: Section) -> list[Memory]:
    if all(block.kind == "bullets" for block in section.blocks):
        return [point.memory for point in split_sections([section], "fact")]
    path = " > ".join(section.headings)
    text = f"{path}\n\n{section.text}" if path else section.text
    return [Memory("", text, title=path[: limits.ITEM_CHARS], tags=tags(section.headings))]
