"""What a guard would have done to the calls in the log."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import groupby

from memd.api.guards import Preview
from memd.core.errors import LimitError
from memd.core.guard import Guard
from memd.core.sentences import shorten
from memd.guards.checking import targets_of
from memd.guards.pure.matching import Matcher, Step, Target, steps_of
from memd.guards.pure.writes import Write
from memd.store.log import Log, LogEntry
from memd.store.root import RootLocation
from memd.store.store import Store

_MOST_CALLS = 2000
_MOST_EXAMPLES = 5
_EXAMPLE_CHARS = 300


class History:
    """Read once, however many guards are tried on it."""

    def __init__(self, store: Store, location: RootLocation) -> None:
        self._store, self._location = store, location

    def preview(self, guard: Guard) -> Preview:
        matcher = Matcher({"": guard}, everywhere=not self._location.project)
        tried = [(entry, steps) for entry, steps in self._calls if guard.paths or entry.type == "shell"]
        met = [entry for entry, steps in tried if any(any(matcher.matches(step, self._resolve)) for step in steps)]
        commands = sum(entry.type == "shell" for entry, _ in tried)
        examples = [shorten(entry.text, _EXAMPLE_CHARS) for entry in met[:_MOST_EXAMPLES]]
        return Preview(stopped=len(met), commands=commands, edits=len(tried) - commands, examples=examples)

    @cached_property
    def _calls(self) -> list[tuple[LogEntry, list[Step]]]:
        calls = []
        for entry in sorted((*self._latest("shell"), *self._latest("edit")), key=lambda each: each.at, reverse=True):
            with suppress(LimitError):
                calls.append((entry, steps_of(*((entry.text, None) if entry.type == "shell" else (None, entry.text)))))
        return calls

    def _latest(self, kind: str) -> Iterator[LogEntry]:
        ids = [self._location.id] if self._location.project else self._store.roots.ids()
        entries = [entry for name in ids for entry in Log(self._store.state, name).of_type(kind, _MOST_CALLS)]
        latest = sorted(entries, key=lambda each: each.at, reverse=True)[:_MOST_CALLS]
        # A call whose result brought a note is in the log twice.
        for (_, text), same in groupby(latest, key=lambda each: (each.session, each.text)):
            yield from [next(same)] if text else []

    def _resolve(self, write: Write) -> list[Target]:
        """The log does not say in which folder a call was made, so it is taken to be the project's top."""
        if write.path.startswith(("/", "~")):
            return targets_of(os.path.expanduser(write.path), self._location.project)  # noqa: PTH111
        return [] if write.path.startswith(("..", "$")) else [Target(write.path, True)]
