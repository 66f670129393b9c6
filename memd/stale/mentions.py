"""What each memory names in the code, and what is known of it so far."""

from dataclasses import dataclass

from memd.stale.pure.history import Commit, Reference
from memd.store.records import Records
from memd.store.state import State


@dataclass(slots=True)
class Mention:
    reference: Reference
    origin: str | None = None
    """Where it was when the memory was saved: empty if nowhere, and None until there is a need to know."""
    label: str = ""
    """Empty unless it is gone. Each round finds it anew."""


@dataclass(slots=True)
class Mentions:
    digest: str
    """Changes when the memory is edited."""
    saved: Commit
    """Without an id if only the time is known."""
    branch: str
    named: list[Mention]
    rule_file: str = ""
    """For a linked rule, its file in the checkout. That file's history stands in for `saved`."""


def mentions_of(state: State, root_id: str) -> Records[Mentions]:
    """By memory."""
    return Records(state, "mentions", Mentions, root_id)
