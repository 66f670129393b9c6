"""A backup: all that cannot be derived, as a tar archive laid out like the home."""

import tarfile
import tempfile
from pathlib import Path

from memd.core.home import Home
from memd.store.files import TEMPORARY_PREFIX, temporary_beside
from memd.store.projects import ROOT_NAME
from memd.store.state import FILE
from memd.store.state_copies import snapshot
from memd.store.version import FORMAT_FILE


def write_backup(home: Home, projects: dict[str, Path], target: Path) -> None:
    """`projects` gives each project's folder by root id. Their roots go under repositories/."""
    parts = {path.name: path for path in (home.config, home.global_root, home.projects)}
    parts |= {f"state/{name}": home.state / name for name in (FORMAT_FILE, "roots", "setup.json")}
    # A link that came with a repository could lead anywhere.
    roots = {name: folder / ROOT_NAME for name, folder in projects.items() if not (folder / ROOT_NAME).is_symlink()}
    parts |= {f"repositories/{name}": root for name, root in roots.items()}
    with temporary_beside(target) as temporary, tempfile.TemporaryDirectory() as scratch:
        database, log = Path(scratch, FILE), Path(scratch, f"{FILE}-wal")
        snapshot(home.state / FILE, database)
        # Unpacked over a home, the empty log replaces one that would not fit this database.
        log.touch(0o600)
        parts |= {f"state/{file.name}": file for file in (database, log)}
        temporary.touch(mode=0o600)
        with tarfile.open(temporary, "w:gz") as archive:
            for name, path in parts.items():
                _add(archive, path.resolve(), name)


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
