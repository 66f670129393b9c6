"""Stand-ins for what is slow to make, and would hold up a cold daemon's first answer. Each is made at its first use."""

import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar, cast

__all__ = ["deferred", "deferred_pattern", "np"]

T = TypeVar("T")


class _Deferred:
    def __init__(self, make: Callable[[], object]) -> None:
        self._make = make

    def __getattr__(self, name: str) -> Any:
        value = vars(self)[name] = getattr(self._make(), name)
        return value


def deferred(make: Callable[[], T]) -> T:
    """For an object with no state, of which only attributes are used."""
    return cast("T", _Deferred(make))


def deferred_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Use its own methods: the functions of `re` take only a real pattern."""
    return deferred(lambda: re.compile(source, flags))


if TYPE_CHECKING:
    import numpy as np
else:
    np = _Deferred(partial(import_module, "numpy"))
