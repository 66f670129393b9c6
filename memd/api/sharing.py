"""Methods that move a project's memories between its private and its shared part."""

from memd.api.fields import ById, Change, Folder, MemoryView
from memd.api.memories import EXAMPLE_CWD, EXAMPLE_ID
from memd.api.method import Method, Params, Result
from memd.core.errors import ConflictError, NoProjectError, NotFoundError, RefusedError, StorageError

_BY_ID = {"id": EXAMPLE_ID, "cwd": EXAMPLE_CWD}


class ShareParams(ById):
    dry_run: bool = False
    """Only say what would be written."""
    revision: str | None = None
    """The revision of the dry run. Sharing fails if the memory has changed since."""


class Shared(MemoryView):
    target: str
    """The file in the repository."""
    content: str
    """All that stands in that file."""


SHARE = Method(
    "share",
    "Move a private memory into the repository. Its `evidence`, `origin` and restatements stay behind.",
    ShareParams,
    Shared,
    "write",
    _BY_ID,
    (NotFoundError, RefusedError, ConflictError, StorageError),
)


class Unshared(MemoryView):
    in_git: bool
    """Whether git's history may still hold the text."""


UNSHARE = Method(
    "unshare",
    "Move a shared memory out of the repository, into the private part.",
    Change,
    Unshared,
    "write",
    _BY_ID,
    (NotFoundError, RefusedError, ConflictError, StorageError),
)


class CleanParams(Params):
    cwd: Folder
    """A folder of the project."""


class Cleaned(Result):
    files: list[str]
    """Those that were changed."""


SHARE_CLEAN = Method(
    "share.clean",
    "Take what shared files quote of conversations out of them.",
    CleanParams,
    Cleaned,
    "write",
    {"cwd": EXAMPLE_CWD},
    (NoProjectError, StorageError),
)
