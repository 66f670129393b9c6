"""Which rules of two files contradict one another. Their headings seldom match, and doubt gives none."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from memd.sources.pure.splitter import Rule
from memd.text.relations import LONGEST_STATEMENT, relate
from memd.text.terms import terms

_COMPARED = 8
_TOOLS = r"agents?|claude|gemini|qwen|cursor(?:rules)?|copilot|windsurf(?:rules)?|cline(?:rules)?|instructions?"
_WHOLE_PROJECT = re.compile(rf"(?:{_TOOLS}|md|[.-])++", re.IGNORECASE)
# A heading of these words says what its rules are about. Any other may limit them, or reverse them.
_SUBJECTS = re.compile(
    rf"\b(?:{_TOOLS}|mdc?|ai|and|general|project|repo(?:sitory)?|important|key|core|common|rules?|guide(?:lines?)?"
    r"|notes?|conventions?|standards?|best|practices|cod(?:e|ing)|styles?|format(?:ting)?|dev(?:elopment)?|workflow"
    r"|tool(?:s|ing)|commands?|set-?up|environment|packages?|manage(?:r|ment)|dependenc(?:y|ies)|git|commits?)\b"
    r"|通用|项目|重要|核心|常用|规则|规范|约定|说明|指南|代码|编码|风格|格式化?|开发|流程|工具|命令|环境|包管理|依赖|管理|提交",
    re.IGNORECASE,
)


class Statement(NamedTuple):
    line: int
    limits: frozenset[str]
    """The words and signs above it that may limit it."""
    words: str


def statements(name: str, title: str, rules: Sequence[Rule]) -> list[Statement]:
    """The title of a file such as AGENTS.md names the project, and that of `frontend.md` a part of it."""
    file = PurePosixPath(name).name
    is_general = _WHOLE_PROJECT.fullmatch(file)
    found = []
    for rule in rules:
        above = rule.memory.text.removesuffix(rule.words)
        above = above.removeprefix(title) if is_general else f"{file} {above}"
        limits = re.findall(r"[^\W\d_]++|[❌🚫⛔✗]", _SUBJECTS.sub(" ", above.lower()))
        if len(rule.words) <= LONGEST_STATEMENT:
            found.append(Statement(rule.line, frozenset(limits), rule.words))
    return found


def contradictions(one: Sequence[Statement], other: Sequence[Statement]) -> Iterator[tuple[Statement, Statement]]:
    # What both files say stands beside the rest in each, so its author saw no conflict.
    shared = {each.words for each in one} & {each.words for each in other}
    by_term = defaultdict(list)
    for theirs in (each for each in other if each.words not in shared):
        for term in dict.fromkeys(terms(theirs.words)):
            by_term[theirs.limits, term].append(theirs)
    for mine in (each for each in one if each.words not in shared):
        near = Counter(each for term in dict.fromkeys(terms(mine.words)) for each in by_term[mine.limits, term])
        heading = "Listed: " if mine.limits else ""
        for theirs, _ in near.most_common(_COMPARED):
            if relate(heading + mine.words, heading + theirs.words) == "conflicts":
                yield mine, theirs
