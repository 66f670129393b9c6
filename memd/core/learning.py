"""What learning has to remember about itself."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from memd.core.memory import Scope


class Yield(BaseModel):
    id: str
    scope: Scope
    outcome: Literal["saved", "queued", "reinforced"]


class Watermark(BaseModel):
    """How far one captured conversation has been read. By key and not by offset, so the file may be edited."""

    session: str = ""
    host: str = ""
    ruled: list[str] = Field(default_factory=list)
    modelled: list[str] = Field(default_factory=list)
    attempts: dict[str, int] = Field(default_factory=dict)
    model_calls: int = 0
    yields: list[Yield] = Field(default_factory=list)


class Decisions(BaseModel):
    """For one root: what the person has turned down, and what they have yet to hear."""

    rejected: list[str] = Field(default_factory=list)
    settled: list[tuple[str, str]] = Field(default_factory=list)
    """Pairs of memories that may both stay."""
    kept_private: list[str] = Field(default_factory=list)
    """Memories that are not to be offered for sharing."""
    unannounced: list[str] = Field(default_factory=list)
    last_learned: list[str] = Field(default_factory=list)


class LearningRecord(BaseModel):
    dropped: dict[str, int] = Field(default_factory=dict)
    """How many candidates were dropped, by reason."""
    failures: int = 0
    """Model requests that failed in a row."""
    not_before: datetime | None = None
    host_models: list[str] = Field(default_factory=list)
