"""Whether the value beside a word such as "password" is a credential, or only stands for or describes one."""

import re

from memd.core.deferred import deferred_pattern

_PLACEHOLDER = deferred_pattern(
    r"""
      (?: \$[{(] | \$[a-z_:]++$ | \$(?-i:[A-Z_][A-Z0-9_]*+)(?![a-z]) | \$\d$ | <[^>]*+>?$ | \{ | %[(s] | %\w++%$ | \[
        | ~?/[\w.-]{1,24}+(?:/|$) | \.\.?/ | [a-z][a-z0-9+]{1,12}+:// | arn: | ENC[(\[] | !(?:vault|secret|ref)\b
        | (?:your|my|example|sample|dummy|fake|placeholder|insert|replace|some)[ _-][a-z _-]*+\d{0,3}$
        | (?:env|file|vault):
      ).*
    | .*(?: \[redacted: | \*{3} | x{4} | \.{3} | … | • ).*
    | (?-i: [A-Z][A-Z0-9]*+(?:_[A-Z][A-Z0-9]*+)++ )
    | [a-z_]++(?:\.[a-z_]++)++!?
    | [a-z_ -]*?(?:pass(?:word|wd|phrase)?|pwd?|secret|token)s?
    | (?:[a-z_ -]*?[_ -])?(?:api|app|access|auth|secret|private|public|master|ssh|my)?keys? | (?-i:[a-z]\w*?Keys?)
    | (?-i: (?:[a-z]++_)*+(?:password|token|key)[12] | [a-z]++(?:Password|Token|Key)[12] )
    | x++ | redacted | changeme
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
# Names and measures that have digits in them, as in "the password is base64-encoded" or "密码是 16 位".
_TERM = deferred_pattern(
    r"""
      (?: (?:base|sha|md|aes|rsa|utf|argon|pbkdf|ed|[hre]s|oauth|uuidv?|x)-?\d{1,5}+(?:id|i|d)? | 1password
        | \d{1,3}+(?:[-~]\d{1,4})?\+?(?:st|nd|rd|th|bits?|bytes?|chars?)? | v?\d++(?:\.\d++)++
      )(?:-[a-z]++|-sha\d++)*+[!?:]?
    | \d{4}-\d\d-\d\d
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DESCRIPTION = deferred_pattern(
    r"""
      [a-z-]*(?:ed|ing|ly|ive|[ai]ble|al|ous|less|ory|ary|tion|ent|where)
    | true|false|null|none|nil|yes|off|empty|blank|unset|todo|tbd|n/a|same|default|random|unique|unknown|hidden
    | wrong|right|correct|incorrect|valid|invalid|weak|strong|long|short|safe|unsafe|secure|insecure|fine|good|okay
    | here|there|below|above|private|public|stale|lost|gone|forgotten|written|given|shown|known|reset|kept|important
    | simple|complex|easy|hard|static|dynamic|ready|mine|yours|ours|that|this|what|stolen|broken|fresh|enough
    | string|text|bytes|bool|boolean|varchar|secretstr|plain|plaintext|value|input|field|prompt|stdin|option|flag
    | bcrypt|scrypt|hash|vault|keychain|bitwarden|keepass|lastpass|include|omit|same-origin
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NAME_PART = deferred_pattern(r"[A-Za-z]*+\d*+[a-z]?|[A-Za-z\d]{1,4}|[A-Za-z]{2,}+\d{1,3}+(?:[A-Z][a-z]{2,}+)++")
_PIECE = deferred_pattern(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++")
_UNSAYABLE = deferred_pattern(r"(?i)^[^aeiouy]*+$|[^aeiouy]{5}|q[^ul]|[jvz][^aeiouy]|[^aeiouyn][jxz]")
_UUID = deferred_pattern(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_ADDRESS = deferred_pattern(r"[\w.+-]++@[\w-]++(?:\.[a-z]{2,}+)++|[\w./-]+\.[a-z]{2,4}(?::\d++)?|\w++://.*|--?[a-z].*")
_DIGIT = deferred_pattern(r"[0-9]")
_SYMBOL_INSIDE = deferred_pattern(r"[!@#$%^&*+=?~][A-Za-z]|[A-Za-z][@#$%^&*+~]")
# A value's nature shows in its beginning, and the bound keeps the patterns above cheap.
_JUDGED_CHARS = 120


def is_placeholder(value: str) -> bool:
    """A variable, a path, a blank to fill in, or something already masked."""
    return "[redacted:" in value or bool(_PLACEHOLDER.fullmatch(value[:_JUDGED_CHARS]))


def is_token(value: str) -> bool:
    """Whether a string with a provider's prefix is more than a blank (`ghp_xxxx…`) or a name (`sk-learn-notes-2`)."""
    tail = re.split(r"[_.-]", value[:_JUDGED_CHARS])
    if re.search(r"[xX]{8}$|EXAMPLE$", value[-8:]):
        return False
    return any(len(part) >= 10 and (len(part) >= 16 or not part.isalpha()) for part in tail) or is_random(value)


def is_name(value: str) -> bool:
    """Whether it reads as a variable, a type or a resource, such as `Base64String` or `prod/db-login-v2`."""
    parts = re.split(r"[-_./:]", value[:_JUDGED_CHARS])
    if len(parts) == 1 and not re.search(r"[a-z\d][A-Z][a-z]{3}", parts[0]):
        return False
    return all(_NAME_PART.fullmatch(part) for part in parts) and not is_random(value) and not is_uuid(value)


def is_uuid(value: str) -> bool:
    return bool(_UUID.fullmatch(value))


def is_random(value: str) -> bool:
    """Whether it holds a long run of letters and digits that does not divide into words."""
    head = value[:_JUDGED_CHARS]
    runs = re.findall(r"[A-Za-z\d+]{12,}", head)
    return any(map(_is_noise, runs)) and not is_placeholder(head) and not _ADDRESS.fullmatch(head) and not is_uuid(head)


def is_opaque(value: str) -> bool:
    """Whether it may be a generated key rather than a word, a number or a name in code."""
    if len(value) < 8 or " " in value or not value.isascii() or is_placeholder(value) or _TERM.fullmatch(value):
        return False
    if value.isdigit():
        return len(value) >= 16
    return is_random(value) or (bool(_DIGIT.search(value)) and not is_name(value))


def is_password_like(value: str) -> bool:
    """Whether it looks like a password by itself: letters with digits scattered, in a long row or beside a symbol."""
    numbers = re.findall(r"\d++", value[:_JUDGED_CHARS])
    if not numbers or not re.search("[a-z]|[A-Z].*[!@$%^&*]", value[:_JUDGED_CHARS]) or not is_opaque(value):
        return is_random(value)
    if _ADDRESS.fullmatch(value[:_JUDGED_CHARS]) or re.fullmatch(r"[\da-f]{7,12}|0x[\dA-Fa-f]++|\d++[a-z]{1,3}", value):
        return False
    has_symbol = re.search(r"[!@$%^&*]|#\D|[a-z]#", value)
    return bool(has_symbol) or len(numbers) > 1 or len(numbers[0]) > 3 or _is_noise(value[:_JUDGED_CHARS])


def is_password(value: str, *, quoted: bool) -> bool:
    """Whether it can hardly be anything else: it is quoted, or has a digit or a symbol in it."""
    if len(value) < 4 or is_placeholder(value) or _TERM.fullmatch(value):
        return False
    if quoted:
        return not _is_message(value) and not _DESCRIPTION.fullmatch(value[:_JUDGED_CHARS])
    return bool(_DIGIT.search(value) or _SYMBOL_INSIDE.search(value)) or is_random(value)


def is_plain_password(value: str) -> bool:
    """Whether a word in a password's place is one, unlike "required" or "string"."""
    if len(value) < 4 or not value[0].isalpha() or is_placeholder(value) or _TERM.fullmatch(value):
        return False
    return not _DESCRIPTION.fullmatch(value[:_JUDGED_CHARS])


def _is_message(value: str) -> bool:
    """A label or an error text, as in `"password": "Enter your password"`, or the gap between two strings."""
    if value != value.strip() or not re.search("[A-Za-z0-9]", value) or re.search("密[码碼]|请", value):
        return True
    return " " in value and bool(re.search(r"(?i)password|\b(?:is|be|must|not|the|your)\b", value))


def _is_noise(run: str) -> bool:
    pieces = _PIECE.findall(run)
    letters = [piece for piece in pieces if piece.isalpha()]
    in_words = sum(len(piece) for piece in letters if len(piece) > 2 and not _UNSAYABLE.search(piece))
    if len(pieces) - len(letters) > 2:
        return True
    if len(pieces) < 4:
        # One odd cluster is usual where words or abbreviations are run together.
        return sum(len(_UNSAYABLE.findall(piece)) for piece in letters) > 2
    return in_words * 2 < sum(map(len, letters)) or (len(pieces) * 3 > len(run) and in_words * 3 < len(run) * 2)
