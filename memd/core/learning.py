"""What learning has to remember about itself."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from memd.core.memory import Scope

Stage = Literal["rules", "model", "done"]
"""What a captured turn waits for."""


class Yield(BaseModel):
    id: str
    scope: Scope
    outcome: Literal["saved", "queued", "reinforced"]


class Progress(BaseModel):
    """What learning has made of one captured conversation."""

    session: str = ""
    host: str = ""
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


class ModelHealth(BaseModel):
    failures: int = 0
    """Requests that failed in a row."""
    not_before: datetime | None = None
    settings: str = ""
    """A digest of those under which the failures were counted."""
    host_models: list[str] = Field(default_factory=list)
