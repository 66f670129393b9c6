"""Where conversations are captured."""

from contextlib import suppress
from pathlib import Path

from memd.api.events import CaptureParams, Capturing
from memd.core.errors import GitError
from memd.store.projects import real_path
from memd.store.root import RootLocation
from memd.store.store import Store


def switch(store: Store, params: CaptureParams) -> Capturing:
    if params.enabled is not None:
        store.roots.registry.update(store.roots.locate(params.cwd, "project").id, capture=params.enabled)
    return _switches(store, store.roots.nearest(params.cwd), params.cwd)


def is_captured(store: Store, location: RootLocation, cwd: str | None) -> bool:
    switches = _switches(store, location, cwd)
    return switches.project is not False and switches.folder


def capturing_root(store: Store, cwd: str | None) -> RootLocation | None:
    """None also where git fails: a project's words must not end up in the global root."""
    with suppress(GitError):
        location = store.roots.nearest(cwd)
        return location if store.settings().capture.enabled and is_captured(store, location, cwd) else None
    return None


def _switches(store: Store, location: RootLocation, cwd: str | None) -> Capturing:
    settings = store.settings().capture
    # A worktree may lie outside the folder that holds its project.
    here = [Path(real_path(folder)) for folder in (cwd, location.project) if folder and settings.exclude]
    excluded = [real_path(Path(folder).expanduser()) for folder in settings.exclude]
    return Capturing(
        everywhere=settings.enabled,
        project=store.roots.registry.get(location.id).capture if location.project else None,
        folder=not any(folder.is_relative_to(top) for folder in here for top in excluded),
    )
