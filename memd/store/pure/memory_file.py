"""One memory as a Markdown file with optional front matter. docs/file-format.md describes it."""

import codecs
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from memd.core import limits
from memd.core.errors import FormatError, InvalidError
from memd.core.memory import Memory
from memd.core.spaces import with_lf
from memd.store.pure.front_matter import Entry, FrontMatter, find_front_matter
from memd.store.pure.keys import READERS, write_key
from memd.store.pure.values import read_text

_DEFAULTS = Memory("", "")
_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++")
_BLANK_LINES = re.compile(r"(?:[^\S\r\n]*+[\r\n])*+")
_HEADING = re.compile(r" {0,3}#[^\S\n]++([^\n]++)")
_FENCE_OR_MARKER = re.compile(
    r"^(?:[ \t]*+(?:[-*+] |\d{1,3}[.)] )?(`{3,}+(?![^\n`]*+`)|~{3,}+)([^\n]*+)|<{7}(?: |$)|>{7} )", re.MULTILINE
)
_GIT_CONFLICT = re.compile(r"^<{7}(?: |$)(?>.*?^={7}$).*?^>{7}(?: |$)", re.MULTILINE | re.DOTALL)
_OPENING_MARKER = re.compile(r"^<{7}(?: |$)", re.MULTILINE)
_TRAILING_COMMENT = re.compile(r"(?<![ \t])[ \t]++#(?:[ \t][^\"'\r\n]*+)?$")
_SAVE_AS_UTF8 = "Save it again with the encoding UTF-8 (in most editors, under Save As)."


def parse(id: str, data: bytes) -> Memory:
    """Raises FormatError, which names the cause, the line and the cure but never a value."""
    return parse_with_head(id, data)[0]


def parse_with_head(id: str, data: bytes) -> tuple[Memory, str]:
    """With the front matter, if it holds what the memory does not: a comment, or a key that memd does not know."""
    content = with_lf(_decode(data))
    front = _front_matter(content)
    fields = _fields(front.entries) if front else {}
    text = _trimmed(content[front.body_offset :] if front else content)
    if "title" not in fields and (title := _heading(text)):
        fields["title"] = title
    text = text or fields.get("title", "").strip()
    if not text:
        raise FormatError("The file has no text and no title.", "Write what should be remembered, or delete the file.")
    if len(text) > limits.TEXT_CHARS:
        raise FormatError(f"The text is longer than {limits.TEXT_CHARS:,} characters.", "Split it into several files.")
    head = content[: front.body_offset] if front else ""
    says_more = front and ("#" in head or "guard" in fields or any(entry.key not in READERS for entry in front.entries))
    return Memory(id, text, **fields), head if says_more else ""


def render(memory: Memory) -> bytes:
    """Raises FormatError rather than return a file that `parse` would refuse."""
    text = _trimmed(with_lf(memory.text))
    # An explicit empty title keeps a leading heading from becoming one.
    lines = ['title: ""'] if not memory.title and _heading(text) else []
    for key in READERS:
        if (value := getattr(memory, key)) != getattr(_DEFAULTS, key):
            lines += write_key(key, value)
    if lines or _needs_frame(text):
        text = "\n".join(["---", *lines, "---", "", text])
    return _checked(f"{text}\n")


def edit(data: bytes, changes: Mapping[str, object]) -> bytes:
    """Set fields, `text` among them, and leave every other byte alone. None or an empty value removes the key.

    Raises FormatError if the result would be unreadable.
    """
    if unknown := changes.keys() - READERS.keys() - {"text"}:
        raise InvalidError(f"A memory has no field `{min(unknown)}` to change.")
    content = _decode(data)
    lines: list[str] = _LINE.findall(content)
    newline = (lines[0][len(lines[0].rstrip("\r\n")) :] if lines else "") or "\n"
    front = _front_matter(with_lf(content))
    body_line = front.closing_line + 1 if front else 0
    head, body = lines[:body_line], "".join(lines[body_line:])
    keys = {key: None if value in ("", (), []) else value for key, value in changes.items() if key != "text"}

    if "text" in changes:
        body = _with_text(body, str(changes["text"] or ""), newline, after_front_matter=bool(front))
        if head and body and not head[-1].endswith(("\r", "\n")):
            head[-1] += newline
    if front:
        content = _with_keys(head, front, keys, newline) + body
        if not find_front_matter(with_lf(content), READERS):
            # What is left would read as part of the note. A key with no value keeps it front matter.
            placeholder = next((entry.key for entry in front.entries if entry.key in READERS), "title")
            *above, closing = _LINE.findall(content[: len(content) - len(body)])
            content = "".join([*above, f"{placeholder}:{newline}", closing, body])
    else:
        added = [line for key in READERS if keys.get(key) is not None for line in write_key(key, keys[key])]
        framed = added or ("text" in changes and _needs_frame(body))
        content = newline.join(["---", *added, "---", "", body]) if framed else body
    return _checked(("\ufeff" if data.startswith(codecs.BOM_UTF8) else "") + content)


def _decode(data: bytes) -> str:
    if len(data) > limits.FILE_BYTES:
        raise FormatError(f"The file is larger than {limits.FILE_BYTES:,} bytes.", "Split it into several files.")
    try:
        content = data.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError as error:
        line = len((error.object[: error.start] + b".").splitlines())
        raise FormatError(f"Line {line} is not UTF-8.", _SAVE_AS_UTF8) from None
    if "\0" in content:
        line = len(data[: data.index(0) + 1].splitlines())
        raise FormatError(f"Line {line} holds a NUL byte, so the file is binary or UTF-16.", _SAVE_AS_UTF8)
    return content


def _checked(content: str) -> bytes:
    data = content.encode(errors="surrogatepass")
    parse("", data)
    return data


def _blank_lines(body: str) -> str:
    match = _BLANK_LINES.match(body)
    return match[0] if match else ""


def _trimmed(body: str) -> str:
    """The first line keeps its indent, which may make it code."""
    return body[len(_blank_lines(body)) :].rstrip()


def _heading(text: str) -> str:
    match = _HEADING.match(text)
    if not match:
        return ""
    title = match[1].strip()
    unclosed = title.rstrip("#")
    return unclosed.rstrip() if unclosed.endswith(" ") else title


def _needs_frame(text: str) -> bool:
    """Whether the text could be misread at the very start of a file."""
    return text.lstrip().startswith(("---", "\ufeff"))


def _front_matter(content: str) -> FrontMatter | None:
    if "<<<<<<<" in content or ">>>>>>>" in content:
        _refuse_conflict(content)
    return find_front_matter(content, READERS)


def _refuse_conflict(content: str) -> None:
    """Git writes all three markers, unindented and blind to fences. Only outside a fence is a stray one a leftover."""
    if (opening := _OPENING_MARKER.search(content)) and _GIT_CONFLICT.match(content, opening.start()):
        raise _conflict_at(content, opening.start())
    fence = ""
    for match in _FENCE_OR_MARKER.finditer(content):
        if fence:
            if match[1] and match[1].startswith(fence) and not match[2].strip():
                fence = ""
        elif match[1]:
            fence = match[1]
        else:
            raise _conflict_at(content, match.start())


def _conflict_at(content: str, offset: int) -> FormatError:
    line = content.count("\n", 0, offset) + 1
    cure = "Resolve the conflict. If it is only an example, put a space before each marker."
    return FormatError(f"Line {line} is a git conflict marker.", cure)


def _fields(entries: list[Entry]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for entry in entries:
        read = READERS.get(entry.key)
        if read and (value := read(entry)) is not None and fields.setdefault(entry.key, value) != value:
            raise FormatError(
                f"Line {entry.start + 1}: `{entry.key}` is given again with another value.", "Keep only one of them."
            )
    return fields


def _with_text(body: str, text: str, newline: str, *, after_front_matter: bool) -> str:
    text = _trimmed(with_lf(text))
    if text == _trimmed(with_lf(body)):
        return body
    text = text.replace("\n", newline)
    if not body.strip():
        return (newline if after_front_matter else "") + text + newline
    return _blank_lines(body) + text + body[len(body.rstrip()) :]


def _with_keys(head: list[str], front: FrontMatter, keys: Mapping[str, object], newline: str) -> str:
    """Splice from the bottom up, so that the line numbers above stay true."""
    lines = head.copy()
    first = {entry.key: entry for entry in reversed(front.entries)}
    margin = _margin(head[front.entries[0].start]) if front.entries else ""
    added = [key for key in READERS if key not in first and keys.get(key) is not None]
    lines[front.closing_line : front.closing_line] = [
        margin + line + newline for key in added for line in write_key(key, keys[key])
    ]
    for entry in reversed(front.entries):
        if entry.key in keys:
            value = keys[entry.key] if entry is first[entry.key] else None
            lines[entry.start : entry.end] = _rewritten(entry, head[entry.start : entry.end], value, newline)
    return "".join(lines)


def _rewritten(entry: Entry, old: list[str], value: object, newline: str) -> list[str]:
    """The lines that replace one entry. Comments on them are kept."""
    read = READERS[entry.key]
    with suppress(FormatError):
        if value is not None and read(entry) == value:
            return old
    margin = _margin(old[0])
    is_text = read is read_text or entry.head.startswith(("|", ">"))
    comments = [] if is_text else [line for line in old[1:] if line.lstrip().startswith("#")]
    if value is None:
        return comments
    lines = write_key(entry.key, value)
    if not is_text and (comment := _TRAILING_COMMENT.search(old[0].rstrip("\r\n"))):
        lines[0] += comment[0]
    return [margin + line + newline for line in lines] + comments


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
