"""Making, trusting and reindexing roots."""

from pathlib import Path

from memd.api.admin import InitParams, Reindexed, ReindexParams, RootView, TrustParams
from memd.core.errors import NoProjectError
from memd.recall.semantic import Semantic
from memd.session.health import root_view
from memd.sources.following import search_folders
from memd.stale import staleness
from memd.store import git
from memd.store.projects import ROOT_NAME, checkout_of
from memd.store.store import Store
from memd.store.version import stamp_format


def init(store: Store, semantic: Semantic, params: InitParams) -> RootView:
    folder = Path(params.cwd).resolve()
    try:
        location = store.roots.locate(params.cwd, "project")
        made = not location.path.exists()
    except NoProjectError as error:
        if git.is_checkout(folder) or not folder.is_dir():
            raise NoProjectError(error.message, "Check that it is a folder that git can read.") from error
        if any(map(store.roots.projects.is_home, (folder / ROOT_NAME, folder, *folder.parents))):
            raise NoProjectError(
                f"{folder} cannot be a project, as memd's home is there.", "Use `--global`."
            ) from error
        stamp_format(folder / ROOT_NAME)
        location, made = store.roots.locate(params.cwd, "project"), True
    if made:
        store.roots.registry.update(location.id, trusted=True)
    with store.roots.borrow(location) as root, root.lock:
        root.folder.prepare()
        root.write_overview()
        return root_view(store, semantic, root)


def trust(store: Store, semantic: Semantic, params: TrustParams) -> RootView:
    location = store.roots.locate(params.cwd, "project")
    store.roots.registry.update(location.id, trusted=params.trusted)
    with store.roots.borrow(location) as root:
        return root_view(store, semantic, root)


def reindex(store: Store, semantic: Semantic, params: ReindexParams) -> Reindexed:
    outcomes = []
    for location in store.roots.locations(params.cwd, None):
        with store.roots.borrow(location, 0, params.cwd) as root:
            root.parts.check()
            search_folders(root, checkout_of(params.cwd))
            outcomes.append(root.indexer.finish(rebuild=params.rebuild))
            while semantic.fill(root, insist=True):
                pass
            staleness.check(store, root, thorough=True)
    return Reindexed(
        files=sum(outcome.files for outcome in outcomes),
        read=sum(outcome.read for outcome in outcomes),
        unreadable=sum(outcome.unreadable for outcome in outcomes),
    )
