"""What in a prompt is the user's own request."""

import re
import unicodedata
from dataclasses import dataclass

from memd.core.deferred import deferred_pattern
from memd.text.private_text import without_private
from memd.text.secrets import masked_ends
from memd.text.terms import terms

_SENDER = "(?:system|task|(?:sub)?agent|teammate|peer|coordinator|channel|(?:cross|inter)[-_](?:session|agent))"
_NOTICES = (
    rf"{_SENDER}[-_](?:message|notification|reminder)|channel(?=\s[^<>]{{0,200}}source=)|scheduled[-_]task"
    "|local-command-[a-z]+|command-(?:name|message)|hook_prompt"
)
# A line that says who else is speaking. Nothing marks where that speaker stops.
_ANNOUNCEMENT = deferred_pattern(
    r"""^[ \t]{0,8}(?:
      \[[^\[\]\n]{0,60}(?:(?:system|automated|background|scheduled)[ -](?:notification|notice|message|task|event)
        |not\ (?:from\ the\ user|user\ input)|non-user)[^\[\]\n]{0,100}\]
    | (?:system|automated)\ (?:notification|message)\b.{0,60}\bnot\b.{0,20}\buser\b
    | this\ (?:message\ )?(?:is|was|came)\ (?:an\ automated|from\ another)\ .{0,100}\bnot\b.{0,30}\buser\b
    | (?:another|a|the)\ (?:\w+\ ){0,2}(?:session|agent|teammate|coordinator)\ sent\ a\ message[^:\n]{0,60}:
    | a\ message\ arrived\ from\ [^:\n]{1,100}:
    | [\[【]系统(?:通知|消息)[^\]】\n]{0,60}[\]】]
    )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# A block that is never closed runs to the end.
_REST = r"(?:[^<]++|<(?!/\1>))*+(?:</\1>)?"
_OWN_BLOCK = deferred_pattern(rf"<(memd-(?:recall|memory|update|notice|resume))>{_REST}")
_ANY_BLOCK = deferred_pattern(rf"<(memd-[a-z]+|{_NOTICES})(?:\s[^<>]{{0,1000}})?>{_REST}")
# As it arrives in a host that escapes angle brackets.
_ESCAPED_BLOCK = deferred_pattern(r"&lt;(memd-[a-z]+)&gt;(?:[^&]++|&(?!lt;/\1&gt;))*+(?:&lt;/\1&gt;)?")
# An injected entry that was copied out of its frame still ends in its label.
_OWN_ENTRY = deferred_pattern(
    r"^.{0,2000}\[(?:[^\[\]\n]{1,300}, )?(?:project|global), [^\[\]\n]{0,300}id [^\[\]\n]{1,255}\]$"
    r"|^- .{0,2000} \[(?:as of [\d-]{10}(?:, global)?|global)\]$",
    re.MULTILINE,
)

_ACKNOWLEDGING = frozenset(
    """
    ok okay k kk yes yep yeah yup y sure no nope n thanks thank thx ty cheers you great good nice cool perfect awesome
    fine right alright correct exactly agreed lgtm done continue proceed go on ahead carry keep going next do it that
    this is s sounds looks makes make sense please pls hmm hm ah oh got understood i see try again retry option one
    two three the first second third last both all a b c and then so now much very really works worked to me for lets
    let hi hello hey well
    """.split()  # noqa: SIM905
)
_ACKNOWLEDGING_CHINESE = deferred_pattern(
    "继续|谢谢|多谢|感谢|辛苦|可以|没问题|没错|不错|不用|收到|明白|知道|了解|就这样|这样|同意|确认|开始|接着|下一步|重试|再试|"
    "一下|方案|你好|完美|[好行嗯哦噢对是的了吧啊呀哈啦很太棒来做干选第个就那先请你一二三]"
)
_CHAT_COMMAND = deferred_pattern(
    r"/?memd\s+(on|off|keep|drop|undo|allow)((?:[\s,、#]*+(?:\d{1,4}\b|all\b|and\b))*+)", re.IGNORECASE
)
_COMMAND_CHARS = 200
_LEAST_TERMS = 3
_KEPT_SHARE = 0.9


def own_words(text: str, *, notices: bool = True) -> str:
    """The text without what memd injected, and without what hosts and other agents put into the user's turn."""
    text = (_ANY_BLOCK if notices else _OWN_BLOCK).sub("", text)
    text = _ESCAPED_BLOCK.sub("", text) if "&lt;" in text else text
    if notices and (announced := _ANNOUNCEMENT.search(text)):
        text = text[: announced.start()]
    return (_OWN_ENTRY.sub("", text) if "]" in text else text).strip()


def keepable(text: str, chars: int) -> str:
    """What may be stored of a conversation's text: masked before it is cut, so that no half secret is left."""
    text = own_words(without_private(text)).replace("\0", "")
    return "\n".join(masked_ends(text, chars).splitlines())


def clipped(text: str, chars: int) -> str:
    """A text of at most `chars` characters as it is, and a longer one as its keepable ends."""
    return text if len(text) <= chars else keepable(text, chars)


def is_acknowledgement(prompt: str) -> bool:
    """Such prompts hold no request, yet their few words often pass a score gate."""
    if len(prompt) > 80:
        return False
    words = re.findall(r"[^\W_]+", _ACKNOWLEDGING_CHINESE.sub(" ", prompt.casefold()))
    return all(word in _ACKNOWLEDGING or (word.isdigit() and len(word) == 1) for word in words)


@dataclass(frozen=True, slots=True)
class ChatCommand:
    verb: str
    numbers: tuple[int, ...]
    everything: bool


def chat_command(prompt: str) -> ChatCommand | None:
    """One such as `memd off` or `memd keep 2`, typed as a whole prompt."""
    typed = unicodedata.normalize("NFKC", prompt[: _COMMAND_CHARS + 1]).strip().strip("`").rstrip(".!。")
    if len(prompt) > _COMMAND_CHARS or not (match := _CHAT_COMMAND.fullmatch(typed)):
        return None
    return ChatCommand(match[1].lower(), tuple(map(int, re.findall(r"\d+", match[2]))), "all" in match[2].lower())


def is_resent(earlier: str, prompt: str) -> bool:
    """The same prompt, or one that keeps nearly all of its words and adds some."""
    before, now = {*terms(earlier)}, {*terms(prompt)}
    return earlier == prompt or (
        len(before) >= _LEAST_TERMS and len(before & now) >= _KEPT_SHARE * max(len(before), len(now) / 2)
    )
