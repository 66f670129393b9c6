"""Fitting ranked memories into a budget. What is measured is the final text, frame and all."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from memd.text.tokens import count_tokens

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Pack:
    chosen: list[int]
    """Positions in the list of entries."""
    text: str
    omitted: int


def pack(
    entries: Sequence[T], frame: Callable[[list[T], int], str], limit: int, budget: int, room: int | None = None
) -> Pack:
    """Take entries best first, skipping one that does not fit so that it starves no other. `room` is in bytes."""
    chosen: list[int] = []
    text = ""
    for position in range(len(entries)):
        if len(chosen) == limit:
            break
        trial = [*chosen, position]
        framed = frame([entries[i] for i in trial], len(entries) - len(trial))
        if count_tokens(framed) <= budget and (room is None or len(framed.encode()) <= room):
            chosen, text = trial, framed
    return Pack(chosen, text, len(entries) - len(chosen))


def reserved_first(
    entry_at: Callable[[int], str], groups: Sequence[str], shares: Mapping[str, float], limit: int, budget: int
) -> list[int]:
    """Positions, led by the entries that fill each group's share of the places and of the tokens."""
    reserved = []
    for group, share in shares.items():
        places, tokens = math.ceil(share * limit), share * budget
        for position in (at for at, own in enumerate(groups) if own == group):
            if places > 0 and tokens > 0:
                reserved.append(position)
                places, tokens = places - 1, tokens - count_tokens(entry_at(position))
    return sorted(range(len(groups)), key=lambda position: position not in reserved)
