"""Rule files. They are linked and not copied, so this only finds them."""

from collections.abc import Iterator
from pathlib import Path

from memd.hosts.table import HOSTS
from memd.sources import formats
from memd.sources.reading import nested_owners
from memd.transfer.importers import folders
from memd.transfer.pure.records import ImportSource, Provenance, Record, RuleFiles

FORMAT = "rules"


def recognises(path: Path) -> bool:
    return bool(files(path))


def files(path: Path) -> list[Path]:
    owner = formats.owner_of(path)
    if not folders.is_folder(path):
        return [path] if owner else []
    found = [file for file in formats.rule_files_of(owner or path) if file.is_relative_to(path)]
    return found or [file for folder in nested_in(path) for file in formats.rule_files_of(folder)]


def nested_in(folder: Path) -> list[Path]:
    """Only in a repository: below any other folder there may be a whole disk. A home under git is no project."""
    is_in_repository = any(folders.is_repository(top) and top != Path.home() for top in (folder, *folder.parents))
    return nested_owners(folder) if is_in_repository and folders.is_folder(folder) else []


def read(path: Path) -> Iterator[Record]:
    if formats.owner_of(path) in formats.host_homes():
        yield RuleFiles(Provenance(str(path), "global"))
    else:
        # A whole repository's rules are its own, wherever the command is run.
        yield RuleFiles(Provenance(str(path), folder=str(path) if folders.is_repository(path) else None))


def find(project: Path | None) -> Iterator[ImportSource]:
    """Global files one by one: a host's whole folder would bring its transcripts along."""
    for host in HOSTS:
        for glob in host.rule_files:
            if glob.startswith("~/") and (path := host.expand(glob.partition("*")[0])).exists() and recognises(path):
                yield ImportSource(str(path), f"Your rules for {host.title}")
    if project and recognises(project):
        yield ImportSource(str(project), "This project's rule files")
