"""Methods through which hosts report what happens in a conversation."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, StringConstraints

from memd.api.fields import Folder, Id, Located, MemoryView
from memd.api.guards import Decision
from memd.api.memories import EXAMPLE_CWD
from memd.api.method import Method, Params, Result
from memd.core.errors import NoProjectError

TOOL_NAMES = ("search", "get", "save", "forget", "feedback", "resume", "status", "skill")
"""Those of `tools.TOOLS`, whose definitions a hook need not load."""

HostName = Annotated[str, StringConstraints(min_length=1, max_length=64)]


class Speaker(Located):
    """Who is asking."""

    host: HostName | None = None
    """A name that `memd setup` takes, such as `codex`, or one of your own."""
    subagent: bool | Id | None = None
    """True, or the subagent's id, when it is not the top-level agent."""


class EventParams(Speaker):
    # A shim may be newer than the daemon.
    model_config = ConfigDict(extra="ignore")

    type: str
    """`session_start`, `fork`, `prompt`, `tool_start`, `tool`, `turn_end`, `model_error`, `compact` or `session_end`.
    Others are ignored."""
    session: Id
    """The conversation."""
    id: Id | None = None
    """Unique in the conversation. An event that is sent again gets the same answer and changes nothing."""
    parent: Id | None = None
    """At `fork`, which comes before any other event: the conversation whose history this one begins with."""
    agent_type: Id | None = None
    """A subagent's kind, in the host's words, which may decide what rule files it has."""
    host_home: Folder | None = None
    """The host's own folder, if it may have been moved."""
    text: str | None = None
    """The user's prompt, at `turn_end` the answer, or a model's error."""
    tool: str | None = None
    """`shell`, `read`, `edit` or `other`."""
    command: str | None = None
    """A shell tool's command line."""
    path: str | None = None
    """The file that is read or edited."""
    exit_code: int | None = None
    """The command's exit status."""
    output: str | None = None
    """What the tool printed."""
    cards: bool = False
    """At `prompt`: the host shows skill suggestions itself, through `skills.offer`."""
    messages: bool = False
    """The host shows `message` to the user. Otherwise the agent is asked to pass notices on."""
    can_ask: bool = True
    """At `tool_start`: the host can ask its user. If not, `ask` becomes `deny` until they type `memd allow`."""
    tools: list[Id] = Field(default_factory=list, max_length=100)
    """At `session_start`, the names under which the agent has memd's tools. The start block names no others."""
    wait_until: float | None = None
    """The Unix time until which the caller can wait for a first scan of its memories, up to ten seconds."""


class Injection(Result):
    context: str
    """The text to inject, empty if there is none."""
    memories: list[MemoryView]
    message: str = ""
    """For the user, if `messages` was set."""
    decision: Decision | None = None
    """At `tool_start`, if a guard stops the call."""


EVENT = Method(
    "event",
    "Report an event of a conversation, and get what to inject.",
    EventParams,
    Injection,
    "write",
    {"type": "prompt", "session": "s1", "cwd": EXAMPLE_CWD, "text": "install a package"},
)


class HookParams(Params):
    host: str
    """Whose hook this is, by the name that `memd setup` takes."""
    payload: dict[str, Any] | str
    """The hook's standard input, as it came."""
    tools: bool = False
    """Whether the host also has `memd mcp`, as the server `memd`."""
    wait_until: float | None = None
    """As in `event`."""


class HookReply(Result):
    stdout: str
    """What the hook is to print."""


HOOK = Method(
    "hook",
    "An `event` in the words of a host's command hook.",
    HookParams,
    HookReply,
    "write",
    {"host": "codex", "payload": {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": EXAMPLE_CWD}},
)


class AutoRecallParams(Params):
    enabled: bool | None = None
    """On or off. Leave it out to ask."""
    session: Id | None = None
    """Switch this conversation."""
    cwd: Folder | None = None
    """Without `session`, switch this project. The setting `recall.auto` is the switch for everywhere."""


class AutoRecall(Result):
    """Automatic recall runs only where no switch is off."""

    everywhere: bool
    project: bool | None
    conversation: bool | None


AUTO_RECALL = Method(
    "auto_recall",
    "Switch automatic recall for one conversation or one project, or ask how it stands.",
    AutoRecallParams,
    AutoRecall,
    "write",
    {"enabled": False, "cwd": EXAMPLE_CWD},
    (NoProjectError,),
)


class CaptureParams(Params):
    cwd: Folder
    """A folder of the project."""
    enabled: bool | None = None
    """Switch the project on or off. Leave it out to ask."""


class Capturing(Result):
    """A turn is captured only where no switch is off."""

    everywhere: bool
    """The setting `capture.enabled`."""
    project: bool | None
    folder: bool
    """False inside a folder of the setting `capture.exclude`."""


CAPTURE = Method(
    "capture",
    "Switch the capture of conversations for one project, or ask how it stands.",
    CaptureParams,
    Capturing,
    "write",
    {"enabled": False, "cwd": EXAMPLE_CWD},
    (NoProjectError,),
)
