"""Every public `Method` of these modules, in the order of the reference."""

from typing import Any

from memd.api import (
    admin,
    daemon,
    events,
    gate,
    guards,
    learning,
    log,
    memories,
    overview,
    resume,
    review,
    sharing,
    skills,
    sources,
    sync,
    tools,
    transfer,
    upkeep,
)
from memd.api.method import Method

_MODULES = (
    memories,
    sharing,
    events,
    guards,
    resume,
    log,
    tools,
    learning,
    review,
    upkeep,
    gate,
    skills,
    overview,
    transfer,
    sources,
    sync,
    admin,
    daemon,
)

METHODS: tuple[Method[Any, Any], ...] = tuple(
    value
    for module in _MODULES
    for name, value in vars(module).items()
    if isinstance(value, Method) and not name.startswith("_")
)
