"""The English and Chinese grammar by which a memory chooses, denies, gives up or hedges something."""

import re

from memd.core.deferred import deferred_pattern
from memd.text.terms import CJK


def _any_case(pattern: str) -> re.Pattern[str]:
    return deferred_pattern(pattern, re.IGNORECASE)


HEADING_END = re.compile(r"`[^`\n]*+`|(?P<end>:\**+(?=\s|[^ -~])|(?<=[^ -~]):|^#++ [^\n]*+\n)", re.MULTILINE)
SENTENCE_END = re.compile(r"(?<=[.!?])\s|[;。\n]")
CLAUSE_END = re.compile(r"[.!?:,](?=\s|$)|[;。、\n—]|(?<=[^ -~])[,:!?]|[,:!?](?=[^ -~])| (?=but |so )")
REASON = _any_case(r"\b(?:because|since|otherwise|so that|or else)\b|因为|否则|以免|不然")
PULL_REQUEST = re.compile(r"\b[Pp]ull [Rr]equests?\b|\bPRs?\b")

_MOVED = r"(?:mov|switch|migrat|chang|upgrad|downgrad|renam|rais|lower|increas|reduc)ed"
_MOVE = "迁移|迁|切换|换|改|升级"
_NEGATION = (
    r"(?<![-_])\b(?:no longer|not|never|no|cannot|\w+n't|dont|avoid)\b(?![-_])"
    r"|不(?:要|得|能|准|许|可以?|允许|再)|禁止|严禁|避免|(?<![分区类级特识个性告])别|勿|不(?![同过然仅但断])"
)
# Words that leave a statement's matter as it is: articles, modals, and the news that it has changed.
_FILLER = (
    r"\b(?:from now on|any ?more|instead of|rather than|now|the|an?|we|i|you|our|please|always|must|should|can|may"
    rf"|do|does|has|have|be|been|was|were|{_MOVED}|replace[ds]?|dropped|stop(?:ped)?)\b(?![-_./]\w)"
    rf"|我们|现在|以后|必须|务必|一律|统一|可以|需要|而不是|已经?|{_MOVE}|[的了都再要请从把]"
)
# What follows a link is the means by which something is done, the place or value that it has, or a limit on the rule.
_LINKS = (
    r"(?P<means>\b(?:us(?:e[sd]?|ing)|prefer|with|via)\b(?![-_./]\w)|[使采]用|(?<![调应费作信引复通])用(?![户例于]))"
    r"|(?P<place>\b(?:is|are|in|on|at|to|under|by)\b(?![-_./]\w)|[是为在到由成])"
    r"|(?P<limit>\b(?:for|as|from|when|if|unless|before|after|without)\b(?![-_./]\w))"
)
TOKEN = _any_case(
    rf"(?P<code>`[^`]++`)|(?P<negation>{_NEGATION})|(?P<filler>{_FILLER})|{_LINKS}"
    rf"|[{CJK}]|[-.~/$@#]{{0,3}}[^\W{CJK}]++(?:[-./\\:@'=*]{{1,3}}[^\W{CJK}]++)*+[+#/%]*+|[<>]"
)
BAN = _any_case(r"\b(?:is|are) (?:forbidden|banned|prohibited|disallowed)$")
CONDITION = _any_case(r"(?:but )?(?:only )?(?:in|on|under|inside|for|when|during)\b|但?[只仅]?(?:在|对)")
NUMBER_WORDS = {
    word: str(value)
    for words in ("one two three four five six seven eight nine ten", "一 二 三 四 五 六 七 八 九 十")
    for value, word in enumerate(words.split(), 1)
} | {"两": "2"}

_END = r"(?= (?:and|for|in|from|with|to|as|when|on|now|any ?more)\b|$)"
# A pattern's last group is what the clause gives up. What it matches outside its groups only announces that.
GIVING_UP = [
    _any_case(pattern)
    for pattern in (
        rf"\b(?:{_MOVED}|^switch|^migrate)\b(.*?)\b(?:from|off) (.+?){_END}",
        r"(?:^\S+ (?:has |have )?)?\b(?:replace[ds]|^replace) (?!by |with )(.+?)" + _END,
        r"\b(?:instead of|rather than|dropped|changed (?:my|our) minds? about) (?!by |from )(.+?)" + _END,
        r"^(.+?) (?:is|are|was|were|ha(?:s|ve) been) (?:now )?(?:replaced|retired|deprecated|dropped|no longer used)\b",
        r"\b(?:no longer|stop(?:ped)?(?= using)) (.+?)(?= (?:and|for|in|to|when)\b|$)",
        r"\b(?:not|\w+n't) (.+?) any ?more\b",
        rf"[从由](.+?)(?:{_MOVE})了?[到成为至用]",
        r"把(.+?)(?:替换|换)[成为]",
        r"(?:不再|不要再|别再|弃用了?|停用了?|放弃了?|取代了?|而不是)(?!使?用?了?$)(.+)",
        r"^(.+?)(?:已经?被?(?:废弃|弃用|停用|下线|淘汰)|不用了|(?:不|不要|别)再使?用了?$)",
    )
]
CHANGE = _any_case(rf"\b(?:{_MOVED}|replaced|from now on)\b|已经?(?:{_MOVE})")
# A sentence that asks, supposes, plans, adds or takes back asserts no change.
HEDGE = _any_case(
    r"\?|\b(?:if|unless|might|maybe|perhaps|could|would|will|plan(?:ning)? to|consider(?:ing)?|tried|also|reverted)\b"
    r"|如果|可能|也许|计划|打算|考虑|也可以|还没|尚未|回滚了|会(?![话议员])|吗"
)
