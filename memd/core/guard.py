"""A guard: the part of a memory that is enforced before a tool runs."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

GuardAction = Literal["deny", "ask"]


@dataclass(frozen=True, slots=True)
class Guard:
    action: GuardAction = "deny"
    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    problem: str = ""
    """Why a file's guard could not be read. The rest of that memory still holds."""

    def __str__(self) -> str:
        named = [*(f"`{each}`" for each in self.commands), *(f"changes to {each}" for each in self.paths)]
        but = f", except {', '.join(f'`{each}`' for each in self.unless)}" if self.unless else ""
        return f"{'stop' if self.action == 'deny' else 'ask before'} {', '.join(named)}{but}"


@dataclass(frozen=True, slots=True)
class Terms:
    """All that decides whether a call is stopped. A change to any of it needs the user's consent."""

    guard: Guard
    branch: str = ""
    expires: datetime | None = None

    def has_expired(self, now: datetime) -> bool:
        return self.expires is not None and self.expires <= now


@dataclass(frozen=True, slots=True)
class Accepted:
    """A guard as this person accepted it. This copy is what acts, so no change to a file can lift or widen it."""

    terms: Terms
    rule: str
    """The memory's text, which the agent is given as the reason."""
    in_file: bool
    """False if it was never in the memory's file, as for a rule of AGENTS.md."""
    lifted: bool = False
    retired: bool = False
    """This person forgot or replaced its memory. It acts again if that is taken back, unless it was lifted."""
