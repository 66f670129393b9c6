"""The rule files and rule folders of every host, and Cursor's."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from memd.hosts.table import HOSTS
from memd.sources.pure.rule_file import parse
from memd.transfer.importers import folders
from memd.transfer.pure.records import ImportSource, Provenance, Record, Skipped

FORMAT = "rules"
_GLOBS = [Path(glob) for host in HOSTS for glob in host.rule_files]
_NAMES = {glob.name.lower() for glob in _GLOBS if "*" not in glob.name} | {".cursorrules"}
_HOST_FOLDERS = {glob.parts[0] for glob in _GLOBS if glob.parts[1:2] == ("rules",)} | {".cursor"}
_OTHER_PEOPLES = ("vendor", "third_party", "venv", "site-packages")


def recognises(path: Path) -> bool:
    return any(isinstance(file, Path) for file in _files(path))


def read(path: Path) -> Iterator[Record]:
    found = list(_files(path))
    originals = {folders.real(file) for file in found if isinstance(file, Path) and not folders.is_link(file)}
    for file in found:
        if isinstance(file, Skipped):
            yield file
        elif folders.is_link(file) and folders.real(file) in originals:
            yield folders.skipped(file, f"It only links to {folders.real(file).name}.")
        else:
            yield from folders.records_of(file, path, partial(_records, file))


def find(project: Path | None) -> Iterator[ImportSource]:
    """Global files one by one: a host's whole folder would bring its transcripts along."""
    for host in HOSTS:
        for glob in host.rule_files:
            if glob.startswith("~/") and recognises(path := host.expand(glob.partition("*")[0])):
                yield ImportSource(str(path), f"Your rules for {host.title}")
    if project and recognises(project):
        yield ImportSource(str(project), "This project's rule files")


def _records(file: Path, content: str) -> Iterator[Record]:
    if name := _global_name(file):
        provenance, governed = Provenance(str(file), "global"), ""
    else:
        owner = _owner(file)
        root = _repository(owner) or owner
        provenance, name = Provenance(str(file)), file.relative_to(root).as_posix()
        governed = "" if owner == root else owner.relative_to(root).as_posix()
    parsed = parse(content, governed)
    for rule in parsed.rules:
        yield folders.record(provenance, replace(rule, origin=f"rules {name}"))
    for what, reason in parsed.passed_over:
        yield Skipped(provenance, what, reason)


def _global_name(path: Path) -> str | None:
    """Under the host's default folder even if that was moved, so that the name tells whose file it is."""
    for host in HOSTS:
        for folder in (host.home(), Path(host.default_home).expanduser(), folders.real(host.home())):
            if path.is_relative_to(folder):
                inside = path.relative_to(folder)
                # A host also keeps checkouts in its folder, and their rules are a project's.
                if not inside.parts or inside.parts[0].lower() in (*_NAMES, "rules"):
                    return Path(host.default_home, inside).as_posix()
    return None


def _rule_folder(path: Path) -> Path | None:
    return next((p for p in (path, *path.parents) if p.name == "rules" and p.parent.name in _HOST_FOLDERS), None)


def _owner(file: Path) -> Path:
    """The folder whose work the file governs."""
    folder = (_rule_folder(file) or file).parent
    return folder.parent if folder.name in _HOST_FOLDERS else folder


def _repository(folder: Path) -> Path | None:
    """A home that is under git for its dotfiles is not the repository of all below it."""
    return next((p for p in (folder, *folder.parents) if folders.is_repository(p) and p != Path.home()), None)


def _is_rule_file(file: Path) -> bool:
    if file.name.lower() in _NAMES or file.suffix == ".mdc":
        return True
    if file.suffix != ".md":
        return False
    return bool(_rule_folder(file) or ((name := _global_name(file)) and any(host.loads(name) for host in HOSTS)))


def _files(path: Path) -> Iterator[Path | Skipped]:
    if not folders.is_folder(path):
        if folders.is_file(path) and _is_rule_file(path):
            yield path
        return
    is_global = _global_name(path) is not None
    goes_deep = not is_global and _repository(path) is not None

    def holds_rules(folder: Path) -> bool:
        return folder.name in _HOST_FOLDERS or bool(_rule_folder(folder) or (is_global and _global_name(folder)))

    def enters(folder: Path) -> bool:
        if holds_rules(folder):
            return True
        is_own = folders.is_content(folder) and folder.name not in _OTHER_PEOPLES and not folders.is_repository(folder)
        return goes_deep and is_own and folder.parent.name not in _HOST_FOLDERS

    for found in folders.walk(path, enters):
        if holds_rules(Path(found.provenance.file)) if isinstance(found, Skipped) else _may_be_rules(found):
            yield found


def _may_be_rules(file: Path) -> bool:
    # Other tools use `.mdc` too, so in a folder it counts only where Cursor looks for it.
    return _rule_folder(file) is not None if file.suffix == ".mdc" else _is_rule_file(file)
