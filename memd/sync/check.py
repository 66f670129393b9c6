"""`memd check`: linting a root and rule files. The store's home is a throwaway, for the index and all state."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from memd.api.sync import Checked, Finding
from memd.core.errors import FormatError, NotFoundError
from memd.core.stored import Stored
from memd.memories import neighbours
from memd.sources.reading import has_rule_files, read_project
from memd.stale import staleness
from memd.store import git
from memd.store.folder import ARCHIVE, MEMORIES, Survey
from memd.store.in_git import git_of
from memd.store.projects import ROOT_NAME
from memd.store.root import Root, RootLocation
from memd.store.store import Store
from memd.sync import rule_check, versioning
from memd.sync.pure.findings import finding
from memd.text import secrets
from memd.text.memory_text import fingerprint
from memd.text.relations import relate_memories, stand_apart

_KEEP_ONE = "Archive one, or name it in the other's `supersedes`."


def check(store: Store, path: Path) -> Checked:
    folder, top = _places(path)
    checked = _check_root(store, folder) if folder else Checked(root=str(top), files=0, findings=[], notes=[])
    files, findings, notes = checked.files, checked.findings, checked.notes
    if top:
        reading = read_project(top)
        files += len({file.real for file in reading.files} | {each.path for each in reading.problems if each.is_fault})
        findings += [
            each.model_copy(update={"file": os.path.relpath(top / each.file, checked.root)})
            for each in rule_check.findings(reading, top)
        ]
        if reading.files:
            notes += _history_lacking(top)
        elif not folder and not reading.problems:
            if not git.is_checkout(top):
                cure = f"Give a project's folder, or one that holds `{ROOT_NAME}` or `{MEMORIES}`."
                raise NotFoundError(f"There is no root and no rule file at {top}.", cure)
            notes.append("There is no root and no rule file here.")
    findings.sort(key=lambda each: (each.severity, each.file, each.line or 0))
    return Checked(root=checked.root, files=files, findings=findings, notes=[*dict.fromkeys(notes)])


def _places(path: Path) -> tuple[Path | None, Path | None]:
    """The root, and the top of the project's rule files. A root that is named itself is checked alone."""
    if not path.is_dir():
        raise NotFoundError(f"{path} is not a folder.", "Give a project's folder, or a root.")
    path = path.resolve()
    has_memories = (path / MEMORIES).is_dir() or ((path / ARCHIVE).is_dir() and (path / "format").is_file())
    if has_memories and not (path / ROOT_NAME).is_dir():
        return path, path if has_rule_files(path) else None
    for folder in (path, *path.parents):
        if (folder / ROOT_NAME).is_dir() and not (folder / ROOT_NAME / "state").is_dir():  # That one is memd's home.
            return folder / ROOT_NAME, folder
        if git.is_checkout(folder):
            return None, folder
    return None, path


def _check_root(store: Store, folder: Path) -> Checked:
    project = folder.parent if folder.name == ROOT_NAME else None
    location = RootLocation("checked", "project", folder, project)
    with closing(Root(location, store.home, store.state, store.settings, store.clock, store.faults)) as root:
        root.folder.check()
        files = root.indexer.finish(rebuild=False).files
        staleness.check(store, root, thorough=True)
        findings = [*_broken(root), *_secrets(root), *_pairs(root), *_stale(root)]
        if git_of(root).versioning() == "ignored":
            findings.append(finding("ignored", "warning", ".", versioning.IGNORED, versioning.IGNORED_CURE))
    notes = ["Memories were not checked for stale references: that needs a root in a repository's main checkout."]
    if project and git.is_checkout(project) and git.repository(project).checkout == project:
        notes = _history_lacking(project)
    return Checked(root=str(folder), files=files, findings=findings, notes=notes)


def _history_lacking(top: Path) -> list[str]:
    if not git.is_checkout(top):
        return ["Rule files were not checked for stale references: that needs a git repository."]
    if (git.repository(top).git_dir / "shallow").exists():
        return ["The clone is shallow, so stale references may be missed. Fetch the whole history."]
    return []


def _broken(root: Root) -> Iterator[Finding]:
    for file, problem in root.index.problems().items():
        yield finding("broken", "error", file, problem.message, problem.cure)
    for stored in root.index.guarded():
        if stored.memory.guard and (why := stored.memory.guard.problem):
            yield finding("broken", "error", stored.file, f"Its guard {why}.", "Mend the key `guard`.")
    for file, other in root.index.namesakes():
        yield finding("broken", "error", file, f"It has the same id as {other}.", "Rename one.")


def _secrets(root: Root) -> Iterator[Finding]:
    for file in (*(file for file, _ in root.folder.scan(Survey())), *versioning.OTHER_FILES):
        with suppress(FileNotFoundError, FormatError):
            if kinds := secrets.kinds(root.folder.read(file)[0].decode(errors="replace")):
                cure = "Take it out, and revoke it if it was ever pushed."
                yield finding("secret", "error", file, f"It holds a secret ({', '.join(kinds)}).", cure)


def _live(root: Root) -> Iterator[Stored]:
    return (stored for stored in root.index.walk() if not stored.retired)


def _pairs(root: Root) -> Iterator[Finding]:
    first_to_say: dict[str, Stored] = {}
    compared: set[tuple[str, str]] = set()
    for stored in _live(root):
        first = first_to_say.setdefault(fingerprint(stored.memory), stored)
        if first is not stored and not stand_apart(first.memory, stored.memory):
            yield finding("duplicate", "error", stored.file, f"It repeats {first.file}.", _KEEP_ONE)
            continue
        for near in neighbours.nearest(root, stored.memory):
            older, newer = sorted((stored, near.stored), key=lambda each: (each.changed, each.file))
            if (older.file, newer.file) in compared:
                continue
            compared.add((older.file, newer.file))
            relation = relate_memories(older.memory, newer.memory)
            if relation == "conflicts":
                yield finding("contradiction", "error", newer.file, f"It contradicts {older.file}.", _KEEP_ONE)
            elif relation == "restates" and fingerprint(older.memory) != fingerprint(newer.memory):
                yield finding("duplicate", "warning", newer.file, f"It seems to restate {older.file}.", _KEEP_ONE)


def _stale(root: Root) -> Iterator[Finding]:
    for stored in _live(root):
        if label := root.journal.usage(stored.memory.id).stale:
            yield finding("stale", "error", stored.file, f"{label}.", "Update the memory, or archive it.")
