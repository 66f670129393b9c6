"""What memd knows about one conversation. It holds none of the user's prompts."""

from pydantic import BaseModel, Field


class Conversation(BaseModel):
    session: str
    host: str = ""
    block: str | None = None
    """The start block, kept so that it stays the same to the byte."""
    in_block: dict[str, str] = Field(default_factory=dict)
    """The memories in the start block: key to a digest of the wording."""
    pinned_at_start: dict[str, str] = Field(default_factory=dict)
    """The P0 memories at that time, also those that did not fit."""
    pinned: dict[str, str] = Field(default_factory=dict)
    """The P0 memories as the agent has last heard of them."""
    shown: dict[str, str] = Field(default_factory=dict)
    """What was injected since the last compaction."""
    shown_in_turn: dict[str, int] = Field(default_factory=dict)
    """What was recalled since the last prompt, each with how many steps had run by then."""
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
        return frozenset(self.in_block | self.shown)

    def forget(self, memory_id: str, title: str) -> None:
        if self.block and (memory_id in self.block or title in self.block):
            self.block = None
        self.numbered = ["/" if key.partition("/")[2] == memory_id else key for key in self.numbered]
        for keyed in (self.in_block, self.pinned_at_start, self.pinned, self.shown, self.shown_in_turn):
            for key in [key for key in keyed if key.partition("/")[2] == memory_id]:
                del keyed[key]
