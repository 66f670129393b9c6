"""Typed calls to the daemon. Every failure leaves here as a MemdError."""

import fcntl
from pathlib import Path

from pydantic import ValidationError

from memd.api.method import Method, P, R
from memd.clients.memd_client import Client, DaemonUnavailable, RpcError
from memd.core.errors import InvalidError, MemdError
from memd.core.home import Home

_ERRORS = {error.code: error for error in MemdError.__subclasses__()}


def call(method: Method[P, R], params: P, *, timeout: float | None = 30, autostart: bool | None = None) -> R:
    """Sends only the fields that were set: to `edit`, a null means "remove"."""
    try:
        with Client(timeout=timeout, autostart=autostart) as client:
            result = client.call(method.name, **params.model_dump(mode="json", exclude_unset=True))
    except RpcError as error:
        raise _ERRORS.get(error.code, MemdError)(error.message) from error
    except DaemonUnavailable as error:
        raise MemdError(str(error)) from error
    try:
        return method.result.model_validate(result)
    except ValidationError as error:
        raise MemdError("The running daemon is of another version.", "Run `memd stop` and try again.") from error


def here(model: type[P], /, **options: object) -> P:
    """Parameters for the current folder, from the options that the user gave."""
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return model.model_validate({"cwd": str(Path.cwd())} | given)
    except FileNotFoundError:
        raise InvalidError("The current folder no longer exists.", "Change to one that does.") from None
    except ValidationError as error:
        problems = (f"{detail['loc'][0]}: {detail['msg'].removeprefix('Value error, ')}." for detail in error.errors())
        raise InvalidError(" ".join(problems)) from None


def daemon_runs(home: Home) -> bool:
    """The lock is asked and not the socket, where a connection would make systemd start a daemon."""
    try:
        with home.lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    except OSError as error:
        raise MemdError(f"Cannot read {home.lock}: {error.strerror}.", "Check MEMD_HOME.") from error
    return False
