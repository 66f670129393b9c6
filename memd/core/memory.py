"""A memory, as its file states it. What one person did with it is in `usage`."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from memd.core.guard import Guard
from memd.core.sentences import first_sentence, shorten

Kind = Literal["preference", "fact", "convention", "decision", "constraint", "lesson", "workflow"]
Priority = Literal["P0", "P1", "P2"]
Source = Literal["user", "agent", "learned", "imported"]
Scope = Literal["project", "global"]
State = Literal["active", "dormant", "superseded", "archived", "pending"]
Detail = Literal["title", "summary", "full"]

DEFAULT_CONFIDENCE: dict[Source, float] = {"user": 0.9, "agent": 0.8, "imported": 0.8, "learned": 0.7}
TITLE_CHARS = 80
SUMMARY_CHARS = 300


@dataclass(frozen=True, slots=True)
class Memory:
    """Each field but `id` and `text` is a front-matter key, and its default stands for an absent key."""

    id: str
    text: str
    title: str = ""
    summary: str = ""
    kind: Kind = "fact"
    priority: Priority = "P1"
    source: Source = "user"
    confidence: float | None = None
    tags: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    created: datetime | None = None
    updated: datetime | None = None
    expires: datetime | None = None
    evidence: tuple[str, ...] = ()
    origin: str = ""
    history: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    branch: str = ""
    skill: str = ""
    guard: Guard | None = None

    @property
    def shown_title(self) -> str:
        return self.title or shorten(first_sentence(self.text), TITLE_CHARS)

    @property
    def shown_summary(self) -> str:
        return self.summary or shorten(first_sentence(self.text), SUMMARY_CHARS)

    @property
    def stated_confidence(self) -> float:
        return DEFAULT_CONFIDENCE[self.source] if self.confidence is None else self.confidence
