"""`share`, `unshare` and `share.clean`, and the offers to share that review makes."""

from memd.api.fields import ById
from memd.api.sharing import Cleaned, CleanParams, Shared, ShareParams, Unshared
from memd.core.errors import ConflictError, RefusedError
from memd.core.stored import Pending, Stored
from memd.memories import manage, parts
from memd.store.in_git import is_in_git
from memd.store.pure.sharing import CONVERSATIONS_BEFORE_AN_OFFER, has_helped, quotes_a_conversation, without_quotations
from memd.store.root import Root
from memd.store.store import Store
from memd.store.views import state_of, view

_MOST_OFFERS = 5
_OFFER = "It has helped in several conversations, and only you have it."


def share(store: Store, params: ShareParams) -> Shared:
    with manage.held(store, params) as (root, found):
        _require_two_parts(root)
        stored = _copy(root, found, shared=False)
        if params.revision not in (None, stored.revision):
            raise ConflictError(f"{params.id!r} has changed since it was read.", "Look at it again, then share it.")
        if stored.retired:
            raise RefusedError(f"{params.id!r} is {state_of(root, stored)}.", "Restore it first.")
        target = root.folder.path / root.parts.locate(stored.file)[1]
        is_shared = root.is_shared(stored)
        content = root.content(stored) if is_shared else parts.shared_content(root, stored)
        if not params.dry_run and not is_shared:
            parts.make_shared(store, root, stored)
            root.queue.remove(_offer(store, stored).id)
        memory = view(root, root.find(params.id) or stored)
        return Shared(**dict(memory), target=str(target), content=content.decode("utf-8-sig"))


def unshare(store: Store, params: ById) -> Unshared:
    with manage.held(store, params) as (root, found):
        _require_two_parts(root)
        root.require_own(found)
        stored = _copy(root, found, shared=True)
        in_git = is_in_git(root, stored)
        if root.is_shared(stored):
            parts.make_private(store, root, stored)
        decline(root, stored.memory.id)
        return Unshared(**dict(view(root, root.find(params.id) or stored)), in_git=in_git)


def clean(store: Store, params: CleanParams) -> Cleaned:
    with store.roots.reading(params.cwd, "project") as [root]:
        root.indexer.finish(rebuild=False)
        with root.lock:
            quoting = [
                stored
                for stored in root.index.walk()
                if root.is_shared(stored) and quotes_a_conversation(stored.memory)
            ]
            for stored in quoting:
                parts.keep_evidence(store, root, stored)
                root.edit(stored, without_quotations(stored.memory))
        return Cleaned(files=[str(root.parts.path(stored.file)) for stored in quoting])


def offer(store: Store, root: Root) -> None:
    """A few at a time, so that the queue stays readable."""
    if not root.folder.in_repository:
        return

    declined = {*root.decisions.value.kept_private}

    def candidate(name: str) -> Stored | None:
        due = name not in declined and name not in root.linked and has_helped(root.journal.usage(name))
        held = root.index.named(name)[:1] if due else []
        return next((each for each in held if not root.is_shared(each) and state_of(root, each) == "active"), None)

    with root.lock:
        offered = {item.memory.id: item for item in root.queue.items() if item.action == "share"}
        for name in [name for name in offered if not candidate(name)]:
            root.queue.remove(offered.pop(name).id)
        for name in sorted(root.journal.used_in(CONVERSATIONS_BEFORE_AN_OFFER) - offered.keys()):
            if len(offered) < _MOST_OFFERS and (stored := candidate(name)):
                offered[name] = _offer(store, stored)
                root.queue.put(offered[name])


def decline(root: Root, memory_id: str) -> None:
    with root.decisions.changing() as decisions:
        decisions.kept_private = list(dict.fromkeys([*decisions.kept_private, memory_id]))


def _offer(store: Store, stored: Stored) -> Pending:
    return Pending(stored.memory, _OFFER, store.clock.now(), "share")


def _require_two_parts(root: Root) -> None:
    if root.scope == "global":
        raise RefusedError("A global memory is yours alone.", "To give it to a project, run `memd remember` there.")
    if not root.folder.in_repository:
        cure = "A bare repository has no place for one. Elsewhere, set `projects.store` to `repository`."
        raise RefusedError("This project's memories are kept centrally, so it has no shared part.", cure)


def _copy(root: Root, found: Stored, *, shared: bool) -> Stored:
    """After a move that was cut short both parts hold the memory, and the one to move is in this part."""
    copies = (copy for copy in root.index.named(found.memory.id) if copy.archived == found.archived)
    return next((copy for copy in copies if root.is_shared(copy) == shared), found)
