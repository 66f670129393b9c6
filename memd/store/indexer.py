"""Keeps a root's index equal to its files. It only ever reads them."""

import math
import threading
import time
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from memd.core.errors import FormatError, MemdError
from memd.core.locks import Lock, Rank
from memd.core.protocols import Clock
from memd.core.stored import LINKED, PRIVATE, Stored
from memd.store.database import DamagedError
from memd.store.folder import ARCHIVE, Survey, revision, signature
from memd.store.index import Index, Parsed, Problem
from memd.store.journal import Journal
from memd.store.parts import Parts
from memd.store.pure.memory_file import parse_with_head
from memd.text.memory_text import masked
from memd.text.secrets import mask

_BATCHES, _LEAST_BATCH, _LARGEST_BATCH = 20, 500, 5000
_BATCH_CHARS = 4_000_000
# A periodic scan waits this many times as long as the last one took, which caps the scans' share of a core.
_REST_FACTOR = 1500
_LEAST_REST_SECONDS = 60

Findings = dict[str, Parsed | Problem | None]


@dataclass(frozen=True, slots=True)
class ScanCounts:
    files: int
    read: int
    unreadable: int


class Indexer:
    def __init__(
        self,
        parts: Parts,
        index: Index,
        journal: Journal,
        write_lock: Lock,
        clock: Clock,
        report: Callable[[Exception | None], None],
        on_vanishing: Callable[[list[str]], None],
    ) -> None:
        self._parts = parts
        self._index = index
        self._journal = journal
        self._write_lock = write_lock
        self._clock = clock
        self._report = report
        self._on_vanishing = on_vanishing
        self._scan_lock = Lock(Rank.SCAN)
        self._schedule = threading.Condition()
        self._wanted = self._damaged = self._running = self._closed = False
        self._identity: tuple[int, ...] | None = None
        self._scanned = -math.inf
        self._scan_seconds = 0.0
        self._files_read = 0
        self._linked: Mapping[str, Stored] = {}
        self._wait_since = -math.inf
        self.folders: frozenset[tuple[Path, int]] = frozenset()
        self.on_new_folders: Callable[[], None] = lambda: None
        self.progress: tuple[int, int] | None = None

    @property
    def is_busy(self) -> bool:
        return self._running

    def settle(self, seconds: float) -> None:
        """Before a request: notice a root that appeared or was replaced, and give its scan a moment to finish.

        The moment runs from the scan's start, so that a long one delays the first requests and not every one.
        """
        identity = self._parts.identity()
        with self._schedule:
            if identity != self._identity:
                self._identity = identity
                self._wait_since = time.monotonic()
                self.catch_up()
            patience = max(0, self._wait_since + seconds - time.monotonic())
            if self._schedule.wait_for(lambda: not self._running, patience):
                self._wait_since = -math.inf

    def catch_up(self, *, rebuild: bool = False) -> None:
        """Scan in the background. Requests that come during a scan add up to one more."""
        with self._schedule:
            self._wanted = True
            self._damaged |= rebuild
            if rebuild:
                self._wait_since = time.monotonic()
            if not self._running and not self._closed:
                self._running = True
                threading.Thread(target=self._catch_up, name="indexer", daemon=True).start()

    def tick(self, open_roots: int) -> None:
        """Watch events can be lost without a word, so the files are also compared from time to time."""
        if time.monotonic() - self._scanned >= _LEAST_REST_SECONDS + _REST_FACTOR * open_roots * self._scan_seconds:
            self.catch_up(rebuild=self._index.database.trouble is not None)

    def discard(self) -> None:
        """Start again from an empty index, which the next request gives a moment to fill."""
        with self._write_lock:
            self._index.database.reset()
        with self._schedule:
            self._wait_since = time.monotonic()
            self.catch_up()

    def finish(self, *, rebuild: bool) -> ScanCounts:
        """Return once the index matches the files, counting what a scan under way reads too."""
        before = self._files_read
        files = self._scan_or_rebuild(rebuild)
        return ScanCounts(files, min(files, self._files_read - before), len(self._index.problems()))

    def _scan_or_rebuild(self, rebuild: bool) -> int:
        with self._scan_lock:
            try:
                if not rebuild and (self._index.database.trouble or self._index.database.path.exists()):
                    return self._scan()
            except DamagedError:
                pass
            with self._write_lock:
                self._index.database.reset()
            return self._scan()

    def refresh(self, files: Iterable[str], *, own_doing: bool = False) -> None:
        """Read these files whatever their signatures say: two saves can fall within one clock tick."""
        with self._write_lock:
            findings = self._personal({file: self._read(file) for file in files})
            (self._index.update if own_doing else self._update)(findings)
        if self._index.database.trouble:
            self._report(self._index.database.trouble)

    def link(self, rules: Mapping[str, Stored]) -> None:
        """The rules of linked files are read elsewhere. By the names that the index gives them."""
        with self._write_lock:
            earlier, self._linked = self._linked, rules
            self.refresh(name for name in {**earlier, **rules} if earlier.get(name) != rules.get(name))

    def stop(self) -> None:
        """From now on, no scan changes the index."""
        self._closed = True

    def close(self) -> None:
        self.stop()
        with self._schedule:
            self._schedule.wait_for(lambda: not self._running)

    def _update(self, findings: Findings) -> None:
        if gone := [file for file, found in findings.items() if found is None and not file.startswith(LINKED)]:
            self._on_vanishing(gone)
        self._index.update(findings)

    def _catch_up(self) -> None:
        while True:
            with self._schedule:
                if not self._wanted or self._closed:
                    self._running = False
                    self._schedule.notify_all()
                    return
                rebuild, self._wanted, self._damaged = self._damaged, False, False
            try:
                self._scan_or_rebuild(rebuild)
            except Exception as error:
                self._report(error)

    def _scan(self) -> int:
        started = time.thread_time()
        self._scanned = time.monotonic()
        self._identity = self._parts.identity()
        survey = Survey()
        known = dict(self._index.signatures())
        total, changed = 0, []
        for file, current in chain(self._parts.scan(survey), ((name, 0) for name in self._linked)):
            total += 1
            if known.pop(file, None) != current:
                changed.append(file)
        if self.folders != survey.folders:
            self.folders = frozenset(survey.folders)
            self.on_new_folders()
        self._scan_seconds = time.thread_time() - started
        gone = (known.keys() | self._index.problems().keys()) - {*changed, *survey.unreadable}
        try:
            self._load(sorted(gone), lambda file: self._read(file) if self._is_reachable(file, survey) else None)
            self._load(sorted(changed), self._read)
        finally:
            self.progress = None
        with self._write_lock:
            self._index.update({folder: self._problem(error) for folder, error in survey.unreadable.items()})
        self._report(self._index.database.trouble)
        self._files_read += len(changed)
        return total

    def _is_reachable(self, file: str, survey: Survey) -> bool:
        """A file that the scan missed may have been written since."""
        return file.startswith(LINKED) or (
            self._parts.was_scanned(file, survey) and not self._parts.path(file).is_dir()
        )

    def _load(self, files: list[str], read: Callable[[str], Parsed | Problem | None]) -> None:
        batch: Findings = {}
        # Each batch rewrites most pages of the postings, so their number must not grow with the store.
        chars, size = 0, min(max(_LEAST_BATCH, len(files) // _BATCHES), _LARGEST_BATCH)
        for done, file in enumerate(files, 1):
            if self._closed:
                return
            found = batch[file] = read(file)
            chars += len(found.stored.memory.text) if isinstance(found, Parsed) else 0
            if len(batch) == size or chars > _BATCH_CHARS or done == len(files):
                with self._write_lock:
                    # Parsing ran without the lock, so a write may have come between.
                    batch |= {file: read(file) for file, found in batch.items() if self._is_outdated(file, found)}
                    if not self._closed:
                        self._update(self._personal(batch))
                batch, chars = {}, 0
                self.progress = (done, len(files))

    def _is_outdated(self, file: str, found: Parsed | Problem | None) -> bool:
        status = self._parts.status(file)
        return not isinstance(found, Parsed) or status is None or signature(status) != found.signature

    def _read(self, file: str) -> Parsed | Problem | None:
        if file.startswith(LINKED):
            return Parsed.of(rule, 0, cued=bool(rule.memory.cues)) if (rule := self._linked.get(file)) else None
        try:
            data, status = self._parts.read(file)
            if not file.isprintable() and file.encode(errors="replace").decode() != file:
                raise FormatError("Its name is not UTF-8.", "Rename it.")
            stem = file.rpartition("/")[2].rpartition(".")[0]
            memory, head = parse_with_head(unicodedata.normalize("NFC", stem), data)
            memory = masked(memory)
        except FileNotFoundError:
            return None
        except FormatError as error:
            return self._problem(error)
        changed = memory.updated or memory.created or datetime.fromtimestamp(status.st_mtime, UTC)
        stored = Stored(memory, file, revision(data), file.removeprefix(PRIVATE).startswith(ARCHIVE), changed)
        return Parsed.of(stored, signature(status), cued=bool(memory.cues), head=mask(head))

    def _personal(self, findings: Findings) -> Findings:
        """With this person's cues and triggers. Under the write lock, which adding one takes too."""
        parsed = {file: found for file, found in findings.items() if isinstance(found, Parsed)}
        names = self._journal.adding_to([found.stored.memory.id for found in parsed.values()])
        for file, found in parsed.items() if names else ():
            if (memory := found.stored.memory).id in names:
                cued = found.cued or self._journal.usage(memory.id).cues is not None
                matched = self._journal.with_cues(memory)
                findings[file] = Parsed.of(found.stored, found.signature, matched, cued=cued, head=found.head)
        return findings

    def _problem(self, error: MemdError) -> Problem:
        return Problem(mask(error.message), error.cure, self._clock.now())
