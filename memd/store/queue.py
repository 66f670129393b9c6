"""The review queue of one root."""

import json

from memd.core.stored import Pending
from memd.store.records import Records
from memd.store.state import State

_CONFLICTS = """
select json_extract(value, '$.memory.id'), json_extract(value, '$.other') as other from records
where kind = 'queue' and root = ? and key > 'resolve-' and key < 'resolve.' and other != ''
"""
_TEXTS = """
select json_group_object(key, json_extract(value, '$.memory.text'))
from (select key, value from records where kind = 'queue' and root = ? order by at, rowid)
"""


class Queue:
    def __init__(self, state: State, root_id: str) -> None:
        self._records = Records(state, "queue", Pending, root_id)
        self._root = root_id

    def __len__(self) -> int:
        return len(self._records)

    def items(self) -> list[Pending]:
        return list(self._records.all().values())

    def ids(self) -> list[str]:
        return self._records.keys()

    def unsaved(self) -> list[Pending]:
        return [item for item in self.items() if item.action == "save"]

    def learned(self) -> list[Pending]:
        found = self._records.where("json_extract(value, '$.memory.source') = 'learned' order by at, rowid")
        return list(found.values())

    def pairs(self) -> list[Pending]:
        """The questions about two memories."""
        return list(self._records.where("json_extract(value, '$.other') != ''").values())

    def texts(self) -> dict[str, str]:
        """By id, oldest first. Far quicker than `items` in a long queue."""
        [[packed]] = self._records.state.rows(_TEXTS, [self._root])
        texts: dict[str, str] = json.loads(packed)
        return texts

    def get(self, item_id: str) -> Pending | None:
        return self._records.get(item_id)

    def conflicts(self, memory_id: str) -> list[str]:
        """The memories with which this one is in an open conflict."""
        pairs = self._records.state.remembered_rows(_CONFLICTS, [self._root])
        return sorted({name for pair in pairs if memory_id in pair for name in pair} - {memory_id})

    def put(self, item: Pending) -> None:
        self._records.put(item.id, item, item.queued)

    def remove(self, item_id: str) -> None:
        if self.get(item_id):
            self._records.remove(item_id)
