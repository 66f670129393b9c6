"""Which turns of the hosts' transcripts a model may read, and in what batches."""

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from itertools import groupby

from memd.core.errors import MemdError, StorageError
from memd.core.turns import Turn
from memd.hosts.table import require_host
from memd.learning import capture, learner
from memd.learning.model_rules import is_worth_asking
from memd.learning.pure.batches import Excerpt, batches
from memd.store.capture_switch import is_captured
from memd.store.captures import Captures, capture_name
from memd.store.root import RootLocation
from memd.text.secrets import mask
from memd.transfer.import_run import Run
from memd.transfer.pure.records import ImportedTurn, Record
from memd.transfer.receipts import Receipt, read_receipt


@dataclass(frozen=True, slots=True)
class Place:
    """Where turns were typed, which decides who may read them."""

    file: str
    host: str
    session: str
    location: RootLocation
    cwd: str


@dataclass(frozen=True, slots=True)
class Batch:
    place: Place
    excerpts: list[Excerpt]

    @property
    def receipt(self) -> Receipt:
        """That of its first turn."""
        return read_receipt(self.place.location.id, self.excerpts[0].turn)


@dataclass(slots=True)
class TurnSelection:
    """One pass over transcripts."""

    run: Run
    only: Set[str] | None = None
    """The receipts' keys of the turns that the user has agreed to."""
    left_out: Counter[str] = field(default_factory=Counter)
    """Turns, by reason."""
    _taken: set[str] = field(default_factory=set)
    _sent: dict[str, set[str]] = field(default_factory=dict)
    """By root."""

    def batches(self, records: Iterable[Record]) -> Iterator[Batch]:
        """Each batch is an unbroken stretch, so that nothing of a turn which is left out goes along as context."""
        turns = (record for record in records if isinstance(record, ImportedTurn))
        for _, group in groupby(turns, lambda each: (each.provenance.file, each.turn.session, each.turn.cwd)):
            stretch = list(group)
            if isinstance(place := self._place(stretch[0]), str):
                self.left_out[place] += len(stretch)
            else:
                yield from self._batches(place, stretch)

    def _place(self, record: ImportedTurn) -> Place | str:
        if not record.turn.cwd:
            return "The transcript names no folder, so memd cannot tell whether capture is on there."
        try:
            location = self.run.locate(record.provenance)
            with self.run.store.roots.borrow(location) as root:
                root.parts.check()
        except StorageError:
            raise
        except MemdError as error:
            return str(error)
        place = Place(record.provenance.file, record.host, record.turn.session, location, record.turn.cwd)
        return objection(self.run, place) or place

    def _batches(self, place: Place, stretch: list[ImportedTurn]) -> Iterator[Batch]:
        store, name = self.run.store, capture_name(mask(place.session))
        captures = Captures(store.state, place.location.id)
        if place.location.id not in self._sent:
            self._sent[place.location.id] = {key for keys in captures.sent.all().values() for key in keys}
        # A fork keeps its turns' ids. Where those only count the turns, another conversation may have the same key.
        sent = captures.sent.get(name) or () if stretch[0].turn.id.isdigit() else self._sent[place.location.id]
        live = {*sent, *captures.keys_at(name, "rules"), *captures.keys_at(name, "model")}
        judged = [self._judged(place, capture.redacted_turn(record.turn), live) for record in stretch]
        for _, group in groupby(judged, lambda each: isinstance(each, Turn)):
            turns = list(group)
            self.left_out.update(each for each in turns if isinstance(each, str))
            unread = [each for each in turns if isinstance(each, Turn)]
            for batch in batches(unread, None, store.settings().model.calls_per_conversation):
                if is_worth_asking(batch):
                    yield Batch(place, batch)
                else:
                    self.left_out['They only say "ok" or the like.'] += len(batch)

    def _judged(self, place: Place, turn: Turn | None, live: set[str]) -> Turn | str:
        if not turn:
            return "They are private, or not yours."
        receipt = read_receipt(place.location.id, turn)
        is_copy = receipt.key in self._taken
        self._taken.add(receipt.key)
        if self.run.was_read(receipt):
            return "An import has read them already."
        if self.only is not None and receipt.key not in self.only:
            return "They were not in the estimate."
        if turn.key in live:
            return "memd learns from them as you work, and sends no turn twice."
        return "They are copies, in a conversation that was forked." if is_copy else turn


def objection(run: Run, place: Place) -> str | None:
    """Why what was typed there may go to no model."""
    if not run.store.settings().capture.enabled or not is_captured(run.store, place.location, place.cwd):
        return "Capture is switched off there."
    if not learner.provider_for(run.store, place.host):
        title = require_host(place.host).title
        return f"They were typed in {title}, and go to no other host. `memd setup {place.host}` offers its model."
    return None
