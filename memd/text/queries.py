"""What to search for: the parts of a prompt, and the telling lines of a failure."""

import re

from memd.core.deferred import deferred_pattern
from memd.text.terms import CJK

_QUERY_CHARS = 8000
_REQUEST_CHARS = 500
_ERROR_LINES = 6
_LINE_CHARS = 300
_WORD = deferred_pattern(rf"[{CJK}]|(?<!\S)[(\"']?[A-Za-z][a-z'’]*[)\"']?[,.?!:;]?(?!\S)")
_MACHINE_LINE = deferred_pattern(
    r"\s{2,}|\t|[-+@>$#\[{}|]|\d{1,4}[-:/.]\d|\S+:\d|(?:at|File|Traceback|[A-Z]{4,}|\w*Error:?)\s"
)
_ERROR = deferred_pattern(
    r"error|exception|fail|fatal|panic|denied|refused|not found|no such|cannot|can't|could not|unable|invalid|missing"
    r"|timed? ?out|错误|失败|异常|无法",
    re.IGNORECASE,
)
COLOUR = deferred_pattern(r"\x1b\[[0-9;]{0,20}[A-Za-z]")


def prompt_parts(prompt: str) -> list[str]:
    """The prompt, and after it the request alone if something was pasted beside it. The best part counts."""
    if len(prompt) > _QUERY_CHARS:
        prompt = f"{prompt[: _QUERY_CHARS // 2]}\n{prompt[-_QUERY_CHARS // 2 :]}"
    if len(prompt) <= _REQUEST_CHARS // 2:
        return [prompt]
    unfenced = "\n".join(prompt.split("```")[::2])
    lines = [line for line in unfenced.splitlines() if line.strip()]
    prose = [line for line in lines if _is_prose(line)] or lines
    # People ask before what they paste, or after it.
    ends = [prose[0][:_REQUEST_CHARS], prose[-1][-_REQUEST_CHARS:]] if prose else []
    return list(dict.fromkeys([prompt, *ends]))


def failure_query(output: str) -> str:
    """The lines that name the error, or else the last ones."""
    if len(output) > 2 * _QUERY_CHARS:
        output = f"{output[:_QUERY_CHARS]}\n{output[-_QUERY_CHARS:]}"
    lines = list(
        dict.fromkeys(line.strip()[:_LINE_CHARS] for line in COLOUR.sub("", output).splitlines() if line.strip())
    )
    if len(lines) > _ERROR_LINES:
        lines = [line for line in lines if _ERROR.search(line)] or lines[-_ERROR_LINES:]
    if len(lines) > _ERROR_LINES:
        lines = lines[: _ERROR_LINES // 2] + lines[-_ERROR_LINES // 2 :]
    return "\n".join(lines)


def error_line(error: str) -> str:
    lines = error.splitlines() or [""]
    return next((line for line in lines if _ERROR.search(line)), lines[-1])


def _is_prose(line: str) -> bool:
    opening = line[:_LINE_CHARS]
    return not _MACHINE_LINE.match(line) and len(_WORD.findall(opening)) >= 0.5 * len(opening.split())
