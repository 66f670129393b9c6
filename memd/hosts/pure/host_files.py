"""Which files of rules a host puts before its model by itself, with its default settings."""

from fnmatch import fnmatchcase

_ORIGIN = "rules "
# A nested AGENTS.md or CLAUDE.md is absent: whether it is loaded depends on where the host works.
# So is AGENTS.md for Claude Code, which loads it only in a project that has no CLAUDE.md.
_LOADED = {
    "claude-code": (
        "CLAUDE.md",
        "CLAUDE.local.md",
        ".claude/CLAUDE.md",
        ".claude/rules/*.md",
        "~/.claude/CLAUDE.md",
        "~/.claude/rules/*.md",
    ),
    "codex": ("AGENTS.md", "AGENTS.override.md", "~/.codex/AGENTS.md", "~/.codex/AGENTS.override.md"),
    "dsh": ("AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md", "~/.dsh/AGENTS.md"),
}


def loaded_file(host: str, origin: str) -> str | None:
    """The path in an imported rule's origin, if this host loads that file."""
    path = origin.removeprefix(_ORIGIN)
    is_loaded = origin.startswith(_ORIGIN) and any(fnmatchcase(path, glob) for glob in _LOADED.get(host, ()))
    return path if is_loaded and ".." not in path.split("/") else None
