"""Markdown split into rules, each of which says alone what it said in its place."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from memd.core import limits
from memd.core.memory import SUMMARY_CHARS, TITLE_CHARS, Kind, Memory
from memd.core.sentences import sentence_ends, shorten
from memd.sources.pure.blocks import WHOLE_LIST_CHARS, Block, ends_in_colon, word_count
from memd.sources.pure.outline import Section, introduces, names_examples, plain, sections

Role = Literal["rule", "heading", "pointer", "preamble", "example"]

_TAG_CHARS = 40
_CAPTION_WORDS = 2

_FILE_NAME = re.compile(r"`?[\w~./-]++`?")
_LINK = r"(?:@[\w~./-]++|\[[^\[\]\n]*+\]\((?:#[^()\s]*+|[^()\s:]+?\.mdc?)\)|`?[\w~./-]+?\.mdc?`?)"
_POINTER = re.compile(
    rf"(?:(?:please )?(?:see|read|follow|refer to)(?: also)?:? |请?(?:参见|参考|详见|见|阅读)[:：]? ?)?{_LINK}"
    r"(?: for (?:\w++ ?){1,4})?[.。]?",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"this (?:file|document) (?:provides|contains|gives) (?:guidance|instructions|guidelines)"
    r"(?:[^\n.]|\.(?=\w)){0,120}\.?"
    r"|[本此](?:文件|文档)[^\n。]{0,80}提供[^\n。]{0,20}(?:指导|指引|指南)。?",
    re.IGNORECASE,
)
_ORNAMENT = re.compile(r"^(?:[^\w`.]++|\d{1,2}(?:\.\d{1,2})*+[.)、 ]|[一二三四五六七八九十]{1,2}、)++|\*\*|[\s:：]$")
_GENERIC_HEADING = re.compile(
    r"(?:(?:general|project|repository|global|important|other|key|core|agents?|claude|cursor|my|auto) ?)*+"
    r"(?:\.local)?(?:\.md|rules?|guidelines?|instructions?|notes?|memory|conventions?|misc)?"
    r"|(?:通用|项目|全局|其他|重要)?(?:规则|规范|说明|约定|指南|笔记|记忆|注意事项)?",
    re.IGNORECASE,
)
_FILE_TITLE = re.compile(
    r"(?:agents|claude|memory)(?:\.\w++)?\.md|\.cursorrules|repository guidelines|memory"
    r"|(?:project |general )?(?:rules|guidelines|instructions|conventions|notes)|(?:项目|通用)?(?:规则|规范|约定|说明)",
    re.IGNORECASE,
)
_RULES_HEADING = re.compile(
    r"\b(?:rules?|principles?|guidelines?|conventions?|constraints?|notes?|tips|gotchas|pitfalls|practices|standards"
    r"|preferences|style)\b|规则|原则|规范|约定|约束|注意|要求|偏好",
    re.IGNORECASE,
)
_SEQUENCE = re.compile(r"\b(?:steps?|order|workflow|process|then)\b|步骤|流程|顺序|依次|然后", re.IGNORECASE)
_FACTS_HEADING = re.compile(
    r"\b(?:overview|architecture|structure|layout|stack|about)\b|概述|概览|简介|架构|结构|技术栈", re.IGNORECASE
)
_PROHIBITION = re.compile(
    r"\b(?:never|must not|forbidden|(?<!you )(?:do not|don['’]t))\b"
    r"|禁止|严禁|不要|不得|不能|切勿",
    re.IGNORECASE,
)
_DEMANDS = re.compile(
    rf"{_PROHIBITION.pattern}|\b(?:always|must|should|use|prefer|avoid|only|no|every|all)\b|必须|应|使用|避免|一律",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(
    r"[*_]*+(?:(?:it|its|they|these|those|this(?! (?:project|repo))|that|otherwise|then|however|for example"
    r"|both|all (?:three|four|five|of (?:these|them))|(?:all (?:of )?)?the above)\b|它|这|否则|然后|例如|以上|上述)",
    re.IGNORECASE,
)
_CHANGES_FOLDER = re.compile(r"`cd [^\s`]++`")
_TREE = re.compile(r"[├└]")
_SAYS_RULES = re.compile(r"rule|instruct|important|critical|constraint|require|guideline|polic", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Rule:
    line: int
    """Where its own words begin in the text that was split, counted from 1."""
    memory: Memory
    role: Role
    """A heading had nothing under it, a pointer only leads elsewhere, a preamble says what the file is for,
    and an example is markup that stands by no rule."""
    words: str
    """Without the headings and lead-ins that its text begins with."""


@dataclass(slots=True)
class _Piece:
    line: int
    parts: list[str]
    form: str
    """The kind of the block that it begins with, or `item`, or `row`."""
    parents: tuple[str, ...] = ()
    is_steps: bool = False
    is_markup: bool = False
    has_lead: bool = False
    """It holds a list and the lead-in of that list, which also governs what resumes the list."""


def split(text: str, *, default: Kind = "convention") -> list[Rule]:
    """Lines must end in LF."""
    return split_sections(sections(text), default)


def split_sections(found: Iterable[Section], default: Kind) -> list[Rule]:
    rules = [
        _rule(piece, section.headings, default)
        for section in found
        for piece in _pieces(section)
        if _says_something(piece)
    ]
    titles = Counter(rule.memory.shown_title for rule in rules)
    return [rule if titles[rule.memory.shown_title] == 1 else _titled_in_full(rule) for rule in rules]


def _is_pointer(text: str) -> bool:
    lines = (line.strip("-*> ") for line in text.split("\n"))
    return all(len(line) <= limits.ITEM_CHARS and _POINTER.fullmatch(line) for line in lines if line)


def tags(headings: Iterable[str]) -> tuple[str, ...]:
    words = ("-".join(re.findall(r"\w[\w+#]*+", topic.lower())) for topic in _topics(headings))
    return tuple(dict.fromkeys(tag for tag in words if 0 < len(tag) <= _TAG_CHARS))


def _topics(headings: Iterable[str]) -> list[str]:
    bare = (_ORNAMENT.sub("", heading[: limits.ITEM_CHARS]).strip() for heading in headings)
    return [topic for topic in bare if not _GENERIC_HEADING.fullmatch(topic)]


def _is_content(paragraph: str) -> bool:
    return not _PREAMBLE.fullmatch(paragraph) and not _is_pointer(paragraph)


def _says_something(piece: _Piece) -> bool:
    text = "".join(piece.parts)
    if piece.form == "code":
        text = re.sub(r"</?\w++>", "", text)
    return any(map(str.isalnum, text)) and not (piece.form == "heading" and _GENERIC_HEADING.fullmatch(text))


def _pieces(section: Section) -> list[_Piece]:
    pieces: list[_Piece] = []
    in_steps = False
    heading = section.headings[-1] if section.headings else ""
    blocks = section.blocks
    is_examples = any(map(names_examples, section.headings[1:])) and not any(block.items for block in blocks)
    for before, block, following in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
        if block.kind == "step" and not in_steps:
            in_steps = True
            pieces.append(_Piece(block.line, [block.text], "step", is_steps=True))
        elif in_steps or (before and (is_examples or _continues(block, before, following, pieces[-1]))):
            pieces[-1].parts.append(block.text)
            pieces[-1].is_markup &= _is_markup(block)
        elif block.items:
            is_led = before is not None and before.kind == "paragraph" and _is_content(before.text)
            pieces += _list_pieces(block, pieces.pop() if is_led else None, heading)
        else:
            pieces.append(_Piece(block.line, [block.text], block.kind, is_markup=_is_markup(block)))
    return pieces


def _is_markup(block: Block) -> bool:
    """An element that is shown, and not one such as `<Rule id="1">` that holds what to do."""
    return block.kind == "code" and bool(block.title) and not _SAYS_RULES.search(block.title)


def _continues(block: Block, before: Block, following: Block | None, piece: _Piece) -> bool:
    if block.kind == "code":
        return True
    if block.kind == "paragraph":
        is_in_series = piece.form == "paragraph" and ends_in_colon(piece.parts[0]) and not introduces(block.text)
        is_introduced = before.kind == "paragraph" and (is_in_series or introduces(before.text))
        is_caption = following is not None and following.kind == "code" and word_count(block.text) <= _CAPTION_WORDS
        explains_code = piece.form == "code" and before.kind == "code" and not introduces(block.text)
        return is_introduced or is_caption or explains_code or bool(not before.items and _REFERS_BACK.match(block.text))
    # Code or points that are not indented break a numbered list in two.
    resumes_steps = block.kind == "numbers" and piece.is_steps and before.kind in ("code", "bullets")
    is_nested = bool(before.items) and (before.kind, block.kind) == ("numbers", "bullets")
    is_nested = is_nested and not re.search(r"\n[-*+] ", before.items[-1].text)
    resumes_list = piece.has_lead and before.kind != "paragraph"
    return resumes_steps or resumes_list or is_nested or bool(before.items and ends_in_colon(before.text))


def _list_pieces(block: Block, lead: _Piece | None, heading: str) -> Iterator[_Piece]:
    intro = lead.parts if lead else []
    about = intro[-1] if intro else heading
    is_numbered_rules = _RULES_HEADING.search(about) and not _SEQUENCE.search(f"{about} {block.text}")
    is_steps = block.kind == "numbers" and not is_numbered_rules
    is_names = len(block.items) > 2 and all(word_count(item.text) <= 2 for item in block.items)
    has_own_leads = any(ends_in_colon(item.text) for item in block.items[:-1])
    # A long lead is not repeated before each item.
    is_lead_long = sum(map(len, intro)) > limits.ITEM_CHARS
    # A sentence may need all of its items, and an inventory, such as a project's folders, is one fact.
    is_whole = bool(lead or _FACTS_HEADING.search(heading)) and len(block.text) <= WHOLE_LIST_CHARS
    # A branch of a tree means nothing without those above it, nor does a command without the `cd` before it.
    is_chained = any(_TREE.search(item.text) or _CHANGES_FOLDER.search(item.text) for item in block.items[:-1])
    if is_steps or is_names or is_chained or has_own_leads or is_lead_long or is_whole:
        start = lead or _Piece(block.line, [], block.kind)
        yield replace(start, parts=[*intro, block.text], is_steps=is_steps, has_lead=bool(lead))
        return
    above = (*lead.parents, "\n\n".join(intro).rstrip(":：")) if lead else ()
    for item in block.items:
        form = "row" if block.kind == "table" else "item"
        yield _Piece(item.line, [item.text], form, (*above, *map(plain, item.parents)), has_lead=bool(lead))


def _rule(piece: _Piece, headings: tuple[str, ...], default: Kind) -> Rule:
    # Any other title may say whom or what the file is about, or forbid all that is in it.
    path = headings[1:] if headings and _FILE_TITLE.fullmatch(headings[0]) else headings
    context = " > ".join((*path, *piece.parents))
    body = "\n\n".join(piece.parts)
    is_inline = piece.form in ("paragraph", "heading", "item", "row")
    prefix = context and context.rstrip(".。") + (": " if is_inline else ":\n\n")
    kind = _kind(piece, headings, default)
    memory = Memory("", prefix + body, kind=kind, source="imported", tags=tags(headings)[: limits.LIST_ITEMS])
    # The column that decides about a row may be its last.
    title = _opening(prefix, body, SUMMARY_CHARS if piece.form == "row" else TITLE_CHARS)
    summary = _opening(prefix, body, SUMMARY_CHARS)
    memory = replace(
        memory,
        title="" if title == memory.shown_title else title,
        summary="" if summary == memory.shown_summary else summary,
    )
    return Rule(piece.line, memory, _role(piece, body, context, headings), body)


def _opening(prefix: str, body: str, chars: int) -> str:
    """The whole context, of which any word may be the one that forbids, and enough of the rule to know it by."""
    first = body[: next(sentence_ends(body), 0)]
    own = first if first.endswith((*".!。！",)) and word_count(first) > 1 else body[: limits.ITEM_CHARS]
    room = min(max(chars, len(prefix) + TITLE_CHARS), limits.ITEM_CHARS)
    return shorten(" ".join(f"{prefix}{own}".split()), room)


def _titled_in_full(rule: Rule) -> Rule:
    title = shorten(" ".join(rule.memory.text.split()), limits.ITEM_CHARS)
    return rule if title == rule.memory.shown_title else replace(rule, memory=replace(rule.memory, title=title))


def _role(piece: _Piece, body: str, context: str, headings: tuple[str, ...]) -> Role:
    # A heading may itself be the rule that the markup shows.
    if piece.is_markup and not (headings and _DEMANDS.search(headings[-1])):
        return "example"
    if _PREAMBLE.fullmatch(body):
        return "preamble"
    # Under "Do not edit", the name of a file is a rule.
    names_files = context and all(_FILE_NAME.fullmatch(line.strip("-*> ")) for line in body.split("\n"))
    if _is_pointer(body) and not names_files:
        return "pointer"
    return "heading" if piece.form == "heading" else "rule"


def _kind(piece: _Piece, headings: tuple[str, ...], default: Kind) -> Kind:
    heading = headings[-1] if headings else ""
    if piece.is_steps:
        return "workflow"
    if _PROHIBITION.search("\n".join((heading, *piece.parents, piece.parts[0]))):
        return "constraint"
    return "fact" if _FACTS_HEADING.search(heading) else default
