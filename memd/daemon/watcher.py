"""One watch over the folders of all open roots. Its events are only hints of where to look."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import anyio
import structlog
from anyio import to_thread
from watchfiles import Change, awatch

from memd.core.errors import MemdError, StorageError
from memd.store.database import DamagedError
from memd.store.faults import Faults
from memd.store.folder import is_memory_name
from memd.store.root import Root
from memd.store.roots import Roots
from memd.store.version import FORMAT_FILE

Folders = frozenset[tuple[Path, int]]

# Between two changes of what is watched, so that roots which open together share one.
_PAUSE_SECONDS = 0.25
_RETRY_SECONDS = 5.0
# watchfiles wakes this often to look for events, which is most of an idle daemon's work.
_STEP_MS = 150
_POLL_MS = 2000
# The old watch outlives the start of the new one, to hand over the events that it still holds.
_OVERLAP_SECONDS = 0.5
# Past this many events the kernel's queue may have dropped some, so the whole root is scanned.
_BURST = 200


class _Watch:
    def __init__(self, folders: Folders, on_trouble: Callable[[], None]) -> None:
        self.folders = folders
        self._on_trouble = on_trouble
        self.ready = anyio.Event()
        self.stop = anyio.Event()
        self.error: Exception | None = None
        self.lost: Folders = frozenset()
        """Folders that were deleted. One made again may get the same inode, yet is no longer watched."""

    async def run(self, roots: Roots) -> None:
        # Whoever waits for this runs only at the first await, and awatch has set up its watch by then.
        self.ready.set()
        if not self.folders:
            return
        paths = [path for path, _ in self.folders]
        # Left to itself, watchfiles polls everything on WSL, where only the Windows drives send no events.
        polls = None if any(path.is_relative_to("/mnt") for path in paths) else False
        try:
            async for changes in awatch(
                *paths,
                force_polling=polls,
                poll_delay_ms=_POLL_MS,
                watch_filter=None,
                debounce=200,
                step=_STEP_MS,
                recursive=False,
                stop_event=self.stop,
            ):
                deleted = {Path(path) for change, path in changes if change == Change.deleted}
                self.lost |= {folder for folder in self.folders if folder[0] in deleted}
                if self.lost:
                    self._on_trouble()
                await to_thread.run_sync(_follow, roots, {Path(path) for _, path in changes})
        except Exception as error:
            # A folder that has just gone, or a file name that is not UTF-8, ends the watch.
            structlog.get_logger().info("watch_ended", error=repr(error))
            self.error = error
            self._on_trouble()

    async def retire(self) -> None:
        with anyio.move_on_after(_OVERLAP_SECONDS):
            await self.stop.wait()
        self.stop.set()


async def watch(roots: Roots, faults: Faults, stop: anyio.Event) -> None:
    due, loop = asyncio.Event(), asyncio.get_running_loop()
    current = _Watch(frozenset(), due.set)

    def from_any_thread() -> None:
        with suppress(RuntimeError):  # A scan may outlast the loop.
            loop.call_soon_threadsafe(due.set)

    async def stop_waiting() -> None:
        await stop.wait()
        due.set()

    roots.on_new_folders = from_any_thread
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(stop_waiting)
        while not stop.is_set():
            due.clear()
            wanted = roots.watched_folders()
            if wanted == current.folders and not current.lost and not current.error:
                await due.wait()
                continue
            previous, current = current, _Watch(wanted, due.set)
            tasks.start_soon(current.run, roots)
            await current.ready.wait()
            tasks.start_soon(previous.retire)
            unwatched = wanted if previous.error or current.error else wanted - (previous.folders - previous.lost)
            await to_thread.run_sync(_scan, roots, unwatched)
            lasting = previous.error is not None and current.error is not None
            faults.report("watcher", _fault(current.error) if lasting else None)
            with anyio.move_on_after(_RETRY_SECONDS if lasting else _PAUSE_SECONDS):
                await stop.wait()
        current.stop.set()


def _fault(error: Exception | None) -> MemdError:
    cure = "On Linux, raise fs.inotify.max_user_instances and max_user_watches."
    return MemdError(f"Files cannot be watched, so edits take some seconds to show: {error}.", cure)


def _scan(roots: Roots, folders: Folders) -> None:
    with roots.all_open() as opened:
        for root in opened:
            if root.indexer.folders & folders:
                root.indexer.catch_up()


def _follow(roots: Roots, paths: set[Path]) -> None:
    with roots.all_open() as opened:
        for root in opened:
            folders = {folder for folder, _ in root.indexer.folders}
            if own := [path for path in paths if path.parent in folders or path in folders]:
                _follow_root(root, own, folders)


def _follow_root(root: Root, paths: list[Path], folders: set[Path]) -> None:
    for prefix, part in root.parts.by_prefix.items():
        top = part.path
        own = [path for path in paths if path.is_relative_to(top)]
        if len(own) > _BURST or any(path in folders or path == top / FORMAT_FILE or path.is_dir() for path in own):
            root.indexer.catch_up()
        elif files := [path for path in own if path.parent != top and is_memory_name(path.name)]:
            try:
                root.indexer.refresh(f"{prefix}{path.relative_to(top)}" for path in files)
                # In a repository, indexing changes no file: the overview waits for memd's next write.
                if not part.in_repository:
                    root.write_overview(prefix)
            except (DamagedError, StorageError) as error:
                root.indexer.catch_up(rebuild=isinstance(error, DamagedError))
