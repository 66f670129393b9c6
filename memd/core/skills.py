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
    revises: dict[str, str] = Field(default_factory=dict)
    """The files of the installed skill that it is to replace, each with its revision when the draft was made."""


class InstalledSkill(BaseModel, defer_build=True):
    paths: list[str]
    members: list[str]
    said: dict[str, str] = Field(default_factory=dict)
    """The text of each member when the skill was installed."""


class SkillBook(BaseModel, defer_build=True):
    offered: list[list[str]] = Field(default_factory=list)
    """The groups of memories that have been suggested."""
    declined: list[list[str]] = Field(default_factory=list)
    drafts: dict[str, SkillDraft] = Field(default_factory=dict)
    installed: dict[str, InstalledSkill] = Field(default_factory=dict)
