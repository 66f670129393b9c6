"""Methods for the rule files that an import has linked."""

from memd.api.fields import Folder, Scoped
from memd.api.memories import EXAMPLE_CWD
from memd.api.method import Method, Result
from memd.core.errors import NotFoundError
from memd.core.links import Applies
from memd.core.memory import Scope


class LinkedFile(Result):
    path: str
    scope: Scope
    rules: int
    applies: Applies
    """`always`; in the `paths` of `globs`; `on_request`, when a prompt matches; or `manual`, when looked up."""
    globs: list[str]


class Unread(Result):
    path: str
    line: int | None
    """That of an include which was not followed. Null if the whole file was not read."""
    message: str


class LinkedFiles(Result):
    files: list[LinkedFile]
    unread: list[Unread]


SOURCES = Method("sources", "The linked rule files.", Scoped, LinkedFiles, "read", {"cwd": EXAMPLE_CWD})


class UnlinkParams(Scoped):
    path: Folder
    """A rule file, or a folder with all that are in it."""


class Unlinked(Result):
    rules: int


UNLINK = Method(
    "unlink",
    "Stop reading a rule file. The file stays as it is, and importing it by name links it again.",
    UnlinkParams,
    Unlinked,
    "write",
    {"path": f"{EXAMPLE_CWD}/AGENTS.md", "cwd": EXAMPLE_CWD},
    (NotFoundError,),
)
