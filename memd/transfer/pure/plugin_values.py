"""What the files of the three dsh plugins have in common: a frame of `key: value` lines, JSON rows and counts."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time
from typing import Any

from memd.core import limits
from memd.core.dates import read_moment
from memd.core.errors import FormatError
from memd.core.sentences import shorten
from memd.store.pure.front_matter import Entry, find_front_matter
from memd.store.pure.keys import READERS
from memd.store.pure.values import read_items, read_text, read_word
from memd.transfer.pure.records import Provenance, Record, Skipped

Row = dict[str, Any]

# As milliseconds this is 1973, and as seconds the year 5138, so the two cannot be confused.
_FIRST_MILLISECOND = 10**11
_MOST_COUNTED = 1_000_000
_CONFLICT = re.compile(r"^(?:<{7}(?: |$)|>{7} )", re.MULTILINE)
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])(?:\s+|$)")
_NO_ENTRY = re.compile(r"#.*|---.*|<!--(?:(?!-->).)*-->|```\w*")
_YES = frozenset(("true", "yes", "y", "on", "1", "是"))


@dataclass(frozen=True, slots=True)
class Framed:
    """A file with front matter. Keys are matched whatever their case, dashes and underscores."""

    entries: dict[str, Entry]
    body: str

    def entry(self, key: str) -> Entry | None:
        return self.entries.get(_plain_key(key))

    def raw(self, key: str) -> str:
        entry = self.entry(key)
        return " ".join(filter(None, map(str.strip, [entry.head, *entry.rest]))) if entry else ""

    def text(self, key: str) -> str:
        entry = self.entry(key)
        return (entry and read_text(entry)) or ""

    def word(self, key: str) -> str:
        entry = self.entry(key)
        return read_word(entry).strip("“”‘’") if entry else ""

    def flag(self, key: str) -> bool:
        return self.word(key).lower() in _YES

    def items(self, key: str) -> tuple[str, ...]:
        entry = self.entry(key)
        return within_limits(read_items(entry)) if entry else ()

    def value(self, key: str, like: str = "") -> Any:
        """Read as memd reads its own key of that name, or the key `like`."""
        entry = self.entry(key)
        return READERS[like or key](replace(entry, key=like or key)) if entry else None

    def tags(self) -> tuple[str, ...]:
        try:
            return self.value("tags") or ()
        except FormatError:
            # Too many or too long. Losing a tag is better than losing the memory.
            return self.items("tags")


def framed(text: str) -> Framed | None:
    front = find_front_matter(text, READERS)
    if not front:
        return None
    if _CONFLICT.search(text, 0, front.body_offset):
        raise FormatError("Its front matter holds a git conflict marker.", "Resolve the conflict.")
    entries: dict[str, Entry] = {}
    for entry in front.entries:
        if entries.setdefault(_plain_key(entry.key), entry).head.strip() != entry.head.strip():
            raise FormatError(f"Line {entry.start + 1} gives a key again with another value.", "Keep only one of them.")
    return Framed(entries, text[front.body_offset :].strip())


def checked_text(text: str) -> str:
    if not text.strip():
        raise FormatError("It has no text.")
    if len(text) > limits.TEXT_CHARS:
        raise FormatError(f"Its text is longer than {limits.TEXT_CHARS:,} characters.", "Split it.")
    return text.strip()


def within_limits(items: Iterable[str]) -> tuple[str, ...]:
    """One line each, and no more or longer than a memory's lists may be."""
    lines = (shorten(" ".join(item.split()), limits.ITEM_CHARS) for item in items)
    return tuple(dict.fromkeys(filter(None, lines)))[: limits.LIST_ITEMS]


def history_of(events: Iterable[tuple[datetime | None, str]]) -> tuple[str, ...]:
    """The latest events, oldest first."""
    lines = [f"{at:%Y-%m-%d} {event}" if at else event for at, event in events]
    return within_limits(lines[-limits.LIST_ITEMS :])


def note_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines of a list of notes that say something, numbered and without their bullets."""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        bullet = _BULLET.match(line)
        if not _NO_ENTRY.fullmatch(line) and (note := line[bullet.end() if bullet else 0 :]):
            yield number, note


def guarded(provenance: Provenance, what: str, read: Callable[..., Record], *arguments: object) -> Record:
    try:
        return read(*arguments)
    except FormatError as error:
        return Skipped(provenance, what, str(error))


def json_of(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if "\n" in text else f"column {error.colno}"
        raise FormatError(f"It is not valid JSON at {where}.", "Repair it and import again.") from None
    except (ValueError, RecursionError):
        raise FormatError("Its JSON is nested too deeply, or holds a number that is too long.") from None


def row_of(value: object) -> Row:
    if not isinstance(value, dict):
        raise FormatError("It is not a JSON object.")
    return value


def json_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, with its name for a report."""
    return ((f"line {number}", line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def text_of(value: object) -> str:
    # JavaScript cuts strings between the halves of an emoji, and half of one cannot be written as UTF-8.
    return value.encode(errors="replace").decode().replace("\0", "").strip() if isinstance(value, str) else ""


def list_of(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def number_of(value: object, key: str) -> float | None:
    if value is None or value == "":
        return None
    try:
        number = float(value) if isinstance(value, int | float | str) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise FormatError(f"`{key}` is not a number of 0 or more.", "Correct it and import again.")
    return number


def count_of(value: object, key: str) -> int | None:
    number = number_of(value, key)
    return None if number is None else min(round(number), _MOST_COUNTED)


def share_of(value: object, key: str) -> float | None:
    number = number_of(value, key)
    if number is not None and number > 1:
        raise FormatError(f"`{key}` is not a number from 0 to 1.", "Correct it and import again.")
    return number


def moment_of(value: object, key: str, time_of_day: time = time.min) -> datetime | None:
    """From a date in words, or from milliseconds or seconds since 1970."""
    if not value:
        return None
    try:
        if isinstance(value, int | float) or (isinstance(value, str) and len(value) > 8 and value.isdigit()):
            stamp = int(value)
            return datetime.fromtimestamp(stamp // 1000 if stamp >= _FIRST_MILLISECOND else stamp, UTC)
        return read_moment(text_of(value).lower(), time_of_day)
    except (ValueError, OverflowError, OSError):
        raise FormatError(f"`{key}` is not a date with one meaning.", "Write it as YYYY-MM-DD.") from None


def _plain_key(key: str) -> str:
    return re.sub(r"[-_ ]", "", key).lower()
