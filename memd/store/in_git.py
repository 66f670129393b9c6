"""Where a root stands in git."""

from pathlib import Path

from memd.core.errors import GitError
from memd.core.stored import PRIVATE, Stored
from memd.store import git
from memd.store.folder import ARCHIVE, MEMORIES
from memd.store.git_checkout import GitCheckout
from memd.store.root import Root


def is_in_project(root: Root) -> bool:
    return root.location.path.parent == root.location.project


def top_of(root: Root) -> Path:
    return root.folder.path.parent if is_in_project(root) else root.folder.path


def git_of(root: Root) -> GitCheckout:
    return GitCheckout(top_of(root), f"{root.folder.path.name}/" if is_in_project(root) else "")


def is_in_git(root: Root, stored: Stored) -> bool:
    # A private memory may once have been shared.
    names = {
        copy.file.removeprefix(PRIVATE).partition("/")[2] for copy in (stored, *root.index.named(stored.memory.id))
    }
    try:
        if not stored.file.startswith(PRIVATE) and git.tracks(root.folder.path / stored.file):
            return True
        return git_of(root).ever_held([f"{folder}/{name}" for folder in (MEMORIES, ARCHIVE) for name in names])
    except GitError:  # A needless warning is better than a missing one.
        return True
