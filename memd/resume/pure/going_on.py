"""Whether a prompt asks to carry on with the work of an earlier conversation."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

from memd.core.deferred import deferred_pattern
from memd.learning.pure import voice
from memd.text.terms import terms

_LONGEST = 400
_OFTEN_MISTYPED = ("continue", "resume", "yesterday", "previous", "session", "conversation", "working", "proceed")
_WE = r"(?:i|we|you|u|it|they|things|[a-z]+(?: code)?)"
_EARLIER = (
    r"(?:yesterday|last (?:time|night|week|\w+day)|this morning|the other day|before (?:lunch|the weekend|the crash)"
    r"|(?:last|previous|prior|earlier|other|old) (?:\w+ )?(?:session|conversation|convo|chat"
    r"|thread|agent|window|terminal)"
    r"|(?:on|from) (?:mon|tues|wednes|thurs|fri|satur|sun)day)"
)
_EARLIER_ZH = (
    "(?:上次|上回|昨天|昨晚|前天|上周|上午|早上|(?:上一?个|之前的?|另一?个|前一个|刚才的)(?:会话|对话|窗口|聊天))"
)
_GO_ON = (
    r"(?:continue|resume|carry on|go on|keep (?:going|working|at it)|pick (?:\w+ ){0,2}up|take over|proceed|finish"
    r"|(?:get |go )?back to)"
)
_GO_ON_ZH = "(?:继续|繼續|接着|接著|接上|接手|续上)"

# These ask about earlier work, whatever else the prompt says.
_ASKS = deferred_pattern(
    rf"\bwhere (?:did|had|have|do) {_WE} (?:leave|left|stop|get to|got to|end|finish)|\b{_WE} left (?:\w+ )?off\b"
    rf"|\bwhere (?:\w+ )?(?:were|was) (?:we|i)\b|\bwhere {_WE} (?:stopped|were|was)\b(?! \w+ing)"
    r"|\bwh?at (?:\w+ )?(?:were|was|have) (?:we|i|you|u) (?:\w+ )?(?:doing|working on|up to|in the middle)"
    r"|\bwhat (?:we|i|you) (?:were|was) (?:doing|working on)|\bwhat did (?:we|i) (?:\w+ ){1,2}last\W*$"
    r"|\b(?:catch|fill) me (?:up|in)\b|\bup to speed\b"
    r"|[做干改弄写聊说讲搞行停][到在](?:了)?哪|到哪(?:一?步|儿|里)?了|(?:我们?|咱们?)(?:之前|刚才|最近)?在(?:做|干|弄|忙)(?:什么|啥)"
)
_ASKS_ABOUT_EARLIER = deferred_pattern(
    rf"\b{_GO_ON}\b[^.?!\n]{{0,50}}\b{_EARLIER}|\b(?:recap|summari[sz]e|remind me)\b[^.?!\n]{{0,30}}\b{_EARLIER}"
    rf"|\bwhat(?:'?s| is| was| did| were)? (?:we|i|you|left|happened|still|the status)\b[^.?!\n]{{0,30}}\b{_EARLIER}"
    rf"|{_GO_ON_ZH}[^。！？\n]{{0,6}}{_EARLIER_ZH}"
    rf"|{_EARLIER_ZH}[^。！？\n]{{0,20}}(?:{_GO_ON_ZH}|进度|进展|没[做写改弄]?完|未完成|还剩|[做干改]了?(?:些)?(?:什么|啥))"
)
# With no history of its own, a conversation can only be told to go on with another's.
_OPENS_WITH = deferred_pattern(
    r"(?:^|[.,;!?\n] ?)(?:(?:ok(?:ay)?|hi|hey|so|now|alright|right|just|please|pls|plz"
    r"|let'?s|can (?:you|u|we)|could you"
    r"|i want to|i'?d like to|we can|time to)[ ,]+)*+"
    r"(?:(?:continue|carry on|keep (?:going|working|at it)|pick (?:it |this |things )?(?:back )?up|take over)\b"
    r"(?! (?:statement|button|keyword|link|is|does))"
    r"|(?:resume|go on|proceed|finish(?: (?:it|up|off|that|this))*|cont|recap|status|(?:get )?back to (?:it|work)"
    r"|wh?at(?:'?s| is)? (?:left|next|remain\w+|the status)|where are we|next steps?)"
    r"(?:\W*$| (?:please|pls|now|then|again|work|with|from|where|to do|at|(?:the|my"
    r"|our) (?:\w+ ){0,3}(?:work|task|job|rest)))"
    r"|(?:好的?|那|那就|请|请你|你|我们|咱们|帮我|来|现在|麻烦)*+"
    rf"(?:{_GO_ON_ZH}(?!按钮|语句)|下一步(?:[呢是该做]|\W*$)|还剩|还[有差](?:什么|啥|哪些)|(?:现在|目前|当前)?(?:的)?进[度展](?!条)))"
    r"|\b(?:continue|resume|carry on)\W*$|(?:继续|接着)(?:吧|做|干|弄|来)?\W*$"
)


def asks_to_go_on(prompt: str, hosts: Sequence[str], *, is_first: bool) -> bool:
    """`hosts` are the names of the others. Later in a conversation, "where were we" is about that conversation."""
    if len(prompt) > _LONGEST and not is_first:
        return False
    said = _spelled_right(" ".join(each.voice for each in voice.read(prompt[:_LONGEST]) if not each.borrowed))
    if _ASKS_ABOUT_EARLIER.search(said):
        return True
    if is_first:
        return bool(_ASKS.search(said) or _OPENS_WITH.search(said) or _names_a_hosts_work(said, hosts))
    is_earlier = re.search(f"{_EARLIER}|{_EARLIER_ZH}|\\ble(?:ft|ave) off\\b", said)
    return bool((is_earlier and _ASKS.search(said)) or _names_a_hosts_work(said, hosts))


def topic_of(prompt: str) -> set[str]:
    """Its terms, but for those by which it asks to go on."""
    said = _spelled_right(prompt[:_LONGEST])
    asking = "left leave off stop work working doing task please let next 之前 刚才 工作 任务 进度 做到哪 我们 的 了 吧"
    return {*terms(re.sub(f"{_EARLIER}|{_EARLIER_ZH}|{_GO_ON}|{_GO_ON_ZH}", " ", said))} - {*terms(asking)}


def _names_a_hosts_work(said: str, hosts: Sequence[str]) -> bool:
    host = "|".join(map(re.escape, hosts))
    return bool(hosts) and bool(
        re.search(
            rf"\b(?:what|where|from|work) (?:was |did )?(?:{host})(?: code)? (?:was|left|leave"
            r"|stop|started|did|doing|work|got)"
            rf"|\b(?:continue|resume|take over|pick up) (?:from |for )?(?:{host})\b|{_GO_ON_ZH} ?(?:{host})"
            rf"|(?:{host})[^。\n]{{0,12}}(?:没[做写改弄]完|到哪|{_GO_ON_ZH})",
            said,
        )
    )


def _spelled_right(text: str) -> str:
    def nearest(word: re.Match[str]) -> str:
        # Another ending makes another word: "continuous", "resumes".
        like = [each for each in _OFTEN_MISTYPED if each[0] == word[0][0] and not word[0].startswith(each)]
        return next(iter(get_close_matches(word[0], like, 1, 0.82)), word[0]) if like else word[0]

    return re.sub(r"[a-z]{5,}", nearest, unicodedata.normalize("NFKC", text).lower().replace("’", "'"))
