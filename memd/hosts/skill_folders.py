"""Where hosts look for skills."""

import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from memd.core.errors import ConflictError, RefusedError
from memd.hosts.table import HOSTS, require_host
from memd.store.files import make_folder, storage_errors, write_atomically


def install(name: str, text: str, hosts: Sequence[str] | None, project: Path | None) -> list[Path]:
    """By default for all hosts, and without a project for the user. Nothing is written unless every place is free."""
    chosen = list(map(require_host, hosts) if hosts else HOSTS)
    places = [
        [(project / folder if project else host.expand(f"~/{folder}")) / name for folder in host.skill_folders]
        for host in chosen
    ]
    folders = {first: host for (first, *_), host in zip(places, chosen, strict=True)}
    for folder in chain(*places):
        if os.path.lexists(folder):
            raise ConflictError(f"The skill {folder} exists already.", "Give the draft another `name`.")
        if project and not folder.resolve().is_relative_to(project):
            raise RefusedError(f"{folder} leads out of the project through a link.", "Install it for the user instead.")
    for folder, host in folders.items():
        with storage_errors(folder):
            make_folder(folder)
        write_atomically(folder / "SKILL.md", host.skill_text(text).encode())
    return [folder / "SKILL.md" for folder in folders]


def rewrite(path: Path, text: str) -> None:
    owners = (host for host in HOSTS if path.is_relative_to(host.home()) or f"/{host.skill_folders[0]}/" in str(path))
    write_atomically(path, next((host.skill_text(text) for host in owners), text).encode())
