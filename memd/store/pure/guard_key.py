"""The front-matter key `guard`, the one whose value has keys of its own."""

import re
from typing import Any

from memd.core.guard import Guard, GuardAction
from memd.store.pure.front_matter import Entry
from memd.store.pure.values import read_items, read_word, without_comments, write_item
from memd.text.guard_patterns import problem_of

_LISTS = ("commands", "paths", "unless")
_SPELLINGS = {"command": "commands", "path": "paths", "except": "unless"}
_ACTIONS: dict[str, GuardAction] = {
    "": "deny",
    "deny": "deny",
    "block": "deny",
    "禁止": "deny",
    "拒绝": "deny",
    "ask": "ask",
    "询问": "ask",
}
_KEY = re.compile(r"""\s*+["']?(\w++)["']?\s*+[:：](.*)""")
# In `{action: deny, commands: [a, b]}`, the commas that stand before a key.
_BETWEEN_KEYS = re.compile(r""""(?:[^"\\]|\\.)*+"|'[^']*+'|\[[^\[\]]*+\]|([,，])(?=\s*+["']?\w++["']?\s*+[:：])""")


def read_guard(entry: Entry) -> Guard | None:
    """One that cannot be read says why, and leaves its memory readable."""
    head = without_comments(entry.head)
    lines = [line for line in entry.rest if without_comments(line.strip()) and not line.lstrip().startswith("#")]
    if head.startswith("{"):
        flow = " ".join([head, *lines]).strip()[1:].removesuffix("}")
        lines = _BETWEEN_KEYS.sub(lambda found: "\n" if found[1] else found[0], flow).split("\n")
    elif head:
        is_unset = head.lower() in ("~", "null", "none", "false", "no") and not lines
        return None if is_unset else Guard(problem="is not a block with `action`, `commands` and `paths` below it")
    elif not lines:
        return None
    return _guard(lines)


def _guard(lines: list[str]) -> Guard:
    entries: list[Entry] = []
    for line in lines:
        if key := _KEY.fullmatch(line):
            entries.append(Entry(_SPELLINGS.get(key[1].lower(), key[1].lower()), 0, 0, key[2].strip(), []))
        elif entries:
            entries[-1].rest.append(line)
        else:
            return Guard(problem="has a line that is not `key: value`")
    keys = {entry.key: entry for entry in entries}
    if len(keys) < len(entries) or keys.keys() - {"action", *_LISTS}:
        return Guard(problem="has a key twice, or another than `action`, `commands`, `paths` and `unless`")
    if not (action := _ACTIONS.get(read_word(keys["action"]).lower() if "action" in keys else "")):
        return Guard(problem="has an `action` that is neither `deny` nor `ask`")
    values: dict[str, Any] = {key: tuple(filter(None, read_items(keys[key]))) for key in _LISTS if key in keys}
    guard = Guard(action, **values)
    return Guard(problem=problem) if (problem := problem_of(guard)) else guard


def write_guard(guard: Guard) -> list[str]:
    lists = (f"  {key}: [{', '.join(map(write_item, items))}]" for key in _LISTS if (items := getattr(guard, key)))
    return ["guard:", f"  action: {guard.action}", *lists]
