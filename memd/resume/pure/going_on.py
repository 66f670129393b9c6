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
# Too short to be told by likeness, or typed by their sound.
_SLIPS = {
    r"\b(?:wher|whre|wehre)\b|^were(?= (?:did|was|were) )": "where",
    r"\bwhere'd\b": "where did",
    r"\b(?:wat|waht|wht)(?='?s?\b)": "what",
    r"\b(?:leave|left) of\b(?! (?:the|an?|this|that|my|our|it)\b)": "left off",
    r"\bpick-?up\b": "pick up",
    r"\by'?day\b": "yesterday",
    r"[继繼][续續绪序需]|[既记即]续|\bji ?xu\b": "继续",
}
_WE = r"(?:i|we|you|u|things|(?:the |my )?(?:other|last|previous) \w+|(?!it\b|they\b)[a-z]+(?: code)?)"
_EARLIER = (
    r"(?:yesterday|last (?:time|night|week|\w+day)|this morning|earlier today|the other day"
    r"|before (?:lunch|the weekend|the crash)"
    r"|(?:last|previous|prior|earlier|other|old) (?:\w+ )?(?:session|conversation|convo|chat"
    r"|thread|agent|window|terminal)(?! (?:cookie|token|id|key|timeout)s?\b)"
    r"|(?:on|from) (?:mon|tues|wednes|thurs|fri|satur|sun)day)"
)
_EARLIER_ZH = (
    "(?:上一?次|上回|昨天|昨晚|前天|上周|上午|早上"
    "|(?:上一?[个轮段]|之前的?|另一?个|前一个|刚才的)(?:会话|对话|窗口|聊天))"
)
_GO_ON = (
    r"(?:continue|resume|carry on|go on|keep (?:going|working|at it)|pick (?:\w+ ){0,2}up|take over|proceed|finish"
    r"|(?:get |go )?back to|return to|wrap up)"
)
_UNDONE = r"(?:unfinished|half[- ]?(?:done|finished|way)|left ?overs?|to-? ?dos?|remain(?:s|ing)|in the middle of)"
_UNDONE_ZH = "(?:[没未][做写改弄搞干修跑]?完|[做写改弄搞干修][到了]一半|还[剩差]|剩下的|待办|遗留|中断|停下)"
_GO_ON_ZH = "(?:继续|繼續|接着|接著|接上|接手|续上|回到(?!上一?[个次]的?(?:提交|版本|页)))"

# These ask about earlier work, whatever else the prompt says.
_ASKS = deferred_pattern(
    rf"\bwhere (?:did|had|have|do) {_WE} (?:leave|left|stop|get to|got to|end|finish)|\b{_WE} left (?:\w+ )?off\b"
    rf"|\bhow far (?:along )?(?:did|had|have) {_WE} (?:get|got|come)|\b(?:i|we) (?:was|were|got) {_UNDONE}"
    rf"|\bwhere (?:\w+ )?(?:were|was) (?:we|i)\b|\bwhere {_WE} (?:stopped|got to|ended|were|was)\b(?! \w+ing)"
    r"|\bwh?at (?:\w+ )?(?:were|was|have) (?:we|i|you|u) (?:\w+ )?(?:doing|working on|up to|in the middle)"
    r"|\bwhat (?:we|i|you) (?:were|was) (?:doing|working on)|\bwhat did (?:we|i) (?:\w+ ){1,2}last\W*$"
    r"|\b(?:catch|fill) me (?:up|in)\b|\bup to speed\b"
    r"|[做干改弄写聊说讲搞行停]到了?哪|停在了?哪|到哪(?:一?步|儿|里)?了|(?:我们?|咱们?)(?:之前|刚才|最近)?在(?:做|干|弄|忙)(?:什么|啥|嘛)"
)
_ASKS_ABOUT_EARLIER = deferred_pattern(
    rf"\b{_GO_ON}\b[^.?!\n]{{0,50}}\b{_EARLIER}|\b(?:recap|summari[sz]e|remind me)\b[^.?!\n]{{0,30}}\b{_EARLIER}"
    rf"|\bwhat(?:'?s| is| was| did| were)? (?:we|i|you|left|happened|still|the status)\b[^.?!\n]{{0,30}}\b{_EARLIER}"
    rf"|\b{_UNDONE}\b[^.?!\n]{{0,20}}\b{_EARLIER}"
    rf"|\b{_EARLIER}[^.?!\n]{{0,30}}\b(?:continue|carry on|go on)(?: with)?(?: it| that)?\W*$"
    r"|^(?:please )?(?:load|restore|reopen) (?:the|my|our) (?:last|previous) (?:session|conversation|chat)"
    r"(?:\W*$|,| and)"
    r"|^(?:请|帮我)?(?:恢复|加载)(?:上一?[个次]|之前)的?(?:会话|对话|工作|进度|任务)"
    rf"|{_GO_ON_ZH}[^。！？\n]{{0,6}}{_EARLIER_ZH}"
    rf"|{_EARLIER_ZH}[^。！？\n]{{0,20}}(?:{_GO_ON_ZH}|continue|resume|进度|进展|{_UNDONE_ZH}|[做干改]了?(?:些)?(?:什么|啥))"
)
# With no history of its own, a conversation can only be told to go on with another's.
_OPENS_WITH = deferred_pattern(
    r"(?:^|[.,;!?\n] ?)(?:(?:ok(?:ay)?|hi|hey|so|now|alright|right|just|please|pls|plz"
    r"|let'?s|can (?:you|u|we)|could you"
    r"|i want to|i'?d like to|we can|time to)[ ,]+)*+"
    r"(?:(?:continue|carry on|keep (?:going|working|at it)|pick (?:it |this |that |things |back )+up)\b"
    r"(?!-| (?:statement|button|keyword|link|is|does))"
    r"|(?:resume|go on|proceed|pick up|take over|wrap up|finish(?: (?:it|up|off|that|this))*"
    r"|cont|recap|status|(?:get )?back to (?:it|work)"
    r"|wh?at(?:'?s| is)? (?:left|next|remain\w+|the status)|where are we|next steps?)"
    r"(?:\W*$| (?:please|pls|now|then|again|work|with|from|where|to do|at|(?:the|my"
    r"|our) (?:\w+ ){0,3}(?:work|task|job|rest)))"
    rf"|(?:finish|complete|wrap up|do) (?:\w+ ){{0,2}}{_UNDONE}"
    r"|(?:好的?|那|那就|请|请你|你|我们|咱们|帮我|来|现在|麻烦)*+"
    rf"(?:{_GO_ON_ZH}(?!.{{0,4}}(?:按钮|语句))|把?(?:剩下的|{_UNDONE_ZH}的).{{0,6}}完|下一步(?:[呢是该做]|\W*$)|还剩|还[有差](?:什么|啥|哪些)|(?:现在|目前|当前)?(?:的)?进[度展](?!条)))"
    r"|(?<!pause and )\b(?:continue|resume|carry on)\W*$|(?<![和与或/])(?:继续|接着)(?:吧|做|干|弄|来)?\W*$"
)

# A first prompt that speaks of progress and names nothing to work on can only be about earlier work.
_PROGRESS = (
    r"\b(?:progress|stat(?:us|e)|stands?|left|rest|remain\w*|next|finish\w*|complete|wrap|back|loose ends|outstanding"
    r"|pending|open|over|going|ahead|onwards?|stop\w*|far|where|recap|unfinished|interrupted|cut off|take it|todos?)\b"
    rf"|{_EARLIER}|{_EARLIER_ZH}|{_GO_ON_ZH}|{_UNDONE_ZH}|进[度展]|收尾|往下|接下[来去]|然后呢|情况|状态|到哪|还差|剩|[做干弄搞写]完"
)
_NO_TOPIC = deferred_pattern(
    rf"{_PROGRESS}|\b(?:a|about|again|agent|all|am|an|and|any|anything|are|at|be|been|before|busy|can|could|crashed"
    r"|current|did|died|do|does|doing|done|earlier|else|for|from|get|give|go|good|got|had|has|have|hello|here|hey|hi"
    r"|how|i|im|in|is|it|its|job|just|keep|last|let|lets|limit|me|morning|my|need|now|of|off|ok|okay|on|other|our|out"
    r"|please|pls|quick|quota|ran|right|should|so|some|start|started|steps?|still|stuff|summary|tasks?|tell|that|the|then|there|things?"
    r"|this|to|today|u|up|us|was|we|were|what|whats|which|with|work|working|you|your)\b|'(?:s|d|m|re|ve|ll)\b"
    r"|什么|怎么?样|如何|现在|目前|之前|刚才|今天|回来|任务|工作|事情?|东西|额度|一下|哪些"
    r"|[我你咱们的了吧呢啊吗嘛呀把来去做干弄搞写活儿那这个些还有都也就再该要是啥说看请帮好早挂断没用完下]|[\s,.;:!?。、~…-]"
)
# A refusal to go on, what a program is to do, or the "then" of a list of steps.
_SAYS_OTHERWISE = deferred_pattern(
    rf"\b(?:don'?t|do not|not|never|no need to|instead of) {_GO_ON}[^,.;?!]*"
    rf"|(?<!\bwe )(?<!\bi )(?<!\byou )\b(?:should|must|doesn'?t|won'?t|fails to) {_GO_ON}[^,.;?!]*"
    rf"|\b(?:lets?|allows?) (?:the )?users? (?:to )?{_GO_ON}[^,.;?!]*"
    rf"|(?:不要|不用|不必|不再|别|应该|无法|不能|自动|支持)再?{_GO_ON_ZH}[^,。;?!]*|(?<!\w)首?先[^。]{{1,30}}接着"
)


def asks_to_go_on(prompt: str, hosts: Sequence[str], *, is_first: bool) -> bool:
    """`hosts` are the names of the others. Later in a conversation, "where were we" is about that conversation."""
    if len(prompt) > _LONGEST and not is_first:
        return False
    said = _spelled_right(" ".join(each.voice for each in voice.read(prompt[:_LONGEST]) if not each.borrowed))
    said = _SAYS_OTHERWISE.sub("¤", said)
    if _ASKS_ABOUT_EARLIER.search(said):
        return True
    if is_first:
        asks = _ASKS.search(said) or _OPENS_WITH.search(said)
        return bool(asks or _names_a_hosts_work(said, hosts) or _names_no_task(said, hosts))
    is_earlier = re.search(f"{_EARLIER}|{_EARLIER_ZH}|\\ble(?:ft|ave) off\\b", said)
    return bool((is_earlier and _ASKS.search(said)) or _names_a_hosts_work(said, hosts))


def topic_of(prompt: str) -> set[str]:
    """Its terms, but for those by which it asks to go on."""
    said = _spelled_right(prompt[:_LONGEST])
    asking = "left leave off stop work working doing task please let next 之前 刚才 工作 任务 进度 做到哪 我们 的 了 吧"
    return {*terms(re.sub(f"{_EARLIER}|{_EARLIER_ZH}|{_GO_ON}|{_GO_ON_ZH}", " ", said))} - {*terms(asking)}


def _names_no_task(said: str, hosts: Sequence[str]) -> bool:
    rest = _NO_TOPIC.sub("", said)
    return rest in ("", *hosts, *(f"{host}code" for host in hosts)) and bool(re.search(_PROGRESS, said))


def _names_a_hosts_work(said: str, hosts: Sequence[str]) -> bool:
    host = "|".join(map(re.escape, hosts))
    return bool(hosts) and bool(
        re.search(
            rf"\b(?:what|where|from|work|far) (?:was |did )?(?:{host})(?: code)? (?:was|when|left|leave"
            r"|stop|started|did|doing|work|g[eo]t)"
            rf"|\b(?:continue|resume|take over|pick up) (?:from |for )?(?:{host})\b|{_GO_ON_ZH} ?(?:{host})"
            rf"|(?:{host})[^。\n]{{0,12}}(?:{_UNDONE_ZH}|到哪|{_GO_ON_ZH})",
            said,
        )
    )


def _spelled_right(text: str) -> str:
    def nearest(word: re.Match[str]) -> str:
        # Another ending makes another word: "continuous", "resumes".
        like = [each for each in _OFTEN_MISTYPED if each[0] == word[0][0] and not word[0].startswith(each)]
        return next(iter(get_close_matches(word[0], like, 1, 0.82)), word[0]) if like else word[0]

    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    for slip, meant in _SLIPS.items():
        text = re.sub(slip, meant, text)
    return re.sub(r"[a-z]{5,}", nearest, text)
