"""A backup: all that cannot be derived, as a tar archive laid out like the home."""

import os
import tarfile
from pathlib import Path

from memd.core.home import Home
from memd.store.files import TEMPORARY_PREFIX, storage_errors
from memd.store.projects import ROOT_NAME


def write_backup(home: Home, projects: dict[str, Path], target: Path) -> None:
    """`projects` gives each project's folder by root id. Their roots go under repositories/."""
    parts = {path.name: path for path in (home.config, home.global_root, home.projects, home.state)}
    # A link that came with a repository could lead anywhere.
    roots = {name: folder / ROOT_NAME for name, folder in projects.items() if not (folder / ROOT_NAME).is_symlink()}
    parts |= {f"repositories/{name}": root for name, root in roots.items()}
    temporary = target.with_name(f"{TEMPORARY_PREFIX}{os.getpid()}")
    with storage_errors(target):
        try:
            temporary.touch(mode=0o600)
            with tarfile.open(temporary, "w:gz") as archive:
                for name, path in parts.items():
                    _add(archive, path.resolve(), name)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def _add(archive: tarfile.TarFile, path: Path, name: str) -> None:
    """The daemon goes on working meanwhile, so a file may be gone by the time its turn comes."""
    try:
        archive.add(path, name, recursive=False)
        inside = sorted(path.iterdir()) if path.is_dir() and not path.is_symlink() else []
    except FileNotFoundError:
        return
    for each in inside:
        if not each.name.startswith(TEMPORARY_PREFIX):
            _add(archive, each, f"{name}/{each.name}")
