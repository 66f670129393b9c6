"""Errors that a caller can act on. Each says what is wrong and, where there is one, the cure."""

from typing import ClassVar


class MemdError(Exception):
    """The message and the cure reach the caller as they are, so neither may hold a secret."""

    code: ClassVar[int] = -32000

    def __init__(self, message: str, cure: str = "") -> None:
        super().__init__(f"{message} {cure}".strip())
        self.message = message
        self.cure = cure


class InvalidError(MemdError):
    """The parameters make no sense, alone or together."""

    code = -32602


class NotFoundError(MemdError):
    """No memory or item has that id."""

    code = -32001


class NoProjectError(MemdError):
    """The request needs a project, and its `cwd` is in none."""

    code = -32002


class RefusedError(MemdError):
    """The request is well formed, but a rule or a setting forbids it."""

    code = -32003


class ConflictError(MemdError):
    """The file or item changed since the caller read it."""

    code = -32004


class LimitError(MemdError):
    """A stated limit was passed."""

    code = -32005


class StorageError(MemdError):
    """The disk refused a read or a write."""

    code = -32006


class FormatError(MemdError):
    """A file cannot be read, or comes from a newer memd."""

    code = -32007


class SettingsError(MemdError):
    """A setting is unknown or has a wrong value."""

    code = -32008


class ModelError(MemdError):
    """A model is missing, or its service failed."""

    code = -32009


class GitError(MemdError):
    """git failed or took too long. Its words may hold a remote's password, so they are masked before they are shown."""
