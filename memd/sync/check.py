"""`memd check`: linting a root. The store's home is a throwaway one, which takes the index and all state."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from memd.api.sync import Checked, Finding
from memd.core.errors import FormatError, NotFoundError
from memd.core.stored import Stored
from memd.memories import neighbours
from memd.stale import staleness
from memd.store import git
from memd.store.folder import ARCHIVE, MEMORIES, Survey
from memd.store.in_git import checkout_of
from memd.store.projects import ROOT_NAME
from memd.store.root import Root, RootLocation
from memd.store.store import Store
from memd.sync import versioning
from memd.text import secrets
from memd.text.memory_text import fingerprint
from memd.text.relations import relate_memories, stand_apart

_KEEP_ONE = "Archive one, or name it in the other's `supersedes`."


def check(store: Store, path: Path) -> Checked:
    folder = _root_at(path)
    project = folder.parent if folder.name == ROOT_NAME else None
    location = RootLocation("checked", "project", folder, project)
    with closing(Root(location, store.home, store.state, store.settings, store.clock, store.faults)) as root:
        root.folder.check()
        files = root.indexer.finish(rebuild=False).files
        staleness.check(store, root, thorough=True)
        findings = [*_broken(root), *_secrets(root), *_pairs(root), *_stale(root)]
        if checkout_of(root).versioning() == "ignored":
            findings.append(_finding("ignored", "warning", ".", versioning.IGNORED, versioning.IGNORED_CURE))
    findings.sort(key=lambda finding: (finding.severity, finding.file))
    return Checked(root=str(folder), files=files, findings=findings, notes=_unchecked(project))


def _root_at(path: Path) -> Path:
    """A root itself, or a folder of its project."""
    if not path.is_dir():
        raise NotFoundError(f"{path} is not a folder.", "Give a project's folder, or a root.")
    path = path.resolve()
    has_memories = (path / MEMORIES).is_dir() or ((path / ARCHIVE).is_dir() and (path / "format").is_file())
    if has_memories and not (path / ROOT_NAME).is_dir():
        return path
    for folder in (path, *path.parents):
        if (folder / ROOT_NAME).is_dir() and not (folder / ROOT_NAME / "state").is_dir():  # That one is memd's home.
            return folder / ROOT_NAME
        if (folder / ".git").exists():
            break
    raise NotFoundError(f"There is no root at {path}.", f"Give the folder that holds `{ROOT_NAME}`, or `{MEMORIES}`.")


def _unchecked(project: Path | None) -> list[str]:
    repository = git.repository(project) if project and git.is_checkout(project) else None
    if not repository or repository.checkout != project:
        return ["Stale references were not checked: that needs a root in a repository's main checkout."]
    if (repository.git_dir / "shallow").exists():
        return ["The clone is shallow, so stale references may be missed. Fetch the whole history."]
    return []


def _finding(kind: str, severity: str, file: str, message: str, cure: str) -> Finding:
    shown = {"file": file, "message": message, "cure": cure}
    safe = {key: secrets.mask(text).encode(errors="backslashreplace").decode() for key, text in shown.items()}
    return Finding.model_validate({"kind": kind, "severity": severity, **safe})


def _broken(root: Root) -> Iterator[Finding]:
    for file, problem in root.index.problems().items():
        yield _finding("broken", "error", file, problem.message, problem.cure)
    for file, other in root.index.namesakes():
        yield _finding("broken", "error", file, f"It has the same id as {other}.", "Rename one.")


def _secrets(root: Root) -> Iterator[Finding]:
    for file in (*(file for file, _ in root.folder.scan(Survey())), *versioning.OTHER_FILES):
        with suppress(FileNotFoundError, FormatError):
            if kinds := secrets.kinds(root.folder.read(file)[0].decode(errors="replace")):
                cure = "Take it out, and revoke it if it was ever pushed."
                yield _finding("secret", "error", file, f"It holds a secret ({', '.join(kinds)}).", cure)


def _live(root: Root) -> Iterator[Stored]:
    return (stored for stored in root.index.walk() if not stored.retired)


def _pairs(root: Root) -> Iterator[Finding]:
    first_to_say: dict[str, Stored] = {}
    compared: set[tuple[str, str]] = set()
    for stored in _live(root):
        first = first_to_say.setdefault(fingerprint(stored.memory), stored)
        if first is not stored and not stand_apart(first.memory, stored.memory):
            yield _finding("duplicate", "error", stored.file, f"It repeats {first.file}.", _KEEP_ONE)
            continue
        for near in neighbours.nearest(root, stored.memory):
            older, newer = sorted((stored, near.stored), key=lambda each: (each.changed, each.file))
            if (older.file, newer.file) in compared:
                continue
            compared.add((older.file, newer.file))
            relation = relate_memories(older.memory, newer.memory)
            if relation == "conflicts":
                yield _finding("contradiction", "error", newer.file, f"It contradicts {older.file}.", _KEEP_ONE)
            elif relation == "restates" and fingerprint(older.memory) != fingerprint(newer.memory):
                yield _finding("duplicate", "warning", newer.file, f"It seems to restate {older.file}.", _KEEP_ONE)


def _stale(root: Root) -> Iterator[Finding]:
    for stored in _live(root):
        if label := root.journal.usage(stored.memory.id).stale:
            yield _finding("stale", "error", stored.file, f"{label}.", "Update the memory, or archive it.")
