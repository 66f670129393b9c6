"""Finds the value that belongs to a telling name, such as "password", `STRIPE_KEY` or 密钥.

The more plainly the text binds the two, the less the value has to prove. An assigned password may be any word, while
a value that is only near a name must look like a secret by itself. Each name is read within a fixed reach.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

from memd.core.deferred import deferred_pattern
from memd.text import secret_values as values

_Match = re.Match[str]
_Span = tuple[int, int]


class _Tells(Enum):
    PASSWORD = auto()
    SECRET = auto()
    LITTLE = auto()
    """A word with other everyday senses, such as "key"."""


# One flat choice of lower-case literals, which is the form that `re` searches fastest.
_NAME = deferred_pattern(
    r"pas(?:s?w[a-z]{1,3}d|swd|sphrase|scode|s)(?![a-z])|passwords?|pwd?(?![a-z])|psk\b|pin\b|密[码碼]|口令|授权码"
    r"|secrets?|tokens?|credentials?|creds\b|[密秘私金][钥鑰]|令牌|凭[证据]"
    r"|keys?|auth(?![a-z])|sig(?:nature)?\b|salt\b|sess(?:ion)?_?id\b"
)
_KEY_OF_ACCESS = deferred_pattern(
    r"(?:api|access|secret|private|account|auth|app|license|signing|encryption|master)[ _-]?$"
)
_OTHER_SENSE = deferred_pattern(
    r"(?:cache|primary|foreign|sort|partition|shard|row|object|s3|redis|idempotency|dedup|public|pub|publishable|host"
    r"|gpg|design|page|next|continuation|缓存|主键|分区)[ _-]?$|(?:\bby|com|sur|mon|hot|tur)$"
)

_QUOTE = r"""(?P<quote>"{3}|\\?["'`“‘「])?"""
_IN_QUOTES = r"""(?:(?!(?P=quote))(?:\\.|[^\n”’」\\])){1,2000}+"""
# Printable ASCII up to a space, a quote, a closing tag, the next `&name=`, or punctuation that ends the clause.
# A call or a subscript is code, unless it stands in a line of an environment file.
_BARE = r"""
    (?: (?<=(?-i:[A-Z])=)(?![a-z_.]++[(\[]) | (?![\w.]{1,80}+[(\[<](?!/)(?:[^\n]{0,80}?[)\]>](?!\w)|["'{\s]|$)) )
    (?: [\w!#$%(*+/:=>?@\[^{|~-] | <(?!/) | \\(?![n"']) | [&;,](?![\w ]{1,40}+=)(?=[^\s"'])
      | [.)\]}](?=[\w!#$%&*@+]) )++
"""
VALUE = rf"{_QUOTE}(?P<value>(?(quote){_IN_QUOTES}|(?x:{_BARE})))"

# What may stand between a name and its value. The group that matches says how firmly they are bound.
_LINK = r"""(?x:
    (?:[_-]?(?:\d{1,2}|prod|production|staging|dev|test|base))?
    (?: (?: \\?["']\]? | \*\* | ` | :\ ?&?str(?:ing)?(?=\ ?=) | \ string(?=\ =) )?
        (?P<sign> [ \t]{0,20}+ (?: := | => | [=＝](?!=) | :(?!:) | ： ) (?:\*\*(?=\ ))? [ \t]{0,20}+ )
      | (?P<field>
            ["']? [\s,{]{1,40}+ (?:(?!name|key)\w++\ ?[:=][^\n]*+\s++)? ["']?(?:\w{0,12}?value|default)["']? \ *+[:=]\ ?
          | (?: ["']?> | </\w{1,20}+>\s{0,40}+<(?:string|value)> ) (?:<!\[CDATA\[)? (?=[^<\n]++</) )
      | (?P<call> (?: ["'],\ ? | \( ) (?=["'][^"'\n]*+["']\)) )
      | (?P<told>
            (?:\ (?:for|of|to|on|in|at)(?:\ \S{1,60}+){1,5}?)?
            \ (?:is|was) (?:\ (?:now|still|just|currently))? (?:\ (?:set|changed|reset)\ to)? :?[ \t]{1,4}
          | \ ?[\u4e00-\u9fff]{0,4}? (?: [是为為] | [改换設设置][成为為]了? ) \ ?[:：]?[ \t]{0,4} )
      | \ to\ | [ \t]{0,4}+
    ))"""
_BOUND = deferred_pattern(_LINK + VALUE, re.ASCII | re.IGNORECASE)
_CANDIDATE = deferred_pattern(r"""[\w$/+~@!#%^*-](?:[\w!#$%*+/@^~-]|[.&?](?=\w)(?!\w++=)|:(?=//)){7,}+=*+""", re.ASCII)
# Between a name and a value nearby, these show that the value belongs to something else.
_DETOUR = deferred_pattern(
    r"""
      [.!?]\s | [;。；！？{}] | \[redacted: | [,&(]\s*+["']?[\w-]++["']?\ ?[=:] | =.*[\s,(\[] | \.\w*+[(\[]
    | [^\s:：`>|是为-][ \t]*+\r?\n | \n.*[:=] | (?:\b(?:in|at|by|from|of|for|on|see|and|or)|[在见由于])\W*+$
    | (?<![a-z])(?:ids?|names?|files?|paths?|urls?|hash|commit|sha\d*+|md5|digest|checksum|fingerprint|version|branch
      |user(?:name)?|host|type|field)(?![a-z])[^a-z,]*+(?:(?:is|was)\W*+)?$
    | (?:提交|哈希|指纹|文件|版本|分支|字段|用户名|账号)\W*+[是为]?\W*+$
    """,
    re.VERBOSE | re.ASCII,
)
_NAMED_AFTERWARDS = deferred_pattern(
    r"""["'`]?(?:\ (?:is|as)\ (?:the|my|our|your|an?)\ |\ ?(?:就?是|作为|当|这个)|\ \|\ .{0,60}--)(?:[\w-]++ ?){0,3}$"""
)
_CELL = deferred_pattern(r"[^|,\t]++|(?<![^|,\t])(?=[|,\t])")
_NEAR_CHARS = 60
_READ_CHARS = 140


def named_secrets(text: str, lowered: str) -> Iterator[tuple[int, int, str]]:
    """Start, end and kind of each value that a name shows to be secret. `lowered` is the text in lower case."""
    done = 0
    headings: dict[int, _Tells] = {}
    for name in _NAME.finditer(lowered):
        if name.start() < done or not (tells := _tells(text, name)):
            continue
        if span := _bound(text, name, tells) or _after(text, name, tells) or _before(text, name, tells):
            done = span[1]
            yield *span, _kind(tells)
        elif tells is not _Tells.LITTLE and text[name.end() : name.end() + 40].lstrip(" *`")[:1] in "|,\t\r\n":
            headings[name.start()] = tells
    if headings:
        yield from _in_columns(text, headings)


def _kind(tells: _Tells) -> str:
    return "password" if tells is _Tells.PASSWORD else "secret"


def _tells(text: str, name: _Match) -> _Tells | None:
    word, before = name[0], _lead(name.string, name)
    following = text[name.end() : name.end() + 1]
    if word.isascii() and following.isascii() and following.islower():
        return None
    if "[redacted:" in before and "]" not in before.rpartition("[redacted:")[2]:
        return None
    if word.startswith(("key", "token")) or word in ("pass", "pin"):
        if _OTHER_SENSE.search(before[-14:]) or (word == "pin" and before[-1:].isalpha() and before[-1:].isascii()):
            return None
        if word == "key" and _KEY_OF_ACCESS.search(before[-12:]):
            return _Tells.SECRET
    if word in ("pass", "pin") and not re.search(r"[a-z_.-]$", before):
        is_label = text[name.start() : name.end()] == "PIN" or (word == "pass" and following in (":", "=", "："))
        return _Tells.PASSWORD if is_label else None
    if word.startswith(("pas", "pw", "psk", "密码", "密碼", "口令", "授权码")):
        return _Tells.PASSWORD
    is_vague = word.startswith(("key", "auth", "sig", "salt", "sess", "pin", "tokens"))
    return _Tells.LITTLE if is_vague else _Tells.SECRET


def _lead(text: str, name: _Match) -> str:
    return text[max(name.start() - 30, 0) : name.start()]


def _bound(text: str, name: _Match, tells: _Tells) -> _Span | None:
    """The value that is assigned to the name, or is said to be it."""
    match = _BOUND.match(text, name.end(), name.end() + _READ_CHARS)
    if not match or not _is_bound_secret(match, name, tells):
        return None
    return (_BOUND.match(text, name.end()) or match).span("value")


def _is_bound_secret(match: _Match, name: _Match, tells: _Tells) -> bool:
    text, value, sign, quoted = match.string, match["value"], match["sign"] or "", bool(match["quote"])
    before, after = _lead(name.string, name), text[match.end() : match.end() + 1]
    in_capitals = text[name.start() : name.end()].isupper()
    is_variable = in_capitals and sign == "="
    is_set = bool(sign or match["field"] or (match["call"] and (in_capitals or re.search(r"(?:set|with)\w*$", before))))
    if match.start("value") == name.end() and name[0].isascii():
        return False
    if tells is _Tells.LITTLE:
        is_key = values.is_random(value) or (in_capitals and values.is_uuid(value))
        return is_key and " " not in value and (is_set or bool(match["told"]))
    if tells is _Tells.SECRET:
        if is_set and (quoted or is_variable) and " " not in value and not values.is_name(value):
            is_chosen = values.is_password(value, quoted=quoted) or values.is_plain_password(value)
            if is_chosen and (name[0] != "token" or len(value) >= 12) and not name[0].endswith("s"):
                return True
        if is_set and is_variable and values.is_password(value, quoted=False) and name[0] == "secret":
            return "/" not in value or values.is_random(value)
        return values.is_opaque(value) and bool(is_set or match["told"] or re.search(r"(?<!\S)-[a-z-]*$", before))
    if is_set:
        # A plain word counts in `PASSWORD=word` and as a whole YAML value, but not in code or mid-sentence.
        stands_alone = is_variable or (after not in (",", ")") if sign == "=" else "=" not in sign and after in "\r\n<")
        if not (quoted or stands_alone) and sign != "：" and values.is_name(value):
            return False
    elif match["told"]:
        stands_alone = after in "\r\n.。，" and value.rstrip("!?").isalpha()
    else:
        # With nothing between them, quotes prove little: "the password `field`".
        stands_alone = len(value) >= 6 and bool(re.search(r"(?<!\S)-[a-z-]*$|\blogin \S+\s+$", before))
        if " " in value or value[0] in "-(" or not (stands_alone or not values.is_name(value)):
            return False
        quoted = False
    if not quoted and not is_variable and re.search(r"[./][A-Za-z]", value) and values.is_name(value):
        return False
    is_abbreviation = name[0] in ("pass", "pin") and not in_capitals and not re.search(r"[_.-]$", before)
    is_word = stands_alone and not is_abbreviation and values.is_plain_password(value)
    return is_word or values.is_password(value, quoted=quoted)


def _looks_secret(value: str, tells: _Tells) -> bool:
    if tells is _Tells.PASSWORD:
        return values.is_password_like(value)
    return values.is_random(value) or (tells is _Tells.SECRET and values.is_uuid(value))


def _after(text: str, name: _Match, tells: _Tells) -> _Span | None:
    """The first value that looks secret, later in the clause or on the line that the clause introduces."""
    for candidate in _CANDIDATE.finditer(text, name.end(), name.end() + _READ_CHARS):
        if candidate.start() > name.end() + _NEAR_CHARS:
            break
        gap = name.string[name.end() : candidate.start()]
        if (gap or not name[0].isascii()) and _looks_secret(candidate[0], tells):
            return None if _DETOUR.search(gap) else (_CANDIDATE.match(text, candidate.start()) or candidate).span()
    return None


def _before(text: str, name: _Match, tells: _Tells) -> _Span | None:
    """The value in "use … as the password"."""
    lead = _NAMED_AFTERWARDS.search(text, max(name.start() - _NEAR_CHARS, 0), name.start())
    if lead and not re.match(r" ?[a-z]{4}", text[name.end() : name.end() + 5]):
        for candidate in _CANDIDATE.finditer(text, max(lead.start() - _READ_CHARS, 0), lead.start()):
            if candidate.end() == lead.start() and _looks_secret(candidate[0], tells):
                return candidate.span()
    return None


def _in_columns(text: str, headings: dict[int, _Tells]) -> Iterator[tuple[int, int, str]]:
    """The cells below a telling heading, in a Markdown table or in rows divided by commas or tabs."""
    columns: dict[int, _Tells] = {}
    waiting = sorted(headings, reverse=True)
    start = width = 0
    for line in text.split("\n"):
        end = start + len(line)
        if columns or (waiting and waiting[-1] < end):
            cells = list(_CELL.finditer(text, start, end))
            if len(cells) != width or width < 2:
                columns, width = {}, len(cells)
            for index, cell in enumerate(cells):
                value = cell[0].strip(" `\"'\r")
                if index in columns and " " not in value and _looks_secret(value, columns[index]):
                    position = text.index(value, cell.start())
                    yield position, position + len(value), _kind(columns[index])
                while waiting and waiting[-1] < cell.end():
                    tells = headings[waiting.pop()]
                    if len(value) <= 20 and width > 1:
                        columns[index] = tells
        start = end + 1
