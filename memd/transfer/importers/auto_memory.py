"""Claude Code's auto-memory: `projects/<slug>/memory/` in its folder."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from memd.hosts import claude_code
from memd.store.foreign_files import resolved
from memd.transfer.importers import folders
from memd.transfer.importers.transcripts import first_lines
from memd.transfer.pure.auto_memory import INDEX, SLUG_CHARS, parse, parse_index, slug
from memd.transfer.pure.records import ImportSource, Provenance, Record, Skipped

FORMAT = "Claude Code memory"
_INDEX_HEAD_BYTES = 4096


def recognises(path: Path) -> bool:
    return next(_memory_folders(path), None) is not None


def read(path: Path) -> Iterator[Record]:
    for folder in _memory_folders(path):
        is_named = path in (folder, folder.parent) or path.parent == folder
        if path.parent != folder and folders.leads_out(folder, path):
            yield folders.skipped(folder, folders.LEADS_OUT)
            continue
        projects = _projects(folder.parent)
        owner, unplaced = Provenance(""), ""
        if len(projects) > 1:
            # No folder is named, so the import leaves the slug unmatched until `--map` gives it one.
            owner = Provenance("", "project", project_hash=folder.parent.name)
        elif projects:
            owner = Provenance("", "project", str(projects[0]))
        elif not is_named:
            unplaced = f"No folder matches its project. Run `memd import` on {folder} from inside that project."
        for file in [path] if path.parent == folder else folders.walk(folder):
            if isinstance(file, Skipped):
                yield file
            elif file.suffix.lower() == ".md":
                yield from folders.records_of(file, path, partial(_records, file, owner, unplaced))
            elif not file.name.startswith("."):
                yield folders.skipped(file, "It is not a Markdown file.")


def find(project: Path | None) -> Iterator[ImportSource]:
    """Each memory folder whose project is known, for their parents would bring the transcripts along."""
    for folder in _memory_folders(claude_code.HOST.home()):
        if projects := _projects(folder.parent):
            shared = ", which share one folder" if len(projects) > 1 else ""
            yield ImportSource(str(folder), f"Claude Code's auto-memory of {' and '.join(map(str, projects))}{shared}")


def _records(file: Path, owner: Provenance, unplaced: str, content: str) -> Iterator[Record]:
    memories, is_global = (parse_index(content), False) if file.name == INDEX else parse(file.stem, content)
    provenance = Provenance(str(file), "global") if is_global else replace(owner, file=str(file))
    if not memories:
        yield Skipped(
            provenance, file.name, "It only lists other files." if file.name == INDEX else "It holds no text."
        )
    elif unplaced and not is_global:
        yield Skipped(provenance, file.name, unplaced)
    else:
        for memory in memories:
            yield folders.record(provenance, replace(memory, origin=f"claude-code auto-memory {file.name}"))


def _memory_folders(path: Path) -> Iterator[Path]:
    if folders.is_file(path):
        if path.suffix == ".md" and _is_memory_folder(path.parent):
            yield path.parent
    elif _is_memory_folder(path):
        yield path
    else:
        projects = [path, *folders.children(path if path.name == "projects" else path / "projects")]
        yield from (p / "memory" for p in projects if p.name.startswith("-") and _is_memory_folder(p / "memory"))


def _is_memory_folder(folder: Path) -> bool:
    if folder.name == "memory" and folder.parent.name.startswith("-"):
        return any(file.suffix == ".md" for file in folders.children(folder))
    # Copied or moved: other tools have a MEMORY.md too, but not beside files with this front matter.
    return folders.is_file(folder / INDEX) and any(map(_is_fact_file, folders.children(folder)))


def _is_fact_file(file: Path) -> bool:
    if file.suffix != ".md" or not folders.is_file(file) or folders.leads_out(file, file.parent):
        return False
    with suppress(OSError), file.open("rb") as opened:
        keys = {line.partition(b":")[0].strip() for line in opened.read(_INDEX_HEAD_BYTES).splitlines()}
        return {b"name", b"description"} <= keys and bool({b"type", b"metadata"} & keys)
    return False


def _projects(folder: Path) -> list[Path]:
    """The folders that this slug may stand for. `a-b`, `a.b` and `a/b` share one, so transcripts are asked first."""
    if not folder.name.startswith("-"):
        return []
    used: set[Path] = set()
    for cwd in set(_working_folders(folder)):
        matches = [p for p in (cwd, *cwd.parents) if slug(str(p))[:SLUG_CHARS] == folder.name[:SLUG_CHARS]]
        used.update(map(resolved, matches[:1]))
    if used:
        # A project that is gone has still left its notes here.
        return sorted(used) if any(map(folders.is_folder, used)) else []
    return list(dict.fromkeys(map(resolved, _spelled(Path("/"), folder.name))))


def _working_folders(folder: Path) -> Iterator[Path]:
    for file in folders.children(folder):
        if file.suffix == ".jsonl" and not folders.leads_out(file, folder):
            for line in first_lines(file):
                with suppress(ValueError, LookupError, TypeError, RecursionError):
                    yield Path(json.loads(line)["cwd"])
                    break


def _spelled(folder: Path, rest: str) -> Iterator[Path]:
    if not rest:
        yield folder
        return
    for child in folders.children(folder):
        part = slug(f"/{child.name}")
        if (rest == part or rest.startswith(f"{part}-")) and folders.is_folder(child):
            yield from _spelled(child, rest[len(part) :])
