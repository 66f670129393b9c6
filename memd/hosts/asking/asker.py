"""What memd must know to put a question through a host's command line."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

from memd.core.protocols import Completion
from memd.hosts.asking.process import Call

# A question that began with a slash would be run as a command.
OPENING = "The input follows.\n"


class HostError(Exception):
    """The host gave no answer. Its words may hold a secret."""

    def __init__(self, words: str, status: int | None = None) -> None:
        super().__init__(words)
        self.status = status


class Asker(ABC):
    small_model: str
    """Empty if it has none."""
    log_in: str
    """The command by which the user does."""
    signs_of_use: tuple[str, ...]
    """What a login or a run leaves in the host's home. Not transcripts, which may have been copied there."""
    variables: tuple[str, ...]
    """Globs of those that choose its provider, and hold no secret."""
    hooks_file: str
    """In the host's home."""
    rehearsal_options: tuple[str, ...] = ()

    @abstractmethod
    def keys(self, home: Path) -> Iterable[str]:
        """Globs of the variables that may hold its credentials."""

    @abstractmethod
    def ask(self, call: Call, model: str, system: str, prompt: str, *options: str) -> Completion:
        """With no `model`, the one that the user has chosen in the host. Raises HostError."""

    @abstractmethod
    def stage(self, home: Path, url: str, server: list[str]) -> dict[str, str]:
        """Make `home` a host's home that uses the provider at `url`, and has an MCP server with this command.

        Returns the variables that it needs.
        """
