"""Parameter types and result shapes that several methods share."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from memd.api.method import Params, Result
from memd.core import limits
from memd.core.guard import Guard, GuardAction
from memd.core.memory import Kind, Priority, Scope, Source, State


def _absolute(path: str) -> str:
    # The daemon's own directory has nothing to do with the caller's.
    if not PurePath(path).is_absolute() or "\0" in path:
        raise ValueError("must be an absolute path")
    return path


def _listed(value: object) -> object:
    """Models often send a list as its JSON text."""
    if not isinstance(value, str):
        return value
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(value), list):
            return items
    if re.match(r"""\s*\[\s*["']""", value):
        raise ValueError("must be a list, not a list written as text")
    return [value]


def through_the_day(value: object) -> object:
    """As in a file, a date alone holds to its end."""
    return f"{value}T23:59:59" if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value) else value


def _utc(moment: datetime) -> datetime:
    if not 1900 < moment.year < 9999:
        raise ValueError("must lie between the years 1901 and 9998")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Folder = Annotated[str, StringConstraints(max_length=4096), AfterValidator(_absolute)]
Id = Annotated[str, StringConstraints(min_length=1, max_length=255)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.ITEM_CHARS)]
Lines = Annotated[list[Line], Field(max_length=limits.LIST_ITEMS, fail_fast=True), BeforeValidator(_listed)]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_CHARS)]
Moment = Annotated[datetime, AfterValidator(_utc)]
Limit = Annotated[int, Field(ge=1, le=limits.RESULTS)]


class NoParams(Params):
    pass


class Located(Params):
    cwd: Folder | None = None
    """The caller's directory, which decides the project."""


class Scoped(Located):
    scope: Scope | None = None
    """Only this root. Both by default."""


class ById(Scoped):
    id: Id
    """The memory's id: its file name without `.md`."""


class Change(ById):
    revision: str | None = None
    """The revision that the caller read. The call fails, and changes nothing, if there is a newer one."""


class GuardKeys(Params):
    action: GuardAction = "deny"
    """`deny` stops a call, and `ask` leaves it to the user."""
    commands: Lines = Field(default_factory=list)
    """Each is a program, words that must follow in this order, and options that may stand anywhere."""
    paths: Lines = Field(default_factory=list)
    """Files, folders or globs that must not be changed."""
    unless: Lines = Field(default_factory=list)
    """Commands or paths that pass all the same."""

    def as_guard(self) -> Guard:
        commands, paths, unless = (tuple(dict.fromkeys(each)) for each in (self.commands, self.paths, self.unless))
        return Guard(self.action, commands, paths, unless)


class GuardView(Result):
    action: GuardAction
    commands: list[str]
    paths: list[str]
    unless: list[str]

    def __str__(self) -> str:
        return str(Guard(self.action, tuple(self.commands), tuple(self.paths), tuple(self.unless)))


class MemoryKeys(Params):
    """The front-matter keys that a caller can set."""

    title: Line | None = None
    """A few words. The first sentence by default."""
    summary: Line | None = None
    """One sentence. The first by default."""
    kind: Kind | None = None
    """What sort of knowledge this is."""
    priority: Priority | None = None
    """P0 is in every conversation, P1 is the default, P2 fades fast."""
    source: Source | None = None
    """Who wrote it."""
    confidence: float | None = Field(None, ge=0, le=1)
    """How sure the writer is."""
    tags: Lines | None = None
    """Topics."""
    cues: Lines | None = None
    """Requests in which this matters, worded as by someone who does not know the rule."""
    paths: Lines | None = None
    """Files or globs that it applies to."""
    commands: Lines | None = None
    """Commands that it applies to."""
    created: Moment | None = None
    """When it was first written."""
    updated: Moment | None = None
    """When it last changed."""
    expires: Annotated[Moment, BeforeValidator(through_the_day)] | None = None
    """When it stops being true. A date alone holds through that day, in UTC."""
    evidence: Lines | None = None
    """Quotations or observations that support it."""
    origin: Line | None = None
    """Where it came from."""
    history: Lines | None = None
    """Earlier versions and changes."""
    branch: Line | None = None
    """Recall it only on this git branch."""
    skill: Line | None = None
    """The skill that was made from it."""
    guard: GuardKeys | None = None
    """Enforce it before a tool runs. Setting it here accepts it."""


class MemoryView(Result):
    id: str
    title: str
    text: str
    """The whole text, the summary or nothing, as `detail` asks."""
    scope: Scope
    shared: bool
    """Whether it is in the project's shared part, or in a rule file that git tracks."""
    state: State
    path: str
    """The file that holds it."""
    line: int | None = None
    """Its line, if that is a linked rule file, which memd never changes."""
    score: float | None = None
    """From 0 to 1, where the result is ranked."""
    summary: str
    kind: Kind
    priority: Priority
    source: Source
    confidence: float
    tags: list[str]
    cues: list[str]
    paths: list[str]
    commands: list[str]
    created: datetime | None
    updated: datetime | None
    expires: datetime | None
    evidence: list[str]
    origin: str
    history: list[str]
    supersedes: list[str]
    superseded_by: str | None
    conflicts: list[str]
    """Memories that may contradict it, until a person decides."""
    personal_cues: list[str]
    """Cues that are kept in your state, not in the file."""
    stale: str | None
    """What it names that has since gone from the code, or moved."""
    last_used: datetime | None
    branch: str
    skill: str
    guard: GuardView | None = None
    """The one in force, else the one that waits to be accepted."""
    enforced: bool = False
    """Whether you have accepted a guard for it."""
    revision: str
    """Changes with the file. Pass it with a change, so that a newer change is never overwritten."""
    uses: int
    """How often it was recalled or fetched in a conversation."""
    reinforced: int
    """How often it was stated again."""
    repeated: int
    """How often the user said it again because the agent did not have it."""
    ignored: int
    """How often they said it again though the agent had it."""
    pinned: bool
    """Repeats have put it in every conversation of this person's. Setting `priority` undoes that."""
