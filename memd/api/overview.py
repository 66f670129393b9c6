"""Methods for front ends that show everything: projects, activity, settings and models."""

from datetime import date, datetime
from typing import Any

from pydantic import Field

from memd.api.fields import Id, Limit, Located, NoParams
from memd.api.memories import EXAMPLE_CWD
from memd.api.method import Method, Params, Result
from memd.core.errors import SettingsError
from memd.core.memory import Scope


class ProjectView(Result):
    id: str
    name: str
    folder: str
    """Pass it as `cwd`."""


class Projects(Result):
    projects: list[ProjectView]


PROJECTS = Method("projects", "The projects that memd has seen and that are still there.", NoParams, Projects, "read")


class ActivityParams(Located):
    days: int = Field(30, ge=1, le=366)
    """How many calendar days to give."""
    limit: Limit = 20
    """The most conversations."""


class DayView(Result):
    day: date
    prompts: int
    injections: int
    tokens: int
    learned: int
    repeated: int
    """Saved rules that the user said again, whether or not the agent had them."""
    stopped: int
    """Calls that a guard met."""


class Shown(Result):
    at: datetime
    id: str
    scope: Scope
    title: str
    fetched: bool
    """The agent asked for it, and it was not injected."""


class ConversationView(Result):
    session: str
    host: str
    last: datetime
    prompts: int
    shown: list[Shown]


class Fading(Result):
    id: str
    scope: Scope
    title: str
    becomes: str
    """`dormant` or `archived`."""
    in_days: int
    """Days of the root's use."""


class Activity(Result):
    days: list[DayView]
    """Oldest first, days without use included."""
    conversations: list[ConversationView]
    """Of the project, else those outside any. Newest first."""
    fading: list[Fading]
    """The next 20."""


ACTIVITY = Method(
    "activity",
    "Use by day, what each conversation was shown, and what fades next.",
    ActivityParams,
    Activity,
    "read",
    {"cwd": EXAMPLE_CWD},
)


class SettingsView(Result):
    values: dict[str, Any]
    """By dotted key. A service's key is never a setting, and a password in an address is masked."""
    fixed: list[str]
    """Keys that an environment variable of the daemon sets, so that changing them has no effect."""


class SetParams(Params):
    values: dict[Id, Any] = Field(max_length=200)
    """By dotted key. Null goes back to the default."""


SETTINGS_GET = Method("settings.get", "The settings in force.", NoParams, SettingsView, "read")
SETTINGS_SET = Method(
    "settings.set",
    "Change config.toml, keeping its comments.",
    SetParams,
    SettingsView,
    "write",
    {"values": {"learn.mode": "review"}},
    (SettingsError,),
)


class Models(Result):
    models: list[str]
    problem: str | None
    """Why there is no list."""


MODELS = Method("models", "The models of the endpoint or the host, for `model.model`.", NoParams, Models, "read")
