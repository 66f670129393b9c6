"""What a rule of a rule file relies on. Such a file also names things as examples, and as what is to be made."""

import re
from dataclasses import replace

from memd.core.memory import Memory
from memd.stale.pure.history import Reference
from memd.stale.pure.references import references

_EXAMPLE = re.compile(
    r"(?:\b(?:e\.g\.|for (?:example|instance)|such as|examples?:)|例如|比如|[（，]如)[^\n)）。]*", re.IGNORECASE
)
_MADE = re.compile(
    r"(?:\b(?:create|generate|produce|output|(?:write|save)(?: \w++){0,3} (?:to|in|as))s?(?: an?| the| new)*+ "
    r"|(?:创建|新建|生成|输出到|写入|写到|保存到) ?)`?[\w./-]++`?",
    re.IGNORECASE,
)


def rule_references(rule: Memory, checkout: str) -> list[Reference]:
    return references(replace(rule, text=_MADE.sub(" ", _EXAMPLE.sub(" ", rule.text))), checkout)
