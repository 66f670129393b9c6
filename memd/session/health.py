"""`stats` and status.md: counts, use, the state of each part, and active faults."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from datetime import date, timedelta

from memd.api.admin import Counts, FaultView, InjectionView, PartState, Progress, RootView, Stats, UncheckedView, Week
from memd.api.fields import Located
from memd.core.errors import StorageError
from memd.core.stored import Fault
from memd.guards import consent
from memd.metrics.gate import gate_of
from memd.models import queue
from memd.recall.semantic import Semantic
from memd.session.faults import active_faults
from memd.session.identity import daemon_view
from memd.session.pure.status import status_page
from memd.store import counters, unchecked
from memd.store.files import write_atomically
from memd.store.root import Root
from memd.store.roots import SHORT_WAIT_SECONDS
from memd.store.selection import Selection
from memd.store.store import Store
from memd.sync import versioning

_WINDOW_DAYS = 30
_WEEKS = 8
_RECENTLY = timedelta(days=1)
# Each part with the kinds of fault that break it.
_PARTS = {
    "recall": ("journal", "conversations", "git"),
    "index": ("index", "watcher", "root", "unreadable", "duplicate_id", "guard"),
    "semantic": ("semantic", "embedding"),
    "capture": ("capture", "tasks"),
    "learning": ("learning",),
    "model": ("model", "model_setup", "asking"),
    "scheduler": ("scheduler",),
}


def stats(store: Store, semantic: Semantic, params: Located) -> Stats:
    store.roots.recheck_git()
    with ExitStack() as stack:
        locations = store.roots.reachable(params.cwd)
        roots = [stack.enter_context(store.roots.borrow(location, SHORT_WAIT_SECONDS)) for location in locations]
        for root in roots:
            versioning.look(store, root)
            consent.ask_about_changes(store, root)
        result = _stats(store, semantic, roots)
    write_status(store, semantic)
    return result


def write_status(store: Store, semantic: Semantic) -> None:
    path = store.home.state / "status.md"
    with store.roots.all_open() as roots, suppress(StorageError):
        if roots:
            page = status_page(_stats(store, semantic, roots).model_dump(mode="json")).encode()
            if not path.exists() or path.read_bytes() != page:
                write_atomically(path, page, private=True, durable=False)


def root_view(store: Store, semantic: Semantic, root: Root) -> RootView:
    counts = {
        state: root.index.count(root.selecting(state)) for state in ("active", "dormant", "superseded", "archived")
    }
    progress = root.indexer.progress
    return RootView(
        id=root.location.id,
        scope=root.scope,
        path=str(root.folder.path),
        private_path=str(root.location.private) if root.location.private else None,
        project=str(root.location.project) if root.location.project else None,
        trusted=root.trusted,
        versioning=versioning.known(root),
        memories=Counts(**counts, pending=len(root.queue.unsaved())),
        waiting=len(root.queue),
        stale=root.index.count(Selection(among=root.journal.marked("stale"))),
        injection=_injection(store, root),
        unembedded=semantic.unembedded(root),
        indexing=Progress(done=progress[0], total=progress[1]) if progress else None,
    )


def _stats(store: Store, semantic: Semantic, roots: Sequence[Root]) -> Stats:
    views = [root_view(store, semantic, root) for root in roots]
    faults = [*active_faults(store, roots), *(fault for root in roots for fault in versioning.faults(root))]
    passed = unchecked.lately(store.home, store.clock.now())
    return Stats(
        health="broken" if faults else "ok",
        faults=[FaultView(**asdict(fault)) for fault in faults],
        memories=views[0].memories,
        gate=gate_of(store, roots[0]),
        parts=_parts(store, views, faults),
        roots=views,
        weeks=_weeks(store.clock.now().date(), roots),
        guards=sum(len(root.guards.in_force()) for root in roots),
        unchecked=UncheckedView(**asdict(passed)) if passed else None,
        model_answered=queue.last_successes(store),
        spend=counters.spent(store.state, store.clock.now().date()),
        dropped=counters.drops(store.state).all(),
        hosts=counters.contacts(store.state).all(),
        daemon=daemon_view(store),
    )


def _weeks(today: date, roots: Sequence[Root]) -> list[Week]:
    def week(start: date) -> Week:
        dates = [str(start + timedelta(days=ahead)) for ahead in range(7)]
        days = [day for root in roots for day in root.journal.days.among(dates).values()]
        return Week(
            start=start,
            prompts=sum(day.prompts for day in days),
            learned=sum(day.learned for day in days),
            repeated=sum(day.repeated for day in days),
            ignored=sum(day.ignored for day in days),
            stopped=sum(day.stopped for day in days),
        )

    return [week(today - timedelta(days=today.weekday(), weeks=back)) for back in reversed(range(_WEEKS))]


def _injection(store: Store, root: Root) -> InjectionView:
    today = store.clock.now().date()
    days = root.journal.days.among(str(today - timedelta(days=back)) for back in range(_WINDOW_DAYS)).values()
    prompts, injections = sum(day.prompts for day in days), sum(day.injections for day in days)
    return InjectionView(
        days=_WINDOW_DAYS,
        prompts=prompts,
        injections=injections,
        rate=round(injections / max(prompts, 1), 3),
        mean_tokens=round(sum(day.tokens for day in days) / max(injections, 1)),
        largest=max((day.largest for day in days), default=0),
    )


def _parts(store: Store, roots: Sequence[RootView], faults: Sequence[Fault]) -> dict[str, PartState]:
    settings, now = store.settings(), store.clock.now()
    learns = settings.capture.enabled and settings.learn.mode != "off"
    switches = {
        "recall": settings.recall.auto,
        "semantic": settings.semantic.provider != "off",
        "capture": settings.capture.enabled,
        "learning": learns,
        "model": settings.learn.mode != "off" and settings.model.provider != "off",
        "scheduler": settings.forgetting.enabled,
    }
    worked = {part for part, at in store.faults.last_work.copy().items() if now - at < _RECENTLY}
    worked |= {"index"} if any(root.indexing for root in roots) else set()

    def state(part: str) -> PartState:
        if any(fault.kind in _PARTS[part] for fault in faults):
            return "broken"
        return "off" if not switches.get(part, True) else "working" if part in worked else "idle"

    return {part: state(part) for part in _PARTS}
