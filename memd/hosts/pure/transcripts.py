"""Reducing a transcript to the turns that a person began, once they are over.

The formats are the hosts' own and change without notice, so a line that is torn or has another shape is passed over.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from memd.core.turns import HostTurn, Step
from memd.hosts.pure.values import MALFORMED, text_at

TEXT_CHARS = 32_000
STEP_CHARS = 4000
MOST_STEPS = 500

Clip = Callable[[str, int], str]
"""Shortens a text to about that many characters. A plain cut would leave half a secret, which no pattern finds."""


@dataclass(slots=True)
class TurnDraft:
    clip: Clip
    id: str = ""
    session: str = ""
    cwd: str | None = None
    prompt: str = ""
    answer: str = ""
    steps: list[Step] = field(default_factory=list)
    running: dict[str, Step] = field(default_factory=dict)

    def hear(self, text: str) -> None:
        """A turn holds several prompts when the user steers it."""
        self.prompt = self.clip(f"{self.prompt}\n\n{text}".strip(), TEXT_CHARS)

    def call(self, call_id: str, tool: str, arguments: object) -> None:
        if len(self.running) < MOST_STEPS:
            path = text_at(arguments, "file_path") or text_at(arguments, "notebook_path") or text_at(arguments, "path")
            self.running[call_id] = Step(
                tool,
                command=self.clip(text_at(arguments, "command"), STEP_CHARS) if tool == "shell" else "",
                path=self.clip(path, STEP_CHARS) if tool in ("read", "edit") else "",
            )

    def ran(self, step: Step, exit_code: int | None, output: str = "") -> None:
        self.steps.append(replace(step, exit_code=exit_code, output=self.clip(output, STEP_CHARS) if exit_code else ""))
        del self.steps[:-MOST_STEPS]

    def finish(self, ended: datetime) -> HostTurn | None:
        if not (self.id and self.session and self.prompt):
            return None
        answer = self.clip(self.answer, TEXT_CHARS)
        return HostTurn(self.id, self.session, self.cwd, ended, self.prompt, answer, tuple(self.steps))


class TurnReader(ABC):
    """Holds one turn at a time, and of a very long turn its last steps."""

    def __init__(self, clip: Clip) -> None:
        self.clip = clip
        self.draft = TurnDraft(clip)

    @abstractmethod
    def read(self, record: Any) -> HostTurn | None:
        """The turn that this line ends. A line of an unknown shape may raise."""

    def close(self) -> HostTurn | None:
        """The turn that the transcript's end ends."""
        return None

    def turns(self, lines: Iterable[bytes]) -> Iterator[HostTurn]:
        for line in lines:
            turn = None
            with suppress(*MALFORMED):
                turn = self.read(json.loads(line))
            if turn:
                yield turn
        if turn := self.close():
            yield turn
