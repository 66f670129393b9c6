"""What one root remembers about skills."""

from typing import Literal

from pydantic import BaseModel, Field

Author = Literal["model", "awaiting_model", "agent", "template", "edited"]


class SkillDraft(BaseModel, defer_build=True):
    text: str
    members: list[str]
    author: Author
    why: str
    session: str = ""
    """The conversation whose agent has yet to be asked to write it."""


class InstalledSkill(BaseModel, defer_build=True):
    paths: list[str]
    members: list[str]


class SkillBook(BaseModel, defer_build=True):
    offered: list[list[str]] = Field(default_factory=list)
    """The groups of memories that have been suggested."""
    declined: list[list[str]] = Field(default_factory=list)
    drafts: dict[str, SkillDraft] = Field(default_factory=dict)
    installed: dict[str, InstalledSkill] = Field(default_factory=dict)
