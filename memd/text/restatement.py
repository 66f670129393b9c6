"""Whether two texts say the same. A wrong yes loses a memory, so only wording known to be empty may differ."""

import re
from functools import lru_cache, partial

from memd.core.deferred import deferred_pattern
from memd.text.claims import split_clauses
from memd.text.terms import CJK, terms

_TOKEN = deferred_pattern(rf"`[^`]+`|[{CJK}]|[^\s{CJK}]+")
_REWRITES = [
    (deferred_pattern(f"(?P<code>`[^`]*`)|{pattern}"), plain)
    for pattern, plain in (
        (r"^(?:remember(?: that| to)?|note that|make sure(?: that| to| you)?|be sure to) |^(?:请|记住|记得)+", ""),
        (r"\b(?:do not|don't|does not|doesn't|must not|mustn't|should not|shouldn't|never)\b", "not"),
        # After a negation these words carry meaning: "not always" is not "never".
        (r"(?<!not )\b(?:needs? to|ha(?:ve|s) to|must|always) ", ""),
        (r"\ban? (?!(?:for|to|in|on|of|and|or|is|with|before|after|when|as)\b)", ""),
        (r"\bare\b", "is"),
        (r"^not use (?=\S+$)", "not "),
        (r"\bprior to\b", "before"),
        (r"\b(?:using|via)\b", "with"),
        (r"\brequires?\b", "needs"),
        (r"\bpull request", "pr"),
        (r"\bPR(?=s?\b)", "pr"),
        (r"不要|不得|不准|不许|禁止|严禁|切勿|^别", "不"),
        (r"使用|采用", "用"),
        (r"执行", "运行"),
        (r"[之以](?=[前后])|^我们|(?<![不非无是])(?:必须|务必|一律|一定要|需要|统一(?=用)|都)", ""),
    )
]
_EMPTY = frozenset({"the", "we", "you", "our", "please", "的"})
_USE_TO = deferred_pattern(r"^use (\S+) to ([^,]+)$")


def restates(old: str, new: str) -> bool:
    first = _gist(old)
    return bool(first) and first == _gist(new)


# Each proposal is compared with all that waits for review and all that was rejected.
@lru_cache(maxsize=4096)
def _gist(text: str) -> str:
    words = " ".join(_canonical(text))
    # Punctuation is dropped with the clause ends, but a question asserts nothing.
    return words and f"{'?' in text or '？' in text} {words}"


def _canonical(text: str) -> list[str]:
    """Order is kept, since it carries roles, and so are the clause ends, which bound a negation."""
    found: list[str] = []
    for clause in split_clauses(text):
        if re.match(r"[A-Z](?:[a-z']+\b(?![._/-]\w)| [a-z])", clause):
            clause = clause[0].lower() + clause[1:]
        for pattern, plain in _REWRITES:
            clause = pattern.sub(partial(_outside_code, plain), clause)
        tokens = _TOKEN.findall(clause)
        # A last word is never filler.
        kept = [token for token in tokens[:-1] if token not in _EMPTY] + tokens[-1:]
        reordered = _USE_TO.sub(r"\2 with \1", " ".join(kept))
        found += [_singular(token) for token in reordered.replace("`", "").split()] + [";"]
    # A lone "." is an argument, as in `git add .`.
    return found + re.findall(r"(?<=\s)[.!?:,]+(?=\s|$)", text)


def _outside_code(plain: str, match: re.Match[str]) -> str:
    return match["code"] or plain


def _singular(token: str) -> str:
    """Only a verb's "s" is dropped: a tense may tell a rule from history, and "user" and "users" may be two tables."""
    return terms(token)[0] if token in _VERBS else token


_VERBS = frozenset(
    form for verb in ("use", "run", "need", "listen", "live", "install", "keep", "store") for form in (verb, verb + "s")
)
