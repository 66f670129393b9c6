"""Methods of the review queue."""

from datetime import datetime
from typing import Literal

from memd.api.fields import Change, Id, MemoryKeys, MemoryView, Scoped, Text
from memd.api.guards import Preview
from memd.api.memories import EXAMPLE_CWD, Written
from memd.api.method import Method, Result
from memd.core.errors import ConflictError, NotFoundError, StorageError
from memd.core.stored import ReviewAction

EXAMPLE_PENDING_ID = "squash-merges-7hd2mx"
_BY_ID = {"id": EXAMPLE_PENDING_ID, "cwd": EXAMPLE_CWD}


class ReviewItem(Result):
    id: str
    action: ReviewAction
    """What approval does: `save` the memory, `forget` it, `share` it, or for a conflict (`resolve`) or a duplicate
    (`merge`) keep one of two; rejecting those keeps both. `guard` enforces the memory's guard, and `lift` ends one."""
    memory: MemoryView
    others: list[MemoryView]
    """The older of the two; for `save`, what it replaces and its nearest neighbours."""
    relations: dict[str, Literal["replaces", "restates", "conflicts"]]
    """What the memory does, or seems to do, to each of `others` that is more than a neighbour. By id."""
    reason: str
    """Why it waits."""
    queued: datetime
    revision: str
    """Changes with the memory, and with those in `relations`. Pass it with the decision."""
    content: str | None = None
    """For `share`: the file that would be written."""
    preview: Preview | None = None
    """If approving puts a guard in force."""


class Waiting(Result):
    items: list[ReviewItem]


REVIEW_LIST = Method(
    "review.list", "What waits for a decision, the most pressing first.", Scoped, Waiting, "read", {"cwd": EXAMPLE_CWD}
)


class ApproveParams(MemoryKeys, Change):
    text: Text | None = None
    """Save this text instead. The keys can be changed in the same way."""
    merge_into: Id | None = None
    """Save one memory that says both this and that one, and replaces it."""
    keep: Id | None = None
    """Which of two to keep. The newer by default."""


REVIEW_APPROVE = Method(
    "review.approve",
    "Do what an item proposes.",
    ApproveParams,
    Written,
    "write",
    _BY_ID,
    (NotFoundError, ConflictError, StorageError),
)
REVIEW_REJECT = Method(
    "review.reject", "Drop an item for good.", Change, ReviewItem, "destroy", _BY_ID, (NotFoundError, ConflictError)
)
