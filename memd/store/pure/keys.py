"""What each front-matter key means: its accepted spellings, and the one that memd writes."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from typing import get_args

from memd.core import limits
from memd.core.dates import AmbiguousDateError, read_moment, write_moment
from memd.core.errors import FormatError
from memd.core.guard import Guard
from memd.core.memory import Kind, Source
from memd.store.pure.front_matter import Entry
from memd.store.pure.guard_key import read_guard, write_guard
from memd.store.pure.values import read_items, read_text, read_word, write_item, write_text

_KINDS = {word: kind for kind in get_args(Kind) for word in (kind, f"{kind}s")} | {
    "experience": "lesson",
    "gotcha": "lesson",
    "pitfall": "lesson",
    "procedure": "workflow",
    "skill": "workflow",
    "偏好": "preference",
    "事实": "fact",
    "约定": "convention",
    "决定": "decision",
    "决策": "decision",
    "约束": "constraint",
    "教训": "lesson",
    "经验": "lesson",
    "流程": "workflow",
}
_SOURCES = {source: source for source in get_args(Source)} | {
    "assistant": "agent",
    "auto": "learned",
    "distilled": "learned",
    "learnt": "learned",
    "import": "imported",
}
_UNSET = frozenset(("", "none", "n/a", "-", "无"))
_NEVER = frozenset(("never", "permanent", "forever", "no", "false", "永久", "永不"))
_PRIORITY = re.compile(r"p?[ -]?([012])")
_CONFIDENCE = re.compile(r"\+?(\d{1,3}(?:[.,]\d*+)?|[.,]\d++)(e-\d{1,3})? ?(%?)")
_TAG_SEPARATOR = re.compile(r"[,，、;；]")
_CURLY_QUOTES = "“”‘’"
_LINE_CHARS = 100


def _fault(entry: Entry, problem: str, cure: str) -> FormatError:
    # Never the value: it may be a secret.
    return FormatError(f"Line {entry.start + 1}: `{entry.key}` {problem}.", cure)


def _word(entry: Entry) -> str:
    word = unicodedata.normalize("NFKC", read_word(entry)).strip(f"{_CURLY_QUOTES}` ").rstrip(".。").lower()
    return "" if word in _UNSET else word


def _name(entry: Entry) -> str | None:
    return read_word(entry) or None


def _priority(entry: Entry) -> str | None:
    if not (word := _word(entry)):
        return None
    if match := _PRIORITY.fullmatch(word):
        return f"P{match[1]}"
    raise _fault(entry, "is not a known priority", "Write P0, P1 or P2.")


def _confidence(entry: Entry) -> float | None:
    if not (word := _word(entry)):
        return None
    if match := _CONFIDENCE.fullmatch(word):
        number = Decimal(match[1].replace(",", ".") + (match[2] or ""))
        if (confidence := float(number / 100 if match[3] else number)) <= 1:
            return confidence
    raise _fault(entry, "is not a number from 0 to 1", "Write it like 0.8 or 80%.")


def _time_of_day(key: str) -> time:
    """What a date alone stands for. A memory holds through the day on which it expires."""
    return time(23, 59, 59) if key == "expires" else time()


def _moment(entry: Entry) -> datetime | None:
    word = _word(entry)
    if not word or word in _NEVER:
        return None
    try:
        return read_moment(word, _time_of_day(entry.key))
    except AmbiguousDateError:
        raise _fault(entry, "is a date that can be read in two ways", "Write it as YYYY-MM-DD.") from None
    except ValueError:
        raise _fault(entry, "is not a date", "Write it as YYYY-MM-DD or YYYY-MM-DDTHH:MM:SSZ.") from None


def _limited(entry: Entry, items: Iterable[str]) -> tuple[str, ...] | None:
    kept = tuple(islice(filter(None, items), limits.LIST_ITEMS + 1))
    if len(kept) > limits.LIST_ITEMS:
        raise _fault(entry, f"has more than {limits.LIST_ITEMS} items", "Remove some.")
    if max(map(len, kept), default=0) > limits.ITEM_CHARS:
        raise _fault(entry, f"has an item of more than {limits.ITEM_CHARS} characters", "Shorten it.")
    return kept or None


def _list(entry: Entry) -> tuple[str, ...] | None:
    return _limited(entry, read_items(entry, commas=entry.key != "history"))


def _names(entry: Entry) -> tuple[str, ...] | None:
    """A list of words, in which `#` after a space always begins a comment."""
    if " #" in entry.head and not re.search("[\"']", entry.head):
        entry = replace(entry, head=entry.head.partition(" #")[0])
    return _list(entry)


def _tags(entry: Entry) -> tuple[str, ...] | None:
    head = entry.head
    if re.match(r"\[?#\w", head):
        return _list(replace(entry, head=re.sub(r"(?<!\w)#(?=\w)", ",", head)))
    if entry.rest or (head[:1] == "[" and '"' in head):
        return _names(entry)
    # One line of words: `a; b`, `"a, b"` and `“a”, “b”` all name two tags.
    tags = (tag for item in _names(entry) or () for tag in _TAG_SEPARATOR.split(item))
    return _limited(entry, (tag.strip(f"{_CURLY_QUOTES} ") for tag in tags))


READERS: dict[str, Callable[[Entry], object]] = {
    "title": read_text,
    "summary": read_text,
    "kind": lambda entry: _KINDS.get(_word(entry)),
    "priority": _priority,
    "source": lambda entry: _SOURCES.get(_word(entry)),
    "confidence": _confidence,
    "tags": _tags,
    "cues": _list,
    "paths": _names,
    "commands": _list,
    "created": _moment,
    "updated": _moment,
    "expires": _moment,
    "evidence": _list,
    "origin": read_text,
    "history": _list,
    "supersedes": _names,
    "branch": _name,
    "skill": _name,
    "guard": read_guard,
}
"""By key, in the order in which keys are written. A reader returns None for the default."""


def write_key(key: str, value: object) -> list[str]:
    """The lines of one key, without line ends."""
    if isinstance(value, Guard):
        return write_guard(value)
    if isinstance(value, datetime):
        return [f"{key}: {write_moment(value, _time_of_day(key))}"]
    if isinstance(value, int | float):
        return [f"{key}: {Decimal(repr(value)):f}"]
    if not isinstance(value, tuple | list):
        return [f"{key}: {write_text(str(value))}"]
    items = [write_item(item) for item in value]
    if key == "supersedes" and len(items) == 1:
        return [f"{key}: {items[0]}"]
    line = f"{key}: [{', '.join(items)}]"
    if len(line) <= _LINE_CHARS and key not in ("evidence", "history"):
        return [line]
    return [f"{key}:", *(f"  - {item}" for item in items)]
