"""baseline.md: tasks that people write down, to run by hand. memd only reads it."""

import re
from collections.abc import Iterator

from memd.core.spaces import plain_spaces
from memd.core.tasks import ManualTask

BASELINE_FILE = "baseline.md"

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}")
_HEADING = re.compile(r" {0,3}(#{1,6})(?!#)(.*)")
_NUMBER = re.compile(r"(?:(?:task|任务)\s*)?(\d{1,6})\s*[.．、)）:：](?!\d)", re.IGNORECASE)
_PROJECT = re.compile(r"[(（]([^()（）]+)[)）]$")
_BULLET = re.compile(r"(?:[-+•]|\*(?!\*)|\d{1,3}[.)](?=\s)|\d{1,3}、)\s*(?:\[[ xX]\]\s*)?")
_LABEL = re.compile(
    r"(?P<bold>\*\*|__)?(?:(?P<requirement>需求|requirements?)|验收(?:标准)?|acceptance(?: criteri(?:a|on))?)"
    r"(?(bold)(?:\s*[:：]\s*(?P=bold)|(?P=bold)\s*[:：])|\s*[:：])",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-*_]{3,}")


def manual_tasks(text: str) -> list[ManualTask]:
    """A section is a task if it has a requirement or an acceptance, or its heading is a numbered `###`."""
    tasks: list[ManualTask] = []
    for level, heading, lines in _sections(plain_spaces(text)):
        title = heading.strip().removesuffix(" " + "#" * level).strip().strip("*")
        numbered, (requirement, acceptance) = _NUMBER.match(title), _fields(lines)
        if not (requirement or acceptance or (numbered and level == 3)):
            continue
        title = title[numbered.end() :] if numbered else title
        project = _PROJECT.search(title)
        tasks.append(
            ManualTask(
                int(numbered[1]) if numbered else len(tasks) + 1,
                (title[: project.start()] if project else title).strip().strip("*"),
                project[1].strip() if project else "",
                "\n".join(requirement),
                tuple(acceptance),
            )
        )
    return tasks


def _sections(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Fenced code is left out: it is where people keep the template of a task."""
    level, heading, fence = 0, "", ""
    lines: list[str] = []
    for line in _COMMENT.sub("", text).splitlines():
        if fence:
            fence = "" if line.strip().startswith(fence) else fence
        elif line.count("`") < 100 and (opened := _FENCE.match(line.strip())):
            fence = opened[0]
        elif found := _HEADING.match(line):
            yield level, heading, lines
            level, heading, lines = len(found[1]), found[2], []
        else:
            lines.append(line.expandtabs(4))
    yield level, heading, lines


def _fields(lines: list[str]) -> tuple[list[str], list[str]]:
    requirement: list[list[str]] = []
    acceptance: list[list[str]] = []
    field: list[list[str]] | None = None
    item_indent, after_blank = 0, False
    for line in lines:
        text, indent = line.strip(), len(line) - len(line.lstrip())
        if not text or _RULE.fullmatch(text):
            after_blank = True
            continue
        bullet = _BULLET.match(text)
        text = text[bullet.end() :] if bullet else text
        if label := _LABEL.match(text):
            field = requirement if label["requirement"] else acceptance
            field.append([text[label.end() :].strip()])
            # A label that is no bullet owns the list that follows it.
            item_indent = indent if bullet else -1
        elif field is None or (indent <= max(item_indent, 0) and after_blank and not bullet):
            field = None
        elif not bullet:
            field[-1].append(text)
        elif indent > item_indent:
            field.append([text])
        else:
            field = None
        after_blank = False
    return _joined(requirement), _joined(acceptance)


def _joined(items: list[list[str]]) -> list[str]:
    return [text for item in items if (text := " ".join(item).strip())]
