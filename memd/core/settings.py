"""Every setting, with its type, default and meaning. docs/settings.md is generated from this."""

from typing import Any, Literal

from pydantic import ConfigDict, Field, field_validator

from memd.core.described import Described


class Section(Described):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class RecallSettings(Section):
    auto: bool = True
    """Recall by itself in conversations. Off, agents still have the start block and their tools."""
    limit: int = Field(5, ge=1, le=100)
    """The most memories in one recall."""
    budget: int = Field(600, ge=50, le=100_000)
    """The most tokens in one recall, frame included. All the actions of one turn share as many again."""
    memory_budget: int = Field(200, ge=20, le=100_000)
    """The most tokens for one memory. A longer one is cut at a sentence."""
    min_score: float = Field(0.5, ge=0, le=1)
    """The threshold: the score that a memory needs to be recalled. Lower finds more and is noisier."""
    reserve_global: float = Field(0, ge=0, le=1)
    """The share of the budget that goes first to global memories that reach the threshold."""
    reserve_project: float = Field(0, ge=0, le=1)
    """The same for project memories."""
    cap_project: float = Field(1, gt=0, le=1)
    """The largest share of a recall's places and tokens that project memories may take."""
    folder_budget: int = Field(1000, ge=100, le=100_000)
    """The most tokens for the rules of a folder or a glob, which come when the agent first works there."""
    resume: bool = True
    """Tell a new conversation about the latest work, and repeat the user's instructions after a compaction."""
    on_action: bool = True
    """Also recall when the agent runs a command or touches a path that a memory names, or when a command fails."""


class StartSettings(Section):
    protocol: int = Field(240, ge=0)
    """Tokens in the start block for what memd is and how to use its tools. 0 leaves it out."""
    pinned: int = Field(400, ge=0)
    """Tokens for pinned (P0) memories and global preferences. 0 leaves them out."""
    index: int = Field(2000, ge=0)
    """Tokens for the other memories: their text while it fits, then their titles. 0 leaves them out."""


class ToolSettings(Section):
    call_budget: int = Field(4000, ge=300)
    """The most tokens of output from one call of an agent tool."""
    conversation_budget: int = Field(20_000, ge=0)
    """The most tokens of tool output in one conversation. Past it, `search` and `get` refuse."""
    subagent_writes: bool = False
    """Let subagents save, forget and give feedback."""
    shared_saves: bool = False
    """Let agents save straight to a project's shared part, in the repository."""
    propose_saves: bool = False
    """Tell the agent to offer, unasked, to save what it learns."""


class EndpointSettings(Section):
    url: str = ""
    """An OpenAI-compatible service's base address, such as Ollama's `http://localhost:11434/v1`."""
    model: str = ""
    """The model's name at that service."""
    api_key_env: str = ""
    """The name of the daemon's environment variable that holds the service's key."""
    api_key_file: str = ""
    """A file that holds the key instead."""


class SemanticSettings(EndpointSettings):
    provider: Literal["off", "local", "endpoint"] = "off"
    """Where embeddings come from. `local` needs `memd model pull`. With `off`, recall matches words only."""
    local_model: Literal["multilingual", "english"] = "multilingual"
    """The model for `local`. `english` is smaller and better on English, but worse than none on Chinese."""
    timeout: float = Field(0.6, gt=0, le=60)
    """Seconds that a query waits for its embedding before it goes on without. Hooks give up after about one."""
    daily_tokens: int = Field(500_000, ge=0)
    """The most tokens sent to the endpoint in a day (UTC)."""
    only_below_hits: int = Field(0, ge=0)
    """Embed a query only when fewer memories than this pass on words alone. 0 embeds every query."""


class ProjectSettings(Section):
    store: Literal["repository", "central"] = "repository"
    """Where project roots live: in `<repository>/.memd` with a private part under memd's home, or wholly there."""


class LearnSettings(Section):
    mode: Literal["off", "review", "balanced", "auto"] = "balanced"
    """Who must agree to a new memory. `balanced`: what you asked to have remembered is saved, as is what the model is
    sure of. The rest waits. `review`: all that you did not write waits.
    `auto`: all is saved. `off`: nothing is learned."""
    queue_size: int = Field(50, ge=1)
    """The most learned items that wait in a root. The least sure are dropped."""
    queue_days: int = Field(30, ge=1, le=36_500)
    """Days after which a learned item that still waits is dropped."""


class CaptureSettings(Section):
    enabled: bool = True
    """Keep each finished turn, redacted, in `state/`. Without it nothing is learned."""
    text: bool = True
    """Keep what was said. Off, only signals are kept: that you corrected the agent, commands that failed and their
    fixes, and what you asked outright to have remembered."""
    exclude: list[str] = Field([])
    """Folders in which nothing is captured, nor in any folder inside them. Each is absolute, or starts with `~`."""
    retention_days: int = Field(90, ge=1, le=36_500)
    """Days for which captured turns are kept."""

    @field_validator("exclude")
    @classmethod
    def _absolute(cls, folders: list[str]) -> list[str]:
        if not all(folder.startswith(("/", "~")) for folder in folders):
            raise ValueError("each folder must start with / or ~")
        return folders


class ModelSettings(EndpointSettings):
    provider: Literal["off", "endpoint", "host"] = "off"
    """The model that writes lessons and cues. `host` is that of the host in which you typed."""
    hosts: list[str] | None = None
    """With `host`, the hosts whose own model may be asked. `memd setup` adds to them. Unset, it is dsh alone."""
    host_models: dict[str, str] = Field({})
    """A model for a host to use in place of its small one, as in `{codex = "gpt-5.5"}`."""
    fallback: str = ""
    """Another model of the endpoint or of dsh, tried when the first fails."""
    fallback_url: str = ""
    """The endpoint of `fallback`, if it is another. It then also stands in for any host's model except dsh's."""
    fallback_api_key_env: str = ""
    """As `api_key_env`, for `fallback_url`, which never gets the first endpoint's key."""
    fallback_api_key_file: str = ""
    """As `api_key_file`, for `fallback_url`."""
    timeout: float = Field(60, gt=0, le=600)
    """Seconds that one request may take."""
    daily_tokens: int = Field(200_000, ge=0)
    """The most tokens in a day (UTC). Past it, work waits for the next."""
    calls_per_conversation: int = Field(3, ge=0)
    """The most failed commands, with their fixes, that go to the model with one batch of turns."""
    write_cues: bool = True
    """Have it write cues for memories that lack them."""


class ForgettingSettings(Section):
    enabled: bool = True
    """Let unused memories fade. Protected ones never do."""
    p2_days: int = Field(7, ge=1)
    """Days of the root's use after which an unused P2 memory goes dormant."""
    p1_days: int = Field(30, ge=1)
    """The same for a P1 memory."""
    archive_days: int = Field(30, ge=1)
    """Further days of use after which a dormant memory is archived."""
    half_life_days: int = Field(180, ge=1)
    """Days of use in which an unused memory's confidence halves. It falls no further."""
    capacity: int = Field(2000, ge=1)
    """The most active memories in a root. Over it, the least useful go dormant."""
    promote_after: int = Field(3, ge=1, le=10)
    """Use in this many conversations makes P2 count as P1."""
    delete_archived_days: int = Field(0, ge=0)
    """Calendar days after which an archived memory is deleted, unless git tracks it. 0 is never."""
    journal_days: int = Field(180, ge=31, le=36_500)
    """Calendar days for which the journal keeps single events. Older ones become counts."""
    vector_days: int = Field(30, ge=1, le=36_500)
    """Calendar days for which the vectors of a model that is no longer used are kept."""


class GateSettings(Section):
    window_days: int = Field(30, ge=1, le=365)
    """The days of tasks that are compared with the baseline, and that a freeze takes."""
    min_tasks: int = Field(5, ge=1)
    """With fewer tasks in the window or in the baseline, the verdict is `unknown`."""
    success_tolerance: float = Field(0.05, ge=0, le=1)
    """How far the share of successful tasks may fall."""
    time_tolerance: float = Field(0.15, ge=0)
    """How far a task's mean active time may rise, as a share of the baseline's."""
    interruptions_tolerance: float = Field(0.5, ge=0)
    """How far a task's mean number of interruptions may rise."""
    rework_tolerance: float = Field(0.5, ge=0)
    """How far a task's mean number of repeated failures may rise."""
    poor_success: float = Field(0.5, ge=0, le=1)
    """A baseline with a lower share of successes is poor, and never gives `pass`."""
    poor_rework: float = Field(3, ge=0)
    """A baseline with more repeated failures for each task is poor too."""
    old_days: int = Field(90, ge=1, le=36_500)
    """Days after which a baseline is flagged as old."""


class SkillSettings(Section):
    suggest: bool = True
    """Suggest skills in conversations. `memd skill` lists them either way."""
    proven_after: int = Field(3, ge=1, le=10)
    """A memory can go into a skill after use in this many conversations, or once it is marked useful."""


class SyncSettings(Section):
    checkpoints: bool = False
    """Commit a changed root to `refs/memd/checkpoints`, at most every six hours. That ref is never pushed."""


class PrivacySettings(Section):
    on_secret: Literal["mask", "refuse"] = "mask"
    """What becomes of a write that holds a secret."""


class LogSettings(Section):
    level: Literal["debug", "info", "warning", "error"] = "info"
    """The least severe level that is logged. Read at start."""
    max_bytes: int = Field(5_000_000, ge=1000)
    """The size at which the log is rotated. Read at start."""
    keep: int = Field(3, ge=1, le=100)
    """How many rotated logs are kept. Read at start."""


# An instance as the default would build each section's validator a second time, at every start.
_DEFAULTS: Any = Field(default_factory=dict, validate_default=True)


class Settings(Section):
    recall: RecallSettings = _DEFAULTS
    start: StartSettings = _DEFAULTS
    tools: ToolSettings = _DEFAULTS
    semantic: SemanticSettings = _DEFAULTS
    projects: ProjectSettings = _DEFAULTS
    learn: LearnSettings = _DEFAULTS
    capture: CaptureSettings = _DEFAULTS
    model: ModelSettings = _DEFAULTS
    forgetting: ForgettingSettings = _DEFAULTS
    gate: GateSettings = _DEFAULTS
    skills: SkillSettings = _DEFAULTS
    sync: SyncSettings = _DEFAULTS
    privacy: PrivacySettings = _DEFAULTS
    log: LogSettings = _DEFAULTS
