"""A Markdown text as sections, each with all that stands above it as a heading or acts as one."""

import re
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from memd.core.sentences import sentences, shorten
from memd.sources.pure.blocks import HEADING_CHARS, Block, blocks, ends_in_colon, is_name, word_count

# Levels go on below Markdown's six. Half a level down is a lead-in to all that the level holds.
_TAG, _LAST_HEADING, _LABEL, _LABEL_WITH_COLON, _LEAD_IN = 0, 6, 7, 8, 9

_STEP = re.compile(r"\W*+(?:step ?\d|步骤 ?[\d一二三四五六七八九十]|第[\d一二三四五六七八九十]{1,3}步)", re.IGNORECASE)
_POINTS_AHEAD = re.compile(r"\b(?:below|the following|as follows)\b|如下|以下|下列|下面", re.IGNORECASE)
_EXAMPLES = re.compile(r"\W*+(?:\S++ ){0,2}examples?\W*+|.{0,12}(?:示例|例子|样例|范例|举例)\W*+", re.IGNORECASE)
_BARE_HEADING_WORDS = 3
_BOLD = re.compile(r"(?<![/*])\*\*(?!/)([^*]++)(?<!/)\*\*")
_NUMBERING = re.compile(r"^(?:\d{1,2}(?:[.)] |、)|[一二三四五六七八九十]{1,2}、) ?")


@dataclass(frozen=True, slots=True)
class Section:
    headings: tuple[str, ...]
    """Outermost first."""
    blocks: list[Block] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n\n".join(block.text for block in self.blocks)


@dataclass(frozen=True, slots=True)
class _Heading:
    level: float
    title: str


def sections(text: str) -> list[Section]:
    """Those that hold something. A heading with nothing under it is a block of the section above."""
    found, outline = _with_captions(blocks(text)), _Outline()
    for block, following in zip_longest(found, found[1:]):
        outline.add(block, following)
    return [section for section in outline.sections if section.blocks]


def names_examples(heading: str) -> bool:
    return bool(_EXAMPLES.fullmatch(heading))


def _with_captions(found: list[Block]) -> list[Block]:
    """A heading such as "Example" over nothing but code is a caption, so the code stays with the rule before it."""
    starts = [at for at, block in enumerate(found) if block.kind == "heading"]
    for above, start, end in zip(starts, starts[1:], [*starts[2:], len(found)], strict=False):
        heading, held = found[start], found[start + 1 : end]
        follows_rule = start > above + 1 and 0 < found[above].level <= heading.level
        has_sections = end < len(found) and found[end].level > heading.level
        is_all_code = bool(held) and all(block.kind == "code" for block in held)
        if names_examples(heading.title) and follows_rule and is_all_code and not has_sections:
            found[start] = replace(heading, kind="code", title="")
    return found


def introduces(paragraph: str) -> bool:
    return ends_in_colon(paragraph) or bool(_POINTS_AHEAD.search(paragraph[-HEADING_CHARS:]))


def plain(heading: str) -> str:
    """Signs such as ❌ stay, for they may be all that forbids."""
    return _NUMBERING.sub("", " ".join(_BOLD.sub(r"\1", heading).split())).rstrip(":： ")


class _Outline:
    def __init__(self) -> None:
        self.sections = [Section(())]
        self._trail: list[_Heading] = []
        self._step_level: float | None = None

    def add(self, block: Block, following: Block | None) -> None:
        level = _level(block, following)
        if block.kind == "open":
            self._move([*self._above(_LABEL), _Heading(_TAG, block.title)])
        elif block.kind == "close":
            self._move(self._trail[: max(i for i, above in enumerate(self._trail) if above.level == _TAG)])
        elif level and block.title and _STEP.match(block.title):
            if self._step_level is None:
                self._move(self._above(level))
                self._step_level = level
            self._put(replace(block, kind="step"))
        elif level and (self._step_level is None or level <= self._step_level):
            self._enter(block, level, following)
        elif block.kind == "paragraph" and self._step_level is None:
            self._paragraph(block, following)
        else:
            self._put(block if block.items or block.kind == "code" else replace(block, kind="paragraph"))

    def _enter(self, block: Block, level: float, following: Block | None) -> None:
        title = plain(block.title or (block.items[0].text if block.items else block.text))
        below = _level(following, None) if following else None
        if ends_in_colon(block.text) and level >= _LABEL and below and below >= _LABEL:
            level = min(level, below) - 0.5
        is_empty = not following or following.kind == "close" or (below is not None and below <= level)
        # A label that ends in a colon has said all once its list is over.
        is_over = self._is_after_list() and self._trail[-1].level == _LABEL_WITH_COLON
        self._move(self._above(min(level, _LABEL_WITH_COLON) if is_over else level))
        if is_empty or len(title) > HEADING_CHARS:
            self._put(Block("heading", block.line, title))
        self._move([*self._trail, _Heading(level, shorten(title, HEADING_CHARS))])

    def _paragraph(self, block: Block, following: Block | None) -> None:
        # Unlike a heading, a label over a list does not reach the prose after that list.
        is_caption = following is not None and following.kind == "code"
        if self._is_after_list() and not is_caption:
            reach = _LABEL if following and following.items else _LAST_HEADING
            self._move([above for above in self._trail if above.level <= reach])
        level = int(self._trail[-1].level) if self._trail else 0
        below = _level(following, None) if following else None
        if below and below > level and (level or below >= _LABEL) and introduces(block.text):
            *before, lead = sentences(block.text)
            if before or len(lead) > HEADING_CHARS or not ends_in_colon(lead):
                self._put(block)
            between = max(level, min(below - 1, _LAST_HEADING)) + 0.5
            self._move([*self._above(between), _Heading(between, shorten(plain(lead), HEADING_CHARS))])
        else:
            self._put(block)

    def _is_after_list(self) -> bool:
        held = self.sections[-1].blocks
        return bool(self._trail and self._trail[-1].level >= _LABEL and held and held[0].items)

    def _above(self, level: float) -> list[_Heading]:
        return [above for above in self._trail if above.level < level]

    def _move(self, trail: list[_Heading]) -> None:
        self._trail, self._step_level = trail, None
        self.sections.append(Section(tuple(above.title for above in trail if above.title)))

    def _put(self, block: Block) -> None:
        self.sections[-1].blocks.append(block)


def _level(block: Block, following: Block | None) -> float | None:
    """None unless the block acts as a heading."""
    if block.kind == "heading":
        return block.level
    # The caption of an example stays with the example, and so with the rule that it illustrates.
    if following and following.kind == "code" and not _STEP.match(block.title):
        return None
    if block.kind == "label":
        return _LABEL_WITH_COLON if ends_in_colon(block.text) else _LABEL
    is_over_list = following is not None and bool(following.items)
    if block.kind == "paragraph" and is_name(block.text):
        is_over_prose = following is not None and following.kind == "paragraph" and not is_name(following.text)
        is_bare_heading = is_over_prose and word_count(block.text) <= _BARE_HEADING_WORDS
        return _LEAD_IN if is_over_list or is_bare_heading or ends_in_colon(block.text) else None
    is_numbered_name = block.kind == "numbers" and len(block.items) == 1 and is_name(block.items[0].text)
    return _LABEL if is_numbered_name and following and following.kind == "bullets" else None
