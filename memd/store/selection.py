"""Which of an index's memories are meant, as SQL."""

import json
from dataclasses import dataclass

LISTED = "(select value from json_each(?))"
# Two memories that each claim to replace the other would hide both, so neither claim counts.
SUCCESSOR = """(
    select max(r.new) from replacements r
    where r.old = m.id and not exists (select 1 from replacements back where back.old = r.new and back.new = r.old)
)"""
_STATES = {
    "live": f"archived = 0 and {SUCCESSOR} is null",
    "superseded": f"archived = 0 and id in (select old from replacements) and {SUCCESSOR} is not null",
    "archived": "archived = 1",
    "all": "1",
}
# The record leaves out `source` when it is `user`.
AUTOMATIC = "priority != 'P0' and json_extract(record, '$.source') is not null"
_WORDING = "json_extract(record, '$.title', '$.text', '$.tags', '$.cues', '$.paths', '$.commands')"
_HOLDS_ALL = f"""not exists (select 1 from json_each(?) word where not exists (
    select 1 from json_tree({_WORDING}) part where instr(lower(part.atom), lower(word.value))
))"""


@dataclass(frozen=True, slots=True)
class Selection:
    state: str = "live"
    kind: str | None = None
    priority: str | None = None
    tag: str | None = None
    contains: str | None = None
    among: frozenset[str] | None = None
    without: frozenset[str] = frozenset()
    besides: frozenset[str] = frozenset()
    """Live memories that count as being in that state."""
    automatic: bool | None = None
    uncued: bool = False

    def sql(self) -> tuple[str, list[object]]:
        state, values = _STATES[self.state], list[object]()
        # The plus keeps the planner from walking all live memories to find a few memories.
        if self.among is not None or self.state == "superseded":
            state = f"+{state}"
        if self.besides:
            state = f"({state} or id in {LISTED} and {_STATES['live']})"
            values.append(json.dumps(list(self.besides)))
        if self.uncued:
            state = f"not cued and not archived and +{state}"
        tests = {
            "kind = ?": self.kind,
            "priority = ?": self.priority,
            "exists (select 1 from json_each(record, '$.tags') where value = ? collate nocase)": self.tag,
            _HOLDS_ALL: json.dumps(self.contains.split()) if self.contains else None,
            f"id in {LISTED}": None if self.among is None else json.dumps(list(self.among)),
            f"id not in {LISTED}": json.dumps(list(self.without)) if self.without else None,
            f"({AUTOMATIC}) = ?": self.automatic,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        return " and ".join([state, *given]), [*values, *given.values()]
