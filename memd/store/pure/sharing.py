"""What of a memory may stand in a repository, and when sharing it is worth offering."""

import re

from memd.core.memory import Memory
from memd.core.usage import Usage

CONVERSATIONS_BEFORE_AN_OFFER = 3
_RESTATED = re.compile(r"\d{4}-\d\d-\d\d restated: ")
_FROM_A_CONVERSATION = re.compile(r"(?:^| )(?:conversation \S|transcript$)")


def without_quotations(memory: Memory) -> dict[str, object]:
    """The changes that take out of a memory's file what it quotes, or names, of a conversation."""
    history = tuple(line for line in memory.history if not _RESTATED.match(line))
    origin = "" if _FROM_A_CONVERSATION.search(memory.origin) else memory.origin
    kept: dict[str, object] = {"evidence": (), "history": history, "origin": origin}
    return {name: value for name, value in kept.items() if value != getattr(memory, name)}


def quotes_a_conversation(memory: Memory) -> bool:
    """The evidence of a memory that a person wrote is words that they chose for it."""
    learned = _FROM_A_CONVERSATION.search(memory.origin) is not None
    return (learned or memory.source != "user") and bool(without_quotations(memory))


def has_helped(usage: Usage) -> bool:
    """It was wanted in several conversations, and did more good than harm."""
    return max(len(usage.sessions), usage.helped) >= CONVERSATIONS_BEFORE_AN_OFFER and usage.misled < usage.helped + 1
