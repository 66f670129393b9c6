"""What learning has to remember about itself."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from memd.core.memory import Scope

Stage = Literal["rules", "model", "done"]
"""What a captured turn waits for."""


class TurnStart(BaseModel, defer_build=True):
    """How things stood when the user typed a prompt."""

    at: datetime
    in_context: list[str] = Field(default_factory=list)
    """Digests of the keys of the memories that the agent had."""


class Yield(BaseModel, defer_build=True):
    id: str
    scope: Scope
    outcome: Literal["saved", "queued", "reinforced"]
    evidence: str = ""
    requested: bool = False
    """It came from a request to remember."""


class Progress(BaseModel, defer_build=True):
    """What learning has made of one captured conversation."""

    session: str = ""
    host: str = ""
    is_due: bool = False
    """Its turns go to the model without waiting for more."""
    attempts: int = 0
    unreadable: int = 0
    """Requests for the next batch, and replies to them that made no sense."""
    yields: list[Yield] = Field(default_factory=list)


class Decisions(BaseModel, defer_build=True):
    """For one root: what the person has turned down, and what they have yet to hear."""

    rejected: list[str] = Field(default_factory=list)
    settled: list[tuple[str, str]] = Field(default_factory=list)
    """Pairs of memories that may both stay."""
    kept_private: list[str] = Field(default_factory=list)
    """Memories that are not to be offered for sharing."""
    declined_guards: list[str] = Field(default_factory=list)
    """Digests of the guards that are not to be asked about again."""
    unannounced: list[str] = Field(default_factory=list)
    """What was learned, saved or waiting."""
    unjudged: list[str] = Field(default_factory=list)
    """Memories that the model has yet to compare with their neighbours."""
    hosts: list[str] = Field(default_factory=list)
    """Those in which the user has worked here."""
    last_learned: list[str] = Field(default_factory=list)


class ModelHealth(BaseModel, defer_build=True):
    failures: int = 0
    """Requests that failed in a row."""
    not_before: datetime | None = None
    last_success: datetime | None = None
    settings: str = ""
    """A digest of those under which the failures were counted."""
    host_models: list[str] = Field(default_factory=list)
