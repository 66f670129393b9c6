"""Conversations with work still to do on them: an empty file for each, so that a restart resumes it."""

from pathlib import Path

from memd.store.files import make_folder, storage_errors


class Backlog:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, root_id: str, name: str) -> None:
        with storage_errors(self._folder):
            make_folder(self._folder, private=True)
            (self._folder / f"{root_id}.{name}").touch()

    def remove(self, root_id: str, name: str) -> None:
        (self._folder / f"{root_id}.{name}").unlink(missing_ok=True)

    def entries(self) -> list[tuple[str, str]]:
        """Root ids with the names of captures."""
        return sorted((path.stem, path.suffix[1:]) for path in self._folder.glob("[!.]*.*"))
