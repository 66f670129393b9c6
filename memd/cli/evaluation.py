"""A person's own test cases for recall: reading them, and scoring the answers."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

from pydantic import AliasChoices, BaseModel, Field, ValidationError, field_validator

from memd.core.errors import FormatError

_MOST_BYTES = 20_000_000
_EXAMPLE = 'Each case looks like {"query": "add lodash", "relevant": ["use-pnpm"]}.'
_BETWEEN_CASES = re.compile(r"(?:[\s,\[\]]|(?:#|//)[^\n]*)*+")


class Case(BaseModel):
    query: str = Field(validation_alias=AliasChoices("query", "prompt"))
    relevant: list[str] = Field(validation_alias=AliasChoices("relevant", "expected", "expect"))
    """The ids that must come. Empty when nothing should."""
    allowed: list[str] = Field(default_factory=list)
    """Ids that do no harm."""

    @field_validator("relevant", "allowed", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return [value] if isinstance(value, str) and value else value or []


class Miss(BaseModel):
    query: str
    missing: list[str]
    unwanted: list[str]


class Scores(BaseModel):
    """Shares from 0 to 1; null where no case bears on one."""

    recall_at_5: float | None
    found: float | None
    silent: float | None
    precision: float | None
    misses: list[Miss]


def read_cases(path: Path) -> list[Case]:
    """JSON lines, or a JSON array."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise FormatError(f"{path} is over the limit of {_MOST_BYTES:,} bytes.", "Split it.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise FormatError(f"{path} is not UTF-8.", "Save it as UTF-8.") from None
    if cases := list(_cases(path, text)):
        return cases
    raise FormatError(f"{path} holds no cases.", _EXAMPLE)


def _cases(path: Path, text: str) -> Iterator[Case]:
    decoder, position = json.JSONDecoder(), 0
    while (gap := _BETWEEN_CASES.match(text, position)) and (start := gap.end()) < len(text):
        try:
            value, position = decoder.raw_decode(text, start)
            yield Case.model_validate(value)
        except (ValueError, RecursionError) as error:
            problem = "it is not JSON"
            if isinstance(error, json.JSONDecodeError):
                problem += f" ({error})"
            if isinstance(error, ValidationError):
                problem = ": ".join(map(str, (*error.errors()[0]["loc"], error.errors()[0]["msg"])))
            line = text.count("\n", 0, start) + 1
            raise FormatError(f"{path}, line {line}: {problem}.", _EXAMPLE) from None


def scores(cases: Sequence[Case], recall: Callable[[str], list[str]], top_five: Callable[[str], list[str]]) -> Scores:
    answers = [(case, recall(case.query)) for case in cases]

    def covered(case: Case, ids: list[str]) -> float:
        return fmean(wanted in ids for wanted in case.relevant)

    misses = [
        Miss(
            query=case.query,
            missing=[name for name in case.relevant if name not in shown],
            unwanted=[name for name in shown if name not in case.relevant + case.allowed],
        )
        for case, shown in answers
    ]
    return Scores(
        recall_at_5=_share([covered(case, top_five(case.query)) for case in cases if case.relevant]),
        found=_share([covered(case, shown) for case, shown in answers if case.relevant]),
        silent=_share([not shown for case, shown in answers if not case.relevant]),
        precision=_share([name in case.relevant + case.allowed for case, shown in answers for name in shown]),
        misses=[miss for miss in misses if miss.missing or miss.unwanted],
    )


def _share(values: Sequence[float]) -> float | None:
    return round(fmean(values), 3) if values else None
