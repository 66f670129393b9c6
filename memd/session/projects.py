"""Making, trusting and reindexing roots."""

from pathlib import Path

from memd.api.admin import InitParams, Reindexed, ReindexParams, RootView, TrustParams
from memd.core.errors import NoProjectError
from memd.session.health import root_view
from memd.stale import staleness
from memd.store.context import Context
from memd.store.projects import ROOT_NAME
from memd.store.version import stamp_format


def init(context: Context, params: InitParams) -> RootView:
    folder = Path(params.cwd).resolve()
    try:
        place = context.roots.place(params.cwd, "project")
        made = not place.path.exists()
    except NoProjectError as error:
        if (folder / ".git").exists() or not folder.is_dir():
            raise NoProjectError(error.message, "Check that it is a folder that git can read.") from error
        if any(map(context.roots.projects.is_home, (folder / ROOT_NAME, folder, *folder.parents))):
            raise NoProjectError(
                f"{folder} cannot be a project, as memd's home is there.", "Use `--global`."
            ) from error
        stamp_format(folder / ROOT_NAME)
        place, made = context.roots.place(params.cwd, "project"), True
    if made:
        context.roots.registry.update(place.id, trusted=True)
    with context.roots.borrow(place) as root, root.lock:
        root.folder.prepare()
        root.write_overview()
        return root_view(context, root)


def trust(context: Context, params: TrustParams) -> RootView:
    place = context.roots.place(params.cwd, "project")
    context.roots.registry.update(place.id, trusted=params.trusted)
    with context.roots.borrow(place) as root:
        return root_view(context, root)


def reindex(context: Context, params: ReindexParams) -> Reindexed:
    outcomes = []
    for place in context.roots.places(params.cwd, None):
        with context.roots.borrow(place, wait=0) as root:
            root.parts.check()
            outcomes.append(root.indexer.finish(rebuild=params.rebuild))
            while context.semantic.fill(root, insist=True):
                pass
            staleness.check(context, root, thorough=True)
    return Reindexed(
        files=sum(outcome.files for outcome in outcomes),
        read=sum(outcome.read for outcome in outcomes),
        unreadable=sum(outcome.unreadable for outcome in outcomes),
    )
