"""Words such as "tomorrow", which mean another day each time that they are read."""

import re
from datetime import date

from memd.core.deferred import deferred_pattern

_RELATIVE = deferred_pattern(
    r"\b(?:today(?!['’]s date)|tonight|tomorrow|yesterday"
    r"|(?:next|last|this|coming) (?:week(?:end)?|month|quarter|year|sprint|morning|afternoon"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
    r"|in (?:\d+|a|an|two|three|a few) (?:day|week|month)s?|(?:day|week|month|year)s? ago)\b"
    r"|[今明昨前后][天日]|[今明昨]晚|[今明去]年|[上下本这]个?(?:周|星期|礼拜|月|季度)|[天周月](?:[前后]|以[前后]|之[前后])",
    re.IGNORECASE,
)
_DATE = deferred_pattern(r"\d{4}-\d\d-\d\d")
_CHARS_READ = 4000


def is_unanchored(text: str) -> bool:
    return bool(_RELATIVE.search(text, 0, _CHARS_READ)) and not _DATE.search(text)


def anchored(text: str, today: date) -> str:
    """The words stay as they are, since a guess at which Friday was meant could be wrong."""
    if not is_unanchored(text):
        return text
    note = f"（记于 {today}）" if re.search("[一-鿿]", text) else f"(Noted on {today}.)"
    return f"{text}\n\n{note}" if "\n" in text else f"{text} {note}"
