"""What the page may ask of the daemon, and what it may be told."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from memd.api import admin, daemon, gate, guards, log, memories, overview, review, sharing, skills, sources, upkeep
from memd.api.method import Method
from memd.api.resume import RESUME
from memd.clients.memd_client import Client
from memd.core.errors import RefusedError

_OFFERED: tuple[Method[Any, Any], ...] = (
    *(memories.LIST, memories.SEARCH, memories.GET, memories.RECALL, upkeep.WHY),
    *(memories.WRITE, memories.EDIT, memories.FORGET, memories.RESTORE, memories.PURGE),
    *(sharing.SHARE, sharing.UNSHARE, sources.SOURCES, sources.UNLINK),
    *(guards.GUARDS_LIST, guards.GUARDS_TEST, guards.GUARDS_PREVIEW, guards.GUARDS_ACCEPT, guards.GUARDS_LIFT),
    *(review.REVIEW_LIST, review.REVIEW_APPROVE, review.REVIEW_REJECT),
    *(skills.SKILLS_LIST, skills.SKILLS_DRAFT, skills.SKILLS_REVISE, skills.SKILLS_ACCEPT, skills.SKILLS_DECLINE),
    *(overview.PROJECTS, overview.ACTIVITY, overview.SETTINGS_GET, overview.SETTINGS_SET, overview.MODELS),
    *(log.LOG_LIST, log.LOG_GET, log.MEND, RESUME),
    *(daemon.PING, admin.STATS, gate.TASKS_LIST),
)
METHODS = {method.name: method for method in _OFFERED}

_CHANGEABLE = ("learn.mode", "model.provider", "model.url", "model.model", "model.fallback", "skills.suggest")
_READABLE = (*_CHANGEABLE, "recall.memory_budget", "capture.enabled")
# A skill's draft may wait for a model and then for its fallback.
_DRAFT_SECONDS = 1260
_CALL_SECONDS = 60


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    method: str
    params: dict[str, Any] = {}
    confirmed: int = 0
    """How many times the person said yes."""


def check(request: Request) -> None:
    if not (method := METHODS.get(request.method)):
        raise RefusedError("The panel does not offer that method.", "Use the command line.")
    if method is memories.PURGE and request.confirmed < 2:
        raise RefusedError("A deletion must be confirmed twice.")
    if method.effect != "read" and request.params.get("dry_run") is not True and request.confirmed < 1:
        raise RefusedError("A change must be confirmed.")
    # With a session, even a read counts as use of a memory.
    if "session" in request.params:
        raise RefusedError("The panel is not part of a conversation.", "Leave out `session`.")
    if method is overview.SETTINGS_SET:
        values = request.params.get("values")
        if not isinstance(values, dict) or not values.keys() <= set(_CHANGEABLE):
            raise RefusedError("The panel changes only the settings that it shows.", "Use `memd config set`.")


def forward(request: Request) -> Any:
    """Never starts the daemon: an open page must not undo `memd stop`."""
    seconds = _DRAFT_SECONDS if request.method == skills.SKILLS_DRAFT.name else _CALL_SECONDS
    with Client(timeout=seconds, autostart=False) as client:
        result = client.call(request.method, **request.params)
    if request.method in (overview.SETTINGS_GET.name, overview.SETTINGS_SET.name):
        return {
            "values": {key: result["values"][key] for key in _READABLE},
            "fixed": [key for key in result["fixed"] if key in _READABLE],
        }
    return result
