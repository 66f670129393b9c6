"""Methods by which related memories become a skill: a suggestion, then a draft, then a person's acceptance."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from memd.api.fields import Id, Located, MemoryView, Scoped
from memd.api.memories import EXAMPLE_CWD
from memd.api.method import Method, Result
from memd.core.errors import ConflictError, FormatError, NotFoundError
from memd.core.memory import Scope
from memd.core.skills import Author

EXAMPLE_SKILL = "cut-a-release"
SkillText = Annotated[str, StringConstraints(max_length=65_536)]


class Suggestion(Result):
    id: str
    """Also the name that the skill would have."""
    scope: Scope
    title: str
    when: list[str]
    """Requests to which it applies."""
    gain: str
    members: list[MemoryView]


class Draft(Result):
    id: str
    scope: Scope
    text: str
    """The whole SKILL.md. No host can see it yet."""
    author: Author
    """`agent` and `awaiting_model` mean that the text is still the template, and a better one has been asked for."""
    why: str
    """Why it was written in that way."""
    problems: list[str]
    """What keeps it from being accepted."""
    members: list[str]
    replaces: list[str] = Field(default_factory=list)
    """The files of the installed skill that it revises."""
    revision: str


class Skill(Result):
    name: str
    scope: Scope
    paths: list[str]
    members: list[str]
    outdated: list[str]
    """Its memories that have since been edited, replaced or forgotten. `skills.draft` with its name revises it."""


class Skills(Result):
    suggestions: list[Suggestion]
    drafts: list[Draft]
    installed: list[Skill]
    hosts: dict[str, str] = Field(default_factory=dict)
    """For whom a skill can be installed: each host's name, with its title."""


class SkillParams(Scoped):
    id: Id
    """A suggestion's or a draft's id."""


class DraftParams(SkillParams):
    session: Id | None = None
    """The conversation whose agent is to write it, if there is no model."""


class ReviseParams(SkillParams):
    text: SkillText
    """The whole SKILL.md."""
    revision: str | None = None
    """The revision that was read. It fails if the draft has changed since."""


class AcceptParams(SkillParams):
    revision: str
    """The revision that the person read."""
    hosts: Annotated[list[str], Field(min_length=1)] | None = None
    """Who is to find it. By default all the `hosts` of `skills.list`."""
    target: Literal["user", "project"] | None = None
    """By default the project for a project's memories, else the user."""


class DeclineParams(SkillParams):
    revision: str | None = None
    """That of the draft that was read, or empty for a suggestion. It fails if there is a newer draft."""


class Declined(Result):
    id: str


class OfferParams(Located):
    session: Id
    """The conversation in which it would be shown."""
    shown: Id | None = None
    """The suggestion that has now been shown, and is not to be offered again."""


class Offer(Result):
    suggestion: Suggestion | None


_HERE = {"cwd": EXAMPLE_CWD}
_ONE = _HERE | {"id": EXAMPLE_SKILL}
_MISSING = (NotFoundError,)

SKILLS_LIST = Method("skills.list", "Suggestions, drafts and installed skills.", Located, Skills, "read", _HERE)
SKILLS_OFFER = Method(
    "skills.offer",
    "For a host's own card: a suggestion that has not been shown yet.",
    OfferParams,
    Offer,
    "write",
    _HERE | {"session": "s1"},
)
SKILLS_DRAFT = Method(
    "skills.draft",
    "Draft a suggestion, one memory or a revision of an installed skill, or give the draft. It may wait for a model.",
    DraftParams,
    Draft,
    "write",
    _ONE,
    _MISSING,
)
SKILLS_REVISE = Method(
    "skills.revise",
    "Replace a draft's text.",
    ReviseParams,
    Draft,
    "write",
    _ONE | {"text": "---\nname: release\n---"},
    (NotFoundError, ConflictError),
)
SKILLS_ACCEPT = Method(
    "skills.accept",
    "Validate a draft and install it, over no skill but the one that it revises. A person's step.",
    AcceptParams,
    Skill,
    "write",
    _ONE | {"revision": "49691fbc79434943"},
    (NotFoundError, ConflictError, FormatError),
)
SKILLS_DECLINE = Method(
    "skills.decline",
    'Say "no" to a suggestion or a draft, until its group grows.',
    DeclineParams,
    Declined,
    "destroy",
    _ONE,
    (NotFoundError, ConflictError),
)
