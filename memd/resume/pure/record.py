"""How a conversation's record follows its turns. Every text given here is redacted already."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime

from memd.core.deferred import deferred_pattern
from memd.core.handover import Asked, Handover
from memd.core.sentences import shorten
from memd.core.turns import Step
from memd.learning.pure import voice
from memd.learning.pure.incidents import is_failure, is_variant
from memd.text.prompts import is_acknowledgement
from memd.text.queries import error_line
from memd.text.tokens import count_tokens

_PROMPT_CHARS = 600
_PASTE_CHARS = 120
_INSTRUCTION_CHARS = 250
_ANSWER_CHARS = 1500
_COMMAND_CHARS = 200
_LATEST_PROMPTS = 8
_MOST_PROMPTS = 48
_MOST_INSTRUCTIONS = 12
_MOST_FILES = 50
_MOST_FAILING = 5
# A shorter answer only acknowledges, unless there is no other.
_REAL_ANSWER_TOKENS = 8
# An answer opens with what the agent means to do, and ends with how things stand.
SUMMARY = 0.8

# The rules, boxes and progress bars of pasted output.
_DRAWING = deferred_pattern(r"[\u2500-\u259f\u23af]{4,}|([-=_*#~.])\1{7,}")
# Output that was pasted with no fence: "Retrying without the cache...", "No tests were found".
_REPORTS = deferred_pattern(
    r"[A-Z][a-z]+ing\b.*(?:\.\.\.|…)$|No\b.*\b(?:found|detected|available|specified|provided)\b"
)

# It errs on the wide side: a sentence too many costs a line, and one too few is an instruction lost.
_INSTRUCTS = deferred_pattern(
    r"(?<!\bi )(?<!\bit )(?<!\bthey )(?<!\bstill )\b(?:do not|don['’]?t)\b"
    r"|\b(?:never|always|must|only|avoid|instead|rather|without|prefer|remember|make sure|be sure|ensure|no need"
    r"|from now|going forward|for now|should(?:n['’]?t)?|needs? to (?:be|stay)|ha(?:s"
    r"|ve) to|not allowed|off[- ]limits)\b"
    r"|(?:^|[,;:] ?|\b(?:and|but|also|please|pls|just|btw|ok|let['’]?s|we) )"
    r"(?:no|not|use|keep|leave|stop|stick|stay|skip|ignore|follow|ask|answer|reply|respond)\b"
    r"|不要|不用|不许|不准|不得|不需要|无需|禁止|必须|务必|一定要|始终|总是|一律|统一|保持|保留|记住|记得|注意|确保|以后|尽量|避免"
    r"|应该|只[改用能要许需做动]|[请改要都]用|使用|(?:^|[，,])用|(?<![特分区识类级个告])别(?![的人名])",
    re.IGNORECASE,
)


def asked(prompt: str) -> Asked:
    prompt = _DRAWING.sub(lambda run: run[0][:3], prompt)
    found = (prompt[each.start : each.end] for each in voice.read(prompt) if _instructs(each))
    instructions = dict.fromkeys(ends(sentence, _INSTRUCTION_CHARS) for sentence in found)
    return Asked(
        ends(voice.with_pastes_cut(prompt, _PASTE_CHARS), _PROMPT_CHARS), tuple(instructions)[:_MOST_INSTRUCTIONS]
    )


def _instructs(sentence: voice.Sentence) -> bool:
    said = sentence.voice
    if sentence.borrowed or said.endswith(("?", "？", "吗")) or _REPORTS.match(said):
        return False
    return bool(_INSTRUCTS.search(said))


def ends(text: str, chars: int, tail: float = 0.5) -> str:
    """People ask before what they paste or after it. `tail` is the share that is taken from the end."""
    text, last = " ".join(text.split()), int(chars * tail)
    return text if len(text) <= chars else f"{text[: chars - last]} … {text[len(text) - last :]}"


def with_prompt(record: Handover, prompt: Asked | None) -> Handover:
    """None for one that adds nothing, such as "go on"."""
    prompts = [
        *record.prompts,
        *([replace(prompt, at=record.ended)] if prompt and prompt not in record.prompts[-1:] else []),
    ]
    earlier = [each for each in prompts[1:-_LATEST_PROMPTS] if each.instructions][-_MOST_PROMPTS:]
    kept = (*prompts[:1], *earlier, *prompts[1:][-_LATEST_PROMPTS:])
    return replace(record, prompts=kept, turns=record.turns + 1, is_cut_short=True)


def with_answer(record: Handover, answer: str) -> Handover:
    is_real = count_tokens(answer) >= _REAL_ANSWER_TOKENS and not is_acknowledgement(answer)
    takes = is_real or (answer and count_tokens(record.answer) < _REAL_ANSWER_TOKENS)
    record = replace(record, answer=ends(answer, _ANSWER_CHARS, SUMMARY), answered=record.ended) if takes else record
    return replace(record, is_cut_short=False)


def with_command(record: Handover, step: Step) -> Handover:
    if step.exit_code is None:
        return record
    command = shorten(step.command, _COMMAND_CHARS)
    failing = {old: error for old, error in record.failing.items() if old != command and not is_variant(old, command)}
    if is_failure(step):
        failing[command] = shorten(error_line(step.output), _COMMAND_CHARS)
    elif step.exit_code:
        return record
    return replace(record, failing=dict([*failing.items()][-_MOST_FAILING:]))


def with_files(record: Handover, digests: Mapping[str, str]) -> Handover:
    files = {name: digest for name, digest in record.files.items() if name not in digests} | dict(digests)
    return replace(record, files=dict([*files.items()][-_MOST_FILES:]))


def taking_up(record: Handover, earlier: Handover) -> Handover:
    """Or a third conversation would learn only that the second was told to go on."""
    return replace(
        record,
        prompts=earlier.prompts,
        answer=earlier.answer,
        answered=earlier.answered,
        files=earlier.files,
        failing=earlier.failing,
        decided=earlier.decided,
        continues=earlier.session,
    )


def since(record: Handover, moment: datetime) -> Handover:
    """Without the words from before, which a conversation that goes on for months would otherwise keep."""
    answer = record.answer if record.answered and record.answered >= moment else ""
    return replace(
        record, prompts=tuple(each for each in record.prompts if each.at and each.at >= moment), answer=answer
    )


def scrubbed(record: Handover, scrub: Callable[[str], str]) -> Handover:
    return replace(
        record,
        prompts=tuple(
            replace(each, text=scrub(each.text), instructions=tuple(map(scrub, each.instructions)))
            for each in record.prompts
        ),
        answer=scrub(record.answer),
        failing={scrub(command): scrub(error) for command, error in record.failing.items()},
        decided=tuple(map(scrub, record.decided)),
        left=tuple(map(scrub, record.left)),
    )
