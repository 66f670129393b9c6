"""Turns that ended while no daemon answered, read from the hosts' transcripts."""

from contextlib import suppress
from datetime import timedelta

from memd.core.errors import FormatError
from memd.hosts.transcripts import read_turns
from memd.learning.capture import capture_missed
from memd.metrics.recording import record_missed_turn
from memd.resume.recording import observe_missed
from memd.store.store import Store

# A shim may note a miss a moment after the host wrote that turn's end.
_NOTE_LAG = timedelta(seconds=10)
# A note is kept while its turn may still be running, or its transcript not yet written.
_NOTE_LIFE = timedelta(hours=1)


def catch_up(store: Store) -> None:
    for missed in store.missed.all():
        ended = False
        with suppress(FormatError):
            for told in read_turns(missed.host, missed.transcript) if store.settings().capture.enabled else ():
                if told.ended >= missed.since - _NOTE_LAG:
                    capture_missed(store, missed.host, told)
                    record_missed_turn(store, told)
                    observe_missed(store, missed.host, told)
                    ended |= told.ended >= missed.since
        if ended or abs(store.clock.now() - missed.since) > _NOTE_LIFE:
            missed.note.unlink(missing_ok=True)
