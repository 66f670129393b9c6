"""How people word requests and rules: one module a language, each defining the same names.

The values are sources of verbose, case-insensitive regular expressions, in which a space is written `~`.
Quotations and inline code have been replaced with `¤` by the time they are matched.
"""

import re

from memd.core.deferred import deferred_pattern
from memd.learning.pure.phrasing import chinese, english


def form(name: str) -> re.Pattern[str]:
    """The form of that name, in any of the languages."""
    source = "|".join(f"(?:{getattr(language, name)})" for language in (english, chinese))
    return deferred_pattern(source.replace("~", r"\s"), re.VERBOSE | re.IGNORECASE)
