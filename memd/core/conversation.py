"""What memd knows about one conversation."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field


class Delegation(NamedTuple):
    """A tool call that is to start a subagent."""

    call_id: str
    agent_type: str
    task: str


class Conversation(BaseModel):
    session: str
    host: str = ""
    block: str | None = None
    """The start block, kept so that it stays the same to the byte."""
    in_block: dict[str, str] = Field(default_factory=dict)
    """The memories in the start block: key to a digest of the wording."""
    at_start: dict[str, str] = Field(default_factory=dict)
    """Those, and the pinned memories that did not fit."""
    heard: dict[str, str] = Field(default_factory=dict)
    """Those and later pinned ones, as the agent has last heard of them."""
    matched: list[str] = Field(default_factory=list)
    """The memories in the block that have passed the threshold, and so count as used."""
    shown: dict[str, str] = Field(default_factory=dict)
    """What was injected since the last compaction."""
    shown_in_turn: dict[str, int] = Field(default_factory=dict)
    """What was recalled since the last prompt, each with how many steps had run by then."""
    began: tuple[float, str] | None = None
    """When, by the file system's clock, and in which folder. The host read its rule files then and there."""
    agent_type: str | None = None
    host_home: str = ""
    from_host: dict[str, list[str]] = Field(default_factory=dict)
    """By linked file: the keys of those of its rules that the host loaded by itself."""
    opened: list[str] = Field(default_factory=list)
    """The linked files whose folder or globs the agent has worked in since the last compaction."""
    asked: list[str] = Field(default_factory=list)
    """The guards that wanted the user's consent, in the last turn in which any did."""
    allowed: list[str] = Field(default_factory=list)
    """Those to which the user has given it, for the turn under way."""
    has_begun: bool = False
    """It has had a prompt that asked for something."""
    is_private: bool = False
    """All of its last prompt was."""
    recorded_in: str = ""
    """The id of the root that has its record. Empty during a turn that is not recorded."""
    took_up: str = ""
    """The conversation whose record it was given."""
    recap: Literal["", "due", "given"] = ""
    """Of the user's instructions, after a compaction, which some hosts report more than once."""
    recap_at_start: str = ""
    """The recap that last came with the start block. A host adds a start again unless it is the same to the byte."""
    held: str = ""
    """Context for which the host's hook had no place, until one has."""
    mark: str = ""
    """The last that a hook gave."""
    auto_recall: bool = True
    tool_tokens: int = 0
    told: list[str] = Field(default_factory=list)
    """The notices that are given once in a conversation."""
    numbered: list[str] = Field(default_factory=list)
    """The keys of the items that notices have numbered, from 1."""

    def number_for(self, key: str) -> int:
        if key not in self.numbered:
            self.numbered.append(key)
        return self.numbered.index(key) + 1

    def seen(self) -> frozenset[str]:
        return frozenset(self.in_block | self.shown) | self.loaded()

    def loaded(self) -> frozenset[str]:
        return frozenset().union(*self.from_host.values())

    def forget(self, memory_id: str, quoted: Sequence[str]) -> None:
        is_given = any(key.partition("/")[2] == memory_id for key in self.in_block)
        if self.block and (is_given or any(each in self.block for each in quoted)):
            self.block = None
        self.matched = [key for key in self.matched if key.partition("/")[2] != memory_id]
        self.asked = self.allowed = []
        self.held = "" if memory_id in self.held or any(each in self.held for each in quoted) else self.held
        self.recap_at_start = ""
        self.numbered = ["/" if key.partition("/")[2] == memory_id else key for key in self.numbered]
        for keyed in (self.in_block, self.at_start, self.heard, self.shown, self.shown_in_turn):
            for key in [key for key in keyed if key.partition("/")[2] == memory_id]:
                del keyed[key]
