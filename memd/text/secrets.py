"""Finds credentials in text by their shape, their place or the name near them, never by entropy alone.

Every pattern starts at a fixed word and repeats possessively or within a bound, which keeps the time linear.
"""

import base64
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from memd.core.deferred import deferred_pattern
from memd.core.spaces import plain_spaces
from memd.text import secret_values as values
from memd.text.secret_names import VALUE, named_secrets

_Match = re.Match[str]


@dataclass(frozen=True, slots=True)
class _Rule:
    kind: str
    needles: tuple[str, ...]
    """The pattern runs only on text that holds one of these, in any case."""
    pattern: re.Pattern[str]
    """The secret is the group `value` if there is one, else the whole match."""
    accept: Callable[[_Match], bool]


def _rule(kind: str, needles: str, pattern: str, accept: Callable[[_Match], bool] = lambda _: True) -> _Rule:
    return _Rule(kind, tuple(needles.split("|")), deferred_pattern(pattern, re.ASCII), accept)


def _token(kind: str, needles: str, pattern: str) -> _Rule:
    # A token may follow a Chinese character or an escaped line break, but not continue a word.
    return _rule(kind, needles, rf"(?:(?<![A-Za-z0-9])|(?<=\\n))(?:{pattern})", lambda m: values.is_token(m[0]))


def _is_basic_auth(match: _Match) -> bool:
    try:
        login = base64.b64decode(match["value"] + "==").decode()
    except ValueError:
        return False
    return ":" in login and login.isprintable()


def _is_literal(match: _Match) -> bool:
    return not values.is_placeholder(match["value"])


def _is_opaque(match: _Match) -> bool:
    return values.is_opaque(match["value"])


def _is_random(match: _Match) -> bool:
    return values.is_random(match["value"])


def _is_password_like(match: _Match) -> bool:
    return values.is_password_like(match["value"])


def _is_cookie(match: _Match) -> bool:
    parts = (pair.partition("=")[2].strip() for pair in match["value"].split(";"))
    return "[redacted:" not in match["value"] and any(values.is_password(part, quoted=False) for part in parts)


_ARGUMENTS = r"\b[^\n|;&]{0,200}? "
_URL_PASSWORD = (
    r"""://[^\s:/\[]{0,200}+:(?!\d{1,5}[/?#,"']|[$<{][\w{}>.]{1,40}+/)"""
    r"""(?P<value>[^\s/"]{1,500}|(?:(?!://)[^\s"]){1,100}?(?:@[^\s/"]{1,100})?)@(?=[\w\[$/{<])"""
)
# A user's name and then the password: `login as ann / …`, `auth=("ann", "…")`.
_AFTER_USER = r"""(?i)(?:log ?in|cred|auth|account|账[号户]|帐号|sqlplus)[^\n/]{0,40}?[\w@.](?: ?/ ?|["'], ?(?=["']))"""
_BEARER = r"""(?:bearer|authorization["']?: ?["']?(?:token |apikey |bot )?)[ \t]{0,4}+(?<!\w)"""
_COOKIES = r"""[\w.-]{1,80}+=(?:[!#-&(-_a-~]|(?<=;) (?=[\w.-]{1,80}+=))++"""
_LOGIN = r"(?:sshpass|(?:(?:docker|podman|az) login|mongo(?:sh|dump|restore)?)\b[^\n|;&]{0,200}?)"
_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = (
    rf"-----BEGIN{_KEY_LABEL}(?:(?s:(?!-----(?:BEGIN|END)).)*+-----END{_KEY_LABEL}"
    # With no end line, the key is the headers and the base64 that follow.
    r"|(?:(?:[\s>]|\\[nr])*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+"
    r"|[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=[\r\n\\\"]|\.\.\.|$)))++)"
)

# Where matches overlap, the one that starts first names the kind, and then the earlier rule.
_RULES = (
    _rule("private-key", "-----", _PRIVATE_KEY),
    _token("private-key", "age-secret", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+"),
    _token("aws-key", "akia|asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _token("github-token", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{20,}+"),
    _token("gitlab-token", "t-", r"gl(?:pat|rt|dt|ptt|cbt)-[\w-]{20,}+(?:\.\w{2}\.\w{9})?"),
    _token("slack-token", "xox|xapp-", r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}+"),
    _token("google-key", "aiza|ya29.|gocspx-", r"AIza[\w-]{30,}+|ya29\.[\w.-]{20,}+|GOCSPX-[\w-]{20,}+"),
    _token("stripe-key", "k_|whsec_", r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+|whsec_[A-Za-z0-9]{24,}+"),
    _token("npm-token", "npm_", r"npm_[A-Za-z0-9]{30,}+"),
    _token("pypi-token", "pypi-", r"pypi-Ag[\w-]{30,}+"),
    _token("api-key", "sk-|xai-", r"sk-[\w-]{20,}+|xai-[A-Za-z0-9]{40,}+"),
    _token("api-key", "_", r"(?:hf|gsk|r8|do[opr]_v1|shp(?:at|ss|ca)|lin_api|ntn|sbp)_[A-Za-z0-9]{30,}+"),
    _token("api-key", "dckr_", r"dckr_pat_[\w-]{20,}+"),
    _token("api-key", "sg.|hvs.", r"SG\.[\w-]{16,40}+\.[\w-]{30,}+|hvs\.[\w-]{24,}+"),
    _token("cloud-key", "ltai|akid", r"LTAI[A-Za-z0-9]{12,}+|AKID[A-Za-z0-9]{28,}+"),
    _token("jwt", "eyj", r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]{8,}+){0,2}"),
    _rule(
        "webhook",
        "://",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|/bot/v2/hook)/(?P<value>[\w/-]{20,}+)",
        _is_opaque,
    ),
    _rule("url-password", "://", _URL_PASSWORD, _is_literal),
    _rule("url-password", "@tcp(|@unix(", r":(?P<value>[^\s:\"]{1,100})@(?:tcp|unix)\(", _is_literal),
    _rule("url-password", "://", r"://(?P<value>[\w-]{16,200}+):?@", _is_random),
    _rule("bearer-token", "bearer|authorization", rf"(?i){_BEARER}(?P<value>[\w.~+/-]{{8,}}+=*+)", _is_opaque),
    _rule("basic-auth", "basic ", r"(?i)\bbasic (?P<value>[a-z0-9+/]{6,}+={0,2})", _is_basic_auth),
    _rule("cookie", "cookie", rf"""(?i)cookie["']?[: ] ?["']?(?P<value>{_COOKIES})""", _is_cookie),
    _rule("password", "identified ", rf"(?i)identified (?:with \w{{1,40}} )?by (?=['\"]){VALUE}", _is_literal),
    _rule("password", "login|log in|cred|auth|account|账|帐|sqlplus", _AFTER_USER + VALUE, _is_password_like),
    _rule("password", " -p", rf"\b(?:mysql|mariadb)\w{{0,10}}{_ARGUMENTS}-p{VALUE}", _is_literal),
    _rule("password", " -p", rf"\b{_LOGIN} -p ?(?!\d++:\d|-){VALUE}", _is_literal),
    _rule("password", "redis-cli", rf"\bredis-cli{_ARGUMENTS}-a {VALUE}", _is_literal),
    _rule("password", "curl", rf"\bcurl{_ARGUMENTS}(?:-u ?|--user[ =])[\"']?[^\s:]{{1,100}}+:{VALUE}", _is_literal),
)
_NEEDLES = {needle for rule in _RULES for needle in rule.needles}
# Most prose has no dash or underscore, which rules out a third of the needles at once.
_PROSE_NEEDLES = {needle for needle in _NEEDLES if "-" not in needle and "_" not in needle}
_KEY_OPENING = deferred_pattern(f"-----BEGIN{_KEY_LABEL}")
_MASK = deferred_pattern(r"\[redacted:[a-z-]++\]")
_UNBROKEN = deferred_pattern(r"[!-~]*+")
# More than any pattern reads on either side of a value.
_MARGIN = 6000


def mask(text: str) -> str:
    """Replace each secret with `[redacted:KIND]`. Masking the result changes nothing."""
    # Masking can bring a name and its value within a pattern's reach, so look again.
    while text and (found := list(_secrets(text))):
        parts, position = [], 0
        for start, end, kind in found:
            parts += [text[position:start], f"[redacted:{kind}]"]
            position = end
        text = "".join([*parts, text[position:]])
    return text


def masked_ends(text: str, chars: int) -> str:
    """Up to `chars` characters from both ends of the masked text. The middle of a long one is never searched."""
    half = chars // 2
    reach = half + 2 * _MARGIN
    if len(text) <= 2 * reach:
        text = mask(text)
        return text if len(text) <= chars else f"{text[:half]}\n…\n{text[-half:]}"
    # A cut hides a secret from its pattern, so what lies beside one is dropped. Keys and tokens have no longest length.
    key = _open_key(text, reach)
    head = mask(text[:reach])[:-_MARGIN] if key is None else mask(text[:key])
    start = len(text) - reach
    if _open_key(text, start) is not None:
        closing = text.find("-----END", start)
        start = closing if closing >= 0 else len(text)
    tail = mask(_UNBROKEN.sub("", text[start:], count=1))[_MARGIN:]
    return f"{head[:half]}\n…\n{tail[-half:]}"


def _open_key(text: str, position: int) -> int | None:
    """Where the private key begins that has not ended by this position."""
    opening = text.rfind("-----BEGIN", 0, position + len("-----BEGIN") - 1)
    is_open = opening > text.rfind("-----END", 0, position)
    return opening if is_open and _KEY_OPENING.match(plain_spaces(text[opening : opening + 100])) else None


def kinds(text: str) -> list[str]:
    """The distinct kinds of secret in the text, in order of appearance."""
    return list(dict.fromkeys(kind for _, _, kind in _secrets(text)))


def _secrets(text: str) -> Iterator[tuple[int, int, str]]:
    """Start, end and kind of each secret, in order, with overlapping ones joined."""
    text = plain_spaces(text)
    # The dotted capital I is the one letter that grows in lower case, which would shift the offsets.
    lowered = text.replace("İ", "I").lower()
    needles = _NEEDLES if "-" in text or "_" in text else _PROSE_NEEDLES
    present = {needle for needle in needles if needle in lowered}
    spans = []
    for rule in _RULES if present else ():
        if not present.isdisjoint(rule.needles):
            group = rule.pattern.groupindex.get("value", 0)
            spans += [(*match.span(group), rule.kind) for match in rule.pattern.finditer(text) if rule.accept(match)]
    spans += named_secrets(text, lowered)
    # What lies inside a mask is never a secret, or masking would not end.
    spans = [span for span in spans if not _in_mask(text, span[0])]
    if not spans:
        return
    spans.sort(key=lambda span: span[0])
    start, end, kind = spans[0]
    for span in spans:
        if span[0] >= end:
            yield start, end, kind
            start, end, kind = span
        end = max(end, span[1])
    yield start, end, kind


def _in_mask(text: str, position: int) -> bool:
    return any(m.start() <= position < m.end() for m in _MASK.finditer(text, max(position - 30, 0), position + 30))
