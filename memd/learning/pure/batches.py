"""What a model is shown of a conversation, and when."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from memd.core.handover import Handover
from memd.core.sentences import shorten
from memd.core.turns import Incident, Turn
from memd.learning.pure.phrasing import form
from memd.learning.pure.voice import with_pastes_cut
from memd.text.model_json import as_input
from memd.text.tokens import count_tokens

TURNS_BEFORE_A_REQUEST = 15
IDLE = timedelta(minutes=10)
# With the instructions, the known memories and the reply, this fits the 4,096 tokens that Ollama gives by default.
_BATCH_TOKENS = 1600
_PROMPT_TOKENS = 1200
_PASTE_CHARS = 300
_ANSWER_CHARS = 200
_LAST_ANSWER_CHARS = 600
_LEAST_ANSWER_CHARS = 20
_FAILURE_CHARS = 200
_OPENING_CHARS = 300
_NEGATION = form("NEGATION")


@dataclass(frozen=True, slots=True)
class Excerpt:
    turn: Turn
    before: Turn | None
    fixed: tuple[Incident, ...]

    @property
    def answer(self) -> str:
        """The end of the answer before, if the user may be objecting to it."""
        objects = self.turn.is_correction or _NEGATION.search(self.turn.prompt, 0, _OPENING_CHARS)
        return self.before.answer[-_ANSWER_CHARS:] if self.before and objects else ""

    def shown(self) -> dict[str, object]:
        fixed = [
            {
                "failed": shorten(each.command, _FAILURE_CHARS),
                "error": shorten(each.error, _FAILURE_CHARS),
                "then": shorten("; ".join(each.between), _FAILURE_CHARS),
                "worked": shorten(each.worked, _FAILURE_CHARS),
            }
            for each in self.fixed
        ]
        parts = {"agent": self.answer, "user": _shortened(self.turn.prompt), "fixed": fixed}
        return {name: part for name, part in parts.items() if part}


def work_shown(record: Handover, batch: Sequence[Excerpt]) -> dict[str, object]:
    answer = next((each.turn.answer for each in reversed(batch) if len(each.turn.answer) > _LEAST_ANSWER_CHARS), "")
    return {"answer": answer[-_LAST_ANSWER_CHARS:], "decided": record.decided, "left": record.left}


def batches(turns: Sequence[Turn], before: Turn | None, most_failures: int) -> Iterator[list[Excerpt]]:
    batch: list[Excerpt] = []
    tokens = 0
    for previous, turn in zip([before, *turns], turns, strict=False):
        room = most_failures - sum(len(each.fixed) for each in batch)
        excerpt = Excerpt(turn, previous, tuple(each for each in turn.incidents if each.worked)[:room])
        size = count_tokens(as_input(excerpt.shown()))
        if batch and tokens + size > _BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
        batch.append(excerpt)
        tokens += size
    if batch:
        yield batch


def _shortened(prompt: str) -> str:
    text = with_pastes_cut(prompt, _PASTE_CHARS)
    if (tokens := count_tokens(text)) <= _PROMPT_TOKENS:
        return text
    # People ask before what they paste, or after it.
    half = len(text) * _PROMPT_TOKENS // tokens // 2
    return f"{text[:half]} […] {text[-half:]}"
