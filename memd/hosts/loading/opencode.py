"""OpenCode loads all files of one name from the checkout's top down, and a subfolder's file after a read in it."""

from collections.abc import Iterator
from pathlib import Path

from memd.hosts.loading.files import FileLoading, Share, between, down_to, exists, find, is_text, loaded, user_home
from memd.hosts.rule_loading import Loaded, Start
from memd.store.foreign_files import resolved

_NAMES = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")


class OpenCodeLoading(FileLoading):
    def shares(self, start: Start) -> Iterator[Share]:
        yield from _first(start.home / "AGENTS.md", user_home() / ".claude" / "CLAUDE.md")
        cwd = resolved(start.cwd)
        folders = down_to(cwd, start.top or Path(cwd.anchor))
        # One AGENTS.md on the way hides every CLAUDE.md.
        for name in [name for name in _NAMES if any(exists(folder / name) for folder in folders)][:1]:
            yield from (share for folder in folders for share in _first(folder / name))

    def on_touch(self, start: Start, tool: str, path: Path) -> Loaded:
        # A folder or a picture brings none.
        if tool != "read" or not any(map(is_text, find(path.parent, path.name))):
            return {}
        path = resolved(path)
        shares = (share for folder in between(start.cwd, path) for share in _first(*(folder / name for name in _NAMES)))
        return loaded(share for share in shares if share.file.path != path)


def _first(*paths: Path) -> list[Share]:
    """Even an empty file hides the others."""
    return [Share(file, file.size) for path in [*filter(exists, paths)][:1] for file in find(path.parent, path.name)]
