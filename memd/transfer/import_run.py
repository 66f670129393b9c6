"""One import under way: where its records go, and its account of them."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memd.api.transfer import ImportOutcome, ImportParams, Line, Report
from memd.core.errors import NoProjectError
from memd.core.sentences import shorten
from memd.core.spaces import escaped
from memd.store import git
from memd.store.root import RootLocation
from memd.store.store import Store
from memd.text.secrets import mask
from memd.transfer.pure.records import Provenance
from memd.transfer.receipts import Receipt, Receipts, hashed

_WHAT_CHARS = 100


class Run:
    def __init__(self, store: Store, params: ImportParams, receipts: Receipts, source: str = "") -> None:
        self.store = store
        self.params = params
        self._source = hashed(source or f"{params.path}\0{params.cwd}")
        sources = receipts.imports.all()
        kept, unfinished = {name: receipts.of(name) for name in sources}, {k: v for k, v in sources.items() if v}
        # One that was cut short is carried on, so that a single undo takes it all back.
        resumed = next((name for name in kept if unfinished.get(name) == self._source), None)
        self.id = resumed or f"{store.clock.now():%Y%m%d-%H%M%S}-{len(kept):03}"
        self.masked = self.copies = 0
        self.new_ids: dict[tuple[str, str], str] = {}
        """By root and the source's own id."""
        self.texts: dict[tuple[str, str], str] = {}
        """The ids of this run's memories by root and fingerprint, which a dry run cannot look up in the store."""
        self.changed: set[RootLocation] = set()
        self.receipts = receipts
        # An unfinished import may have a receipt for what it never wrote.
        self._earlier = {_subject(receipt) for name in kept.keys() - unfinished.keys() for receipt in kept[name]}
        self._own = set(map(_subject, kept.get(self.id, ())))
        self._read = {_subject(receipt) for each in kept.values() for receipt in each if receipt.kind == "read"}
        self._lines: list[Line] = []
        self._shared: dict[tuple[str, ...], int] = {}
        self._unmatched: dict[str, None] = {}
        self._tracked: dict[tuple[str, str], bool] = {}

    def locate(self, provenance: Provenance) -> RootLocation:
        """Raises NoProjectError. A project's record never falls back to another root."""
        named = provenance.project_hash or provenance.folder
        if provenance.scope == "global" or (not provenance.scope and not named and self.params.scope == "global"):
            return self.store.roots.locate(None, "global")
        if not named:
            return self.store.roots.locate(self.params.cwd, "project")
        folder = self.params.projects.get(named) or self._by_hash.get(named) or provenance.folder
        with suppress(NoProjectError):
            if folder and Path(folder).is_dir():
                return self.store.roots.locate(folder, "project")
        self._unmatched[named] = None
        raise NoProjectError(
            f"Its project, {named}, is not a repository that memd knows.", "Name its folder with --map."
        )

    def is_tracked(self, location: RootLocation, provenance: Provenance) -> bool:
        """Whether this project's own repository tracks the source, whose words its team then has already."""
        if (key := (location.id, provenance.file)) not in self._tracked:
            file = Path(provenance.file).resolve()
            inside = location.private is not None and self.store.roots.holds(location, file.parent)
            self._tracked[key] = inside and git.tracks(file)
        return self._tracked[key]

    def was_imported(self, receipt: Receipt) -> bool:
        """Then it stays out, even if it has since been rejected or purged."""
        return _subject(receipt) in self._earlier

    def was_read(self, receipt: Receipt) -> bool:
        """By a model, also in an import that was cut short: this receipt is written last."""
        return _subject(receipt) in self._read

    @property
    def has_changed(self) -> bool:
        return bool(self._own) and not self.params.dry_run

    def brought(self, receipt: Receipt) -> bool:
        return _subject(receipt) in self._own

    def keep(self, location: RootLocation, receipt: Receipt) -> None:
        self._earlier.add(_subject(receipt))
        if not self.params.dry_run:
            self._own.add(_subject(receipt))
            self.receipts.add(self.id, self._source, receipt)
            self.changed.add(location)

    def account(
        self,
        provenance: Provenance,
        kind: str,
        what: str,
        outcome: ImportOutcome,
        reason: str = "",
        **where: str | int | None,
    ) -> None:
        key = (provenance.file, kind, outcome, reason)
        if kind in ("turn", "task") and key in self._shared:
            line = self._lines[self._shared[key]]
            self._lines[self._shared[key]] = line.model_copy(update={"count": line.count + 1})
            return
        self._shared[key] = len(self._lines)
        texts = {
            "file": provenance.file,
            "what": shorten(" ".join(mask(what).split()), _WHAT_CHARS),
            "reason": mask(reason),
        }
        printable = {name: escaped(text) for name, text in texts.items()}
        self._lines.append(Line.model_validate(printable | {"kind": kind, "outcome": outcome} | where))

    def finish(self, formats: list[str], proposed: int) -> Report:
        if self.has_changed:
            self.receipts.imports.put(self.id, "")
        counts: Counter[ImportOutcome] = Counter({"imported": 0, "already_there": 0, "skipped": 0})
        for line in self._lines:
            counts[line.outcome] += line.count
        return Report(
            id=self.id if self.has_changed else None,
            formats=formats,
            counts=counts,
            records=self._lines,
            unmatched=list(self._unmatched),
            masked=self.masked,
            proposed=proposed,
            copies=self.copies,
        )

    @cached_property
    def _by_hash(self) -> dict[str, str]:
        """The repositories that memd knows, and those beside them."""
        self.store.roots.locations(self.params.cwd, None)  # Registers the current one.
        known = {each.folder for each in self.store.roots.registry.all().values()}
        folders = known.union(*(_repositories_in(parent) for parent in {folder.parent for folder in known}))
        return {hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]: str(folder) for folder in folders}


def _subject(receipt: Receipt) -> tuple[str, str, str]:
    return receipt.root, receipt.kind, receipt.key


def _repositories_in(parent: Path) -> Iterable[Path]:
    with suppress(OSError):
        return [folder for folder in parent.iterdir() if os.access(folder / ".git", os.F_OK)]
    return ()
