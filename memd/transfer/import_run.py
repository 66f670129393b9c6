"""One import under way: where its records go, and its account of them."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memd.api.transfer import ImportParams, Line, Outcome, Report
from memd.core.errors import NoProjectError
from memd.core.sentences import shorten
from memd.store.context import Context
from memd.store.root import Place
from memd.text.secrets import mask
from memd.transfer.pure.records import Whence
from memd.transfer.receipts import Receipt, Receipts, hashed

_WHAT_CHARS = 100


class Run:
    def __init__(self, context: Context, params: ImportParams, receipts: Receipts) -> None:
        self.context = context
        self.params = params
        self._source = hashed(f"{params.path}\0{params.cwd}")
        kept, unfinished = {name: receipts.of(name) for name in receipts.imports()}, receipts.unfinished()
        # One that was cut short is carried on, so that a single undo takes it all back.
        resumed = next((name for name in kept if unfinished.get(name) == self._source), None)
        self.id = resumed or f"{context.clock.now():%Y%m%d-%H%M%S}-{len(kept):03}"
        self.masked = 0
        self.new_ids: dict[tuple[str, str], str] = {}
        """By root and the source's own id."""
        self.texts: dict[tuple[str, str], str] = {}
        """The ids of this run's memories by root and fingerprint, which a dry run cannot look up in the store."""
        self.changed: set[Place] = set()
        self._receipts = receipts
        # An unfinished import may have a receipt for what it never wrote.
        self._earlier = {_subject(receipt) for name in kept.keys() - unfinished.keys() for receipt in kept[name]}
        self._own = set(map(_subject, kept.get(self.id, ())))
        self._lines: list[Line] = []
        self._shared: dict[tuple[str, ...], int] = {}
        self._unmatched: dict[str, None] = {}
        self._tracked: dict[tuple[str, str], bool] = {}

    def place(self, whence: Whence) -> Place:
        """Raises NoProjectError. A project's record never falls back to another root."""
        named = whence.project_hash or whence.folder
        if whence.scope == "global" or (not whence.scope and not named and self.params.scope == "global"):
            return self.context.roots.place(None, "global")
        if not named:
            return self.context.roots.place(self.params.cwd, "project")
        folder = self.params.projects.get(named) or self._by_hash.get(named) or whence.folder
        with suppress(NoProjectError):
            if folder and Path(folder).is_dir():
                return self.context.roots.place(folder, "project")
        self._unmatched[named] = None
        raise NoProjectError(
            f"Its project, {named}, is not a repository that memd knows.", "Name its folder with --map."
        )

    def is_tracked(self, place: Place, whence: Whence) -> bool:
        """Whether this project's own repository tracks the source, whose words its team then has already."""
        if (key := (place.id, whence.file)) not in self._tracked:
            file = Path(whence.file).resolve()
            inside = place.private is not None and self.context.roots.holds(place, file.parent)
            self._tracked[key] = inside and self.context.git.tracks(file)
        return self._tracked[key]

    def was_imported(self, receipt: Receipt) -> bool:
        """Then it stays out, even if it has since been rejected or purged."""
        return _subject(receipt) in self._earlier

    def brought(self, receipt: Receipt) -> bool:
        return _subject(receipt) in self._own

    def keep(self, place: Place, receipt: Receipt) -> None:
        self._earlier.add(_subject(receipt))
        if not self.params.dry_run:
            if not self._own:
                self._receipts.begin(self.id, self._source)
            self._own.add(_subject(receipt))
            self._receipts.add(self.id, receipt)
            self.changed.add(place)

    def account(
        self, whence: Whence, kind: str, what: str, outcome: Outcome, reason: str = "", **where: str | None
    ) -> None:
        key = (whence.file, kind, outcome, reason)
        if kind in ("turn", "task") and key in self._shared:
            line = self._lines[self._shared[key]]
            self._lines[self._shared[key]] = line.model_copy(update={"count": line.count + 1})
            return
        self._shared[key] = len(self._lines)
        texts = {
            "file": whence.file,
            "what": shorten(" ".join(mask(what).split()), _WHAT_CHARS),
            "reason": mask(reason),
        }
        printable = {name: text.encode(errors="backslashreplace").decode() for name, text in texts.items()}
        self._lines.append(Line.model_validate(printable | {"kind": kind, "outcome": outcome} | where))

    def finish(self, formats: list[str], proposed: int) -> Report:
        if not self.params.dry_run:
            self._receipts.finish(self.id)
        counts: Counter[Outcome] = Counter({"imported": 0, "already_there": 0, "skipped": 0})
        for line in self._lines:
            counts[line.outcome] += line.count
        return Report(
            id=self.id if self._own and not self.params.dry_run else None,
            formats=formats,
            counts=counts,
            records=self._lines,
            unmatched=list(self._unmatched),
            masked=self.masked,
            proposed=proposed,
        )

    @cached_property
    def _by_hash(self) -> dict[str, str]:
        """The repositories that memd knows, and those beside them."""
        self.context.roots.places(self.params.cwd, None)
        known = {each.folder for each in self.context.roots.registry.all().values()}
        folders = known.union(*(_repositories_in(parent) for parent in {folder.parent for folder in known}))
        return {hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]: str(folder) for folder in folders}


def _subject(receipt: Receipt) -> tuple[str, str, str]:
    return receipt.root, receipt.kind, receipt.key


def _repositories_in(parent: Path) -> Iterable[Path]:
    with suppress(OSError):
        return [folder for folder in parent.iterdir() if os.access(folder / ".git", os.F_OK)]
    return ()
