"""A deadline for a model call. A socket's timeout does not bound a slow name lookup or a reply that trickles."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from memd.core.errors import ModelError

T = TypeVar("T")


def within(seconds: float, setting: str, work: Callable[[], T]) -> T:
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return result.result(seconds)
    except TimeoutError:
        raise ModelError(f"The model gave no answer within {seconds:g} s.", f"Check it, or raise {setting}.") from None
