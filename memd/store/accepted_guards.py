"""The guards that this person has accepted. They are state, so they act even while an index is being built."""

from collections.abc import Mapping
from dataclasses import replace
from weakref import WeakKeyDictionary

from memd.core.guard import Accepted, Guard, Terms
from memd.core.memory import Memory
from memd.core.sentences import shorten
from memd.store.records import Records
from memd.store.state import State
from memd.store.unchecked import mark_if_guarded

_RULE_CHARS = 1000
# Every tool call asks. By state and root, with the state's generation, which a failed transaction changes.
_IN_FORCE: WeakKeyDictionary[State, dict[str, tuple[int, Mapping[str, Accepted]]]] = WeakKeyDictionary()


def terms_of(memory: Memory, guard: Guard) -> Terms:
    return Terms(guard, memory.branch, memory.expires)


def under(terms: Terms, memory: Memory) -> Memory:
    """The memory with the `branch` and `expires` that were accepted, whatever its file says."""
    return replace(memory, branch=terms.branch, expires=terms.expires)


class AcceptedGuards:
    def __init__(self, state: State, root_id: str) -> None:
        self._state, self._root = state, root_id
        self._records = Records(state, "guard", Accepted, root_id)
        self._cache = _IN_FORCE.setdefault(state, {})

    def in_force(self) -> Mapping[str, Accepted]:
        """By memory id. It is the same object for as long as nothing changes."""
        if not (held := self._cache.get(self._root)) or held[0] != self._state.generation:
            with self._state.transaction(durable=False):
                found = {name: each for name, each in self._records.all().items() if not (each.lifted or each.retired)}
                held = self._cache[self._root] = (self._state.generation, found)
        return held[1]

    def lifted(self) -> dict[str, Accepted]:
        return self._records.where("json_extract(value, '$.lifted')")

    def get(self, memory_id: str) -> Accepted | None:
        """Also one that was lifted."""
        return self._records.get(memory_id)

    def accept(self, memory: Memory, guard: Guard) -> None:
        rule = shorten(" ".join(memory.text.split()), _RULE_CHARS)
        self._put(memory.id, Accepted(terms_of(memory, guard), rule, in_file=memory.guard == guard))

    def lift(self, memory_id: str) -> None:
        if held := self.get(memory_id):
            self._put(memory_id, replace(held, lifted=True))

    def set_retired(self, memory_id: str, *, retired: bool) -> None:
        if (held := self.get(memory_id)) and held.retired != retired:
            self._put(memory_id, replace(held, retired=retired))

    def remove(self, memory_id: str) -> None:
        self._put(memory_id, None)

    def _put(self, memory_id: str, accepted: Accepted | None) -> None:
        with self._state.transaction():
            if accepted:
                self._records.put(memory_id, accepted)
            else:
                self._records.remove(memory_id)
            self._cache.pop(self._root, None)
            mark_if_guarded(self._state)
