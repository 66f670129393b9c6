"""Notes, left by shims while no daemon answered, of where a host's transcript is."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from memd.store.files import write_atomically


@dataclass(frozen=True, slots=True)
class Missed:
    note: Path
    host: str
    transcript: Path
    since: datetime


class MissedNotes:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, host: str, transcript: str, since: datetime) -> None:
        note = self._folder / f"{hashlib.sha256(transcript.encode()).hexdigest()[:32]}.json"
        if not note.exists():
            write_atomically(note, json.dumps({"host": host, "transcript": transcript}).encode(), private=True)
            os.utime(note, (since.timestamp(), since.timestamp()))

    def all(self) -> list[Missed]:
        """One that cannot be read may be half written, and is looked at again next time."""
        found = []
        for note in self._folder.glob("*.json"):
            with suppress(OSError, ValueError, KeyError, TypeError):
                values, since = json.loads(note.read_bytes()), datetime.fromtimestamp(note.stat().st_mtime, UTC)
                found.append(Missed(note, values["host"], Path(values["transcript"]), since))
        return found
